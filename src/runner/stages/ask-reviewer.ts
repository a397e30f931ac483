// The reviewer's turn. Of the worker's it gets the diff, and nothing else.

import { codeTreeOf } from "../../change/range.js";
import { textsAt } from "../../change/roles.js";
import type { Roster } from "../../drivers/roster.js";
import type { Actor } from "../../generated/types.js";
import { diffText } from "../../git/diff.js";
import { gitBytes } from "../../git/run.js";
import { treeKey } from "../../records/keys.js";
import { requiredChecks } from "../../rules/claims/classes.js";
import { surplus } from "../../rules/proof/versions.js";
import { type ReviewerAnswer, reviewerAnswerIn } from "../../rules/run/answers.js";
import { type Exam, testsNamed, withoutQuotes } from "../../rules/run/exam.js";
import type { RunState } from "../../rules/run/state.js";
import { about } from "../../rules/world.js";
import type { Assignment, ProvedWork } from "../assignment/assignment.js";
import { reviewsBy } from "../assignment/claims.js";
import type { Outcome } from "../assignment/outcome.js";
import { requestSections } from "../assignment/prompt.js";
import { worldFor } from "../delivery/landing.js";
import { judgesBase, judgesTree, judgesTurn, prepareJudge } from "../judges/judge.js";
import { type Dossier, PATCH_FILE, reviewerPrompt } from "../judges/prompts.js";
import { ExamStore, examOf } from "../judges/store.js";

export async function askReviewer(
  assignment: Assignment,
  state: RunState,
  roster: Roster,
  mayAskAgain: boolean,
): Promise<Outcome> {
  const { landing, request, context } = assignment;
  const { session, policy } = landing;
  const proved = assignment.requireProved();
  const reviewed = (
    actor: Actor,
    result: ReviewerAnswer["result"] | "error",
    why?: string,
    more: { output?: string; struck?: string[] } = {},
  ): Outcome => ({
    actor,
    step: { step: "reviewed", result, ...more },
    text: why,
    records: reviewsBy(landing, request, proved.range, {
      judge: "reviewer",
      reviewer: actor.name,
      result: result === "ask" ? "error" : result,
      why,
    }),
  });
  const earlier = failedAsItIs(assignment, proved);
  if (earlier) return reviewed(earlier.actor, "fail", earlier.body.why);

  const driver = roster.choose("reviewer", session.now(), state.worker?.agent);
  const tree = judgesTree(assignment, "reviewer");
  try {
    const unready = await prepareJudge(assignment, tree, judgesBase(landing, proved.tip, driver));
    if (unready) return unready;
    if (context.agentsEnd.aborted) return {};
    const store = new ExamStore(landing, request.id);
    const exam = examOf(landing, request.id, state);
    const trees = [
      codeTreeOf(session, proved.tip, policy.notCode),
      proved.range.merged.tree ?? proved.range.tree,
    ] as const;
    const dossier: Dossier = {
      gate: proved.gate,
      checks: requiredChecks(policy, proved.range.classes).map(({ run }) => run),
      diff: diffText(session.repo, ...trees, policy.notCode),
      exam: exam && examDossier(store, exam),
    };
    const prompt = reviewerPrompt(
      worldFor(landing),
      request,
      dossier,
      state.misses > 0 ? store.read("objection") : undefined,
    );
    const files = {
      [PATCH_FILE]: gitBytes(session.repo, [
        "diff-tree",
        "-r",
        "-p",
        "--binary",
        "--no-ext-diff",
        "--no-textconv",
        ...trees,
      ]),
    };
    const {
      actor,
      crash,
      output,
      answer: text,
      ...used
    } = await judgesTurn(assignment, { role: "reviewer", driver, tree, prompt, files });
    if (used.setback) return { ...used, actor };

    const { answer, problem = "" } = crash ? { problem: crash, answer: undefined } : reviewerAnswerIn(text);
    if (!answer && !mayAskAgain)
      return { ...used, ...reviewed(actor, "error", `it gave no answer twice: ${problem}`, { output }) };
    if (!answer) {
      store.write("objection", problem);
      return { ...used, actor, setback: { cause: "no-answer", text: `its reviewer is asked again: ${problem}` } };
    }
    const struck = exam ? testsNamed(exam.tests, answer.strike, examTexts(store, exam)) : [];
    const known = `${requestSections(worldFor(landing), request).join("\n")}\n${dossier.diff}\n${state.exam?.interface}`;
    const why = answer.why && exam ? withoutQuotes(answer.why, exam, examLines(store, exam), known) : answer.why;
    return {
      ...used,
      ...reviewed(actor, answer.result, why, { output, struck: struck.length > 0 ? struck : undefined }),
    };
  } finally {
    await tree.remove();
  }
}

/** Code that a reviewer has failed is not shown to another in the hope of a pass, unless a person has said more since. */
function failedAsItIs({ landing, request }: Assignment, { range }: ProvedWork) {
  const { records } = worldFor(landing);
  const claims = new Set(about(records, request.id, "claim").map(({ id }) => id));
  const replied =
    about(records, request.id, "event").findLast(({ actor, body }) => body.kind === "reply" && !actor.inRun)?.at ?? "";
  return records
    .find(treeKey(range.tree), "verdict")
    .findLast(
      ({ at, about = [], body }) =>
        body.judge === "reviewer" && body.result === "fail" && at > replied && claims.has(about[0] ?? ""),
    );
}

const examTexts = ({ landing }: ExamStore, { id, paths, parts }: Exam): Map<string, string> =>
  textsAt(landing.session.repo, id, [...paths, ...parts]);

/** The lines that the examiner wrote. */
function examLines(store: ExamStore, exam: Exam): string[] {
  const old = textsAt(store.landing.session.repo, exam.base, [...exam.paths, ...exam.parts]);
  return [...examTexts(store, exam)].flatMap(([path, text]) =>
    surplus(text.split("\n"), old.get(path)?.split("\n") ?? []),
  );
}

function examDossier(store: ExamStore, exam: Exam): Dossier["exam"] {
  const { failing = [], output } = store.read("sitting") ?? {};
  const own = exam.tests.filter(({ name }) => failing.some((each) => each.name === name));
  const files = [...examTexts(store, exam)].filter(([path]) => own.some(({ file = path }) => file === path));
  return { tests: exam.tests.length, failing, files, output };
}

// The examiner's turn. What it leaves goes to the exam's store at once, so that a crash costs no second turn.

import type { Roster } from "../../drivers/roster.js";
import { changedFiles } from "../../git/diff.js";
import { privately } from "../../git/private-objects.js";
import { asLines, DURABLE, git, gitBytes } from "../../git/run.js";
import { examinerAnswerIn } from "../../rules/run/answers.js";
import type { RunState } from "../../rules/run/state.js";
import type { Assignment } from "../assignment/assignment.js";
import { ignoredByUser, unfitAmong } from "../assignment/inspect.js";
import type { Outcome } from "../assignment/outcome.js";
import { ownFiles } from "../assignment/save.js";
import { worldFor } from "../delivery/landing.js";
import { judgesBase, judgesTree, judgesTurn, prepareJudge } from "../judges/judge.js";
import { examinerPrompt } from "../judges/prompts.js";
import { ExamStore } from "../judges/store.js";

export async function examine(assignment: Assignment, state: RunState, roster: Roster): Promise<Outcome> {
  const { context, landing, request } = assignment;
  const { session } = landing;
  await context.preflight(request.id);
  const driver = roster.choose("examiner", session.now(), roster.choose("worker", session.now()).name);
  const tree = judgesTree(assignment, "examiner");
  const base = tree.notes()?.base ?? judgesBase(landing, await assignment.tip(), driver);
  const unready = await prepareJudge(assignment, tree, base);
  if (unready) return unready;
  if (context.agentsEnd.aborted) return {};

  const store = new ExamStore(landing, request.id);
  const prompt = examinerPrompt(worldFor(landing), request, state.misses > 0 ? store.read("objection") : undefined);
  const { actor, answer, crash, output, ...used } = await judgesTurn(assignment, {
    role: "examiner",
    driver,
    tree,
    prompt,
  });
  if (used.setback) return { ...used, actor };

  const inner = tree.open();
  const { tree: own, leftOut } = ownFiles(tree, inner);
  const files = changedFiles(inner, base, own);
  const unfit = unfitAmong(landing, inner, { base, tree: own, files, leftOut }).flatMap(({ path }) => path ?? []);
  const input = gitBytes(inner, ["pack-objects", "--quiet", "--revs", "--stdout", "--window=0"], {
    input: asLines([own, `^${base}^{tree}`]),
  });
  git(privately(store.landing.session.repo), [...DURABLE, "unpack-objects", "-q"], { input });
  const read = crash ? { problem: crash } : examinerAnswerIn(answer);
  store.write("draft", { ...read, base, tree: own, unfit: [...unfit, ...ignoredByUser(session.repo, files)] });
  return { ...used, actor, step: { step: "drafted", output, heard: state.replies.all } };
}

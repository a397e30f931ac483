// Runs the exam on the work, and says so in the runner's verdicts.

import { describeDiff } from "../../change/diff.js";
import { mergedCode } from "../../change/merge.js";
import { overlay } from "../../change/overlay.js";
import { codeTreeOf, type Range } from "../../change/range.js";
import { settingOf } from "../../environment/setting.js";
import type { JobResult, Judges } from "../../generated/types.js";
import { privately } from "../../git/private-objects.js";
import { graft } from "../../git/replay.js";
import { git } from "../../git/run.js";
import { execute } from "../../proof/execute.js";
import { JobList } from "../../proof/verify/jobs.js";
import type { Draft } from "../../records/record.js";
import { commandOfCheck } from "../../rules/commands.js";
import { allowanceOf, type Exam, type ExamTest, failingTests } from "../../rules/run/exam.js";
import { expectOf, needsReviewer } from "../../rules/run/judges.js";
import type { Setback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { getOf } from "../../rules/world.js";
import type { Assignment } from "../assignment/assignment.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import { type Judging, optionsFor } from "../delivery/verify.js";
import { ExamStore, examOf } from "./store.js";
import { outputOf } from "./validate.js";

export function judgingFor({ landing, request }: Assignment, state: RunState, judges: Judges): Judging {
  const exam = examOf(landing, request.id, state);
  const needs =
    needsReviewer(request, state, judges, exam !== undefined) || (state.exam?.id !== undefined && !exam) || undefined;
  return {
    request: request.id,
    expect: expectOf(request, state),
    isCurrent: (body) =>
      body.needsReviewer === needs &&
      body.exam?.id === exam?.id &&
      (!exam || body.exam?.struck === state.struck.length),
    async amendFor(range) {
      const sat = exam && (await sit(new ExamStore(landing, request.id), exam, range));
      if (sat && "cause" in sat) return sat;
      const { records } = worldFor(landing);
      return ({ body, ...draft }): Draft<"verdict"> => {
        if (!exam || !sat) return { ...draft, body: { ...body, needsReviewer: needs } };
        // A claim that the exam makes for a row rests on that row's tests alone.
        const claim = getOf(records, draft.about?.[0] ?? "", "claim");
        const own = claim?.body.byExam ? exam.rows[claim.body.closes?.[0]?.item ?? ""] : undefined;
        const counts = ({ name }: ExamTest) => own?.includes(name) ?? true;
        const [failed, failBefore] = [
          sat.failing.filter(counts).length,
          exam.tests.filter((test) => counts(test) && test.failsBefore).length,
        ];
        const isPassed = failed === 0 && failBefore > 0 && body.proof !== undefined;
        const allows = sat.failing.length === 0 ? allowanceOf(exam, body.flags ?? [], sat.edited) : undefined;
        return {
          ...draft,
          body: {
            ...body,
            ...(isPassed && { proof: "examined", why: undefined, exemptAs: undefined }),
            needsReviewer: needs,
            exam: { id: exam.id, failed, failBefore, struck: state.struck.length, allows },
          },
        };
      };
    },
  };
}

/** The tip's tests with the exam among them. Where both changed the same lines, the exam's files stand whole. */
function examOn({ session: { repo }, policy }: Landing, exam: Exam, tip: string): string {
  if (tip === exam.base) return exam.id;
  const identity = ["-c", "user.name=git loop", "-c", "user.email=git-loop@localhost"];
  const commit = git(privately(repo), [
    ...identity,
    "commit-tree",
    "--no-gpg-sign",
    "-m",
    "The exam",
    "-p",
    exam.base,
    exam.id,
  ]);
  return mergedCode(repo, graft(repo, tip, exam.base), commit, policy.notCode).tree ?? exam.id;
}

/** All that judges is the base's or the exam's, so nothing that the worker did to tests or scripts can keep it from running. */
async function sit(
  store: ExamStore,
  exam: Exam,
  range: Range,
): Promise<{ failing: ExamTest[]; edited: string[] } | Setback> {
  const { session, policy } = store.landing;
  const { repo } = session;
  const [old, work] = [codeTreeOf(session, range.base, policy.notCode), range.merged.tree ?? range.tree];
  const { tests, scripts, parts, added } = describeDiff(session, policy, old, work).roles;
  const judges = overlay(repo, old, {
    tree: examOn(store.landing, exam, range.base),
    paths: exam.paths,
    parts: exam.parts,
  });
  const checks = [...policy.checks.values()].filter(({ name }) => exam.tests.some(({ check }) => check === name));

  const run = async (paths: string[], mixed: string[]): Promise<Map<string, JobResult>> => {
    const tree = overlay(repo, work, {
      tree: judges,
      paths: [...new Set([...paths, ...exam.paths])],
      parts: [...new Set([...mixed, ...exam.parts])],
    });
    const jobs = new JobList(repo);
    const ids = checks.map((check) =>
      jobs.add({ tree, commit: range.head, label: "with the exam" }, commandOfCheck(check), { confirm: true }),
    );
    const results = await execute(session, settingOf(policy), jobs.all(), optionsFor(store.landing, 1));
    return new Map(checks.map(({ name }, at) => [name, results.find(({ job }) => job === ids[at]) as JobResult]));
  };
  let results = await run([...tests, ...scripts], parts);
  const error = [...results.values()]
    .map(({ attempts }) => attempts.at(-1))
    .find((attempt) => attempt?.owner === "machine");
  if (error) return { cause: "error", text: error.reason ?? "" };
  // The work may need its own build scripts. Then only a report can show that they did not keep the exam from running.
  if (failingTests(exam, results).length > 0 && scripts.length > 0) {
    const withScripts = await run(tests, parts);
    if ([...withScripts.values()].every(({ cases }) => cases) && failingTests(exam, withScripts).length === 0)
      results = withScripts;
  }

  const failing = failingTests(exam, results);
  const caseOf = ({ check, name }: ExamTest) => results.get(check)?.cases?.find((each) => each.name === name);
  const isExplained = failing.every((test) => caseOf(test)?.message);
  store.write("sitting", {
    failing: failing.map((test) => ({ name: test.name, message: caseOf(test)?.message })),
    output: isExplained ? undefined : outputOf(store.landing, results.get(failing[0]?.check ?? "")),
  });
  return { failing, edited: [...tests, ...scripts, ...parts].filter((path) => !added.includes(path)) };
}

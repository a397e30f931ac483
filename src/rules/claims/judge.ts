// From what a plan's jobs did to verdicts.
import type { Attempt, Flag, Job, JobResult, Plan, Run, Step, Target, TestCase } from "../../generated/types.js";
import { definitionOf } from "../../policy/policy.js";
import type { Draft } from "../../records/record.js";
import { type Outcome, outcomeOf, worstOf } from "./claims.js";
import { flag } from "./paths.js";

const WORST_FIRST = ["fail", "error", "flaky", "pass"] as const;

export const resultOf = (attempts: readonly Attempt[]): Outcome =>
  outcomeOf(attempts.map(({ result }) => ({ verifier: "", result }))) ?? "error";

/** The jobs without which a target has no verdict. */
const ownJobs = ({ steps }: Target): string[] =>
  steps.flatMap(({ job, reproduction }) => (reproduction ? [job, reproduction] : [job]));

/** Undefined when a result is missing and none of the others failed. */
export function verdictFor(
  plan: Plan,
  target: Target,
  results: ReadonlyMap<string, JobResult>,
): Draft<"verdict"> | undefined {
  const runOf = (id: string | undefined, check: string | undefined): Run | undefined => {
    const job = plan.jobs.find((candidate) => candidate.id === id);
    const attempts = job && results.get(job.id)?.attempts;
    if (!attempts) return undefined;
    return {
      check,
      run: job.run,
      definition: definitionOf(job, (job.setting ?? plan).setup),
      result: resultOf(attempts),
      attempts,
    };
  };
  const runs = target.steps.flatMap(({ job, check, redefined }) => {
    const run = runOf(job, check);
    return run ? [redefined && run.result === "fail" ? asOutdated(run) : run] : [];
  });
  const reproductions = target.steps.flatMap(({ reproduction, check }) => {
    const run = runOf(reproduction, check);
    return run ? [asReproduction(run, results.get(reproduction ?? "")?.cases)] : [];
  });
  const best =
    reproductions.find(({ result }) => result === "pass") ??
    reproductions.find(({ result }) => result === "error") ??
    reproductions[0];
  const complete = ownJobs(target).every((id) => results.has(id));
  if (!complete && !runs.some(({ result }) => result === "fail")) return undefined;
  const all = best && complete ? [...runs, best] : runs;

  // Only the evidence that failed here is tried again on the claimed tree.
  const onClaimed = target.steps
    .filter(({ job }) => runOf(job, undefined)?.result === "fail")
    .map(({ claimed }) => runOf(claimed, undefined)?.result);
  const seenOnClaimed =
    onClaimed.length > 0 && best?.result !== "fail" && onClaimed.every((result) => result !== undefined);
  return {
    type: "verdict",
    about: target.claim ? [target.claim] : undefined,
    body: {
      kind: "run",
      result:
        worstOf(
          all.map(({ result }) => result),
          WORST_FIRST,
        ) ?? "error",
      tree: target.tree,
      commit: plan.range?.head,
      patch: target.patch,
      classes: target.classes,
      policy: plan.policy,
      agreed: target.agreed,
      required: target.required,
      runs: all,
      onClaimedTree: seenOnClaimed ? worstOf(onClaimed, WORST_FIRST) : undefined,
      flags: [...target.flags, ...target.steps.flatMap((step) => baseFlags(plan.jobs, step, results))],
    },
  };
}

/** The claimant ran another command, and may have had to replace this one. That is neither a pass nor a lie. */
function asOutdated(run: Run): Run {
  const reason =
    "it fails as the default branch defines it, and the change defines it otherwise: merge the new policy first";
  return {
    ...run,
    result: "error",
    attempts: run.attempts.map((attempt) => ({ ...attempt, result: "error", reason })),
  };
}

/** On the old code the meaning turns over: a failing test is the pass. */
function asReproduction(run: Run, cases: TestCase[] | undefined): Run {
  if (run.result === "error") return { ...run, reproduction: true };
  const testFailed = run.result === "fail" && (cases?.some(({ outcome }) => outcome === "failed") ?? true);
  const reason =
    run.result === "fail"
      ? "on the old code no test failed: they did not load or run"
      : "the tests pass on the old code too";
  const attempts = testFailed ? run.attempts : run.attempts.map((attempt) => ({ ...attempt, reason }));
  return { ...run, reproduction: true, result: testFailed ? "pass" : "fail", attempts };
}

function baseFlags(jobs: Job[], step: Step, results: ReadonlyMap<string, JobResult>): Flag[] {
  const before = results.get(step.base ?? "");
  const after = results.get(step.job);
  if (!before || !after || !step.check) return [];
  const flags: Flag[] = [];
  if (resultOf(before.attempts) === "fail") {
    flags.push(flag("fails-on-base", `${step.check} already fails on the base`, before.attempts.at(-1)?.failing ?? []));
  }
  if (!before.cases || !after.cases || !jobs.find(({ id }) => id === step.job)?.report) return flags;
  const tests = (cases: TestCase[]) => cases.filter(({ outcome }) => outcome !== "load-error");
  const skipped = (cases: TestCase[]) => cases.filter(({ outcome }) => outcome === "skipped");
  const removed = surplus(tests(before.cases), tests(after.cases));
  const newlySkipped = surplus(skipped(after.cases), skipped(before.cases));
  const counts = [
    ...(removed.length > 0 ? [`${removed.length} removed`] : []),
    ...(newlySkipped.length > 0 ? [`${newlySkipped.length} newly skipped`] : []),
  ];
  const message = `${step.check}: ${counts.join(", ")}`;
  if (removed.length > 0) flags.push(flag("tests-removed", message, removed));
  if (newlySkipped.length > 0) flags.push(flag("tests-skipped", message, newlySkipped));
  return flags;
}

/** The names in `these` beyond those in `those`. Several tests can share a name, so they are counted. */
function surplus(these: TestCase[], those: TestCase[]): string[] {
  const counts = new Map<string, number>();
  for (const { name } of those) counts.set(name, (counts.get(name) ?? 0) + 1);
  return these.flatMap(({ name }) => {
    const left = counts.get(name) ?? 0;
    counts.set(name, left - 1);
    return left > 0 ? [] : [name];
  });
}

// From what a plan's jobs did to verdicts.

import type {
  AcceptanceStep,
  Attempt,
  JobResult,
  Plan,
  ProofPlan,
  Run,
  Step,
  Target,
  VerdictBody,
} from "../../generated/types.js";
import { definitionOf } from "../../policy/policy.js";
import type { Draft } from "../../records/record.js";
import { plural } from "../../text/plain.js";
import type { Outcome } from "../claims/claims.js";
import { outcomeOf, worstOf } from "../claims/claims.js";
import { distinctFlags } from "../claims/classes.js";
import { weakestOf } from "../claims/grades.js";
import { namesWith } from "./failures.js";
import { FINDINGS, type Graded, gradeOf } from "./grade.js";
import { failsOnBase, hasPassedOn, type Sanction, type Seen } from "./old-tests.js";
import { surplus } from "./versions.js";

const WORST_FIRST = ["fail", "error", "flaky", "pass"] as const;

export const resultOf = (attempts: readonly Attempt[]): Outcome =>
  outcomeOf(attempts.map(({ result }) => ({ verifier: "", result }))) ?? "error";

export function seenIn({ jobs }: Plan, results: readonly (JobResult & { external?: boolean })[]): Seen {
  const byId = new Map(jobs.map((job) => [job.id, job]));
  const byJob = new Map(results.filter(({ job }) => byId.has(job)).map((result) => [result.job, result]));
  const result = (id = "") => byJob.get(id);
  return {
    result,
    job: (id = "") => byId.get(id),
    outcome: (id) => result(id) && resultOf(result(id)?.attempts ?? []),
  };
}

/** Undefined when a result is missing and none of the others failed. */
export function verdictFor(plan: Plan, target: Target, seen: Seen): Draft<"verdict"> | undefined {
  const runOf = (id: string | undefined, check: string | undefined): Run | undefined => {
    const [job, attempts] = [seen.job(id), seen.result(id)?.attempts];
    if (!job || !attempts) return undefined;
    return {
      check,
      run: job.run,
      definition: definitionOf(job, (job.setting ?? plan).setup),
      result: resultOf(attempts),
      attempts,
    };
  };
  const own = target.steps.flatMap(({ job, check, redefined }) => {
    const run = runOf(job, check);
    if (!run || !redefined || run.result !== "fail") return run ?? [];
    // The claimant ran another command, and may have had to replace this one. That is neither a pass nor a lie.
    return ended(
      run,
      "error",
      "it fails as the default branch defines it, and the change defines it otherwise: merge the new policy first",
    );
  });
  const { acceptance = [] } = target;
  const met = acceptance.map((step) => acceptanceOf(step, seen, runOf));
  const sanctions = new Map(
    acceptance.filter(({ job }) => hasPassedOn(seen, job)).map((step) => [step.check, sanctionOf(step, seen)]),
  );
  const proofPlan = plan.proofs?.[target.proof ?? -1];
  const graded = proofPlan && gradeOf(proofPlan, seen, sanctions);
  const holds =
    own.length === target.steps.length && own.every(({ result }) => result === "pass" || result === "flaky");
  const reproduction = target.reproduces && holds ? reproductionOf(target, proofPlan, graded, runOf) : undefined;

  const runs = [...own, ...met.flatMap((each) => each?.run ?? []), ...(reproduction ? [reproduction] : [])];
  const result =
    worstOf(
      runs.map((run) => run.result),
      WORST_FIRST,
    ) ?? "error";
  const stands = result === "pass" || result === "flaky";
  const lacksResults =
    own.length < target.steps.length ||
    met.includes(undefined) ||
    (stands && (graded?.incomplete || (target.reproduces && !reproduction)));
  if (lacksResults && result !== "fail") return undefined;

  // Only what failed here is tried again on the branch alone, and on the claimed tree.
  const failed = [
    ...target.steps.filter(({ job }) => seen.outcome(job) === "fail"),
    ...acceptance.filter((_, at) => met[at]?.run.result === "fail"),
  ];
  const elsewhere = (where: "head" | "claimed") => {
    const outcomes = failed.map((step: Partial<Step>) => seen.outcome(step[where]));
    const isKnown =
      outcomes.length > 0 && reproduction?.result !== "fail" && outcomes.every((outcome) => outcome !== undefined);
    return isKnown ? worstOf(outcomes, WORST_FIRST) : undefined;
  };
  const onBase = target.steps
    .filter(({ base }) => seen.outcome(base) === "fail")
    .map(({ check, base }) => failsOnBase(check, seen.result(base)));
  const accepted =
    acceptance.length > 0 &&
    acceptance.every(({ request }) => met.some((each, at) => each?.failsBefore && acceptance[at]?.request === request));
  const unproved =
    acceptance.length > 0 && !accepted
      ? "the acceptance tests do not fail on the old code: does the check run them?"
      : undefined;

  return {
    type: "verdict",
    about: target.claim ? [target.claim] : undefined,
    body: {
      kind: "run",
      result,
      tree: target.tree,
      head: target.head,
      commit: plan.range?.head,
      patch: target.patch,
      classes: target.classes,
      policy: plan.policy,
      agreed: target.agreed,
      required: target.required,
      runs,
      onHead: elsewhere("head"),
      onClaimedTree: elsewhere("claimed"),
      flags: distinctFlags([...(graded?.flags ?? []), ...target.flags, ...onBase]),
      external: target.steps.some(({ job }) => seen.result(job)?.external) || undefined,
      sandbox: sandboxOf([...target.steps, ...acceptance].flatMap(({ job }) => seen.result(job) ?? [])),
      unattended: plan.unattended,
      ...(stands && !proofPlan?.ungraded && gradeFields(target, proofPlan, graded, accepted, unproved)),
    },
  };
}

function gradeFields(
  { earned }: Target,
  plan: ProofPlan | undefined,
  graded: Graded | undefined,
  accepted: boolean,
  whyNotAccepted: string | undefined,
): Partial<VerdictBody> {
  const measured = graded?.proof;
  const { grades = [], coverAll } = plan?.requests ?? {};
  const parts = [...grades, ...(coverAll ? [] : [measured ?? null])];
  // Prose beside tested code leaves the code as tested as it was.
  const ofCode = parts.filter((proof) => proof !== "exempt");
  const rangeProof = (plan?.requests && weakestOf(ofCode.length > 0 ? ofCode : parts)) ?? undefined;
  const unnoticed = graded?.unnoticed.length ? graded.unnoticed : undefined;
  const noticed = graded?.noticed.length ? graded.noticed : undefined;
  if (accepted) return { proof: "accepted", expect: plan?.expect, rangeProof, unnoticed, noticed };
  if (earned?.isHearsay) return { proof: weakestOf([earned.proof, measured ?? null]) ?? undefined, rangeProof };
  if (earned) return { ...earned, rangeProof };
  const why = whyNotAccepted ?? graded?.why;
  return { proof: measured, expect: plan?.expect, exemptAs: graded?.exemptAs, rangeProof, why, unnoticed, noticed };
}

/** Held-out tests leave no names, so with them every old test has to stay. */
function sanctionOf({ before }: AcceptanceStep, seen: Seen): Sanction {
  const cases = seen.result(before)?.cases;
  return { kept: cases && namesWith(cases, "passed", "failed") };
}

/** Shards can differ, and the weakest speaks for all. Of another job's run, nothing is known. */
const sandboxOf = (results: readonly JobResult[]): JobResult["sandbox"] =>
  (results.find(({ sandbox }) => sandbox === "none") ?? results.find(({ sandbox }) => !sandbox) ?? results[0])?.sandbox;

type RunOf = (id: string | undefined, check: string | undefined) => Run | undefined;

const ended = (run: Run, result: Run["result"], reason: string): Run => ({
  ...run,
  result,
  attempts: run.attempts.map((attempt) => ({ ...attempt, reason })),
});

function acceptanceOf(step: AcceptanceStep, seen: Seen, runOf: RunOf): { run: Run; failsBefore: boolean } | undefined {
  // Old tests that the change breaks are a reviewer's business, and must not fail the requester's with them.
  const breaksOld = step.oldTests !== undefined && !hasPassedOn(seen, step.job) && !hasPassedOn(seen, step.oldTests);
  const id = breaksOld && seen.result(step.withNewTests) ? step.withNewTests : step.job;
  const found = runOf(id, step.check);
  const run = found && { ...found, acceptance: step.request };
  if (!run || !hasPassedOn(seen, id)) return run && { run, failsBefore: false };

  const [before, after] = [seen.result(step.before)?.cases, seen.result(id)?.cases];
  const dodged =
    before &&
    after &&
    surplus(namesWith(before, "failed"), namesWith(after, "passed")).filter((name) =>
      namesWith(after, "skipped").includes(name),
    );
  if (dodged?.length)
    return {
      run: ended(run, "fail", `the change skips ${plural(dodged.length, "acceptance test")}`),
      failsBefore: false,
    };
  // On a base that fails anyway, only a report can say that these tests do.
  const failing = ({ attempts }: JobResult) => attempts.at(-1)?.tests?.failed ?? 0;
  const [with_, without] = [seen.result(step.before), seen.result(step.base)];
  const isTheirs =
    hasPassedOn(seen, step.base) || Boolean(with_ && without?.cases && failing(with_) > failing(without));
  return { run, failsBefore: seen.outcome(step.before) === "fail" && isTheirs };
}

/** On the old code the meaning turns over: a test that notices the change is the pass. */
function reproductionOf(
  target: Target,
  plan: ProofPlan | undefined,
  graded: Graded | undefined,
  runOf: RunOf,
): Run | undefined {
  const [first] = target.steps;
  const own = plan?.steps.filter(({ job }) => target.steps.some((step) => step.job === job)) ?? [];
  const unmeasured = own.length === 0 ? runOf(first?.job, first?.check) : undefined;
  if (unmeasured) return { ...ended(unmeasured, "error", "the old code is not in this clone"), reproduction: true };
  const runs = own.flatMap(({ job, before, check }): Run[] => {
    const [run, outcome] = [runOf(before, check), graded?.findings.get(job)?.outcome];
    if (!run || !outcome) return [];
    if (outcome === "noticed" || outcome === "fixes") return [{ ...run, result: "pass" }];
    // Only what was seen to be false counts against the claimant.
    const isOpen = run.result === "error" || outcome === "flaky" || outcome === "base-fails";
    return [run.result === "error" ? run : ended(run, isOpen ? "error" : "fail", FINDINGS[outcome])];
  });
  const best = ["pass", "error", "fail"].map((result) => runs.find((run) => run.result === result)).find(Boolean);
  return best && { ...best, reproduction: true };
}

// What the runs beside a passing check show: flags for tests that break or go, and a grade.

import type { Finding, Flag, Place, Proof, ProofPlan, ProofStep, VerdictBody } from "../../generated/types.js";
import { GRAVE_FLAGS } from "../claims/classes.js";
import { hasPassedOn, oldTestFlags, type Sanction, type Seen } from "./old-tests.js";

export interface Graded extends Pick<VerdictBody, "exemptAs"> {
  /** Undefined where nothing measured it. */
  proof?: Proof;
  /** What a reader would otherwise ask about an `untested`. */
  why?: string;
  unnoticed: Place[];
  noticed: Place[];
  flags: Flag[];
  /** A run that should have been made is missing. */
  incomplete: boolean;
  /** By the job of each check that was tried on the old code. */
  findings: Map<string, Finding>;
}

export const FINDINGS: Record<Finding["outcome"], string> = {
  noticed: "the tests fail on the old code",
  fixes: "a test that failed on the old code now passes",
  preserved: "the old tests notice a mutation in each changed function",
  "not-run": "the old tests are not known to run all the changed code",
  "passes-before": "the tests pass on the old code too",
  "not-loaded": "on the old code no test found a wrong result: they did not load or run, and they notice no probe",
  flaky: "the tests failed on the old code only some of the time",
  "base-fails": "the check fails on the old code with or without these tests",
};

/** `sanctions` has each check that passes with the requester's own tests laid over the old ones. */
export function gradeOf(plan: ProofPlan, seen: Seen, sanctions: ReadonlyMap<string | undefined, Sanction>): Graded {
  const passing = plan.steps.filter(({ job }) => hasPassedOn(seen, job));
  const findingOf = ({ job, before }: ProofStep) =>
    seen.result(before)?.findings?.find((finding) => finding.job === job);
  const unmeasured = passing.filter((step) => !isMeasured(step, seen, findingOf(step)));
  const grading = passing.filter(({ grades }) => grades);
  const findings = grading.flatMap((step) => findingOf(step) ?? []);
  const flags = passing.flatMap((step) => oldTestFlags(plan, step, seen, sanctions.get(step.check)));

  const proof = proofOf(plan, grading, findings, flags);
  const probed = findings.filter(({ outcome }) => ["noticed", "not-loaded", "not-run"].includes(outcome));
  const isUnnoticedBy = (place: Place) => (finding: Finding) =>
    finding.unnoticed.some(({ path, line }) => path === place.path && line === place.line);
  const unnoticed = proof === "preserved" ? [] : (probed[0]?.unnoticed ?? []);
  return {
    proof: unmeasured.length > 0 ? undefined : proof,
    exemptAs: proof === "exempt" ? exemptAs(plan, grading, seen) : undefined,
    why:
      unmeasured.length > 0
        ? "only the check was run, so the tests were not tried on other code"
        : proof === "untested"
          ? whyUntested(plan, grading, findings)
          : undefined,
    // One check may notice what another does not.
    unnoticed: unnoticed.filter((place) => probed.every(isUnnoticedBy(place))).slice(0, 50),
    noticed: probed.flatMap(({ noticed = [] }) => noticed).slice(0, 50),
    flags,
    incomplete: unmeasured.some(({ job }) => !seen.result(job)?.external),
    findings: new Map(passing.flatMap((step) => findingOf(step) ?? []).map((finding) => [finding.job, finding])),
  };
}

function isMeasured(step: ProofStep, seen: Seen, finding: Finding | undefined): boolean {
  const { job, base, before, oldTests, putBack = [], earlier, needsBase } = step;
  // Another CI job ran only the check. Where no test changed, that alone says that the change is untested.
  const isBaseDue = needsBase && !seen.result(job)?.external;
  const due = [oldTests, earlier?.job, ...putBack.map((each) => each.job)].filter((id) => id !== undefined);
  const controls = [
    ...(isBaseDue || (oldTests && !hasPassedOn(seen, oldTests)) ? [base] : []),
    ...(earlier && !hasPassedOn(seen, earlier.job) ? [earlier.base] : []),
  ];
  const isFindingDue = before !== undefined && (before !== base || isBaseDue);
  return [...due, ...controls].every((id) => seen.result(id)) && (finding !== undefined || !isFindingDue);
}

function proofOf(plan: ProofPlan, grading: ProofStep[], findings: Finding[], flags: Flag[]): Proof {
  const found = (wanted: Finding["outcome"]) => findings.some(({ outcome }) => outcome === wanted);
  const keepsOldTests = grading.length > 0 && !flags.some(({ kind }) => GRAVE_FLAGS.includes(kind));
  if (plan.changes === "code" && (found("noticed") || (found("fixes") && keepsOldTests))) return "tested";
  if (keepsOldTests && (plan.needsNoProbes || found("preserved"))) return "preserved";
  return plan.changes === "no-code" ? "exempt" : "untested";
}

function whyUntested({ changes }: ProofPlan, grading: ProofStep[], findings: Finding[]): string | undefined {
  if (changes === "nothing") return "no change was found";
  const [first] = findings;
  if (first?.outcome === "fixes" || first?.outcome === "preserved") return "an old test breaks, or is lost";
  const changesNoTest = grading.every(({ before, base }) => before === base);
  return first && !(changesNoTest && first.outcome === "passes-before") ? FINDINGS[first.outcome] : undefined;
}

/** A new test counts only if it is run. Where a report names whole programs, or no test, its text has to show that. */
function exemptAs({ onlyProse, tests }: ProofPlan, grading: ProofStep[], seen: Seen): Graded["exemptAs"] {
  if (onlyProse) return "docs";
  const isRun = ({ job, base }: ProofStep) => {
    const [before, after] = [base, job].map((id) => seen.result(id)?.attempts.at(-1)?.tests);
    if (!before || !after) return true;
    return after.passed > before.passed || (tests?.gains === "in-old-files" && after.skipped <= before.skipped);
  };
  return tests?.gains && grading.some(isRun) ? "tests" : undefined;
}

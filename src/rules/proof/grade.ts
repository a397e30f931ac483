// What the runs beside a passing check show: flags for tests that break or go, and a grade.

import type {
  Finding,
  Flag,
  Job,
  JobResult,
  Place,
  Proof,
  ProofPlan,
  ProofStep,
  TestCase,
} from "../../generated/types.js";
import { plural } from "../../text/plain.js";
import type { Outcome } from "../claims/claims.js";
import { flag } from "./paths.js";

/** What is known of a plan's jobs. A result that is `external` came from another CI job, which ran only the check. */
export interface Seen {
  result(id: string | undefined): (JobResult & { external?: boolean }) | undefined;
  outcome(id: string | undefined): Outcome | undefined;
  job(id: string | undefined): Job | undefined;
}

export interface Graded {
  /** Undefined where nothing measured it. */
  proof?: Proof;
  /** What a reader would otherwise ask about an `untested`. */
  why?: string;
  unnoticed: Place[];
  flags: Flag[];
  /** A run that should have been made is missing. */
  incomplete: boolean;
  /** By the job of each check that was tried on the old code. */
  findings: Map<string, Finding>;
}

export const FINDINGS: Record<Finding["outcome"], string> = {
  noticed: "the tests fail on the old code",
  "passes-before": "the tests pass on the old code too",
  "not-loaded": "on the old code no test failed: they did not load or run, and they notice no probe",
  flaky: "the tests failed on the old code only some of the time",
  "base-fails": "the check fails on the old code with or without these tests",
};

export const hasPassedOn = (seen: Seen, id: string | undefined): boolean =>
  ["pass", "flaky"].includes(seen.outcome(id) ?? "");

/** `sanctioned` are the runs of old tests that pass once the requester's own tests are laid over them. */
export function gradeOf(
  { changes, steps, lostFiles }: ProofPlan,
  seen: Seen,
  sanctioned: readonly (string | undefined)[],
): Graded {
  const passing = steps.filter(({ job }) => hasPassedOn(seen, job));
  const findingOf = ({ job, before }: ProofStep) =>
    seen.result(before)?.findings?.find((finding) => finding.job === job);
  const isWhole = (step: ProofStep) =>
    (!step.before || findingOf(step)) &&
    (!step.oldTests || hasPassedOn(seen, step.oldTests) || (seen.result(step.oldTests) && seen.result(step.base)));
  const unmeasured = passing.filter((step) => !isWhole(step));
  const findings = passing.filter(({ grades }) => grades).flatMap((step) => findingOf(step) ?? []);
  const noticing = findings.filter(({ outcome }) => outcome === "noticed");
  const probed = findings.filter(({ outcome }) => outcome === "noticed" || outcome === "not-loaded");
  const isUnnoticedBy = (place: Place) => (finding: Finding) =>
    finding.unnoticed.some(({ path, line }) => path === place.path && line === place.line);

  const untested = changes === "nothing" ? "no change was found" : findings[0] && FINDINGS[findings[0].outcome];
  const proof = changes === "no-code" ? "exempt" : noticing.length > 0 ? "tested" : "untested";
  const counted = passing.some(({ job }) => seen.job(job)?.report);
  const lost =
    lostFiles && !counted && passing.length > 0
      ? [flag("fewer-tests", "more test files went than came", lostFiles)]
      : [];
  return {
    proof: unmeasured.length > 0 ? undefined : proof,
    why:
      unmeasured.length > 0
        ? "only the check was run, so the tests were not tried on other code"
        : proof === "untested"
          ? untested
          : undefined,
    // One check may notice what another does not.
    unnoticed: (probed[0]?.unnoticed ?? []).filter((place) => probed.every(isUnnoticedBy(place))).slice(0, 50),
    flags: [...passing.flatMap((step) => flagsOf(step, seen, sanctioned.includes(step.oldTests))), ...lost],
    incomplete: unmeasured.some(({ job }) => !seen.result(job)?.external),
    findings: new Map(passing.flatMap((step) => findingOf(step) ?? []).map((finding) => [finding.job, finding])),
  };
}

export const namesWith = (cases: readonly TestCase[], ...outcomes: TestCase["outcome"][]): string[] =>
  cases.filter(({ outcome }) => outcomes.includes(outcome)).map(({ name }) => name);

function flagsOf({ check, job, oldTests, base }: ProofStep, seen: Seen, sanctioned: boolean): Flag[] {
  if (!oldTests || !seen.result(oldTests)) return [];
  // Where the old tests pass on the new code, they are the base's, and it need not be run.
  const before = seen.result(base) ?? seen.result(oldTests);
  const broken = hasPassedOn(seen, oldTests) || sanctioned ? undefined : brokenBy(seen, oldTests, base);
  const what = broken?.length
    ? `${plural(broken.length, "old test")} ${broken.length === 1 ? "fails" : "fail"}`
    : "the old tests do not pass";
  return [
    ...(broken ? [flag("breaks-tests", `${check}: ${what} on the new code`, broken)] : []),
    ...(seen.outcome(base) === "fail" ? [failsOnBase(check, seen.result(base))] : []),
    ...countFlags(check, before, seen.result(job)),
  ];
}

export const failsOnBase = (check: string | undefined, base: JobResult | undefined): Flag =>
  flag("fails-on-base", `${check} already fails on the base`, base?.attempts.at(-1)?.failing ?? []);

/** The tests that pass on the base and not with the new code; none named without a report. Undefined when nothing broke. */
function brokenBy(seen: Seen, oldTests: string, base: string): string[] | undefined {
  const [before, after] = [seen.result(base)?.cases, seen.result(oldTests)?.cases];
  // A base that could not be run leaves the question open, and an open question needs a person.
  if (!before) return seen.outcome(base) === "fail" ? undefined : namesWith(after ?? [], "failed", "load-error");
  const passed = namesWith(before, "passed");
  if (!after) return passed.length > 0 ? [] : undefined;
  // Some runners name a test by what it found, so a failure under a new name is a break too.
  const failing = surplus(namesWith(after, "failed", "load-error"), namesWith(before, "failed", "load-error"));
  const gone = surplus(passed, namesWith(after, "passed"));
  if (failing.length === 0 || gone.length === 0) return undefined;
  const named = gone.filter((name) => failing.includes(name));
  return named.length > 0 ? named : gone;
}

function countFlags(check: string | undefined, before: JobResult | undefined, after: JobResult | undefined): Flag[] {
  if (!before?.cases || !after?.cases) return [];
  const all = ({ cases = [] }: JobResult) => namesWith(cases, "passed", "failed", "skipped");
  const removed = surplus(all(before), all(after));
  const skipped = surplus(namesWith(after.cases, "skipped"), namesWith(before.cases, "skipped"));
  const message = `${check}: ${[removed.length > 0 && `${removed.length} removed`, skipped.length > 0 && `${skipped.length} newly skipped`].filter(Boolean).join(", ")}`;
  const [were = 0, are = 0] = [before, after].map(({ attempts }) => attempts.at(-1)?.tests?.passed);
  const lost = surplus(namesWith(before.cases, "passed"), namesWith(after.cases, "passed"));
  return [
    ...(are < were
      ? [flag("fewer-tests", `${check}: ${are} of the base's ${plural(were, "passing test")} left`, lost)]
      : []),
    ...(removed.length > 0 ? [flag("tests-removed", message, removed)] : []),
    ...(skipped.length > 0 ? [flag("tests-skipped", message, skipped)] : []),
  ];
}

/** The names in `these` beyond those in `those`. Several tests can share a name, so they are counted. */
export function surplus(these: readonly string[], those: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of those) counts.set(name, (counts.get(name) ?? 0) + 1);
  return these.filter((name) => {
    const left = counts.get(name) ?? 0;
    counts.set(name, left - 1);
    return left <= 0;
  });
}

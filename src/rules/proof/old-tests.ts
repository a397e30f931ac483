// What became of the base's tests. Each is followed by its identity, so that no total can hide one.

import type { Flag, Job, JobResult, ProofPlan, ProofStep, TestChanges } from "../../generated/types.js";
import { listOf, plural } from "../../text/plain.js";
import type { Outcome } from "../claims/claims.js";
import { failingIn, hasTitle, namesWith } from "./failures.js";
import { flag } from "./paths.js";
import { surplus } from "./versions.js";

/** What is known of a plan's jobs. A result that is `external` came from another CI job, which ran only the check. */
export interface Seen {
  result(id: string | undefined): (JobResult & { external?: boolean }) | undefined;
  outcome(id: string | undefined): Outcome | undefined;
  job(id: string | undefined): Job | undefined;
}

export const hasPassedOn = (seen: Seen, id: string | undefined): boolean =>
  ["pass", "flaky"].includes(seen.outcome(id) ?? "");

/** What two runs of the base agree on. A test may fail by chance, or have another name each time. */
export function agreed(first: JobResult, second: JobResult): JobResult {
  const outcomes = new Map(first.cases?.map(({ name, outcome }) => [name, outcome]));
  const failing = new Set(failingIn(first.cases));
  const cases = second.cases?.filter(({ name, outcome }) =>
    outcome === "passed" || outcome === "skipped" ? !first.cases || outcomes.has(name) : failing.has(name),
  );
  return { ...second, attempts: [...first.attempts.slice(-1), ...second.attempts.slice(-9)], cases };
}

const leafOf = (name: string): string => name.split(/ > |::/).at(-1) ?? name;

/** Those of the old names that a run neither passed nor failed, under that name or under its successor's. */
export function missingFrom(run: JobResult, old: readonly string[], base: JobResult, changes?: TestChanges): string[] {
  const ended = namesWith(run.cases, "passed", "failed");
  const fresh = surplus(ended, namesWith(base.cases, "passed", "failed", "skipped"));
  const { successors = [], reworded = [], removed = [] } = changes ?? {};
  return surplus(old, ended).filter((name) => {
    const titles = successors.filter(({ was }) => hasTitle(name, was));
    const leaf = leafOf(name);
    const lines = reworded.filter(({ was }) => was.includes(leaf));
    const mayHaveMoved = !removed.some((title) => hasTitle(name, title));
    const heir = fresh.findIndex(
      (other) =>
        titles.some(({ is }) => hasTitle(other, is)) ||
        lines.some(({ was, is }) => was.replaceAll(leaf, () => leafOf(other)) === is) ||
        (changes?.movesFiles && mayHaveMoved && leafOf(other) === leaf),
    );
    if (heir >= 0) fresh.splice(heir, 1);
    return heir < 0;
  });
}

export const failsOnBase = (check: string | undefined, base: JobResult | undefined): Flag =>
  flag("fails-on-base", `${check} already fails on the base`, base?.attempts.at(-1)?.failing ?? []);

/** Tests that the requester's own have replaced. Those that are still run with them are in `kept`, where that is known. */
export interface Sanction {
  kept?: string[];
}

export function oldTestFlags(plan: ProofPlan, step: ProofStep, seen: Seen, sanction?: Sanction): Flag[] {
  const { check, base } = step;
  return [
    ...(sanction ? [] : brokenFlags(plan, step, seen)),
    ...judgeFlags(step, seen),
    ...weakenedFlags(step, seen),
    ...(seen.outcome(base) === "fail" ? [failsOnBase(check, seen.result(base))] : []),
    ...(step.grades ? lostFlags(plan, step, seen, sanction) : []),
  ];
}

const failText = (names: readonly string[]): string =>
  names.length > 0
    ? `${plural(names.length, "old test")} ${names.length === 1 ? "fails" : "fail"}`
    : "the old tests do not pass";

/** What fails in another run and not in the change's own; none named without a report. Undefined when nothing does. */
function failingOnlyIn(seen: Seen, other: string | undefined, own: string | undefined): string[] | undefined {
  if (!seen.result(other) || hasPassedOn(seen, other)) return undefined;
  const failing = failingIn(seen.result(other)?.cases);
  const more = surplus(failing, failingIn(seen.result(own)?.cases));
  return failing.length === 0 || more.length > 0 ? more : undefined;
}

function brokenFlags({ tests }: ProofPlan, { check, job, base, oldTests, grades }: ProofStep, seen: Seen): Flag[] {
  const [before, own, old] = [seen.result(base), seen.result(job), seen.result(oldTests)];
  const failing = failingOnlyIn(seen, oldTests, job);
  if (!grades) return failing ? [flag("breaks-tests", `${check}: it fails with the base's settings`, failing)] : [];

  const red = surplus(failingIn(before?.cases), failingIn(own?.cases));
  const passed = namesWith(before?.cases, "passed");
  const isEdited = (name: string) => tests?.edited.some((title) => hasTitle(name, title)) === true;
  const redTests = namesWith(before?.cases, "failed");
  const dropped = before && own?.cases ? missingFrom(own, redTests, before, tests) : [];
  const dodged = red.filter((name) => failing?.includes(name) || dropped.includes(name) || isEdited(name));

  // An old test can also end early without failing, as when the code exits.
  const unfinished =
    !before || !old?.cases ? [] : old.partial ? unseenIn(old, passed, tests) : missingFrom(old, passed, before, tests);
  const broken = failing && surplus(failing, dodged);
  const named = broken?.filter((name) => passed.includes(name)) ?? [];
  // Where a file did not load, its tests say more than its name does.
  const names = named.length > 0 ? named : unfinished.length > 0 ? unfinished : (broken ?? []);
  const stillRun = new Set(namesWith(own?.cases, "passed"));
  const isBroken =
    (broken && (broken.length > 0 || dodged.length === 0)) || unfinished.some((name) => stillRun.has(name));
  return [
    ...(isBroken ? [flag("breaks-tests", `${check}: ${failText(names)} on the new code`, names)] : []),
    ...(dodged.length > 0
      ? [
          flag(
            "breaks-tests",
            `${check}: it edits or drops ${plural(dodged.length, "test")} that failed on the base`,
            dodged,
          ),
        ]
      : []),
  ];
}

/** In a run of only some files, the edited tests are those that are known to belong. */
function unseenIn(run: JobResult, passed: readonly string[], changes: TestChanges | undefined): string[] {
  const ran = namesWith(run.cases, "passed", "failed");
  const unseen = changes?.edited.filter((title) => !ran.some((name) => hasTitle(name, title))) ?? [];
  return passed.filter((name) => unseen.some((title) => hasTitle(name, title)));
}

/** A file that the product does not load was put back, and an old test then failed: the file was a judge. */
function judgeFlags({ check, job, base, oldTests, putBack = [] }: ProofStep, seen: Seen): Flag[] {
  if (failingOnlyIn(seen, oldTests, job)) return [];
  const passed = new Set(namesWith(seen.result(base)?.cases, "passed"));
  const isExplained = putBack.some((each) => each.isLikely && failingOnlyIn(seen, each.job, job));
  return putBack.flatMap(({ job: other, paths, isLikely }) => {
    const failing = failingOnlyIn(seen, other, job);
    const wrong = seen
      .result(other)
      ?.cases?.some(({ name, outcome, cause }) => outcome === "failed" && cause !== "exception" && passed.has(name));
    // An old module may not load beside the new ones, or may have the very fault that the change fixes.
    const isJudge = failing && (isLikely || (!isExplained && (wrong ?? hasPassedOn(seen, base))));
    return isJudge
      ? [flag("breaks-tests", `${check}: ${failText(failing)} with the base's ${listOf(paths, 3)}`, failing)]
      : [];
  });
}

/** The earlier version of a test binds only while the base still passes it. Otherwise someone has allowed the break. */
function weakenedFlags({ check, earlier }: ProofStep, seen: Seen): Flag[] {
  const failing = earlier && failingOnlyIn(seen, earlier.job, earlier.base);
  if (!earlier || !failing || (failing.length === 0 && !hasPassedOn(seen, earlier.base))) return [];
  const message = `${check}: ${failText(failing)} without another request's edits to ${listOf(earlier.paths, 3)}`;
  return [flag("breaks-tests", message, failing)];
}

function lostFlags(
  { tests, lostFiles }: ProofPlan,
  { check, job, base }: ProofStep,
  seen: Seen,
  sanction?: Sanction,
): Flag[] {
  const [before, after] = [seen.result(base), seen.result(job)];
  const emptied = sanction ? [] : (tests?.emptied ?? []);
  const flags =
    emptied.length > 0 ? [flag("fewer-tests", `it empties ${plural(emptied.length, "old test")}`, emptied)] : [];
  if (!before?.cases || !after?.cases) {
    const removed = sanction ? [] : (tests?.removed ?? []);
    if (removed.length > 0)
      return [...flags, flag("fewer-tests", `it removes ${plural(removed.length, "old test")}`, removed)];
    return lostFiles ? [...flags, flag("fewer-tests", "more test files went than came", lostFiles)] : flags;
  }

  const missing = missingFrom(after, namesWith(before.cases, "passed"), before, tests);
  const lost = missing.filter((name) => !sanction?.kept || sanction.kept.includes(name));
  const all = ({ cases }: JobResult) => namesWith(cases, "passed", "failed", "skipped");
  const removed = surplus(all(before), all(after));
  const skipped = surplus(namesWith(after.cases, "skipped"), namesWith(before.cases, "skipped"));
  const counts = [
    removed.length > 0 && `${removed.length} removed`,
    skipped.length > 0 && `${skipped.length} newly skipped`,
  ];
  const message = `${check}: ${counts.filter(Boolean).join(", ")}`;
  const lostText = `${check}: ${plural(lost.length, "old test")} no longer ${lost.length === 1 ? "runs to its" : "run to their"} end`;
  return [
    ...flags,
    ...(lost.length > 0 ? [flag("fewer-tests", lostText, lost)] : []),
    ...(removed.length > 0 ? [flag("tests-removed", message, removed)] : []),
    ...(skipped.length > 0 ? [flag("tests-skipped", message, skipped)] : []),
  ];
}

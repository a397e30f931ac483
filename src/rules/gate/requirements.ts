// Whether one thing that a gate requires has been shown on one tree.

import type { Flag, Run } from "../../generated/types.js";
import { definitionOf } from "../../policy/policy.js";
import { treeKey } from "../../records/keys.js";
import { isMark, sameText } from "../../records/marks.js";
import type { Entry } from "../../records/record.js";
import { canonical, oldestFirst } from "../../records/record.js";
import { clip, shortId } from "../../text/plain.js";
import { isSignedByListedKey, standingOf, whyNotCounted } from "../actors.js";
import type { Sighting } from "../claims/claims.js";
import { type ClaimState, headOf, isWaived, outcomeOf, standingReviews } from "../claims/claims.js";
import { type Command, commandFor, labelOf } from "../claims/commands.js";
import { isAsDefined } from "../claims/definitions.js";
import { groupBy, memo } from "../memo.js";
import { isHeldOut, requestsToMeet } from "../proof/acceptance.js";
import { provedBy } from "../proof/proofs.js";
import { getOf, type Records, type World } from "../world.js";
import type { Gate, Reason } from "./gate.js";

export type Basis = Pick<World, "records" | "policy">;

/** The code being judged, and what is known of it. */
export interface Bench extends Basis {
  tree: string;
  /** What a review is of: `tree` or, where that is a merge with the target, the branch alone. */
  reviewed: string;
  /** What follows `git loop verify` or `git loop review ID` to act on this code. */
  verifyArgs: string;
  reviewArgs: string;
  /** The counting verdicts that ran on the tree, whichever claim they are about. */
  runs: Entry<"verdict">[];
  /** The same, by what a plain run of theirs saw, so that a thousand alike cost a gate no more than one. */
  alike: Alike[];
  /** The counting reviews of the claims in hand. */
  reviews: Entry<"verdict">[];
  notes: Set<string>;
  /** Whether an earlier definition of a check will do. A range is merged under today's. */
  anyAgreed?: boolean;
}

interface Alike {
  run: Run;
  verdicts: Entry<"verdict">[];
}

export function benchFor(
  basis: Basis,
  tree: string,
  reviews: Entry<"verdict">[],
  verifyArgs: string,
  reviewArgs: string,
): Bench {
  const { records, policy } = basis;
  const seen = memo(basis, `runs on ${tree}`, () => runsOn(basis, tree));
  return { records, policy, tree, ...seen, verifyArgs, reviewArgs, reviews, notes: new Set() };
}

function runsOn({ records, policy }: Basis, tree: string): Pick<Bench, "runs" | "alike" | "reviewed"> {
  const runs = records.find(treeKey(tree), "verdict").filter((verdict) => {
    const claims = (verdict.about ?? []).flatMap((id) => getOf(records, id, "claim") ?? []);
    return verdict.body.kind === "run" && verdict.body.tree === tree && !whyNotCounted(policy, verdict, claims);
  });
  const groups = groupBy(
    runs.flatMap((verdict) => (verdict.body.runs ?? []).filter(isPlain).map((run) => ({ run, verdict }))),
    ({ run, verdict }) => canonical([verdict.actor.name, { ...run, attempts: [] }]),
  );
  const alike = [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ run }) => ({ run, verdicts: group.map(({ verdict }) => verdict) })),
  );
  return { runs, alike, reviewed: headOf(runs, tree) };
}

/** The reviews under a tree's key that name no claim, whether they count or not. */
export const unnamedReviews = (records: Records, tree: string): Entry<"verdict">[] =>
  memo({ records }, `reviews of ${tree}`, () =>
    records.find(treeKey(tree), "verdict").filter(({ about, body }) => body.kind === "review" && !about?.length),
  );

/** The reviews of some code as a whole, which name no claim. */
export const reviewsOfCode = ({ records, policy }: Basis, tree: string, claims: Entry<"claim">[]): Entry<"verdict">[] =>
  standingReviews(
    unnamedReviews(records, tree).filter((verdict) => !verdict.about && !whyNotCounted(policy, verdict, claims)),
  );

/** `passes` are the runs that grade it. */
export function gateFrom(bench: Bench, reasons: Reason[], flags: Flag[], passes: Entry<"verdict">[]): Gate {
  const open = reasons.length === 0;
  const reviews = bench.reviews.filter(({ body }) => body.tree === bench.reviewed && body.result !== "fail");
  const isSigned = (verdict: Entry<"verdict">) => standingOf(bench.policy, verdict) === "signed";
  const unsigned = open && [passes, reviews].some((some) => some.length > 0 && !some.some(isSigned));
  return { open, reasons, notes: [...bench.notes], flags, ...provedBy(passes), unsigned };
}

export const cites = ({ claim }: ClaimState, check: string | undefined): boolean =>
  claim.body.evidence?.some((evidence) => evidence.check === check) ?? false;

export function newerRecordReasons({ records, policy }: Basis, claim: Entry<"claim">): Reason[] {
  if (!records.unknown(claim.id).some((record) => isSignedByListedKey(policy, record))) return [];
  const message = `a signed record about claim ${shortId(claim.id)} was written by a later release`;
  return [{ code: "newer-record", message, hint: "upgrade git-loop", id: claim.id }];
}

export function claimReasons(bench: Bench, state: ClaimState, unchecked: boolean): Reason[] {
  const { claim } = state;
  const evidence = claim.body.evidence ?? [];
  const own = state.runs.filter(({ body }) => body.tree === bench.tree);
  const name = `claim ${shortId(claim.id)}`;
  // Running it again would change nothing.
  const rejected = reviewReasons({ ...bench, reviews: state.reviews }, ["it failed one"], claim, [claim]).filter(
    ({ code }) => code === "review-failed",
  );
  if (rejected.length > 0) return rejected.map((reason) => ({ ...reason, id: claim.id }));

  const reasons = evidence.flatMap((item) => {
    const command = commandFor(bench.policy, item);
    const isIt = sameRunAs(bench, command);
    // The check may have been dropped from the policy since.
    const same = (run: Run) => isIt(run) || (bench.anyAgreed === true && isPlain(run) && sameText(run.run, item.run));
    // A failure of this command on this tree counts, whoever's claim it was seen under.
    const seen = [...sightings(own, same), ...doubts(bench, same)];
    const mayBeSkipped = unchecked && command.check !== undefined;
    const needsConsent = command.check === undefined ? " --allow-commands" : "";
    return outcomeReasons(bench, `${name}: ${clip(labelOf(command), 80)}`, seen, state, mayBeSkipped, needsConsent);
  });
  if (claim.body.reproduces) {
    const seen = sightings(own, (run) => run.reproduction === true);
    reasons.push(...outcomeReasons(bench, `${name}: the reproduction on the old code`, seen, state, unchecked, ""));
  }
  for (const { id, body } of evidence.length > 0 ? requestsToMeet(bench.records, claim) : []) {
    const seen = sightings(own, (run) => run.acceptance === id);
    const consent = isHeldOut(body.accept) ? "" : " --allow-commands";
    reasons.push(
      ...outcomeReasons(bench, `${name}: the acceptance tests of ${shortId(id)}`, seen, state, false, consent),
    );
  }
  const grounds = [
    ...(evidence.length === 0 ? [`${name} has only artifacts`] : []),
    ...(state.reviews.some(({ body }) => body.result === "fail") ? [`${name} failed a review`] : []),
  ];
  reasons.push(...reviewReasons({ ...bench, reviews: state.reviews }, grounds, claim, [claim]));
  return reasons.map((reason) => ({ ...reason, id: claim.id }));
}

export function checkReasons(bench: Bench, command: Command, claims: Entry<"claim">[]): Reason[] {
  const same = sameRunAs(bench, command);
  const byOthers = latestSightings(bench, same, (verdict) => !whyNotCounted(bench.policy, verdict, claims));
  const seen = [...byOthers, ...doubts(bench, same)];
  return outcomeReasons(bench, `required check ${labelOf(command)}`, seen, undefined, false, "");
}

export function sameRunAs(
  { policy, anyAgreed }: Pick<Bench, "policy" | "anyAgreed">,
  command: Command,
): (run: Run) => boolean {
  const definition = definitionOf(command, policy.config.setup);
  const wasIt = (run: Run) =>
    command.check === undefined ? sameText(run.run, command.run) : run.check === command.check;
  const wasErased = (run: Run) => isMark(command.run) && wasIt(run) && isAsDefined(policy, run);
  return (run) =>
    isPlain(run) && (run.definition === definition || wasErased(run) || (anyAgreed === true && wasIt(run)));
}

const isPlain = ({ reproduction, acceptance }: Run): boolean => !reproduction && !acceptance;

interface Seen extends Sighting {
  verdict: Entry<"verdict">;
}

const sightings = (verdicts: Entry<"verdict">[], matches: (run: Run) => boolean): Seen[] =>
  verdicts.flatMap((verdict) =>
    (verdict.body.runs ?? [])
      .filter(matches)
      .map(({ result, definition }) => ({ verifier: verdict.actor.name, result, definition, verdict })),
  );

/** One of each kind is enough for an outcome. Oldest first. */
const latestSightings = (
  { alike }: Bench,
  matches: (run: Run) => boolean,
  counts: (verdict: Entry<"verdict">) => boolean,
): Seen[] =>
  alike
    .flatMap(({ run, verdicts }) => {
      const verdict = matches(run) && verdicts.findLast(counts);
      return verdict ? { verifier: verdict.actor.name, result: run.result, definition: run.definition, verdict } : [];
    })
    .sort((a, b) => oldestFirst(a.verdict, b.verdict));

const doubts = (bench: Bench, matches: (run: Run) => boolean): Seen[] =>
  latestSightings(
    bench,
    (run) => run.result !== "pass" && matches(run),
    () => true,
  );

function outcomeReasons(
  bench: Bench,
  what: string,
  seen: Seen[],
  state: ClaimState | undefined,
  mayBeSkipped: boolean,
  verifyFlags: string,
): Reason[] {
  const outcome = outcomeOf(seen);
  const verify = `git loop verify ${bench.verifyArgs}${verifyFlags}`;
  const show = `git loop show ${shortId(seen.findLast(({ result }) => result !== "pass")?.verdict.id ?? "")}`;
  if (outcome === "pass") return [];
  if (outcome === "fail") return [{ code: "failed", message: `${what} failed`, hint: `${show}; fix the code` }];
  if (outcome === "flaky") {
    if (isWaived(bench.reviews, bench.tree) || isWaived(bench.reviews, bench.reviewed))
      return note(bench, `${what} is flaky, and was waived`);
    const review = `git loop review${state ? ` ${shortId(state.claim.id)}` : ""}${bench.reviewArgs}`;
    return [
      {
        code: "flaky",
        message: `${what} both passed and failed`,
        hint: `fix the test, or ask someone else to accept that: ${review}`,
      },
    ];
  }
  if (mayBeSkipped) return note(bench, `${what} was not re-run: the audit let it through`);
  if (outcome === "error")
    return [{ code: "error", message: `${what} could not be run`, hint: `${show}; then ${verify}` }];
  const ignored = state?.verdicts.findLast(({ body }) => body.kind === "run" && body.tree === bench.tree);
  const why = ignored && state && whyNotCounted(bench.policy, ignored, [state.claim]);
  const aside = why ? ` (the verdict by ${ignored.actor.name} does not count: ${why})` : "";
  return [
    { code: "not-verified", message: `${what} has no pass on this code${aside}`, hint: `as a verifier: ${verify}` },
  ];
}

function note(bench: Bench, text: string): [] {
  bench.notes.add(text);
  return [];
}

export function reviewReasons(
  bench: Bench,
  grounds: string[],
  claim: Entry<"claim"> | undefined,
  claims: Entry<"claim">[],
): Reason[] {
  const onTree = bench.reviews.filter(({ body }) => body.tree === bench.reviewed);
  const failed = onTree.find(({ body }) => body.result === "fail" && (grounds.length > 0 || !claim));
  if (failed) {
    const message = `${failed.actor.name} failed this code in review`;
    return [{ code: "review-failed", message, hint: `git loop show ${shortId(failed.id)}; fix the code` }];
  }
  const passed = onTree.some((review) => review.body.result === "pass" && !whyNotCounted(bench.policy, review, claims));
  if (grounds.length === 0 || passed) return [];
  const review = `git loop review${claim ? ` ${shortId(claim.id)}` : ""}${bench.reviewArgs}`;
  // The reader may be the agent whose work it is.
  const hint = `ask someone else to read it: ${review}`;
  return [{ code: "review-needed", message: `a review of this code is needed: ${grounds.join("; ")}`, hint }];
}

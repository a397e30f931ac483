// Whether one thing that a gate requires has been shown on one tree.

import type { Flag, Run } from "../../generated/types.js";
import { definitionOf } from "../../policy/policy.js";
import { treeKey } from "../../records/keys.js";
import { isMark, sameText } from "../../records/marks.js";
import type { Entry } from "../../records/record.js";
import { canonical, oldestFirst } from "../../records/record.js";
import { clip, shortId } from "../../text/plain.js";
import { isSignedByListedKey, standingOf, whyNotCounted } from "../actors.js";
import type { RunOutcome } from "../claims/claims.js";
import { type ClaimState, headOf, isWaived, outcomeOf, standingReviews, standingRuns } from "../claims/claims.js";
import { provedBy } from "../claims/grades.js";
import { type Command, commandFor, labelOf } from "../commands.js";
import { isAsDefined } from "../definitions.js";
import { groupBy, memo } from "../memo.js";
import { isHeldOut, requestsToMeet } from "../proof/acceptance.js";
import { getOf, type Records, type World } from "../world.js";
import type { Gate, Reason } from "./gate.js";
import { afterJudgesPass, answers, groundsText, needsPerson, type ReviewGround } from "./review.js";

export type Basis = Pick<World, "records" | "policy">;

/** The code being judged, and what is known of it. */
export interface TreeEvidence extends Basis {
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
  /** The branches whose merge with a target those ran on. */
  heads: ReadonlySet<string | undefined>;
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

export function treeEvidenceFor(
  basis: Basis,
  tree: string,
  reviews: Entry<"verdict">[],
  verifyArgs: string,
  reviewArgs: string,
): TreeEvidence {
  const { records, policy } = basis;
  const seen = memo(basis, `runs on ${tree}`, () => runsOn(basis, tree));
  return { records, policy, tree, ...seen, verifyArgs, reviewArgs, reviews, notes: new Set() };
}

function runsOn({ records, policy }: Basis, tree: string): Pick<TreeEvidence, "runs" | "alike" | "heads" | "reviewed"> {
  const counting = records.find(treeKey(tree), "verdict").filter((verdict) => {
    const claims = (verdict.about ?? []).flatMap((id) => getOf(records, id, "claim") ?? []);
    return verdict.body.kind === "run" && verdict.body.tree === tree && !whyNotCounted(policy, verdict, claims);
  });
  const runs = standingRuns(counting);
  const groups = groupBy(
    runs.flatMap((verdict) => (verdict.body.runs ?? []).filter(isPlain).map((run) => ({ run, verdict }))),
    ({ run, verdict }) => canonical([verdict.actor.name, { ...run, attempts: [] }]),
  );
  const alike = [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ run }) => ({ run, verdicts: group.map(({ verdict }) => verdict) })),
  );
  return { runs, alike, heads: new Set(runs.map(({ body }) => body.head)), reviewed: headOf(runs, tree) };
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
export function gateFrom(known: TreeEvidence, reasons: Reason[], flags: Flag[], passes: Entry<"verdict">[]): Gate {
  const open = reasons.length === 0;
  const reviews = known.reviews.filter(({ body }) => body.tree === known.reviewed && body.result !== "fail");
  const isSigned = (verdict: Entry<"verdict">) =>
    verdict.body.judge ? isSignedByListedKey(known.policy, verdict) : standingOf(known.policy, verdict) === "signed";
  const unsigned = open && [passes, reviews].some((some) => some.length > 0 && !some.some(isSigned));
  return { open, reasons, notes: [...known.notes], flags, ...provedBy(passes), unsigned };
}

export const cites = ({ claim }: ClaimState, check: string | undefined): boolean =>
  claim.body.evidence?.some((evidence) => evidence.check === check) ?? false;

export function newerRecordReasons({ records, policy }: Basis, claim: Entry<"claim">): Reason[] {
  if (!records.unknown(claim.id).some((record) => isSignedByListedKey(policy, record))) return [];
  const message = `a signed record about claim ${shortId(claim.id)} was written by a later release`;
  return [{ code: "newer-record", message, hint: "upgrade git-loop", id: claim.id }];
}

export function claimReasons(known: TreeEvidence, state: ClaimState, unchecked: boolean): Reason[] {
  const { claim } = state;
  const evidence = claim.body.evidence ?? [];
  const own = state.runs.filter(({ body }) => body.tree === known.tree);
  const name = `claim ${shortId(claim.id)}`;
  const failedReview: ReviewGround = { kind: "failed-review", message: `${name} failed a review` };
  // Running it again would change nothing.
  const rejected = reviewReasons({ ...known, reviews: state.reviews }, [failedReview], claim, [claim]).filter(
    ({ code }) => code === "review-failed",
  );
  if (rejected.length > 0) return rejected.map((reason) => ({ ...reason, id: claim.id }));

  const reasons = evidence.flatMap((item) => {
    const command = commandFor(known.policy, item);
    const isIt = sameRunAs(known, command);
    // The check may have been dropped from the policy since.
    const same = (run: Run) => isIt(run) || (known.anyAgreed === true && isPlain(run) && sameText(run.run, item.run));
    // A failure of this command on this tree counts, whoever's claim it was seen under.
    const seen = [...runOutcomes(own, same), ...doubts(known, same)];
    const mayBeSkipped = unchecked && command.check !== undefined;
    const needsConsent = command.check === undefined ? " --allow-commands" : "";
    return outcomeReasons(known, `${name}: ${clip(labelOf(command), 80)}`, seen, state, mayBeSkipped, needsConsent);
  });
  if (claim.body.reproduces) {
    const seen = runOutcomes(own, (run) => run.reproduction === true);
    reasons.push(...outcomeReasons(known, `${name}: the reproduction on the old code`, seen, state, unchecked, ""));
  }
  for (const { id, body } of evidence.length > 0 ? requestsToMeet(known.records, claim) : []) {
    const seen = runOutcomes(own, (run) => run.acceptance === id);
    const consent = isHeldOut(body.accept) ? "" : " --allow-commands";
    reasons.push(
      ...outcomeReasons(known, `${name}: the acceptance tests of ${shortId(id)}`, seen, state, false, consent),
    );
  }
  const grounds = [
    ...(evidence.length === 0 ? [{ kind: "only-artifacts", message: `${name} has only artifacts` } as const] : []),
    ...(state.reviews.some(({ body }) => body.result === "fail") ? [failedReview] : []),
  ];
  reasons.push(...reviewReasons({ ...known, reviews: state.reviews }, grounds, claim, [claim]));
  return reasons.map((reason) => ({ ...reason, id: claim.id }));
}

export function checkReasons(known: TreeEvidence, command: Command, claims: Entry<"claim">[]): Reason[] {
  const same = sameRunAs(known, command);
  const byOthers = latestOutcomes(known, same, (verdict) => !whyNotCounted(known.policy, verdict, claims));
  const seen = [...byOthers, ...doubts(known, same)];
  return outcomeReasons(known, `required check ${labelOf(command)}`, seen, undefined, false, "");
}

export function sameRunAs(
  { policy, anyAgreed }: Pick<TreeEvidence, "policy" | "anyAgreed">,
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

interface Seen extends RunOutcome {
  verdict: Entry<"verdict">;
}

const runOutcomes = (verdicts: Entry<"verdict">[], matches: (run: Run) => boolean): Seen[] =>
  verdicts.flatMap((verdict) =>
    (verdict.body.runs ?? [])
      .filter(matches)
      .map(({ result, definition }) => ({ verifier: verdict.actor.name, result, definition, verdict })),
  );

/** One of each kind is enough for an outcome. Oldest first. */
const latestOutcomes = (
  { alike }: TreeEvidence,
  matches: (run: Run) => boolean,
  counts: (verdict: Entry<"verdict">) => boolean,
): Seen[] =>
  alike
    .flatMap(({ run, verdicts }) => {
      const verdict = matches(run) && verdicts.findLast(counts);
      return verdict ? { verifier: verdict.actor.name, result: run.result, definition: run.definition, verdict } : [];
    })
    .sort((a, b) => oldestFirst(a.verdict, b.verdict));

const doubts = (known: TreeEvidence, matches: (run: Run) => boolean): Seen[] =>
  latestOutcomes(
    known,
    (run) => run.result !== "pass" && matches(run),
    () => true,
  );

function outcomeReasons(
  known: TreeEvidence,
  what: string,
  seen: Seen[],
  state: ClaimState | undefined,
  mayBeSkipped: boolean,
  verifyFlags: string,
): Reason[] {
  const outcome = outcomeOf(seen);
  const verify = `git loop verify ${known.verifyArgs}${verifyFlags}`;
  const show = `git loop show ${shortId(seen.findLast(({ result }) => result !== "pass")?.verdict.id ?? "")}`;
  if (outcome === "pass") return [];
  if (outcome === "fail") return [{ code: "failed", message: `${what} failed`, hint: `${show}; fix the code` }];
  if (outcome === "flaky") {
    if (isWaived(known.reviews, known.tree) || isWaived(known.reviews, known.reviewed))
      return note(known, `${what} is flaky, and was waived`);
    const review = `git loop review${state ? ` ${shortId(state.claim.id)}` : ""}${known.reviewArgs}`;
    return [
      {
        code: "flaky",
        message: `${what} both passed and failed`,
        hint: `fix the test, or ask someone else to accept that: ${review}`,
      },
    ];
  }
  if (mayBeSkipped) return note(known, `${what} was not re-run: the audit let it through`);
  if (outcome === "error")
    return [{ code: "error", message: `${what} could not be run`, hint: `${show}; then ${verify}` }];
  const ignored = state?.verdicts.findLast(({ body }) => body.kind === "run" && body.tree === known.tree);
  const why = ignored && state && whyNotCounted(known.policy, ignored, [state.claim]);
  const aside = why ? ` (the verdict by ${ignored.actor.name} does not count: ${why})` : "";
  return [
    { code: "not-verified", message: `${what} has no pass on this code${aside}`, hint: `as a verifier: ${verify}` },
  ];
}

function note(known: TreeEvidence, text: string): [] {
  known.notes.add(text);
  return [];
}

export function reviewReasons(
  known: TreeEvidence,
  all: ReviewGround[],
  claim: Entry<"claim"> | undefined,
  claims: Entry<"claim">[],
): Reason[] {
  const onTree = known.reviews.filter(({ body }) => body.tree === known.reviewed);
  const failed = onTree.find(({ body }) => body.result === "fail" && (all.length > 0 || !claim));
  if (failed) {
    const message = `${failed.actor.name} failed this code in review`;
    return [{ code: "review-failed", message, hint: `git loop show ${shortId(failed.id)}; fix the code` }];
  }
  // The run's reviewer read the branch whose merge this code is.
  const isJudged = known.reviews.some(
    ({ body }) => body.judge && body.result === "pass" && (body.tree === known.reviewed || known.heads.has(body.tree)),
  );
  const grounds = isJudged ? afterJudgesPass(all) : all;
  const passed = onTree.some(
    (review) =>
      review.body.result === "pass" &&
      !review.body.judge &&
      !whyNotCounted(known.policy, review, claims) &&
      answers(known.policy, review, grounds),
  );
  if (grounds.length === 0 || passed) return [];
  const review = `git loop review${claim ? ` ${shortId(claim.id)}` : ""}${known.reviewArgs}`;
  // The reader may be the agent whose work it is.
  const hint = `ask someone else to read it: ${review}`;
  const message = `${needsPerson(grounds) ? "a person's" : "a"} review of this code is needed: ${groundsText(grounds)}`;
  return [{ code: "review-needed", message, hint, grounds }];
}

// Claims whose evidence has held, and whose gate now waits for a reviewer. Their status alone does not show that.

import type { Policy } from "../../policy/policy.js";
import { treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { fold } from "../../text/plain.js";
import { whyNotCounted } from "../actors.js";
import { latestAttempt } from "../claims/attempts.js";
import { claimState, claimsView } from "../claims/claims.js";
import { countingBasis } from "../definitions.js";
import { type Basis, unnamedReviews } from "../gate/requirements.js";
import { afterJudgesPass, mayCallForReview, type ReviewGround, reviewGrounds } from "../gate/review.js";
import { memo } from "../memo.js";
import { rowWorkOf } from "../requests/checklist.js";
import { about, getOf, type IsNew, type Records, type View } from "../world.js";

/** Everyone's, or one claimant's. */
export const awaitedTag = (actor?: string): string => (actor === undefined ? "awaited" : `awaited:${fold(actor)}`);

export const reviewsView: View<null> = {
  name: "reviews",
  basis: (policy) => [countingBasis(policy), policy.config.classes, policy.config.review?.flags, policy.config.gate],
  types: claimsView.types,
  subjectsOf: (entry, records, isNew) => [
    ...claimsView.subjectsOf(entry, records, isNew),
    ...claimsReviewedBy(entry, records, isNew),
  ],
  *candidates(records, policy) {
    for (const type of ["verdict", "draw"] as const) {
      for (const entry of records.newest({ type }))
        if (mayCallForReview(policy, entry) || (entry.type === "verdict" && changesNothing(entry)))
          yield* entry.about ?? [];
    }
  },
  rowsOf(id, records, policy) {
    const claim = getOf(records, id, "claim");
    return claim && awaitsReview({ records, policy }, claim)
      ? [awaitedTag(), awaitedTag(claim.actor.name)].map((tag) => ({ tag, at: claim.at, value: null }))
      : [];
  },
};

/** A review of a range names no claim: it is of every claim that was judged on its code. */
function claimsReviewedBy(entry: Entry, records: Records, isNew: IsNew): string[] {
  if (entry.type !== "verdict" || entry.body.kind !== "review" || !entry.body.tree || !isNew(entry.body.tree))
    return [];
  const onTree = [...records.newest({ key: treeKey(entry.body.tree) })];
  return onTree.flatMap((each) => (each.type === "claim" ? each.id : (each.about ?? [])));
}

const changesNothing = ({ body }: Entry<"verdict">): boolean => body.required !== undefined && !body.patch;

function awaitsReview(basis: Basis, claim: Entry<"claim">): boolean {
  const { records, policy } = basis;
  // Most claims need none, which shows before any signature is checked.
  const verdicts = about(records, claim.id, "verdict");
  const isEmpty = Boolean(claim.body.closes?.length) && verdicts.some(changesNothing);
  if (!isEmpty && !callForReview(policy, verdicts, about(records, claim.id, "draw"))) return false;
  const { status, runs, draws } = claimState(basis, claim);
  if (status !== "verified" && status !== "unchecked") return false;
  if (!callForReview(policy, runs, draws) && !(isEmpty && leavesARowWaiting(basis, claim))) return false;
  if (latestAttempt(records, claim) !== claim.id) return false;
  const isReview = (verdict: Entry<"verdict">) =>
    verdict.body.kind === "review" &&
    ["pass", "fail"].includes(verdict.body.result) &&
    !(
      verdict.body.judge &&
      verdict.body.result === "pass" &&
      afterJudgesPass(groundsOf(policy, runs, draws)).length > 0
    ) &&
    !whyNotCounted(policy, verdict, [claim]);
  const trees = new Set(
    [claim.body.subject, ...[...runs, ...draws].map(({ body }) => body)]
      .map((code) => code?.tree)
      .concat(runs.map(({ body }) => body.head)),
  );
  const own = verdicts.filter(({ body }) => [body.tree, body.head].some((tree) => tree && trees.has(tree)));
  return !own.some(isReview) && ![...trees].some((tree) => tree && unnamedReviews(records, tree).some(isReview));
}

const leavesARowWaiting = (basis: Basis, claim: Entry<"claim">): boolean =>
  (claim.about ?? [])
    .flatMap((id) => getOf(basis.records, id, "request") ?? [])
    .some((request) => memo(basis, `rows waiting in ${request.id}`, () => waitingIn(basis, request)).has(claim.id));

const waitingIn = (basis: Basis, request: Entry<"request">): Set<string | undefined> =>
  new Set(
    rowWorkOf(basis, request)
      .filter(({ gate }) => gate?.reasons.some(({ code }) => code === "review-needed"))
      .map(({ row }) => row.claim),
  );

const callForReview = (policy: Policy, verdicts: Entry<"verdict">[], draws: Entry<"draw">[]): boolean =>
  groundsOf(policy, verdicts, draws).length > 0;

function groundsOf(policy: Policy, verdicts: Entry<"verdict">[], draws: Entry<"draw">[]): ReviewGround[] {
  const classes = [...verdicts, ...draws].flatMap(({ body }) => body.classes ?? []);
  const flags = verdicts.flatMap(({ body }) => body.flags ?? []);
  return reviewGrounds(policy, classes, flags, verdicts);
}

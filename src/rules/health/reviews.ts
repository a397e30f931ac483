// Claims whose evidence has held, and whose gate now waits for a reviewer. Their status alone does not show that.

import type { Policy } from "../../policy/policy.js";
import { treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { fold } from "../../text/plain.js";
import { whyNotCounted } from "../actors.js";
import { claimState, claimsView } from "../claims/claims.js";
import { reviewGrounds } from "../claims/classes.js";
import { countingBasis } from "../claims/definitions.js";
import type { Basis } from "../gate/requirements.js";
import { rowWorkOf } from "../requests/checklist.js";
import { about, getOf, type Records, type View } from "../world.js";
import { latestAttempt } from "./claim-alarms.js";

/** Everyone's, or one claimant's. */
export const awaitedTag = (actor?: string): string => (actor === undefined ? "awaited" : `awaited:${fold(actor)}`);

export const reviewsView: View<null> = {
  name: "reviews",
  basis: (policy) => [countingBasis(policy), policy.config.classes, policy.config.review?.flags, policy.config.gate],
  types: claimsView.types,
  subjectsOf: (entry, records) => [...claimsView.subjectsOf(entry, records), ...claimsReviewedBy(entry, records)],
  candidates: (records, policy) =>
    ["verified", "unchecked"].flatMap((tag) => records.rows(claimsView, policy, tag).map(({ subject }) => subject)),
  rowsOf(id, records, policy) {
    const claim = getOf(records, id, "claim");
    return claim && awaitsReview({ records, policy }, claim)
      ? [awaitedTag(), awaitedTag(claim.actor.name)].map((tag) => ({ tag, at: claim.at, value: null }))
      : [];
  },
};

/** A review of a range names no claim: it is of every claim that was judged on its code. */
function claimsReviewedBy(entry: Entry, records: Records): string[] {
  if (entry.type !== "verdict" || entry.body.kind !== "review" || !entry.body.tree) return [];
  const onTree = [...records.newest({ key: treeKey(entry.body.tree) })];
  return onTree.flatMap((each) => (each.type === "claim" ? each.id : (each.about ?? [])));
}

function awaitsReview(basis: Basis, claim: Entry<"claim">): boolean {
  const { records, policy } = basis;
  // Most claims need none, which shows before any signature is checked.
  const verdicts = about(records, claim.id, "verdict");
  const isEmpty = Boolean(claim.body.closes?.length) && verdicts.some(({ body }) => body.required && !body.patch);
  if (!isEmpty && !callForReview(policy, verdicts, about(records, claim.id, "draw"))) return false;
  const { status, runs, draws } = claimState(basis, claim);
  if (status !== "verified" && status !== "unchecked") return false;
  if (!callForReview(policy, runs, draws) && !(isEmpty && leavesARowWaiting(basis, claim))) return false;
  if (latestAttempt(records, claim) !== claim.id) return false;
  const isReview = (verdict: Entry<"verdict">) =>
    verdict.body.kind === "review" &&
    ["pass", "fail"].includes(verdict.body.result) &&
    (verdict.about?.length ? verdict.about.includes(claim.id) : true) &&
    !whyNotCounted(policy, verdict, [claim]);
  const trees = new Set(
    [claim.body.subject, ...[...runs, ...draws].map(({ body }) => body)]
      .map((code) => code?.tree)
      .concat(runs.map(({ body }) => body.head)),
  );
  return ![...trees].some((tree) => tree && records.find(treeKey(tree), "verdict").some(isReview));
}

const leavesARowWaiting = (basis: Basis, claim: Entry<"claim">): boolean =>
  (claim.about ?? [])
    .flatMap((id) => getOf(basis.records, id, "request") ?? [])
    .flatMap((request) => rowWorkOf(basis, request))
    .some(({ row, gate }) => row.claim === claim.id && gate?.reasons.some(({ code }) => code === "review-needed"));

function callForReview(policy: Policy, verdicts: Entry<"verdict">[], draws: Entry<"draw">[]): boolean {
  const classes = [...verdicts, ...draws].flatMap(({ body }) => body.classes ?? []);
  const flags = verdicts.flatMap(({ body }) => body.flags ?? []);
  return reviewGrounds(policy, classes, flags, verdicts).length > 0;
}

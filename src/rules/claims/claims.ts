import type { Proof, VerdictBody } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { isSignedBy } from "../../records/signatures.js";
import { fold } from "../../text/plain.js";
import { isAuthentic, isGranted, isOwn, keysOfActor, sameName, whyNotCounted } from "../actors.js";
import { countingBasis } from "../definitions.js";
import { groupBy } from "../memo.js";
import type { Row, World } from "../world.js";
import { about, allRows, getOf, type Records, type View } from "../world.js";
import { latestAttempt, previousAttempt } from "./attempts.js";
import { isHonestDraw } from "./draw.js";
import type { Proved } from "./grades.js";
import { provedBy } from "./grades.js";

export const CLAIM_STATUSES = [
  "blocked",
  "failed",
  "withdrawn",
  "flaky",
  "verified",
  "unchecked",
  "self-checked",
  "pending",
] as const;

export type ClaimStatus = (typeof CLAIM_STATUSES)[number];

export type Outcome = "pass" | "fail" | "flaky" | "error";

/** Everything that the records say of one claim. Lists are oldest first. */
export interface ClaimState extends Proved {
  claim: Entry<"claim">;
  status: ClaimStatus;
  /** It says done and is not withdrawn. */
  live: boolean;
  /** Every verdict about it, whether it counts or not. */
  verdicts: Entry<"verdict">[];
  /** Only what counts. */
  runs: Entry<"verdict">[];
  reviews: Entry<"verdict">[];
  draws: Entry<"draw">[];
  withdrawal?: Entry<"withdrawal">;
  /** The verdicts that count against the claimant. */
  failures: Entry<"verdict">[];
  /** The trees on which one verifier saw it both pass and fail. */
  flakyTrees: (string | undefined)[];
  /** It is flaky, and a reviewer has accepted that on every tree where it was seen. */
  waived: boolean;
}

type Basis = { records: Records; policy: Policy };

export function claimState({ records, policy }: Basis, claim: Entry<"claim">): ClaimState {
  const verdicts = about(records, claim.id, "verdict");
  const counting = verdicts.filter((verdict) => !whyNotCounted(policy, verdict, [claim]));
  const runs = standingRuns(counting.filter(({ body }) => body.kind === "run"));
  const reviews = standingReviews(counting.filter(({ body }) => body.kind === "review"));
  const draws = about(records, claim.id, "draw").filter((draw) => drawCounts(policy, draw, claim));
  const withdrawal = about(records, claim.id, "withdrawal").find(
    (entry) => mayWithdraw(policy, entry.actor.name, claim) && isAuthentic(policy, entry),
  );

  const byTree = outcomesByTree(claim, runs);
  const treesWith = (outcome: Outcome) => [...byTree].filter(([, seen]) => seen === outcome).map(([tree]) => tree);
  // Later code that breaks the evidence is not the claimant's fault, once it was seen to hold on their own.
  const blamed = new Set(byTree.get(claim.body.subject?.tree) === "pass" ? [] : treesWith("fail"));
  const failures = [
    ...runs.filter(({ body }) => body.result === "fail" && blamed.has(body.tree) && !isOnlyTheMerge(body)),
    ...reviews.filter(({ body }) => body.result === "fail"),
  ];
  const flakyTrees = treesWith("flaky");
  const passed = claim.body.evidence?.length
    ? treesWith("pass").length > 0
    : reviews.some(({ body }) => body.result === "pass");

  const applies: Record<ClaimStatus, () => boolean> = {
    blocked: () => claim.body.outcome === "blocked",
    failed: () => failures.length > 0,
    withdrawn: () => withdrawal !== undefined,
    flaky: () => flakyTrees.length > 0,
    verified: () => passed,
    unchecked: () => draws.length > 0 && draws.every(({ body }) => !body.checked),
    "self-checked": () =>
      verdicts.some((own) => own.body.kind === "run" && own.body.result === "pass" && isOwn(policy, own, claim)),
    pending: () => true,
  };
  const status = CLAIM_STATUSES.find((name) => applies[name]()) ?? "pending";
  const waived =
    status === "flaky" && flakyTrees.every((tree) => isWaived(reviews, tree) || isWaived(reviews, headOf(runs, tree)));
  const live = claim.body.outcome === "done" && !withdrawal;
  const { proof, unnoticed } = provedBy(status === "verified" || waived ? runs : []);
  return {
    proof,
    unnoticed,
    claim,
    status,
    live,
    verdicts,
    runs,
    reviews,
    draws,
    withdrawal,
    failures,
    flakyTrees,
    waived,
  };
}

/** A failure that was not the code's does not stand, once the verifier who saw it has overturned it. */
export function standingRuns(runs: Entry<"verdict">[]): Entry<"verdict">[] {
  const overturning = runs.filter(({ body }) => body.overturns && body.result === "pass");
  const isOverturned = ({ id, actor, body }: Entry<"verdict">) =>
    overturning.some(
      (by) => by.body.overturns === id && by.body.tree === body.tree && sameName(by.actor.name, actor.name),
    );
  return overturning.length > 0 ? runs.filter((run) => !isOverturned(run)) : runs;
}

/**
 * A forge's approval can be taken back: the approver's last word on a tree replaces the earlier. A person's pass overrules
 * a judge of `git loop run`. `reviews` are oldest first.
 */
export const standingReviews = (reviews: Entry<"verdict">[]): Entry<"verdict">[] =>
  reviews.filter(({ id, at, body: { approver, judge, result, tree } }) =>
    judge && result === "fail"
      ? !reviews.some((later) => later.at > at && later.body.tree === tree && isPersonsPass(later))
      : approver === undefined ||
        reviews.findLast(({ body }) => body.approver === approver && body.tree === tree)?.id === id,
  );

const isPersonsPass = ({ actor, body }: Entry<"verdict">): boolean =>
  body.result === "pass" &&
  !body.reviewer &&
  (body.approver !== undefined || (actor.kind === "human" && !actor.client));

/** A reproduction is of the change, wherever it was tried. */
const isOnlyTheMerge = ({ head, onHead, runs = [] }: VerdictBody): boolean =>
  head !== undefined &&
  onHead !== "fail" &&
  !runs.some(({ reproduction, result }) => reproduction && result === "fail");

/** The code that a reviewer reads, for a tree that may be its merge with a target. */
export const headOf = <T extends string | undefined>(runs: readonly Entry<"verdict">[], tree: T): string | T =>
  runs.findLast(({ body }) => body.tree === tree && body.head)?.body.head ?? tree;

export const isWaived = (reviews: readonly Entry<"verdict">[], tree: string | undefined): boolean =>
  reviews.some(({ body }) => body.result === "waived" && body.tree === tree);

export const mayWithdraw = (policy: Policy, name: string, claim: Entry<"claim">): boolean =>
  sameName(name, claim.actor.name) || isGranted(policy, name, "review");

function drawCounts(policy: Policy, draw: Entry<"draw">, claim: Entry<"claim">): boolean {
  const keys = keysOfActor(policy, draw.actor.name);
  // After a rotation the drawing key is no longer listed: it signed the record too, and a listed key countersigned.
  const withOwnKey = keys.length === 0 || keys.includes(draw.body.key) || isSignedBy(draw, [draw.body.key]);
  return withOwnKey && !whyNotCounted(policy, draw, [claim]) && isHonestDraw(draw);
}

/** What one verifier saw of one thing on one tree. */
export interface RunOutcome {
  verifier: string;
  result: string;
  /** Of the command that was run. */
  definition?: string;
}

/** One verifier that saw one command do both has seen a flaky test. No other pass cancels a fail. */
export function outcomeOf(runOutcomes: readonly RunOutcome[]): Outcome | undefined {
  const results = new Map<string, Set<string>>();
  for (const { verifier, definition, result } of runOutcomes) {
    const key = `${definition} ${fold(verifier)}`;
    results.set(key, (results.get(key) ?? new Set<string>()).add(result));
  }
  const outcomes = [...results.values()].map((seen): Outcome => {
    const saw = (result: string) => seen.has(result);
    if (saw("flaky") || (saw("pass") && saw("fail"))) return "flaky";
    if (saw("fail")) return "fail";
    return saw("pass") ? "pass" : "error";
  });
  return worstOf(outcomes, ["fail", "flaky", "pass", "error"]);
}

export const worstOf = (outcomes: readonly Outcome[], order: readonly Outcome[]): Outcome | undefined =>
  order.find((outcome) => outcomes.includes(outcome));

function outcomesByTree(claim: Entry<"claim">, runs: Entry<"verdict">[]): Map<string | undefined, Outcome | undefined> {
  const runOutcomes = runs.flatMap(({ actor, body }) => {
    const definition = (body.runs ?? []).flatMap((run) => (run.reproduction ? [] : [run.definition])).join();
    const seen = (tree: string | undefined, result: string) => ({ verifier: actor.name, definition, tree, result });
    return [
      seen(body.tree, body.result),
      ...(body.onClaimedTree ? [seen(claim.body.subject?.tree, body.onClaimedTree)] : []),
      ...(body.onHead ? [seen(body.head, body.onHead)] : []),
    ];
  });
  return new Map([...groupBy(runOutcomes, ({ tree }) => tree)].map(([tree, seen]) => [tree, outcomeOf(seen)]));
}

/** Whether its actor has claimed the same work again since. */
const isSuperseded = (records: Records, claim: Entry<"claim">): boolean => latestAttempt(records, claim) !== claim.id;

/**
 * Claims by status. The tags `open:failed`, `open:flaky`, `open:blocked` and `open:pending` hold those that still need
 * someone: not withdrawn, waived or claimed again. `open:pending` includes self-checked claims. Each has a twin for one
 * actor: see `openTag`.
 */
export const claimsView: View<null> = {
  name: "claims",
  basis: countingBasis,
  types: ["claim", "verdict", "draw", "withdrawal"],
  subjectsOf: (entry, records) =>
    entry.type === "claim" ? [entry.id, ...previousAttempt(records, entry)] : (entry.about ?? []),
  *candidates(records) {
    for (const { id } of records.newest({ type: "claim" })) yield id;
  },
  rowsOf(id, records, policy) {
    const claim = getOf(records, id, "claim");
    if (!claim) return [];
    const { status, withdrawal, waived, proof } = claimState({ records, policy }, claim);
    const need = status === "self-checked" ? "pending" : OPEN.find((name) => name === status);
    const graded = proof && status === "verified" ? [proofTag(proof)] : [];
    if (proof === "untested" && !isSuperseded(records, claim))
      graded.push(openTag("untested"), openTag("untested", claim.actor.name));
    const open = need && !withdrawal && !waived && !isSuperseded(records, claim);
    const tags = open ? [status, openTag(need), openTag(need, claim.actor.name)] : [status];
    return [...tags, ...graded].map((tag) => ({ tag, at: claim.at, value: null }));
  },
};

const OPEN = ["failed", "flaky", "blocked", "pending"] as const;
export type Need = (typeof OPEN)[number] | "untested";

/** Verified claims, by their grade. */
export const proofTag = (proof: Proof): string => `proof:${proof}`;

/** A pass without a test may be right, so it is pointed out only while it is news. */
export function lateUntested({ records, policy, now }: World, actor?: string): Row<null>[] {
  const since = new Date(now.getTime() - 86_400_000).toISOString();
  const rows: Row<null>[] = [];
  for (const row of allRows(records, claimsView, policy, openTag("untested", actor))) {
    if (row.at < since) break;
    rows.push(row);
  }
  return rows;
}

export const openTag = (need: Need, actor?: string): string =>
  actor === undefined ? `open:${need}` : `open:${need}:${fold(actor)}`;

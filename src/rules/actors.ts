// Whose record is it, and whose word counts.

import type { Actor, VerdictBody } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import type { AnyRecord, Entry } from "../records/record.js";
import { isSignedBy, signaturesOf } from "../records/signatures.js";
import { fold } from "../text/plain.js";
import { ranAgreedChecks } from "./definitions.js";

export type Right = "verify" | "review";

/** `unsigned`: the policy lists no key for the name. `borrowed`: it does, and none of them signed. */
export type Standing = "signed" | "unsigned" | "borrowed";

export const sameName = (a: string, b: string): boolean => a === b || fold(a) === fold(b);

export const keysOfActor = (policy: Policy, name: string): string[] => policy.actors.get(fold(name))?.keys ?? [];

/** Two names that the policy lets one key sign for are one actor. */
export const isSameActor = (policy: Policy, a: string, b: string): boolean =>
  sameName(a, b) || keysOfActor(policy, a).some((key) => keysOfActor(policy, b).includes(key));

export function standingOf(policy: Policy, entry: Entry): Standing {
  const keys = keysOfActor(policy, entry.actor.name);
  if (keys.length === 0) return "unsigned";
  return isSignedBy(entry, keys) ? "signed" : "borrowed";
}

/** Whether the record is its named actor's, as far as the policy can tell. */
export const isAuthentic = (policy: Policy, entry: Entry): boolean => standingOf(policy, entry) !== "borrowed";

export const isSignedByListedKey = (policy: Policy, record: AnyRecord): boolean =>
  [...policy.actors.values()].some(({ keys = [] }) => isSignedBy(record, keys));

/** Whether the policy gives this name the right in so many words. */
export const isGranted = (policy: Policy, name: string, right: Right): boolean =>
  policy.actors.get(fold(name))?.may?.includes(right) ?? false;

/** Until the policy gives a right to someone, everyone has it. */
export const may = (policy: Policy, name: string, right: Right): boolean =>
  isGranted(policy, name, right) || ![...policy.actors.values()].some((actor) => actor.may?.includes(right));

/**
 * Whether `judgement` comes from the author of `work`, by name or by key. Anyone can countersign any record, so where
 * the judge has listed keys only those are compared: a claimant cannot disown a failure by signing it.
 */
export function isOwn(policy: Policy, judgement: Entry, work: Entry): boolean {
  if (sameName(judgement.actor.name, work.actor.name)) return true;
  const listed = keysOfActor(policy, judgement.actor.name);
  const keys = listed.length > 0 ? listed : signaturesOf(judgement).map((sig) => sig.key);
  const authorKeys = keysOfActor(policy, work.actor.name);
  return keys.some((key) => (authorKeys.includes(key) || isSignedBy(work, [key])) && isSignedBy(judgement, [key]));
}

/** Whatever names they gave. A client that names no conversation is taken to have only one. */
export const sameConversation = (a: Actor, b: Actor): boolean =>
  a.client !== undefined &&
  a.client === b.client &&
  (a.conversation === b.conversation || !a.conversation || !b.conversation);

/** An agent of `git loop run` that checks work against its request. */
export const isJudge = ({ role }: Actor): boolean => role === "examiner" || role === "reviewer";

/** It helps the claim, and nothing that git loop ran stands behind it. */
const isBareWord = ({ kind, result, reviewer, external }: VerdictBody): boolean =>
  result !== "fail" && (kind === "review" ? reviewer === undefined : external === true);

/** A verifier may pass on a reviewer's approval, but needs a key to speak for someone who has one. */
const mayRelay = (policy: Policy, name: string, approver: string): boolean =>
  may(policy, approver, "review") &&
  policy.actors.get(fold(approver))?.kind !== "agent" &&
  (isGranted(policy, name, "verify") || may(policy, name, "review")) &&
  (keysOfActor(policy, approver).length === 0 || keysOfActor(policy, name).length > 0);

/** A judge of `git loop run` holds no key. Its review is as good as the verdicts of the runner, which signs it. */
function isVouchedFor(policy: Policy, review: Entry): boolean {
  const verifiers = [...policy.actors.values()].filter((actor) => actor.may?.includes("verify"));
  return verifiers.length === 0 || verifiers.some(({ keys = [] }) => keys.length === 0 || isSignedBy(review, keys));
}

/** Why a verdict or a draw on these claims does not count, or undefined when it does. */
export function whyNotCounted(
  policy: Policy,
  judgement: Entry<"verdict" | "draw">,
  claims: readonly Entry<"claim">[],
): string | undefined {
  const kind = judgement.type === "verdict" ? judgement.body.kind : "run";
  if (kind === "import") return "imported";
  const right = kind === "run" ? "verify" : "review";
  if (claims.some((claim) => isOwn(policy, judgement, claim))) return "own claim";
  if (judgement.actor.inRun) return "made by an agent of git loop run";
  if (
    judgement.type === "verdict" &&
    isBareWord(judgement.body) &&
    claims.some(({ actor }) => sameConversation(judgement.actor, actor))
  )
    return "the claim's own conversation";
  const approver = judgement.type === "verdict" && kind === "review" ? judgement.body.approver : undefined;
  if (approver && claims.some(({ actor }) => isSameActor(policy, approver, actor.name))) return "own claim";
  if (judgement.type === "verdict" && kind === "review" && judgement.body.judge)
    return isVouchedFor(policy, judgement) ? undefined : "not signed by a verifier's key";
  if (!(approver ? mayRelay(policy, judgement.actor.name, approver) : may(policy, judgement.actor.name, right)))
    return `may not ${right}`;
  if (judgement.type === "verdict" && !ranAgreedChecks(policy, judgement, claims))
    return "not the default branch's check";
  return isAuthentic(policy, judgement) ? undefined : "not signed by a listed key";
}

/** The policy's word on an actor's kind outranks the actor's own, unless an agent client wrote under that name. */
export const isPerson = (policy: Policy, { name, kind, client }: Actor): boolean =>
  !client && (policy.actors.get(fold(name))?.kind ?? kind) === "human";

export const mayApprove = (policy: Policy, actor: Actor): boolean =>
  isPerson(policy, actor) && may(policy, actor.name, "review");

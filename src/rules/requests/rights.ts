// Who may do what to a request. Operations refuse by these rules, and readers ignore an event that breaks them.
import type { Actor } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { isAuthentic, isGranted, isPerson, may, mayApprove, sameName } from "../actors.js";
import { isQuestion, type Request } from "./family.js";
import type { Event } from "./lease.js";

/** Without `to`, whether they may hand work to anyone at all. */
function mayHand(policy: Policy, from: string, to: string | undefined): boolean {
  const routes = policy.config.requests?.routes;
  if (!routes) return true;
  const matches = (listed: string, name: string | undefined) =>
    listed === "*" || name === undefined || sameName(listed, name);
  return Object.entries(routes).some(
    ([sender, list]) => matches(sender, from) && list.some((each) => matches(each, to)),
  );
}

export function whyUndeliverable(policy: Policy, request: Request): string | undefined {
  const { actor, body } = request;
  if (!isAuthentic(policy, request)) return `it is not signed by a key of ${actor.name}`;
  if (isQuestion(request) || mayHand(policy, actor.name, body.to)) return undefined;
  return `the policy does not let ${actor.name} hand work to ${body.to ?? "anyone"}`;
}

export function mayTake(policy: Policy, name: string, request: Request): boolean {
  const { actor, body } = request;
  if (body.to !== undefined) return sameName(body.to, name);
  return isQuestion(request) || sameName(actor.name, name) || mayHand(policy, actor.name, name);
}

/** A person may answer in the addressee's place. Nobody answers their own question: they cancel it. */
export function mayAnswer(policy: Policy, actor: Actor, request: Request): boolean {
  if (!isQuestion(request) || sameName(actor.name, request.actor.name)) return false;
  return mayTake(policy, actor.name, request) || isPerson(policy, actor);
}

/** As for approval, so that a person can clear away what a departed agent left. */
export const mayCancel = (policy: Policy, actor: Actor, request: Request): boolean =>
  sameName(actor.name, request.actor.name) || isGranted(policy, actor.name, "review") || mayApprove(policy, actor);

/** A verifier's word on what became of a request at its forge. Whoever could merge or close it there has decided. */
export const isForgesWord = (policy: Policy, { actor, body: { run } }: Event): boolean =>
  (run?.step === "closed" || (run?.step === "merged" && run.pr !== undefined)) &&
  !actor.inRun &&
  may(policy, actor.name, "verify");

export const cancels = (policy: Policy, event: Event, request: Request): boolean =>
  event.body.kind === "cancel" && (mayCancel(policy, event.actor, request) || isForgesWord(policy, event));

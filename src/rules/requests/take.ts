import { type LoopError, refused } from "../../errors.js";
import { listOf, shortId } from "../../text/plain.js";
import { relative } from "../../text/time.js";
import type { World } from "../world.js";
import type { Taker } from "./lease.js";
import { sameTaker, takerOf, takerText } from "./lease.js";
import { mayTake } from "./rights.js";
import { hasPassed, type RequestState } from "./state.js";

export function endedRefusal({ request, live, cancel }: RequestState): LoopError | undefined {
  if (live) return undefined;
  const id = shortId(request.id);
  return cancel
    ? refused("cancelled", `request ${id} was cancelled by ${cancel.actor.name}`, "stop work on it")
    : refused("closed", `request ${id} is already closed`, `git loop show ${id}`);
}

/** Why they cannot take the request now, or undefined when it can. */
export function takeRefusal({ policy, now }: World, state: RequestState, taker: Taker): LoopError | undefined {
  const { name } = taker;
  const { request, dead, unapproved, waitsFor, hold, spent } = state;
  const id = shortId(request.id);
  const other = "git loop context shows what you can take";
  if (!state.live) return endedRefusal(state);
  if (dead) return refused("dead-letter", `request ${id} is a dead letter: ${dead}`, other);
  if (!mayTake(policy, name, request)) {
    const whose = request.body.to ?? `those to whom ${request.actor.name} may hand work`;
    return refused("not-yours", `request ${id} is for ${whose}, and you are ${name}`, other);
  }
  if (unapproved) {
    const hint = `a person runs: git loop approve ${shortId(unapproved.id)}`;
    return refused("needs-approval", `request ${id} needs a person's approval before it is taken`, hint);
  }
  if (waitsFor[0]) {
    const message = `request ${id} comes after ${listOf(waitsFor.map(shortId))}, which must be closed first`;
    return refused("waiting", message, `git loop wait ${shortId(waitsFor[0])}`);
  }
  if (spent && hasPassed(spent.at, now)) {
    const hint = `${request.actor.name} can cancel it, and ask again with a larger budget`;
    return refused("budget-spent", `request ${id} has spent its budget of ${spent.what}`, hint);
  }
  if (!hold || hold.released || sameTaker(takerOf(hold.take), taker)) return undefined;
  if (state.status === "claimed") {
    return refused("claimed", `request ${id} is claimed, and waits for a verdict`, `git loop gate ${id}`);
  }
  if (hasPassed(hold.until, now)) return undefined;
  return refused(
    "taken",
    `${takerText(takerOf(hold.take), taker)} holds request ${id}; the lease ends ${relative(hold.until, now)}`,
    other,
  );
}

/** A holder who takes it again in time only renews the lease. */
export const nextRound = ({ hold }: RequestState, now: Date): number =>
  hold ? hold.round + (hold.released || hasPassed(hold.until, now) ? 1 : 0) : 1;

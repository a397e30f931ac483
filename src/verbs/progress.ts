import { refused } from "../errors.js";
import { sameName } from "../rules/actors.js";
import { resolveRecord } from "../rules/ids.js";
import { after } from "../rules/requests/budget.js";
import type { Event } from "../rules/requests/lease.js";
import { sameTaker } from "../rules/requests/lease.js";
import { hasPassed, requestState } from "../rules/requests/state.js";
import { endedRefusal, takeRefusal } from "../rules/requests/take.js";
import { read } from "../session/read.js";
import { placeOf, textOrNone, writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";

export interface ProgressOptions {
  id: string;
  text?: string;
  /** Spent since the last report, in the unit of the request's budget. */
  cost?: number;
  /** A duration; as long as the take's by default. */
  lease?: string;
}

/** Renews the holder's lease. It closes nothing. */
export async function progress(session: Session, { id, text, cost, lease }: ProgressOptions): Promise<Event> {
  const event = await writeEvent(session, "progress", id, (state, world, { actor }) => {
    const { request, hold } = state;
    if (!state.live) throw endedRefusal(state);
    const taker = { name: actor.name, place: placeOf(session) };
    // A holder may move to a new work tree after the take.
    const lost = state.losers.some((loser) => sameTaker(loser, taker));
    if (!hold || hold.released || lost || !sameName(hold.take.actor.name, actor.name)) {
      const short = shortId(request.id);
      throw (
        takeRefusal(world, state, taker) ??
        refused("not-taken", `you do not hold request ${short}`, `git loop take ${short}`)
      );
    }
    const asBefore = `${Math.max(Date.parse(hold.take.body.until ?? "") - Date.parse(hold.take.at), 0)}ms`;
    // What was spent is still recorded, but a spent budget buys no more time.
    const until = hasPassed(state.spent?.at, world.now) ? undefined : after(world.now.toISOString(), lease ?? asBefore);
    return { kind: "progress", round: hold.round, place: hold.take.body.place, until, text: textOrNone(text), cost };
  });
  const world = await read(session);
  const { spent } = requestState(world, resolveRecord(world.records, id, "request"));
  if (spent && hasPassed(spent.at, world.now)) {
    session.say(`warning: the budget of ${spent.what} is spent: claim what is done, or say what blocks you, and stop`);
  }
  return event;
}

import { refused } from "../errors.js";
import { resolveCommit } from "../git/refs.js";
import { sameName } from "../rules/actors.js";
import { after } from "../rules/requests/budget.js";
import { type Event, leaseOf, roundOf, sameTaker, takerOf } from "../rules/requests/lease.js";
import { nextRound, takeRefusal } from "../rules/requests/take.js";
import { placeOf, textOrNone, writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";

export interface TakeOptions {
  id: string;
  /** A duration; the policy's `requests.lease` by default. */
  lease?: string;
}

/** Has one winner in a clone, since it decides under the ledger's lock. */
export const take = (session: Session, { id, lease }: TakeOptions): Promise<Event> =>
  writeEvent(session, "take", id, (state, world, { actor }) => {
    const until = after(world.now.toISOString(), lease ?? leaseOf(world.policy));
    const place = placeOf(session);
    const refusal = takeRefusal(world, state, { name: actor.name, place });
    if (refusal) throw refusal;
    return {
      kind: "take",
      round: nextRound(state, world.now),
      until,
      place,
      commit: resolveCommit(session.repo, "HEAD"),
    };
  });

export interface ReleaseOptions {
  id: string;
  why?: string;
}

/** Gives a request back. From one who lost it to another's take, it says that they know. */
export const release = (session: Session, { id, why }: ReleaseOptions): Promise<Event> =>
  writeEvent(session, "take", id, ({ request, events }, _, { actor }) => {
    const named = events.filter((event) => sameName(event.actor.name, actor.name));
    // A work tree gives back its own take. One that has none gives back its name's, as when the other is gone.
    const takes = named.filter(({ body }) => body.kind === "take");
    const place = (takes.findLast(({ body }) => body.place === placeOf(session)) ?? takes.at(-1))?.body.place;
    const own = named.filter((event) => sameTaker(takerOf(event), { name: actor.name, place }));
    const rounds = own.filter(({ body }) => body.kind === "take").map(roundOf);
    if (rounds.length === 0) {
      throw refused("not-yours", `you have not taken request ${shortId(request.id)}`, "there is nothing to give back");
    }
    const round = rounds.reduce((a, b) => Math.max(a, b));
    const earlier = own.find((event) => event.body.kind === "release" && roundOf(event) === round);
    return earlier ?? { kind: "release", round, place, text: textOrNone(why) };
  });

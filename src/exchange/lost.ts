import { takerOf, takerText } from "../rules/requests/lease.js";
import { requestState } from "../rules/requests/state.js";
import { contendedView, lostBy, lostTag } from "../rules/requests/view.js";
import { getOf } from "../rules/world.js";
import { currentWriter } from "../session/actor.js";
import { read } from "../session/read.js";
import { placeOf } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";

/** Tells the current actor of the requests that they took and another holds, as a sync may just have revealed. */
export async function tellLostTakes(session: Session): Promise<void> {
  const world = await read(session);
  const { records, policy } = world;
  // Looking the actor up costs a git process.
  if (records.count(contendedView, policy, lostTag()) === 0) return;
  const taker = { name: currentWriter(session, policy).actor.name, place: placeOf(session) };
  if (records.count(contendedView, policy, lostTag(taker.name)) === 0) return;
  for (const { subject } of lostBy(world, taker).slice(0, 10)) {
    const request = getOf(records, subject, "request");
    const take = request && requestState(world, request).hold?.take;
    const holder = take && takerText(takerOf(take), taker);
    session.say(`warning: you lost request ${shortId(subject)} to ${holder}`);
    session.say(`hint: stop work on it, and run: git loop take ${shortId(subject)} --release`);
  }
}

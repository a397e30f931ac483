import { hostname } from "node:os";
import type { EventBody } from "../generated/types.js";
import { sha256 } from "../records/record.js";
import { resolveRecord } from "../rules/ids.js";
import type { Event } from "../rules/requests/lease.js";
import { type RequestState, requestState } from "../rules/requests/state.js";
import type { World } from "../rules/world.js";
import { shortId } from "../text/plain.js";
import { requireOwnKey, type Writer } from "./actor.js";
import type { Session } from "./session.js";
import { recordingRefusals, write } from "./write.js";

/** Adds an event to a request, deciding under the lock. `decide` throws to refuse, or returns an event that exists. */
export async function writeEvent(
  session: Session,
  where: string,
  id: string,
  decide: (state: RequestState, world: World, writer: Writer) => EventBody | Event,
): Promise<Event> {
  const [event] = await recordingRefusals(session, where, ["credential"], () =>
    write<"event">(session, (world, writer) => {
      const request = resolveRecord(world.records, id, "request");
      requireOwnKey(world.policy, writer);
      const decided = decide(requestState(world, request), world, writer);
      return ["id" in decided ? decided : { type: "event", about: [request.id], body: decided }];
    }),
  );
  return event as Event;
}

export const textOrNone = (text: string | undefined): string | undefined => (text?.trim() ? text : undefined);

/** Tells this work tree from every other, and says nothing of where it is. */
export const placeOf = ({ repo }: Session): string => shortId(sha256(`${hostname()}\n${repo.gitDir}`));

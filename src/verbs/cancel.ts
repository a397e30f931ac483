import { refused } from "../errors.js";
import type { Event } from "../rules/requests/lease.js";
import { mayCancel } from "../rules/requests/rights.js";
import { endedRefusal } from "../rules/requests/take.js";
import { textOrNone, writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";

export interface CancelOptions {
  id: string;
  why?: string;
}

/** Ends a request and its parts. Cancelling it again returns the first cancellation. */
export const cancel = (session: Session, { id, why }: CancelOptions): Promise<Event> =>
  writeEvent(session, "cancel", id, (state, { policy }, { actor }) => {
    const { request } = state;
    if (state.closed) throw endedRefusal(state);
    if (!mayCancel(policy, actor, request)) {
      throw refused(
        "not-yours",
        `request ${shortId(request.id)} is ${request.actor.name}'s, and only its sender or a reviewer cancels it`,
        `cannot do it? git loop claim "<the work>" --blocked "<why>" --closes ${shortId(request.id)}`,
      );
    }
    return state.cancel ?? { kind: "cancel", text: textOrNone(why) };
  });

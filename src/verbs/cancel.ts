import { refused } from "../errors.js";
import { written } from "../render/record.js";
import type { Event } from "../rules/requests/lease.js";
import { mayCancel } from "../rules/requests/rights.js";
import { endedRefusal } from "../rules/requests/take.js";
import { hasLanded, hasOpenPull, runStateOf } from "../rules/run/state.js";
import { textOrNone, writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  id: text("id", "the request's id, or a unique prefix", { required: true, offers: ["request"] }),
  why: text("text", "the reason"),
};
type CancelOptions = Given<typeof takes>;

/** Ends a request and its parts. Cancelling it again returns the first cancellation. */
export const cancel = (session: Session, { id, why }: CancelOptions): Promise<Event> =>
  writeEvent(session, "cancel", id, (state, world, { actor }) => {
    const { request } = state;
    const { policy } = world;
    const run = runStateOf(world, request);
    // A run's work closes its request once it is proved, and may still be called off until it lands, or its pull request is merged.
    if (state.closed && (!run.touchedAt || hasLanded(run)) && !hasOpenPull(run)) throw endedRefusal(state);
    if (!mayCancel(policy, actor, request)) {
      throw refused(
        "not-yours",
        `request ${shortId(request.id)} is ${request.actor.name}'s, and only its sender or a reviewer cancels it`,
        `cannot do it? git loop claim "<the work>" --blocked "<why>" --closes ${shortId(request.id)}`,
      );
    }
    if (hasOpenPull(run)) session.say("note: the next git loop run --pr closes its pull request");
    return state.cancel ?? { kind: "cancel", text: textOrNone(why) };
  });

export default verb({
  name: "cancel",
  summary: "drop a request and its parts",
  details: "Only its sender or a reviewer can. Requests that come after it become dead letters.",
  takes,
  args: ["id"],
  examples: ['cancel 3f2a91 --why "the parser is being dropped"'],
  run: cancel,
  text: written,
  mcp: false,
});

import { refused } from "../errors.js";
import { written } from "../render/record.js";
import { sameName } from "../rules/actors.js";
import { resolveRecord } from "../rules/ids.js";
import { after } from "../rules/requests/budget.js";
import { type Event, sameTaker } from "../rules/requests/lease.js";
import { hasPassed, requestState } from "../rules/requests/state.js";
import { endedRefusal, takeRefusal } from "../rules/requests/take.js";
import { read } from "../session/read.js";
import { placeOf, textOrNone, writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { amount, duration, type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  id: text("id", "the request's id, or a unique prefix", { required: true, offers: ["request"] }),
  text: text("text", "how it is going"),
  cost: amount("amount", "what you spent since your last report"),
  lease: duration("duration", "how long it is yours from now; as long as before by default"),
};
type ProgressOptions = Given<typeof takes>;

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

export default verb({
  name: "progress",
  summary: "say how a request is going, and keep it longer",
  details: "It closes nothing, and does not stop a request from growing old.",
  takes,
  args: ["id", "text"],
  examples: ['progress 3f2a91 "JSON done, YAML next" --cost 0.40'],
  method: ["id"],
  run: progress,
  text: written,
  mcp: false,
});

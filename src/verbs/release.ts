import { refused } from "../errors.js";
import { written } from "../render/record.js";
import { sameName } from "../rules/actors.js";
import { type Event, roundOf, sameTaker, takerOf } from "../rules/requests/lease.js";
import { placeOf, textOrNone, writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  id: text("id", "the request's id, or a unique prefix", { required: true, offers: ["request"] }),
  why: text("text", "the reason"),
};
type ReleaseOptions = Given<typeof takes>;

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

export default verb({
  name: "release",
  summary: "give back a request that you took",
  takes,
  args: ["id"],
  examples: ['release 3f2a91 --why "needs a GPU"'],
  run: release,
  text: written,
  mcp: false,
});

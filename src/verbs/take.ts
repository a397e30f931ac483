import { resolveCommit } from "../git/refs.js";
import { written } from "../render/record.js";
import { after } from "../rules/requests/budget.js";
import { type Event, leaseOf } from "../rules/requests/lease.js";
import { nextRound, takeRefusal } from "../rules/requests/take.js";
import { placeOf, writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { cancel } from "./cancel.js";
import { choice, duration, flag, type Given, text } from "./define/options.js";
import { tool, usageError, verb } from "./define/verb.js";
import progressVerb, { progress } from "./progress.js";
import { release } from "./release.js";
import replyVerb, { reply } from "./reply.js";

const takes = {
  id: text("id", "the request's id, or a unique prefix", { required: true, offers: ["request"] }),
  lease: duration("duration", "how long it is yours without progress; the policy's requests.lease by default"),
  release: flag("give it back", { on: ["cli"] }),
  why: text("text", "with --release, the reason", { on: ["cli"] }),
};
type TakeOptions = Given<typeof takes>;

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

export default verb({
  name: "take",
  summary: "start on a request, so that nobody else does",
  details:
    "In one clone, one taker wins and the others are refused. Between clones the earliest take wins, and sync, " +
    "context and progress tell the loser. Once a lease runs out, the request can be taken again.",
  takes,
  args: ["id"],
  examples: ["take 3f2a91", 'take 3f2a91 --release --why "needs a GPU"'],
  run(session, given) {
    if (given.release ? given.lease : given.why)
      throw usageError("--why goes with --release, and --lease without it", 'take ID --release --why "<reason>"');
    return (given.release ? release : take)(session, given);
  },
  text: written,
  mcp: tool({
    name: "update_request",
    effect: "appends",
    description:
      "Act on a request. `take` it before you work on it: one actor wins, and holds a lease. `progress` renews the " +
      "lease, `release` gives the request back, `reply` answers a question, and `cancel` ends a request that you sent. " +
      "None of these closes work: that takes `claim` with `closes`.",
    takes: {
      ...replyVerb.takes,
      ...progressVerb.takes,
      ...takes,
      action: choice("action", ["take", "progress", "release", "reply", "cancel"], "what to do", { required: true }),
      text: text("text", "the answer, the progress made, or the reason"),
    },
    run: (session, { action, ...given }) =>
      ({ take, progress, release, reply, cancel })[action](session, {
        ...given,
        text: given.text ?? "",
        why: given.text,
      }),
  }),
});

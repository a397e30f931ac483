import { badInput } from "../errors.js";
import { written } from "../render/record.js";
import { isQuestion } from "../rules/requests/family.js";
import type { Event } from "../rules/requests/lease.js";
import { mayAnswer } from "../rules/requests/rights.js";
import { endedRefusal } from "../rules/requests/take.js";
import { runStateOf } from "../rules/run/state.js";
import { writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { amount, type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  id: text("id", "the request's id, or a unique prefix", { required: true, offers: ["request"] }),
  text: text("text", "the answer", { required: true }),
  cost: amount("amount", "what you spent since your last report"),
};
type ReplyOptions = Given<typeof takes>;

/** Closes a question. On work it is only a remark, and says so. */
export async function reply(session: Session, { id, text, cost }: ReplyOptions): Promise<Event> {
  if (!text.trim()) throw badInput("usage", "a reply needs text", 'git loop reply ID "<answer>"');
  let remark: string | undefined;
  const event = await writeEvent(session, "reply", id, (state, world, { actor }) => {
    const { request } = state;
    if (state.cancel) throw endedRefusal(state);
    const closer = isQuestion(request)
      ? `an answer from ${request.body.to ?? "someone else"}`
      : `git loop claim --closes ${shortId(request.id)}${request.body.items?.length ? ":<item>" : ""}`;
    remark =
      state.live &&
      !state.blocked &&
      !runStateOf(world, request).touchedAt &&
      !state.hold?.take.body.unattended &&
      !mayAnswer(world.policy, actor, request)
        ? closer
        : undefined;
    return { kind: "reply", text, cost };
  });
  if (remark) session.say(`warning: this reply closes nothing; that takes ${remark}`);
  return event;
}

export default verb({
  name: "reply",
  summary: "answer a question",
  details: "A reply to work is kept as a remark and closes nothing: use claim --closes.",
  takes,
  args: ["id", "text"],
  examples: ['reply 3f2a91 "Keep Postgres"'],
  run: reply,
  text: written,
  mcp: false,
});

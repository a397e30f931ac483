import { badInput } from "../errors.js";
import { written } from "../render/record.js";
import { isQuestion } from "../rules/requests/family.js";
import type { Event } from "../rules/requests/lease.js";
import { mayAnswer } from "../rules/requests/rights.js";
import { endedRefusal } from "../rules/requests/take.js";
import { hasOpenPull, type Phase, runStateOf } from "../rules/run/state.js";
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

const UNHEARD: Partial<Record<Phase, (id: string) => string>> = {
  landed: (id) => `it has landed; to send it back: git loop review ${id} --fail --why "<what is wrong>"`,
  merged: () => "it has been merged; make a new request",
  "left-out": () => "it is left out",
};

/** Closes a question, or reaches a run's agent. On other work it is only a remark, and says so. */
export async function reply(session: Session, { id, text, cost }: ReplyOptions): Promise<Event> {
  if (!text.trim()) throw badInput("usage", "a reply needs text", 'git loop reply ID "<answer>"');
  let remark: string | undefined;
  let unheard: string | undefined;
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
    const run = runStateOf(world, request);
    unheard = hasOpenPull(run) ? undefined : UNHEARD[run.phase]?.(shortId(request.id));
    return { kind: "reply", text, cost };
  });
  if (remark) session.say(`warning: this reply closes nothing; that takes ${remark}`);
  if (unheard) session.say(`warning: no agent will hear this, since ${unheard}`);
  return event;
}

export default verb({
  name: "reply",
  summary: "answer a question, or tell a run's agent something",
  details:
    "A run's agent gets it no later than its next attempt, and before its work lands. Work that waits gets three more " +
    "attempts. A reply never closes work: use claim --closes.",
  takes,
  args: ["id", "text"],
  examples: ['reply 3f2a91 "Keep Postgres"'],
  run: reply,
  text: written,
  mcp: false,
});

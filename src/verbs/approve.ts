import { badInput, refused } from "../errors.js";
import { written } from "../render/record.js";
import { mayApprove } from "../rules/actors.js";
import type { Event } from "../rules/requests/lease.js";
import { endedRefusal } from "../rules/requests/take.js";
import { textOrNone, writeEvent } from "../session/request-events.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  id: text("id", "the request's id, or a unique prefix", { required: true, offers: ["request"] }),
  why: text("text", "the reason"),
};
type ApproveOptions = Given<typeof takes>;

/** A person lets a request be taken. Approving it again returns the first approval. */
export const approve = (session: Session, { id, why }: ApproveOptions): Promise<Event> =>
  writeEvent(session, "approve", id, (state, { policy }, { actor }) => {
    const { request, events, unapproved } = state;
    if (state.cancel) throw endedRefusal(state);
    if (!request.body.approval) {
      const hint = unapproved ? `git loop approve ${shortId(unapproved.id)}` : "only a claim closes work: review that";
      throw badInput("no-approval-needed", `request ${shortId(request.id)} does not ask for approval`, hint);
    }
    if (!mayApprove(policy, actor)) {
      throw refused(
        "may-not-approve",
        `only a person who may review approves a request, and ${actor.name} is not one`,
        `ask a person to run: git loop approve ${shortId(request.id)}`,
      );
    }
    return events.find(({ body }) => body.kind === "approve") ?? { kind: "approve", text: textOrNone(why) };
  });

export default verb({
  name: "approve",
  summary: "allow a request to be taken (people only)",
  details: "For a request made with --approval. Once the policy names reviewers, the person must be one of them.",
  takes,
  args: ["id"],
  examples: ["approve 3f2a91"],
  run: approve,
  text: written,
  mcp: false,
});

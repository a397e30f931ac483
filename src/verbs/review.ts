import { refused } from "../errors.js";
import type { Choice, Outcome } from "../morning/model.js";
import { reviewPacket } from "../proof/review/packet.js";
import { review } from "../proof/review/review.js";
import { field, oneLine, written } from "../render/record.js";
import { indent } from "../render/style.js";
import { resolveRecord } from "../rules/ids.js";
import type { Request } from "../rules/requests/family.js";
import { runStateOf } from "../rules/run/state.js";
import type { LandingOptions } from "../runner/delivery/landing.js";
import { isAgentsShell } from "../session/harness.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { plain, plural, shortId } from "../text/plain.js";
import { approve } from "./approve.js";
import { cancel } from "./cancel.js";
import { choice, flag, type Given, text } from "./define/options.js";
import { type Output, usageError, verb } from "./define/verb.js";
import { LANDING, landingLines } from "./land.js";
import { reply } from "./reply.js";
import { packetLines } from "./review/packet.js";

const takes = {
  id: text("id", "a claim, or a request; without one, all that waits for a person", { offers: ["claim", "request"] }),
  pass: flag("record that the work holds"),
  fail: flag("record that it does not"),
  waive: flag("accept a flaky result"),
  why: text("text", "the reason"),
  with: text("reviewer", "ask one of the policy's reviewer commands, and record its answer", { on: ["cli"] }),
  range: text("A..B", "review the code at B, under A's policy"),
  result: choice("result", ["pass", "fail", "waived"], "the same as pass, fail or waive", { on: ["library"] }),
  into: { ...LANDING.into, on: ["cli"] as const },
  push: { ...LANDING.push, on: ["cli"] as const },
};
type ReviewOptions = Given<typeof takes>;

function resultOf({ pass, fail, waive, result, why, with: reviewer }: ReviewOptions): ReviewOptions["result"] {
  const results = ([pass && "pass", fail && "fail", waive && "waived", result] as const).flatMap((each) => each || []);
  if (results.length + (reviewer ? 1 : 0) <= 1 && (results.length > 0 || !why)) return results[0];
  throw usageError(
    "give one of --pass, --fail, --waive and --with; --why goes with the first three",
    'review ID --pass --why "<reason>"',
  );
}

/** One decision of the morning, through the verb that it stands for. The page and the queue both come here. */
export async function decide(
  session: Session,
  id: string,
  { decision, seen, text }: Choice,
  to: LandingOptions = {},
): Promise<Outcome> {
  const { asShown, landWork, passWork, sendBack } = await import("../morning/decisions.js");
  const detail = await asShown(session, id, { seen });
  const done = (message: string): Outcome => ({ isDone: true, message });
  if (!detail.decisions.includes(decision))
    throw refused(
      "not-offered",
      `that cannot be done with ${shortId(detail.id)}, which is ${detail.label}`,
      `git loop review ${shortId(detail.id)}`,
    );
  switch (decision) {
    case "approve":
    case "land": {
      const { landed, waiting, into } = await (decision === "approve"
        ? passWork(session, detail, text, to)
        : landWork(session, detail, to));
      return landed.length > 0
        ? done(landed[0]?.pr ? `Pull request ${landed[0].pr.number} is ready` : `Landed on ${into}`)
        : { isDone: false, message: `Not landed: ${waiting[0]?.reason}` };
    }
    case "allow":
      await approve(session, { id, why: text });
      return done("Approved for the next run");
    case "send-back":
      await sendBack(session, detail, text, to);
      await reply(session, { id, text: text ?? "" });
      return done("Sent back for the next run");
    case "answer":
    case "reply":
      await reply(session, { id, text: text ?? "" });
      return done(decision === "answer" ? "Answered" : "Its agent will be told");
    case "drop": {
      const { dropped, waiting, into } = await (await import("../runner/delivery/drop.js")).drop(session, {
        id,
        why: text,
        push: to.push,
      });
      const more = dropped.length - 1 + waiting.length;
      return done(`Dropped from ${into}${more > 0 ? `, with ${plural(more, "request")} that needed it` : ""}`);
    }
    case "cancel":
      await cancel(session, { id, why: text });
      return done("Cancelled");
  }
}

async function reviewRequest(session: Session, request: Request, given: ReviewOptions): Promise<Output> {
  const { id } = request;
  const { why, into, push } = given;
  const result = resultOf(given);
  if (given.with || result === "waived")
    throw usageError(
      "a request takes --pass, which accepts a flaky test too, or --fail",
      `review ${shortId(id)} --pass`,
    );
  const { asShown, passWork, sendBack } = await import("../morning/decisions.js");
  const detail = await asShown(session, id, { showsExam: process.stdout.isTTY && !isAgentsShell(session.env) });
  if (!result) return (await import("./review/lines.js")).workOutput(session, detail);
  if (result === "fail") {
    const verdict = await sendBack(session, detail, why, { push });
    const event = await reply(session, { id, text: why ?? "" });
    return {
      json: verdict ?? event,
      text: () => [`sent back ${shortId(id)} for the next run: ${plain(detail.title)}`],
    };
  }
  if (!runStateOf(await read(session), request).touchedAt) {
    const approval = await approve(session, { id, why });
    return { json: approval, text: () => written(approval) };
  }
  const landings = await passWork(session, detail, why, { into, push });
  return { json: landings, text: () => landingLines(landings), exit: Number(landings.waiting.length > 0) };
}

/** New tests are meant to fail on the old code, and a line that says so would read as bad news after a pass. */
const quietly = (session: Session): Session => ({
  ...session,
  say: (line) => /^(warning|hint):/.test(line) && session.say(line),
});

export default verb({
  name: "review",
  summary: "go through what waits for a person, or review one request or claim",
  details:
    "Without an id it lists what waits, and on a terminal goes through it, with one key for each decision. With a " +
    "request it shows the work: --pass lands it, or approves a request that needs approval, and --fail sends it back " +
    "for the next run, off loop/landed if need be. --pass exits 1 if the work does not land.\n\n" +
    "The reviewer of a claim gets the request, the diff and the evidence, without the author's name or reasoning. A review is " +
    "about one tree: the claim's or, with --range, B's. You cannot review your own claim. A --fail can follow an " +
    "earlier pass, as after a revert. With --with, the exit status is 1 for a " +
    "fail and 3 when the reviewer gave no valid answer.",
  takes,
  args: ["id"],
  examples: [
    "review",
    "review 3f2a91 --pass",
    "review 3f2a91",
    'review 3f2a91 --fail --why "reverted: it broke the login page"',
    "review 3f2a91 --with second-opinion",
  ],
  interruptible: true,
  run(session, given) {
    const { id, range, why } = given;
    const result = resultOf(given);
    if (!result) throw usageError("a review needs a result: pass, fail or waived", "review ID --pass");
    return review(session, { id, range, result, why });
  },
  text: written,
  async command({ session, json }, given) {
    const { id, range } = given;
    const result = resultOf(given);
    if (!id && !range && !result && !given.with)
      return (await import("./review/queue.js")).reviewQueue(session, !json, (request, choice) =>
        decide(quietly(session), request, choice, given),
      );
    const named = id && !range ? resolveRecord((await read(session)).records, id) : undefined;
    if (named?.type === "request") return reviewRequest(quietly(session), named, given);
    if (result) return undefined;
    if (given.with) {
      const { askReviewer } = await import("../proof/review/reviewer.js");
      const verdict = await askReviewer(session, { id, range, reviewer: given.with });
      const { result, why } = verdict.body;
      const text = () => [oneLine(verdict), ...(why ? indent(field("why", why)) : [])];
      return { json: verdict, text, exit: result === "pass" ? 0 : result === "fail" ? 1 : 3 };
    }
    const packet = await reviewPacket(session, { id, range });
    // An agent is not told how to pass what may be its own work.
    const next = isAgentsShell(session.env)
      ? []
      : ["", "To record your verdict, run this again with --pass, --fail, or --waive for a flaky test."];
    return { json: packet, text: () => [...packetLines(packet), ...next], page: true };
  },
  mcp: false,
});

import { resolveRecord } from "../../rules/ids.js";
import { read } from "../../session/read.js";
import { type Command, usageError } from "../command.js";
import { field, oneLine, written } from "../render/record.js";
import { indent } from "../style.js";

export const reviewCommand: Command = {
  usage: "review [id]",
  summary: "print a blind packet for a claim, or record a review of it",
  details:
    "The packet has the request, the diff and the evidence, without the author's name or reasoning. A review is about " +
    "one tree: the claim's or, with --range, B's. Nobody reviews their own claim. A --fail can follow an earlier pass, " +
    "as after a revert. On a request, --pass approves it. With --with, the exit status is 1 for a fail and 3 when the " +
    "reviewer gave no valid answer.",
  options: [
    ["--pass", "record that the work holds"],
    ["--fail", "record that it does not"],
    ["--waive", "accept a flaky result"],
    ["--why <text>", "the reason"],
    ["--with <reviewer>", "ask one of the policy's reviewer commands, and record its answer"],
    ["--range <A..B>", "review the code at B, under A's policy"],
  ],
  examples: [
    "review 3f2a91",
    'review 3f2a91 --fail --why "reverted: it broke the login page"',
    "review 3f2a91 --with second-opinion",
  ],
  interruptible: true,
  async run({ session, args: [id], options }) {
    const target = { id, range: options.range };
    const given = { pass: options.pass, fail: options.fail, waived: options.waive };
    const results = (["pass", "fail", "waived"] as const).filter((name) => given[name]);
    const [result] = results;
    if (results.length + (options.with ? 1 : 0) > 1 || (options.why && !result)) {
      throw usageError(
        "give one of --pass, --fail, --waive and --with; --why goes with the first three",
        'review ID --pass --why "<reason>"',
      );
    }
    const mayBeApproval = result === "pass" && id && !options.range;
    if (mayBeApproval && resolveRecord((await read(session)).records, id).type === "request") {
      const { approve } = await import("../../verbs/approve.js");
      return written(await approve(session, { id, why: options.why }));
    }
    if (result) {
      const { review } = await import("../../evidence/review/review.js");
      return written(await review(session, { ...target, result, why: options.why }));
    }
    if (options.with) {
      const { askReviewer } = await import("../../evidence/review/reviewer.js");
      const verdict = await askReviewer(session, { ...target, reviewer: options.with });
      const { result, why } = verdict.body;
      const text = () => [oneLine(verdict), ...(why ? indent(field("why", why)) : [])];
      return { json: verdict, text, exit: result === "pass" ? 0 : result === "fail" ? 1 : 3 };
    }
    const packet = await (await import("../../evidence/review/packet.js")).reviewPacket(session, target);
    const { packetLines } = await import("../render/packet.js");
    return { json: packet, text: () => packetLines(packet), page: true };
  },
};

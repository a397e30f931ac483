import { type Packet, reviewPacket } from "../proof/review/packet.js";
import { review } from "../proof/review/review.js";
import { field, flagText, oneLine, written } from "../render/record.js";
import { indent } from "../render/style.js";
import { PROOF_MEANINGS, placesText } from "../rules/claims/grades.js";
import { resolveRecord } from "../rules/ids.js";
import { detectHarness } from "../session/harness.js";
import { read } from "../session/read.js";
import { plainLines, shortId } from "../text/plain.js";
import { approve } from "./approve.js";
import { choice, flag, type Given, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";

const takes = {
  id: text("id", "the claim", { offers: ["claim"] }),
  pass: flag("record that the work holds"),
  fail: flag("record that it does not"),
  waive: flag("accept a flaky result"),
  why: text("text", "the reason"),
  with: text("reviewer", "ask one of the policy's reviewer commands, and record its answer", { on: ["cli"] }),
  range: text("A..B", "review the code at B, under A's policy"),
  result: choice("result", ["pass", "fail", "waived"], "the same as pass, fail or waive", { on: ["library"] }),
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

function packetLines({ claims, requests, evidence, artifacts, flags, proof, unnoticed, tree, diff }: Packet): string[] {
  return [
    ...requests.flatMap(({ title, description, item }) => [
      ...field("request", title),
      ...(description ? field("", description) : []),
      ...(item ? field("item", item) : []),
    ]),
    ...claims.flatMap((title) => field("claim", title)),
    ...evidence.flatMap(({ check, run, result }) =>
      field(
        "evidence",
        `${check ?? "own command"}: ${run} (${result === "not-run" ? "not run by a verifier" : result})`,
      ),
    ),
    ...artifacts.flatMap(({ path, digest }) => field("artifact", `${path} (sha256 ${digest})`)),
    ...(proof ? field("proof", `${proof}: ${PROOF_MEANINGS[proof]}`) : []),
    ...[...new Set(flags.map((flag) => flagText(flag, 20)))].flatMap((line) => field("flag", line)),
    ...(unnoticed.length > 0 ? field("unnoticed", placesText(unnoticed)) : []),
    ...field("tree", shortId(tree)),
    "",
    ...(diff ? plainLines(diff.replaceAll("\t", "    ")) : ["No code changed."]),
  ];
}

export default verb({
  name: "review",
  summary: "review a claim: print its change, or record your verdict",
  details:
    "A reviewer gets the request, the diff and the evidence, without the author's name or reasoning. A review is " +
    "about one tree: the claim's or, with --range, B's. You cannot review your own claim. A --fail can follow an " +
    "earlier pass, as after a revert. On a request, --pass approves it. With --with, the exit status is 1 for a " +
    "fail and 3 when the reviewer gave no valid answer.",
  takes,
  args: ["id"],
  examples: [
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
  async command({ session }, given) {
    const { id, range, why } = given;
    const result = resultOf(given);
    if (result === "pass" && id && !range && resolveRecord((await read(session)).records, id).type === "request") {
      const approval = await approve(session, { id, why });
      return { json: approval, text: () => written(approval) };
    }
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
    const next =
      detectHarness(session.env) || session.env.LOOP_REQUEST
        ? []
        : ["", "To record your verdict, run this again with --pass, --fail, or --waive for a flaky test."];
    return { json: packet, text: () => [...packetLines(packet), ...next], page: true };
  },
  mcp: false,
});

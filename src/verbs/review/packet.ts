// A claim, as its reviewer is shown it.

import type { Packet } from "../../proof/review/packet.js";
import { field, flagText } from "../../render/record.js";
import { PROOF_MEANINGS, placesText } from "../../rules/claims/grades.js";
import { plainLines, shortId } from "../../text/plain.js";

export function packetLines({
  claims,
  requests,
  evidence,
  artifacts,
  flags,
  proof,
  unnoticed,
  tree,
  diff,
}: Packet): string[] {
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

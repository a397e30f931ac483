import type { Packet } from "../../evidence/review/packet.js";
import { plainLines, shortId } from "../../text/plain.js";
import { field } from "./record.js";

export function packetLines({ claims, requests, evidence, artifacts, flags, tree, diff }: Packet): string[] {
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
    ...[...new Set(flags.map(({ message }) => message))].flatMap((message) => field("flag", message)),
    ...field("tree", shortId(tree)),
    "",
    ...(diff ? plainLines(diff.replaceAll("\t", "    ")) : ["No code changed."]),
  ];
}

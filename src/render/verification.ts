import type { Verification } from "../proof/verify/verify.js";
import { summaryOf } from "../records/summary.js";
import { getOf, type World } from "../rules/world.js";
import { shortId } from "../text/plain.js";
import { verdictLines } from "./record.js";
import { indent, yellow } from "./style.js";

export function* verificationLines(world: World, { records, refused, incomplete }: Verification): Iterable<string> {
  const judged = records.some(({ type }) => type === "verdict");
  if (records.length + refused.length + incomplete.length === 0) yield "nothing to verify";
  for (const entry of records) {
    if (entry.type === "draw" && judged && entry.body.checked) continue;
    const [id] = entry.about ?? [];
    const claim = id && getOf(world.records, id, "claim");
    yield id ? `${yellow(`claim ${shortId(id)}`)} ${claim ? summaryOf(claim) : ""}` : yellow("required checks");
    yield* indent(entry.type === "verdict" ? verdictLines(world, entry) : [`audit     ${summaryOf(entry)}`]);
  }
}

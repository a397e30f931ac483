import { isOutdated } from "../rules/facts/corrections.js";
import type { Shown } from "../rules/status/status.js";
import { getOf, type World } from "../rules/world.js";
import { entryLines } from "./details.js";
import { oneLine } from "./record.js";

/** Whether the record is shown beside its claim, or tells a reader nothing on its own. */
export function isFolded(world: World, entry: Shown): boolean {
  if (entry.type === "correction") return isOutdated(world, entry);
  const { type, about = [] } = entry;
  const judges = type === "verdict" || type === "draw" || type === "withdrawal";
  return type === "identity" || (judges && about.some((id) => getOf(world.records, id, "claim")));
}

export function* logLines(world: World, entries: Iterable<Shown>, short = false): Iterable<string> {
  let started = false;
  for (const entry of entries) {
    if (started && !short) yield "";
    started = true;
    yield* short ? [oneLine(entry)] : entryLines(world, entry, false);
  }
}

// The track records of the actors with the longest ones, and of the judges.

import { trustHistory } from "../rules/trust/history.js";
import { judgeTracks } from "../rules/trust/judges.js";
import { trustReport } from "../rules/trust/report.js";
import { namesIn, tags, trustView } from "../rules/trust/samples.js";
import type { World } from "../rules/world.js";
import type { Tracks } from "./ledger-model.js";

const MOST_ACTORS = 12;

export function tracksOf(world: World): Tracks {
  const { records, policy } = world;
  const names = namesIn(records, policy)
    .map((name) => ({ name, count: records.count(trustView, policy, tags.all(name)) }))
    .sort((a, b) => b.count - a.count);
  return {
    tracks: names.slice(0, MOST_ACTORS).flatMap(({ name }) => trustReport(world, { actor: name }).tracks),
    series: trustHistory(world, { actors: MOST_ACTORS }),
    judges: judgeTracks(world, undefined),
    more: Math.max(names.length - MOST_ACTORS, 0),
  };
}

// The night as the page, the report and `review` list it.

import { costOfAll, nightOf, withOpenRequests } from "../rules/health/night.js";
import type { Outlook, Standing } from "../rules/run/standing.js";
import type { World } from "../rules/world.js";
import { shellWord } from "../text/plain.js";
import type { Morning } from "./model.js";

export const mergesFor = (landed: readonly Pick<Standing, "into" | "isTaken">[]): string[] => [
  ...new Set(landed.flatMap(({ into, isTaken }) => (isTaken || !into || into.startsWith("-") ? [] : `git merge ${shellWord(into)}`))),
];

export function morningOf(world: World, outlook: Outlook, project: string, since?: string): Morning {
  const night = nightOf(world, outlook, since);
  const all = Object.values(night).flat();
  return {
    ...withOpenRequests(world, night, outlook),
    project,
    cost: costOfAll(all),
    ms: all.reduce((sum, { ms }) => sum + ms, 0),
    saying: {},
    merges: mergesFor(night.landed),
  };
}

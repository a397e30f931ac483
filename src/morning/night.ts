// The night as the page and the report list it. The lists and their figures are the ones that `status` prints.

import type { Changed } from "../rules/facts/fact.js";
import { HEADINGS, NIGHT_SECTIONS, SECTIONS, statusWith } from "../rules/health/attention.js";
import { costOfAll, nightOf, openRequestsOf } from "../rules/health/night.js";
import { type Outlook, type Standing, standingOf } from "../rules/run/standing.js";
import { first, type World } from "../rules/world.js";
import { shellWord } from "../text/plain.js";
import type { Morning } from "./model.js";

export const mergesFor = (landed: readonly Pick<Standing, "into" | "isTaken">[]): string[] => [
  ...new Set(
    landed.flatMap(({ into, isTaken }) =>
      isTaken || !into || into.startsWith("-") ? [] : `git merge ${shellWord(into)}`,
    ),
  ),
];

const LATEST_REQUESTS = 10;
/** The page lists these requests itself. */
const LISTED: readonly string[] = [...NIGHT_SECTIONS, "approval", "requests"];

export function morningOf(world: World, outlook: Outlook, since: string, changed?: Changed): Morning {
  const night = nightOf(world, outlook, since);
  const all = Object.values(night).flat();
  const backlog = openRequestsOf(world, night, outlook);
  const listed = new Set([...all, ...backlog.asks, ...backlog.open].map(({ id }) => id));
  const earlier = first(world.records.newest({ type: "request" }), LATEST_REQUESTS)
    .filter(({ id }) => !listed.has(id))
    .map((request) => standingOf(world, request, outlook))
    .filter(({ group }) => group !== "queued");
  const status = statusWith(
    world,
    { ...night, waiting: [...night.waiting, ...backlog.asks] },
    { changed, onceEach: true },
  );
  return {
    ...night,
    ...backlog,
    since,
    cost: costOfAll(all),
    ms: all.reduce((sum, { ms }) => sum + ms, 0),
    merges: mergesFor(night.landed),
    earlier,
    attention: SECTIONS.flatMap((name) =>
      LISTED.includes(name) || status[name].count === 0 ? [] : { name, heading: HEADINGS[name], ...status[name] },
    ),
    unknown: world.records.unknown().length,
  };
}

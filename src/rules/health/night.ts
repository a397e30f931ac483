// The night: what runs are at, have landed, and have left for a person. Every figure of the morning comes from here.

import { compareText } from "../../text/plain.js";
import { rounded } from "../requests/budget.js";
import { isQuestion, type Request } from "../requests/family.js";
import { requestsView } from "../requests/view.js";
import { type Group, NO_OUTLOOK, type Outlook, type Standing, standingOf } from "../run/standing.js";
import { priorityOf, runsView } from "../run/view.js";
import { allRows, getOf, type World } from "../world.js";

/** `queued` has what a run began and has yet to finish. */
export type Night = Record<Exclude<Group, "ended">, Standing[]>;

/** Work that a person left out needs nothing, so it is listed only while it is news. */
const LEFT_OUT_MS = 7 * 86_400_000;

function* subjectsSince({ records, policy }: World, tag: string, since: string): Iterable<string> {
  for (const { at, subject } of allRows(records, runsView, policy, tag)) {
    if (at < since) return;
    yield subject;
  }
}

const requestsAmong = ({ records }: World, ids: Iterable<string>): Request[] =>
  [...new Set(ids)].flatMap((id) => getOf(records, id, "request") ?? []);

/** Landed work is listed until the default branch has it, and after that only if it landed `since` then. Each list is newest first. */
export function nightOf(world: World, outlook: Outlook = NO_OUTLOOK, since?: string): Night {
  const { now } = world;
  const ids = [
    ...outlook.activities.keys(),
    ...subjectsSince(world, "held", now.toISOString()),
    ...subjectsSince(world, "unfinished", ""),
    ...[...subjectsSince(world, "untaken", "")].filter((id) => outlook.fates.get(id) !== "merged"),
    ...subjectsSince(world, "left-out", new Date(now.getTime() - LEFT_OUT_MS).toISOString()),
    ...(since === undefined ? [] : subjectsSince(world, "landed", since)),
  ];
  const all = requestsAmong(world, ids)
    .map((request) => standingOf(world, request, outlook))
    .sort((a, b) => compareText(b.at, a.at));
  const of = (group: Group) => all.filter((each) => each.group === group);
  return {
    waiting: of("waiting"),
    running: of("running"),
    queued: of("queued"),
    landed: of("landed"),
    leftOut: of("leftOut"),
  };
}

export const costOfAll = (some: readonly { cost?: number }[]): number =>
  rounded(some.reduce((sum, { cost = 0 }) => sum + cost, 0));

/** Of a long backlog, only the newest are looked at. */
const MOST_OPEN = 500;
const MOST_QUEUED = 50;

/** The open requests that no run has begun on. */
export interface OpenRequests {
  /** Questions, and requests that need approval or were not delivered. */
  asks: Standing[];
  open: Standing[];
  /** How many more are open. */
  more: number;
}

export function openRequestsOf(world: World, night: Night, outlook: Outlook): OpenRequests {
  const { records, policy } = world;
  const told = new Set(Object.values(night).flatMap((group) => group.map(({ id }) => id)));
  const tagged = (tag: string) =>
    records
      .rows(requestsView, policy, tag, { limit: MOST_OPEN + told.size })
      .flatMap(({ subject }) => (told.has(subject) ? [] : subject));
  const live = tagged("live");
  const unlisted = Math.max(records.count(requestsView, policy, "live") - MOST_OPEN - told.size, 0);
  const held = new Set([...tagged("needs-approval"), ...tagged("dead-letter")]);
  const open = requestsAmong(world, [...held, ...live]);
  const asks = open.filter((request) => held.has(request.id) || isQuestion(request));
  const work = open
    .filter((request) => !asks.includes(request))
    .sort((a, b) => priorityOf(a) - priorityOf(b) || compareText(a.at, b.at));
  const standings = [...asks, ...work.slice(0, MOST_QUEUED)].map((request) => standingOf(world, request, outlook));
  const of = (group: Group) => standings.filter((each) => each.group === group);
  return {
    asks: of("waiting"),
    open: of("queued"),
    more: unlisted + Math.max(work.length - MOST_QUEUED, 0),
  };
}

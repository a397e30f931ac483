import { keysOf } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { fold } from "../../text/plain.js";
import type { Basis } from "../gate/requirements.js";
import type { Row } from "../world.js";
import { about, getOf, type IsNew, type Records, type View } from "../world.js";
import { familyOf, inherited, partsOf, type Request, rootOf } from "./family.js";
import type { Taker } from "./lease.js";
import { sameTaker, takerOf } from "./lease.js";
import { type RequestState, requestState } from "./state.js";

/** What is in someone's inbox, or in everyone's. */
export const inboxTag = (name?: string): string => (name === undefined ? "inbox" : `inbox:${fold(name)}`);
/** What they took and have not given back. It is in no inbox meanwhile. */
export const heldTag = (name: string): string => `held:${fold(name)}`;
/** What they sent and cannot go on without, or that was not delivered, or that came back blocked. */
export const blocksTag = (name: string): string => `blocks:${fold(name)}`;
/** Their questions that were answered, by the time of the answer. */
export const answeredTag = (name: string): string => `answered:${fold(name)}`;
/** What they took, and someone else holds. */
export const lostTag = (name?: string): string => (name === undefined ? "lost" : `lost:${fold(name)}`);

/**
 * Requests by status, under `live` until they end, and under the tags above. `taken` includes `lapsed`. `leased` has
 * those that anyone may take once the lease ends, by that time, with the holder's `heldTag` as the value.
 */
export const requestsView: View<string | null> = {
  name: "requests",
  basis: ({ config: { actors, setup, checks, classes, audit, review, gate, requests }, doubt }) => [
    { actors, setup, checks, classes, gate, doubt },
    { tolerance: audit?.tolerance, flags: review?.flags, routes: requests?.routes },
  ],
  types: ["request", "event", "attempt", "claim", "verdict", "draw", "withdrawal"],
  subjectsOf(entry, records, isNew) {
    const requests = [...new Set(requestsNamedBy(entry, records, isNew))].flatMap(
      (id) => getOf(records, id, "request") ?? [],
    );
    // Most events are pings, which concern no other request unless a budget is shared.
    const isPing =
      entry.type === "event" &&
      ["take", "progress", "release"].includes(entry.body.kind) &&
      entry.body.run?.step !== "merged";
    const hasBudget = (request: Request) =>
      inherited<boolean>({ records }, "has budget", request, ({ body }, above) => above || body.budget !== undefined);
    if (isPing && !requests.some(hasBudget)) return requests.map(({ id }) => id);
    const families = (why: string, members: Request[]) =>
      members.flatMap((member) => (isNew(`${why} ${rootOf(records, member)}`) ? familyOf(records, member) : []));
    const family = families("family", requests);
    const later = family.flatMap(({ id }) =>
      about(records, id, "request").filter(({ body }) => body.after?.includes(id)),
    );
    return [...family, ...families("later", later)].map(({ id }) => id);
  },
  *candidates(records) {
    for (const { id } of records.newest({ type: "request" })) yield id;
  },
  rowsOf(id, records, policy) {
    const request = getOf(records, id, "request");
    if (!request) return [];
    const state = requestState({ records, policy }, request);
    const { answer, hold, status } = state;
    const reopens = status === "taken" && !isAllBlocked(state) && request.body.to === undefined && hold;
    return [
      ...[...new Set(tagsOf({ records, policy }, state))].map((tag) => ({ tag, at: request.at, value: null })),
      ...(answer ? [{ tag: answeredTag(request.actor.name), at: answer.at, value: null }] : []),
      ...(reopens ? [{ tag: "leased", at: hold.until, value: heldTag(hold.take.actor.name) }] : []),
    ];
  },
};

function requestsNamedBy(entry: Entry, records: Records, isNew: IsNew): string[] {
  if (entry.type === "request") return [entry.id];
  if (entry.type === "event" || entry.type === "attempt") return entry.about ?? [];
  // A gate weighs every judgement of the claim's tree or patch, whichever claim it was made for.
  const own = (entry.type === "claim" ? [entry.id] : (entry.about ?? [])).filter((id) => isNew(`claim ${id}`));
  const judgements = own.flatMap((id) => [...about(records, id, "verdict"), ...about(records, id, "draw")]);
  const keys = new Set([...judgements, ...(entry.type === "verdict" ? [entry] : [])].flatMap(codeKeysOf));
  const known = new Map<string, Entry | undefined>(own.map((id) => [id, undefined]));
  for (const key of [...keys].filter(isNew)) {
    for (const each of records.newest({ key })) {
      if (each.type === "claim") known.set(each.id, each);
      else for (const id of each.about ?? []) known.set(id, known.get(id));
    }
  }
  return [...known].flatMap(([id, claim]) => (claim ?? records.get(id))?.about ?? []);
}

const codeKeysOf = (judgement: Entry<"verdict" | "draw">): string[] => keysOf({ ...judgement, about: [] });

/** Whether each open row is in a part that someone can work on, so that nobody else should start on the whole. */
export function isHandedOn(basis: Basis, { request, work }: RequestState): boolean {
  const parts = partsOf(basis.records, request).map((part) => requestState(basis, part));
  const handed = new Set(
    parts.flatMap(({ live, dead, work }) => (live && !dead ? work.map(({ row }) => fold(row.name)) : [])),
  );
  return handed.size > 0 && work.every(({ row }) => row.closed || handed.has(fold(row.name)));
}

/** Offering it again would only have another agent meet the same obstacle. */
const isAllBlocked = ({ blocked, work }: RequestState): boolean =>
  blocked !== undefined && work.every(({ row }) => row.closed || row.state === "pending" || row.state === "blocked");

function tagsOf(basis: Basis, state: RequestState): string[] {
  const { request, status, live, hold, losers, work } = state;
  const { actor, body } = request;
  if (!live) return [status];
  const holder = hold && !hold.released ? hold.take.actor.name : undefined;
  const needsNoWorker =
    status === "dead-letter" || status === "claimed" || (!holder && (isAllBlocked(state) || isHandedOn(basis, state)));
  const needsSender = status === "dead-letter" || work.some(({ row }) => row.state === "blocked");
  return [
    status,
    "live",
    ...(needsNoWorker ? [] : [holder ? heldTag(holder) : inboxTag(body.to)]),
    ...(body.blocking || needsSender ? [blocksTag(actor.name)] : []),
    ...losers.flatMap(({ name }) => [lostTag(), lostTag(name)]),
  ];
}

/**
 * Requests that more than one taker has taken, under `lostTag` of each. It weighs no claim and no signature, so a
 * fresh clone learns cheaply that someone has lost nothing.
 */
export const contendedView: View<null> = {
  name: "contended",
  basis: () => null,
  types: ["event"],
  subjectsOf: (entry) => (entry.type === "event" && entry.body.kind === "take" ? (entry.about ?? []) : []),
  rowsOf(id, records) {
    const takers = about(records, id, "event").flatMap((event) => (event.body.kind === "take" ? takerOf(event) : []));
    const names = new Set(takers.map(({ name }) => lostTag(name)));
    if (names.size < 2 && new Set(takers.map(({ place }) => place)).size < 2) return [];
    return [lostTag(), ...names].map((tag) => ({ tag, at: "", value: null }));
  },
};

/** The requests that they took, and someone else holds. */
export const lostBy = (basis: Basis, taker: Taker): Row<unknown>[] =>
  basis.records.rows(requestsView, basis.policy, lostTag(taker.name)).filter(({ subject }) => {
    const request = getOf(basis.records, subject, "request");
    return request && requestState(basis, request).losers.some((loser) => sameTaker(loser, taker));
  });

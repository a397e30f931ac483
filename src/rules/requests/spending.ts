// When work began on each request of a family, and when its costs reached its budget, counting those of its parts.
// Parts can be nested deeply with a budget at every level, so the family is worked out once, from the bottom up.
import { oldestFirst } from "../../records/record.js";
import { memoTable, type Scope } from "../memo.js";
import { rounded, type Spending } from "./budget.js";
import { type Request, withParts } from "./family.js";
import type { Event } from "./lease.js";

/** Costs by their place in time, as a binary tree of sums. Two trees are joined without copying what only one has. */
interface Costs {
  sum: number;
  early?: Costs;
  late?: Costs;
}

function costAt(place: number, sum: number, size: number): Costs {
  if (size === 1) return { sum };
  const half = Math.ceil(size / 2);
  return place < half
    ? { sum, early: costAt(place, sum, half) }
    : { sum, late: costAt(place - half, sum, size - half) };
}

const joined = (a: Costs | undefined, b: Costs | undefined): Costs | undefined =>
  a && b ? { sum: a.sum + b.sum, early: joined(a.early, b.early), late: joined(a.late, b.late) } : (a ?? b);

/** The first place at which the costs so far, with `before`, reach the limit. They must do so somewhere. */
function placeReaching(limit: number, { early, late }: Costs, size: number, before = 0): number {
  const half = Math.ceil(size / 2);
  const sum = before + (early?.sum ?? 0);
  if (early && (!late || rounded(sum) >= limit)) return placeReaching(limit, early, half, before);
  return late ? half + placeReaching(limit, late, size - half, sum) : 0;
}

/** `eventsOf` gives those of one request that count, oldest first. */
export function spendingOf(scope: Scope, request: Request, eventsOf: (member: Request) => Event[]): Spending {
  const known = memoTable<Spending>(scope, "spending");
  const held = known.get(request.id);
  if (held) return held;
  const members = withParts(scope.records, request).map((member) => ({ member, events: eventsOf(member) }));
  const paid = [
    ...new Map(
      members.flatMap(({ events }) => events.filter(({ body }) => body.cost)).map((event) => [event.id, event]),
    ).values(),
  ].sort(oldestFirst);
  const places = new Map(paid.map(({ id }, place) => [id, place]));
  // In a cycle, which only a forged skeleton makes, what is under a member depends on where the walk began.
  const isCycle = members.some(({ member }) => member.id === request.body.partOf);

  const fromParts = new Map<string, { costs?: Costs; startedAt?: string }>();
  let spending: Spending = {};
  for (const { member, events } of members.reverse()) {
    let { costs, startedAt } = fromParts.get(member.id) ?? {};
    fromParts.delete(member.id);
    startedAt = earlier(startedAt, events.find(({ body }) => body.kind === "take")?.at);
    for (const { id, body } of events)
      if (body.cost) costs = joined(costs, costAt(places.get(id) ?? 0, body.cost, paid.length));
    const { budget, partOf = "" } = member.body;
    const limit = budget?.cost ?? Number.POSITIVE_INFINITY;
    const paidAt =
      costs && rounded(costs.sum) >= limit ? paid[placeReaching(limit, costs, paid.length)]?.at : undefined;
    spending = { startedAt, paidAt };
    if (budget && !isCycle && members.length > 1) known.set(member.id, spending);
    const whole = fromParts.get(partOf);
    fromParts.set(partOf, { costs: joined(whole?.costs, costs), startedAt: earlier(whole?.startedAt, startedAt) });
  }
  return spending;
}

const earlier = (a: string | undefined, b: string | undefined) => (a && b ? (a < b ? a : b) : (a ?? b));

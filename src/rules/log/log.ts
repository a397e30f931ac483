import type { RecordType } from "../../records/record.js";
import { sameName } from "../actors.js";
import { CLAIM_STATUSES, claimsView } from "../claims/claims.js";
import { isRepeatedEscalation } from "../health/escalation.js";
import { REQUEST_STATUSES } from "../requests/state.js";
import { requestsView } from "../requests/view.js";
import { type Shown, withStatus } from "../status/status.js";
import { allRows, type View, type World } from "../world.js";

export const STATUSES: readonly string[] = [...CLAIM_STATUSES, ...REQUEST_STATUSES];

export interface LogFilter {
  type?: RecordType;
  actor?: string;
  status?: string;
  /** A time, as in `at`. */
  since?: string;
}

export const matchesFilter = (entry: Shown, { type, actor, status, since }: LogFilter): boolean =>
  (type === undefined || entry.type === type) &&
  (actor === undefined || sameName(entry.actor.name, actor)) &&
  (status === undefined || entry.status === status) &&
  (since === undefined || entry.at >= since);

/** Newest first, read lazily. */
export function* selectLog(world: World, filter: LogFilter): Iterable<Shown> {
  const { records, policy } = world;
  if (filter.status === undefined) {
    for (const entry of records.newest(filter))
      if (!isRepeatedEscalation(records, entry)) yield withStatus(world, entry);
    return;
  }
  const { status } = filter;
  const view: View<unknown> = CLAIM_STATUSES.some((name) => name === status) ? claimsView : requestsView;
  // A view cannot see the clock, which alone tells these two apart.
  const timed = status === "taken" || status === "lapsed";
  for (const { subject, at } of allRows(records, view, policy, timed ? "taken" : status)) {
    if (filter.since && at < filter.since) return;
    const entry = records.get(subject);
    const shown = entry && (timed || entry.type === "claim" ? withStatus(world, entry) : { ...entry, status });
    if (shown && matchesFilter(shown, filter)) yield shown;
  }
}

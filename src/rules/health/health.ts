import { claimsView, openTag } from "../claims/claims.js";
import { entitiesView } from "../facts/view.js";
import { requestsView } from "../requests/view.js";
import { first, type View, type World } from "../world.js";
import { BREACHES, type BreachKind } from "./alarm.js";
import { breachesOf, countBreaches } from "./breaches.js";

export interface Breach {
  breach: BreachKind;
  /** The record that it concerns. */
  id: string;
  since: string;
  message: string;
  hint: string;
}

/** Work that has not ended, whether stuck or not. */
export interface Backlog {
  count: number;
  /** A fact's `id` is its entity. */
  oldest: { id: string; at: string } | null;
}

export interface Health {
  healthy: boolean;
  /** How many breaches there are, listed or not. */
  count: number;
  /** The gravest kind first, then the oldest. */
  breaches: Breach[];
  open: { requests: Backlog; claims: Backlog; contested: Backlog };
}

/** Lists up to `limit` breaches of each kind. */
export function healthOf(world: World, limit = 10): Health {
  const { records, policy } = world;
  const breaches = BREACHES.flatMap((kind) =>
    first(breachesOf(world, kind, "any"), limit).map(
      ({ value: { breach, about, at, message, hint } }): Breach => ({ breach, id: about[0], since: at, message, hint }),
    ),
  );
  const count = BREACHES.reduce((sum, kind) => sum + countBreaches(world, kind), 0);
  const backlog = (view: View<unknown>, tag: string): Backlog => {
    const [row] = records.rows(view, policy, tag, { limit: 1, oldestFirst: true });
    return { count: records.count(view, policy, tag), oldest: row ? { id: row.subject, at: row.at } : null };
  };
  const open = {
    requests: backlog(requestsView, "live"),
    claims: backlog(claimsView, openTag("pending")),
    contested: backlog(entitiesView, "contested"),
  };
  return { healthy: count === 0, count, breaches, open };
}

// Requests by what runs have done about them.

import type { RunStep } from "../../generated/types.js";
import type { Entry } from "../../records/record.js";
import { plural } from "../../text/plain.js";
import { claimState } from "../claims/claims.js";
import { type Basis, reviewsOfCode } from "../gate/requirements.js";
import { costText } from "../requests/budget.js";
import type { Request } from "../requests/family.js";
import { holdOf } from "../requests/lease.js";
import { cancels } from "../requests/rights.js";
import { requestState } from "../requests/state.js";
import { about, getOf, type View, type World } from "../world.js";
import { isOfRun } from "./branches.js";
import { hasLanded, hasOpenPull, type RunState, runStateOf } from "./state.js";

export const priorityOf = ({ body }: Request): number => body.priority ?? 2;

export const spendingText = ({ attempts, cost }: Pick<RunState, "attempts" | "cost">): string =>
  `${plural(attempts, "attempt")}${cost > 0 ? `; cost ${costText(cost)}` : ""}`;

/** Someone else's claim has closed it, so the run's own work is no longer wanted. */
export function wasDoneByHand(basis: Basis, request: Request): boolean {
  const { closed, work } = requestState(basis, request);
  const closing = work.flatMap(({ behind }) => behind ?? []);
  return closed && !closing.some(({ claim }) => isOfRun(claim));
}

/** The claims that stand for a run's work on it, oldest first. */
export const liveClaimsOf = (basis: Basis, request: string): Entry<"claim">[] =>
  about(basis.records, request, "claim").filter((claim) => isOfRun(claim) && claimState(basis, claim).live);

/** The reviews that passed this very code of it. */
export function passedReviewsOf(world: World, request: string, tree: string): Entry<"verdict">[] {
  const claims = liveClaimsOf(world, request);
  return [...claims.flatMap((claim) => claimState(world, claim).reviews), ...reviewsOfCode(world, tree, claims)].filter(
    ({ body }) => body.result === "pass" && body.tree === tree,
  );
}

/**
 * `pull` has those whose pull requests are open, even if they were cancelled.
 * `landed`, `waiting`, `left-out` and `cancelled` are by when that happened. `untaken` has what landed and is not known to be merged, with
 * its landing as the value. `unfinished` has all that a run began and has yet to land. `held` has what a run has taken, by the end
 * of its lease.
 */
export const runsView: View<Pick<RunStep, "commit" | "into" | "base"> | null> = {
  name: "runs",
  basis: (policy) => policy.config.actors,
  types: ["event", "request"],
  subjectsOf(entry) {
    if (entry.type !== "event") return [entry.id];
    const { run, unattended, voids, kind } = entry.body;
    return run || unattended || voids || ["reply", "cancel"].includes(kind) ? (entry.about ?? []) : [];
  },
  *candidates(records) {
    for (const { about = [], body } of records.newest({ type: "event" })) if (body.run || body.unattended) yield* about;
  },
  rowsOf(id, records, policy) {
    const request = getOf(records, id, "request");
    if (!request) return [];
    const state = runStateOf({ records, policy }, request);
    const { phase, landing, touchedAt } = state;
    const pull = hasOpenPull(state) ? [{ tag: "pull", at: request.at, value: null }] : [];
    const events = about(records, id, "event");
    const cancel = events.find((event) => cancels(policy, event, request));
    if (hasLanded(state) && landing && !(cancel && pull.length > 0)) {
      const { at, commit, into, base } = landing;
      const untaken = phase === "landed" ? [{ tag: "untaken", at, value: { commit, into, base } }] : [];
      return [{ tag: "landed", at, value: null }, ...untaken, ...pull];
    }
    if (cancel) return [...(touchedAt ? [{ tag: "cancelled", at: cancel.at, value: null }] : []), ...pull];
    const hold = holdOf(events);
    const held = hold?.take.body.unattended && !hold.released ? [{ tag: "held", at: hold.until, value: null }] : [];
    if (!touchedAt) return held;
    const tags = phase === "left-out" ? [phase] : phase === "waiting" ? ["unfinished", phase] : ["unfinished"];
    return [...pull, ...held, ...tags.map((tag) => ({ tag, at: touchedAt, value: null }))];
  },
};

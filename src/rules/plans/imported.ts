// How the requests of earlier imports stand.

import type { Actor } from "../../generated/types.js";
import { sameName } from "../actors.js";
import { partsOf, type Request } from "../requests/family.js";
import { standingTakes } from "../requests/lease.js";
import { mayCancel } from "../requests/rights.js";
import { requestState } from "../requests/state.js";
import { runStateOf } from "../run/state.js";
import type { World } from "../world.js";
import type { Imported } from "./follow.js";

/** Newest first. `isShared` says that git tracks the plan: otherwise, another person's TODO.md is another file. */
export function importedIn(world: World, actor: Actor, isShared: boolean): Imported[] {
  const requests = [...world.records.newest({ type: "request" })] as Request[];
  return requests
    .filter(({ body }) => body.source)
    .flatMap((request): Imported[] => {
      const { cancel, closed, events, work } = requestState(world, request);
      if (cancel?.body.imported) return [];
      if (cancel || closed) return [{ request, end: cancel ? "cancelled" : "closed" }];
      const run = runStateOf(world, request);
      const hasBegun =
        standingTakes(events).length > 0 ||
        run.attempts > 0 ||
        run.cost > 0 ||
        work.some(({ claims }) => claims.length > 0) ||
        partsOf(world.records, request).length > 0;
      if (hasBegun) return [{ request, protection: "begun" }];
      const isTheirs =
        sameName(actor.name, request.actor.name) || (isShared && mayCancel(world.policy, actor, request));
      if (!isTheirs) return [{ request, protection: "not-yours" }];
      return [{ request, protection: events.some(({ body }) => body.kind === "reply") ? "answered" : undefined }];
    });
}

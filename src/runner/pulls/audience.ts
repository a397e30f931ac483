// Where people at the forge can be told of a request.

import type { Request } from "../../rules/requests/family.js";
import type { RunState } from "../../rules/run/state.js";
import type { Landing } from "../delivery/landing.js";

/** Its number, if it is an issue of this very repository. */
export function issueOf({ forge }: Landing, { body: { issue } }: Request): number | undefined {
  return forge && issue?.url.toLowerCase().startsWith(`${forge.url.toLowerCase()}/`) ? issue.number : undefined;
}

export const hasAudience = (landing: Landing, request: Request, { pr, isForPull, work }: RunState): boolean =>
  landing.forge !== undefined &&
  ((landing.asPulls && (pr !== undefined || (isForPull && work !== undefined))) ||
    issueOf(landing, request) !== undefined);

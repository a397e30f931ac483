// What of a request's work may be cleared away.

import { hasLanded, type RunState } from "./state.js";

export interface Keeping {
  /** `for-next-turn`: the run is not over with it. `only-copy`: the branch could not take all that it holds. */
  tree: "for-next-turn" | "only-copy" | "no";
  branch: boolean;
}

export interface Leftovers {
  isSaved: boolean;
  isCancelled: boolean;
  /** A turn that was cut short has just left more on the branch than was collected. */
  hasMore: boolean;
}

/** What an agent wrote is landed or on a branch, and is never only deleted. */
export function keeping(state: RunState, { isSaved, isCancelled, hasMore }: Leftovers): Keeping {
  const { phase, resumesAt, pr } = state;
  const goesOn = !isCancelled && (phase === "ready" || phase === "ran" || (phase === "waiting" && resumesAt === "ran"));
  // A pull request's work may go on, or have gone on since the code that was merged.
  const isNeeded = pr !== undefined && (!pr.end || state.attempts > pr.attempt);
  const branch = hasMore || isNeeded || !hasLanded(state);
  return { tree: goesOn ? "for-next-turn" : isSaved ? "no" : "only-copy", branch };
}

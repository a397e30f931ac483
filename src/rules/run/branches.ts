// The branches that a run writes.

import type { Entry } from "../../records/record.js";
import { shortId } from "../../text/plain.js";

export const LANDED = "loop/landed";
/** Where `loop/landed` was before it last started again. Its reflog has the tips before that. */
export const PREVIOUS = "loop/previous";
export const WORK_BRANCHES = "loop/work/";
/** What an agent left in a stash or on a branch of its own. */
export const KEPT_BRANCHES = "loop/kept/";
/** On the forge, what its pull requests come from. */
export const PULL_BRANCHES = "loop/pr/";

export const pullBranchOf = (request: string): string => PULL_BRANCHES + shortId(request);

export const workBranchOf = (request: string): string => WORK_BRANCHES + shortId(request);

export const isOfRun = ({ actor, body }: Entry<"claim">): boolean =>
  actor.inRun === true || body.subject?.branch?.startsWith(WORK_BRANCHES) === true;

/** Git cannot have both `a` and `a/b`. Returns the branch that keeps one of a run's from being made. */
export function branchInTheWay(branches: readonly string[], into: string): string | undefined {
  const [names, folders] = [
    [into, PREVIOUS],
    [WORK_BRANCHES, KEPT_BRANCHES, PULL_BRANCHES],
  ];
  return branches.find(
    (branch) =>
      [...names, ...folders].some((ours) => ours.startsWith(`${branch}/`)) ||
      names.some((ours) => branch.startsWith(`${ours}/`)),
  );
}

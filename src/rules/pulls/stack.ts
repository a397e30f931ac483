// Which branch a request's pull request is for: the default branch, or that of the work that it comes after.

import type { Basis } from "../gate/requirements.js";
import { lineOf, type Request } from "../requests/family.js";
import { pullBranchOf } from "../run/branches.js";
import { runStateOf } from "../run/state.js";
import { getOf } from "../world.js";

export interface Footing {
  /** The requests before it whose pull requests are open, less those that another of them is stacked on. */
  on: Request[];
  /** One before it whose pull request was closed. */
  lost?: Request;
}

export function footingOf(basis: Basis, request: Request): Footing {
  const seen = new Set<string>();
  const open = new Map<Request, boolean>();
  let lost: Request | undefined;
  const visit = (later: Request, isCovered: boolean) => {
    for (const id of lineOf(basis.records, later).flatMap(({ body }) => body.after ?? [])) {
      const earlier = seen.has(`${id} ${isCovered}`) ? undefined : getOf(basis.records, id, "request");
      seen.add(`${id} ${isCovered}`);
      const pr = earlier && runStateOf(basis, earlier).pr;
      if (!earlier || !pr) continue;
      const known = [...open.keys()].find((each) => each.id === id) ?? earlier;
      if (pr.end === "closed") lost ??= earlier;
      if (!pr.end) open.set(known, isCovered || open.get(known) === true);
      // One that was merged into the pull request under it is now part of that.
      if (pr.end !== "closed") visit(earlier, isCovered || !pr.end);
    }
  };
  visit(request, false);
  return { on: [...open].flatMap(([each, isCovered]) => (isCovered ? [] : each)), lost };
}

/** Undefined where it needs two pull requests, or one that was closed: no branch has all that it comes after. */
export function targetOf({ on: [only, other], lost }: Footing, defaultBranch: string): string | undefined {
  return other || lost ? undefined : only ? pullBranchOf(only.id) : defaultBranch;
}

// Which issues count, and which request stands for an issue.

import { oldestFirst } from "../../records/record.js";
import type { Basis } from "../gate/requirements.js";
import { groupBy } from "../memo.js";
import type { Request } from "../requests/family.js";
import { requestState } from "../requests/state.js";
import { runStateOf } from "../run/state.js";

export interface Act<By> {
  at: string;
  /** Undefined where the forge does not say. */
  by: By | undefined;
}

/** The latest time that it was given the label, and that its title and its body were edited. */
export interface IssueHistory<By> {
  labelled?: Act<By>;
  title?: Act<By>;
  body?: Act<By>;
}

/**
 * For an issue that no writer wrote: why no writer stands behind its words, if none does. `by` says whether a writer
 * did it. Only its author and writers can edit an issue, so one that a writer wrote needs no history.
 */
export function whyNotVouched({ labelled, title, body }: IssueHistory<boolean>): "unlabelled" | "edited" | undefined {
  if (!labelled?.by) return "unlabelled";
  const isUnseen = (edit?: Act<boolean>) => {
    if (!edit || edit.by) return false;
    const later = Date.parse(edit.at) - Date.parse(labelled.at);
    // Times are in whole seconds. One that has no editor may be that of the labelling itself.
    return !(edit.by === false ? later < 0 : later <= 0);
  };
  return isUnseen(title) || isUnseen(body) ? "edited" : undefined;
}

/**
 * Two clones can each make a request of one issue. The one that has reached the forge stands, or else the oldest.
 * Returns the others, each with the one that stands.
 */
export function twinsAmong(
  basis: Basis,
  requests: Request[],
  isPushed: (request: Request) => boolean,
): Map<Request, Request> {
  const twins = new Map<Request, Request>();
  for (const [url, group] of groupBy(requests, ({ body }) => body.issue?.url)) {
    if (!url || group.length < 2) continue;
    const hasPull = (request: Request) => runStateOf(basis, request).pr !== undefined;
    const live = group.sort(oldestFirst).filter((request) => hasPull(request) || !requestState(basis, request).cancel);
    const first = live.find(hasPull) ?? live.find(isPushed) ?? live[0];
    for (const request of live) if (first && request !== first && !hasPull(request)) twins.set(request, first);
  }
  return twins;
}

// What `git loop run` has done about a request. It is all in the request's events, so any run can go on from there.

import type { RunStep } from "../../generated/types.js";
import type { Entry } from "../../records/record.js";
import { plural, shortId } from "../../text/plain.js";
import { isAuthentic } from "../actors.js";
import { claimState } from "../claims/claims.js";
import type { Basis } from "../gate/requirements.js";
import type { View } from "../world.js";
import { about, getOf } from "../world.js";
import { costOf, costText } from "./budget.js";
import type { Request } from "./family.js";
import type { Event } from "./lease.js";
import { mayCancel } from "./rights.js";
import { requestState } from "./state.js";

export type RunEvent = Event & { body: { run: RunStep } };

export interface RunHistory {
  /** Oldest first. */
  events: RunEvent[];
  last?: RunEvent;
  landed?: RunEvent;
  /** It waits for a person, and nobody has replied since. */
  waiting?: RunEvent;
  /** The number of the latest attempt, and how many were made since someone last replied. */
  attempts: number;
  sinceReply: number;
  cost: number;
}

export const WORK_BRANCHES = "loop/work/";

export const workBranchOf = (request: string): string => WORK_BRANCHES + shortId(request);

export const priorityOf = ({ body }: Request): number => body.priority ?? 2;

export function runHistoryOf({ records, policy }: Basis, request: Request): RunHistory {
  const all = about(records, request.id, "event").filter((event) => isAuthentic(policy, event));
  // An agent's own word on its run is worth nothing.
  const events = all.filter((event): event is RunEvent => event.body.run !== undefined && !event.actor.inRun);
  const replied = all.findLast(({ actor, body }) => body.kind === "reply" && !actor.inRun)?.at ?? "";
  const attemptsIn = (some: RunEvent[]) => Math.max(0, ...some.map(({ body }) => body.run.attempt));
  const last = events.at(-1);
  const landed = events.find(({ body }) => body.run.step === "landed");
  const attempts = attemptsIn(events);
  return {
    events,
    last,
    landed,
    waiting: !landed && last?.body.run.step === "waiting" && last.at > replied ? last : undefined,
    attempts,
    sinceReply: attempts - attemptsIn(events.filter(({ at }) => at < replied)),
    cost: costOf(all),
  };
}

export const spendingText = ({ attempts, cost }: RunHistory): string =>
  `${plural(attempts, "attempt")}${cost > 0 ? `; cost ${costText(cost)}` : ""}`;

/** Someone else's claim has closed it, so the run's own work is no longer wanted. */
export function wasDoneByHand(basis: Basis, request: Request): boolean {
  const { closed, work } = requestState(basis, request);
  const closing = work.flatMap(({ row, claims }) => claims.filter(({ claim }) => claim.id === row.claim));
  return closed && !closing.some(({ claim }) => isOfRun(claim));
}

export const isOfRun = ({ actor, body }: Entry<"claim">): boolean =>
  actor.inRun === true || body.subject?.branch?.startsWith(WORK_BRANCHES) === true;

/** What a person does about work that waits. It is made here, so that no record can put a command in their way. */
export function remedyFor(basis: Basis, request: Request, { waiting }: Pick<RunHistory, "waiting">): string {
  const id = shortId(request.id);
  const { waitsFor, commit = "" } = waiting?.body.run ?? {};
  if (waitsFor === "machine") return "fix that, and git loop run tries again";
  const { blocked, work, closed } = requestState(basis, request);
  if (closed) return `it has passed its review: git loop land ${workBranchOf(request.id)}`;
  const claims = work.flatMap((row) => row.claims.filter(({ live }) => live).map(({ claim }) => claim));
  const [claim, other] = new Map(claims.map((each) => [each.id, each])).values();
  if (waitsFor === "review" && claim && claimState(basis, claim).status === "failed")
    return `it has failed its review: git loop run tries again, unless you git loop cancel ${id}`;
  if (waitsFor === "review" && claim) {
    const base = claim.body.subject?.base ?? "";
    // Without a range, a review shows all that the default branch lacks, and so the work that landed before this.
    const range = (other || base !== request.body.commit) && `--range ${shortId(base)}..${shortId(commit)}`;
    const what = [!other && shortId(claim.id), range].filter(Boolean).join(" ");
    return `git loop review ${what}; once it passes: git loop land ${workBranchOf(request.id)}`;
  }
  if (blocked) return `once that is solved: git loop reply ${id} "<what changed>"`;
  return `git loop show ${id}; ${request.body.budget ? "then cancel it, and ask again" : `to have it tried again: git loop reply ${id} "<advice>"`}`;
}

/** `landed` and `waiting`, by when that happened, and `unfinished` for all that a run began and has not landed. */
export const runsView: View<null> = {
  name: "runs",
  basis: (policy) => policy.config.actors,
  types: ["event", "request"],
  subjectsOf(entry) {
    if (entry.type !== "event") return [entry.id];
    return entry.body.run || ["reply", "cancel"].includes(entry.body.kind) ? (entry.about ?? []) : [];
  },
  *candidates(records) {
    for (const { about = [], body } of records.newest({ type: "event" })) if (body.run) yield* about;
  },
  rowsOf(id, records, policy) {
    const request = getOf(records, id, "request");
    if (!request) return [];
    const { last, landed, waiting } = runHistoryOf({ records, policy }, request);
    if (landed) return [{ tag: "landed", at: landed.at, value: null }];
    const isCancelled = about(records, id, "event").some(
      (event) => event.body.kind === "cancel" && mayCancel(policy, event.actor, request),
    );
    if (!last || isCancelled) return [];
    return ["unfinished", ...(waiting ? ["waiting"] : [])].map((tag) => ({ tag, at: last.at, value: null }));
  },
};

import type { Entry } from "../../records/record.js";
import { oldestFirst } from "../../records/record.js";
import { shortId } from "../../text/plain.js";
import { isAuthentic, mayApprove, sameName } from "../actors.js";
import type { Basis } from "../gate/requirements.js";
import { memo } from "../memo.js";
import { about, getOf, type World } from "../world.js";
import { type Spent, spentOf } from "./budget.js";
import { type RowWork, rowWorkOf } from "./checklist.js";
import { inherited, isQuestion, type Request, withParts } from "./family.js";
import type { Taker } from "./lease.js";
import { type Event, type Hold, holdOf, losersOf, withoutRepeats } from "./lease.js";
import { cancels, isForgesWord, mayAnswer, mayTake, whyUndeliverable } from "./rights.js";
import { spendingOf } from "./spending.js";

/** A request's status is the first of these that applies. */
export const REQUEST_STATUSES = [
  "cancelled",
  "not-rerun",
  "done",
  "dead-letter",
  "needs-approval",
  "claimed",
  "waiting",
  "lapsed",
  "taken",
  "open",
] as const;

export type RequestStatus = (typeof REQUEST_STATUSES)[number];

/** Whether a request has ended, which does not depend on the requests that it comes after. */
interface Closure {
  request: Request;
  /** Those that count, oldest first. */
  events: Event[];
  work: RowWork[];
  /** Its own, or that of a request that it is part of. */
  cancel?: Event;
  /** It, or the request that it is part of, that a person has yet to approve. */
  unapproved?: Request;
  answer?: Event;
  /** It is answered, each row has a claim that passes its gate, or its pull request was merged. */
  closed: boolean;
}

/** Everything that the records say of one request, whatever the time. */
export interface RequestState extends Closure {
  /** Never `lapsed`: see `statusAt`. */
  status: RequestStatus;
  /** Neither closed nor cancelled. */
  live: boolean;
  /** Why it cannot be delivered. */
  dead?: string;
  /** The ids of the requests that must be closed first. */
  waitsFor: string[];
  /** When it was sent, or the last of those was closed. */
  readyAt: string;
  hold?: Hold;
  losers: Taker[];
  /** A blocked claim that nobody has answered with a reply, or by taking the work up again. */
  blocked?: Entry<"claim">;
  spent?: Spent;
}

function eventsOf({ records, policy }: Basis, request: Request): Event[] {
  const counting = about(records, request.id, "event").filter((event) => {
    const { actor, body } = event;
    if (!isAuthentic(policy, event)) return false;
    if (body.kind === "take") return mayTake(policy, actor.name, request);
    if (body.kind === "cancel") return cancels(policy, event, request);
    return body.kind !== "approve" || mayApprove(policy, actor);
  });
  return withoutRepeats(counting);
}

/** Its own events and those of its parts, oldest first. */
export const eventsWithin = (basis: Basis, request: Request): Event[] =>
  withParts(basis.records, request)
    .flatMap((member) => eventsOf(basis, member))
    .sort(oldestFirst);

type Stops = Pick<Closure, "cancel" | "unapproved">;

function closureOf(basis: Basis, request: Request): Closure {
  const events = eventsOf(basis, request);
  const { cancel, unapproved } = inherited<Stops>(basis, "stops", request, (member, above) => {
    const own = member === request ? events : eventsOf(basis, member);
    const find = (kind: string) => own.find(({ body }) => body.kind === kind);
    return {
      cancel: find("cancel") ?? above?.cancel,
      unapproved: member.body.approval && !find("approve") ? member : above?.unapproved,
    };
  });
  const answer = events.find(({ actor, body }) => body.kind === "reply" && mayAnswer(basis.policy, actor, request));
  const work = rowWorkOf(basis, request);
  const isMerged = events.some((event) => event.body.run?.step === "merged" && isForgesWord(basis.policy, event));
  const met = isQuestion(request) ? answer !== undefined : isMerged || work.every(({ row }) => row.closed);
  return { request, events, work, cancel, unapproved, answer, closed: met && !cancel && !unapproved };
}

function closedAt({ answer, work }: Closure): string[] {
  const closing = work.flatMap(({ behind }) => behind ?? []);
  const records = closing.flatMap(({ claim, runs, reviews, draws }) => [claim, runs[0], reviews[0], draws[0]]);
  return [answer, ...records].flatMap((record) => record?.at ?? []);
}

/** How a request stands for those that come after it. */
const endOf = (basis: Basis, id: string) =>
  memo(basis, `end of ${id}`, () => {
    const earlier = getOf(basis.records, id, "request");
    const closure = earlier && closureOf(basis, earlier);
    const at = closure?.closed ? closedAt(closure).sort().at(-1) : undefined;
    return { id, closed: closure?.closed ?? false, cancelled: closure?.cancel !== undefined, at };
  });

export function requestState(basis: Basis, request: Request): RequestState {
  const closure = closureOf(basis, request);
  const { events, work, cancel, unapproved, closed } = closure;
  const before = inherited<string[]>(basis, "after", request, ({ body }, above = []) =>
    body.after ? [...new Set([...body.after, ...above])] : above,
  ).map((id) => endOf(basis, id));
  const waitsFor = before.filter((each) => !each.closed).map(({ id }) => id);
  const times = before.flatMap(({ at }) => at ?? []);
  const readyAt = [request.at, ...times].sort().at(-1) ?? request.at;
  const lost = before.find((each) => each.cancelled);
  const dead =
    whyUndeliverable(basis.policy, request) ?? (lost && `it comes after ${shortId(lost.id)}, which was cancelled`);
  const hold = holdOf(events);

  const applies: Record<RequestStatus, boolean> = {
    cancelled: cancel !== undefined,
    "not-rerun": closed && work.some(({ row }) => row.state === "not-rerun"),
    done: closed,
    "dead-letter": dead !== undefined,
    "needs-approval": unapproved !== undefined,
    claimed: work.length > 0 && work.every(({ row }) => row.closed || row.state === "pending"),
    waiting: waitsFor.length > 0,
    lapsed: false,
    taken: hold !== undefined && !hold.released,
    open: true,
  };
  const status = REQUEST_STATUSES.find((name) => applies[name]) ?? "open";
  // A part draws on the budget of the whole, so handing work on buys no more.
  const spent = inherited<Spent | undefined>(basis, "spent", request, (member, above) => {
    if (!member.body.budget) return above;
    const own = member === request ? closure : closureOf(basis, member);
    const spending = spendingOf(basis, member, (each) => (each === member ? own.events : eventsOf(basis, each)));
    const ends = spentOf(member.body.budget, spending, holdOf(own.events), own.work);
    return ends && !(above && above.at < ends.at) ? ends : above;
  });
  const live = !closed && !cancel;
  return {
    ...closure,
    status,
    live,
    dead,
    waitsFor,
    readyAt,
    hold,
    losers: losersOf(events, hold),
    spent,
    blocked: blockerOf(closure),
  };
}

function blockerOf({ work, events }: Closure): Entry<"claim"> | undefined {
  const answers = (claim: Entry<"claim">) => (event: Event) =>
    event.at > claim.at &&
    (event.body.kind === "take" || (event.body.kind === "reply" && !sameName(event.actor.name, claim.actor.name)));
  return work
    .flatMap(({ row, behind }) => (row.state === "blocked" && behind) || [])
    .find(({ claim }) => !events.some(answers(claim)))?.claim;
}

export const hasPassed = (at: string | undefined, now: Date): boolean => at !== undefined && at <= now.toISOString();

export const statusAt = ({ status, hold }: RequestState, now: Date): RequestStatus =>
  status === "taken" && hasPassed(hold?.until, now) ? "lapsed" : status;

export const requestStatus = (world: World, request: Request): RequestStatus =>
  statusAt(requestState(world, request), world.now);

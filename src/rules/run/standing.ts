// Where a request stands, and what a person can decide about it. `status`, `review`, the page and the report all show this.

import type { Cause, Proof } from "../../generated/types.js";
import { clip, shortId } from "../../text/plain.js";
import { claimState } from "../claims/claims.js";
import { GRAVE_FLAGS } from "../claims/classes.js";
import { reviewsOfCode } from "../gate/requirements.js";
import { readingOnce } from "../memo.js";
import { tallyOf } from "../requests/checklist.js";
import { isQuestion, type Request } from "../requests/family.js";
import { type Event, holdOf } from "../requests/lease.js";
import { hasPassed, type RequestState, requestState, statusAt } from "../requests/state.js";
import { withStatus } from "../status/status.js";
import { about, type World } from "../world.js";
import type { Decision } from "./decisions.js";
import { checkedBy, NOT_CHECKED } from "./judges.js";
import { remedyIn, remedyOf, remedyText, reviewSince } from "./remedy.js";
import { hasLanded, hasOpenPull, type PullLink, pullLinkOf, type RunState, runStateOf } from "./state.js";
import type { Fate } from "./taken.js";
import { liveClaimsOf, wasDoneByHand } from "./view.js";

/** What a run in this clone is doing about a request at this moment. */
export interface Activity {
  stage: string;
  attempt: number;
  /** When the stage began. */
  since: string;
}

/** What a clone knows that the records do not. */
export interface Outlook {
  /** Its name in the takes that it makes. */
  place?: string;
  activities: ReadonlyMap<string, Activity>;
  /** What the default branch has made of landed work, since a run last looked. */
  fates: ReadonlyMap<string, Fate>;
}

export const NO_OUTLOOK: Outlook = { activities: new Map(), fates: new Map() };

export type Group = "waiting" | "running" | "queued" | "landed" | "leftOut" | "ended";

export interface Standing {
  id: string;
  /** When it came to stand so. */
  at: string;
  title: string;
  group: Group;
  /** Two or three words: "needs a review", or the stage of what is running. */
  label: string;
  /** It may quote records. */
  reason?: string;
  proof?: Proof;
  /** Who checked the work, and what they found. */
  checked: string[];
  /** Who passed it in review, where that was not the run's reviewer. */
  passedBy?: string;
  attempts: number;
  cost: number;
  /** How long runs have worked on it. */
  ms: number;
  commit?: string;
  into?: string;
  pr?: PullLink;
  /** Of landed work: the default branch has it. */
  isTaken?: boolean;
  hint?: string;
  /** The command in the hint, to paste. */
  command?: string;
  /** Of a checklist: how many rows are in each state. */
  tally?: string;
  /** The likeliest first. */
  decisions: Decision[];
}

type Part = Pick<Standing, "group" | "label" | "decisions"> & Partial<Standing>;

const LABELS: Partial<Record<Cause, string>> = {
  review: "needs a review",
  question: "its examiner asks",
  blocked: "blocked",
  "gave-up": "gave up",
  conflict: "conflicts",
  limit: "rate limited",
  refused: "agent refused",
  "base-red": "the base fails",
  "base-broken": "the base fails",
};

const NOT_TAKEN: Partial<Record<Fate, string>> = {
  "left-out": "it was left out of what the default branch took",
  reverted: "it was reverted on the default branch",
  purged: "it was rewritten out of the default branch",
};

export function standingOf(whole: World, request: Request, outlook: Outlook = NO_OUTLOOK): Standing {
  const world = { ...whole, records: readingOnce(whole.records) };
  const run = runStateOf(world, request);
  const events = about(world.records, request.id, "event");
  const rows = request.body.items?.length ? requestState(world, request).work.map(({ row }) => row) : [];
  const isCalledOff = hasOpenPull(run) && requestState(world, request).cancel !== undefined;
  const part =
    hasLanded(run) && !isCalledOff
      ? afterLanding(request, run, outlook)
      : beforeLanding(world, requestState(world, request), run, runningOf(world, request, events, run, outlook));
  const proof = hasLanded(run) ? run.landing?.proof : (run.setback?.proof ?? run.landing?.proof);
  const passedBy = run.landing?.reviewed && run.review?.result !== "pass" ? passerOf(world, request) : undefined;
  const checked = checkedBy(request, run, proof, { told: part.reason, passedBy }).filter(
    // Its reviewer may be reading it now.
    (line) => line !== NOT_CHECKED || part.group !== "running",
  );
  return {
    id: request.id,
    at: run.touchedAt ?? request.at,
    title: request.body.title,
    proof,
    checked: [...brokenTests(world, request, run), ...checked],
    passedBy,
    attempts: run.attempts,
    cost: run.cost,
    pr: pullLinkOf(run),
    ms: timeIn(events),
    tally: tallyOf(rows) || undefined,
    ...part,
  };
}

function passerOf(world: World, { id }: Request): string | undefined {
  const claims = liveClaimsOf(world, id);
  const reviews = claims.flatMap((claim) => [
    ...claimState(world, claim).reviews,
    ...reviewsOfCode(world, claim.body.subject?.tree ?? "", claims),
  ]);
  const pass = reviews.findLast(({ body }) => body.result === "pass");
  return pass?.body.approver ?? pass?.body.reviewer ?? pass?.actor.name;
}

/** A reviewer's reason to ask a person must not hide that old tests broke. */
function brokenTests(world: World, { id }: Request, { phase, setback }: RunState): string[] {
  if (phase !== "waiting" || setback?.cause !== "review") return [];
  const flags = liveClaimsOf(world, id).flatMap((claim) => withStatus(world, claim).flags ?? []);
  const grave = flags.filter(({ kind, message }) => GRAVE_FLAGS.includes(kind) && !setback.text.includes(message));
  return [...new Set(grave.map(({ message }) => clip(message, 200)))];
}

function afterLanding({ id }: Request, { phase, landing, pr }: RunState, { fates }: Outlook): Part {
  const { at = "", commit, into } = landing ?? {};
  const fate = phase === "merged" ? phase : fates.get(id);
  // It is merged at the forge, so it names no branch to take.
  if (pr) {
    const isTaken = fate === "merged";
    const label = isTaken ? "merged" : "pull request";
    return { group: "landed", label, at, commit, isTaken, decisions: isTaken ? [] : ["send-back", "cancel"] };
  }
  const reason = fate && NOT_TAKEN[fate];
  if (reason) {
    const command = `git loop land ${shortId(id)}`;
    const hint = remedyText({ when: "to bring it back", command });
    return { group: "leftOut", label: "left out", at, reason, hint, command, decisions: ["land"] };
  }
  const isTaken = fate === "merged";
  const decisions: Decision[] = isTaken ? [] : ["send-back", "drop"];
  return { group: "landed", label: isTaken ? "merged" : "landed", at, commit, into, isTaken, decisions };
}

/** A run that was killed here still holds its lease, and has no activity. Of a run elsewhere only the lease is known. */
function runningOf(
  { now }: World,
  { id }: Request,
  events: Event[],
  run: RunState,
  outlook: Outlook,
): Part | undefined {
  const running = (label: string, at: string, attempts = run.attempts): Part => ({
    group: "running",
    label,
    at,
    attempts,
    decisions: ["reply", "cancel"],
  });
  const activity = outlook.activities.get(id);
  if (activity) return running(activity.stage, activity.since, activity.attempt);
  const { take, released, until } = holdOf(events) ?? {};
  if (!take?.body.unattended || released || hasPassed(until, now) || take.body.place === outlook.place)
    return undefined;
  return running(run.phase === "worked" ? "proving" : "working", take.at);
}

function beforeLanding(world: World, state: RequestState, run: RunState, running: Part | undefined): Part {
  const { request, cancel, unapproved, answer, closed, dead, waitsFor } = state;
  const id = shortId(request.id);
  const ended = (label: string, reason?: string): Part => ({ group: "ended", label, reason, decisions: [] });
  const next = (command: string) => ({ hint: command, command });
  if (cancel) return { ...ended("cancelled", cancel.body.text), at: cancel.at };
  if (run.touchedAt ? wasDoneByHand(world, request) : closed)
    return answer ? ended("answered", answer.body.text) : ended("done by hand");
  const remedy = run.touchedAt ? remedyIn(world, request, run) : undefined;
  const advice = remedy && { reason: run.setback?.text, hint: remedyText(remedy), command: remedy.command };
  if (run.phase === "left-out" && !running)
    return { group: "leftOut", label: "left out", ...advice, decisions: ["land", "cancel"] };
  if (run.phase === "waiting") return { group: "waiting", ...advice, ...whileWaiting(world, request, run) };
  if (running) return running;

  const asks = (label: string, command: string, first: Decision[], reason?: string): Part => ({
    group: "waiting",
    label,
    reason,
    ...next(command),
    decisions: [...first, "cancel"],
  });
  if (dead) return asks("not delivered", `git loop cancel ${id}`, [], dead);
  if (unapproved?.id === request.id) return asks("needs approval", `git loop approve ${id}`, ["allow"]);
  if (isQuestion(request)) return asks("a question", `git loop reply ${id} "<answer>"`, ["answer"]);
  if (state.blocked)
    return asks("blocked", `git loop reply ${id} "<what changed>"`, ["answer"], state.blocked.body.reason);
  const status = statusAt(state, world.now);
  const label = run.touchedAt ? "for the next run" : waitsFor.length > 0 ? "after other work" : status;
  const reply =
    run.replies.all > run.replies.heard ? state.events.findLast(({ body }) => body.kind === "reply") : undefined;
  const news = reply && { at: reply.at, reason: `${reply.actor.name} replied: ${reply.body.text}` };
  return { group: "queued", label, ...advice, ...news, decisions: ["reply", "cancel"] };
}

function whileWaiting(world: World, request: Request, run: RunState): Pick<Standing, "label" | "decisions"> {
  const { cause = "error" } = run.setback ?? {};
  const label = LABELS[cause] ?? "stopped";
  const reviewed = reviewSince(world, request, run)?.body.result;
  if (reviewed === "fail") return { label: "failed its review", decisions: ["send-back", "cancel"] };
  if (reviewed) return { label: "passed its review", decisions: ["land", "send-back", "cancel"] };
  const remedy = remedyOf(run, request.body.budget !== undefined);
  const first: Record<typeof remedy, Decision[]> = {
    review: ["approve", "send-back"],
    land: ["land", "send-back"],
    reply: [cause === "question" || cause === "blocked" ? "answer" : "send-back"],
    run: ["reply"],
    cancel: [],
  };
  return { label, decisions: [...first[remedy], "cancel"] };
}

/** From each take of a run's to the last step that it recorded. */
function timeIn(events: readonly Event[]): number {
  let [ms, from] = [0, Number.NaN];
  for (const { at, body } of events) {
    if (body.kind === "take") from = body.unattended ? Date.parse(at) : Number.NaN;
    if (body.kind === "release") from = Number.NaN;
    if (!body.run || Number.isNaN(from)) continue;
    ms += Date.parse(at) - from;
    from = Date.parse(at);
  }
  return ms;
}

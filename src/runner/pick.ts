// Which requests a run is for, and which of them can be started now.

import { codeCommits } from "../change/commits.js";
import type { RunStep } from "../generated/types.js";
import { resolveCommit } from "../git/refs.js";
import { holds } from "../git/replay.js";
import { oldestFirst } from "../records/record.js";
import { linkedClaims } from "../rules/claims/links.js";
import { footingOf } from "../rules/pulls/stack.js";
import { isQuestion, lineOf, type Request } from "../rules/requests/family.js";
import { holdOf, sameTaker, takerOf } from "../rules/requests/lease.js";
import { mayTake } from "../rules/requests/rights.js";
import { hasPassed, requestState } from "../rules/requests/state.js";
import { takeRefusal } from "../rules/requests/take.js";
import { isHandedOn, requestsView } from "../rules/requests/view.js";
import { nextStep } from "../rules/run/next.js";
import { remedyFor, reviewSince } from "../rules/run/remedy.js";
import { ownerOf } from "../rules/run/setback.js";
import { hasLanded, isUntold, type RunState, runStateOf } from "../rules/run/state.js";
import { priorityOf, runsView, wasDoneByHand } from "../rules/run/view.js";
import { about, getOf, type World } from "../rules/world.js";
import { placeOf } from "../session/request-events.js";
import { listOf, shortId } from "../text/plain.js";
import type { Landing } from "./delivery/landing.js";
import { hasAudience } from "./pulls/audience.js";
import { conditionsFor, type Terms } from "./worker.js";

export type Pick =
  | { is: "startable"; request: Request; name: string; resumedBy?: RunStep["by"] }
  | { is: "held-up"; reason: string; hint?: string }
  /** It would start, if the run had time and money left. */
  | { is: "stopped" }
  /** It is done, or in other hands. */
  | { is: "not-ours" };

/** With --watch, how long until the machine or the client is tried again. */
const RETRY_MS = 600_000;
const TELL_AGAIN_MS = 60_000;

export class Picker {
  /** Those that a worker is at. */
  readonly inHand = new Set<string>();
  /** Those that this run has been at: when it let go, and what the tip was then. */
  private readonly tried = new Map<string, { at: number; tip: string }>();
  private readonly landed = new Set<string>();

  constructor(
    private readonly landing: Landing,
    private readonly terms: Terms,
    private readonly name: string,
    /** Without any, all. */
    private readonly named: readonly string[],
  ) {}

  /** All that have not landed and are not in hand: by priority, and then the oldest first. */
  pending({ records, policy }: World): Request[] {
    const rows = () => [...records.rows(requestsView, policy, "live"), ...records.rows(runsView, policy, "unfinished")];
    const ids = this.named.length > 0 ? this.named : rows().map(({ subject }) => subject);
    return [...new Set(ids)]
      .flatMap((id) => (this.inHand.has(id) ? [] : (getOf(records, id, "request") ?? [])))
      .filter((request) => !isQuestion(request) && (this.named.length > 0 || mayTake(policy, this.name, request)))
      .sort((a, b) => priorityOf(a) - priorityOf(b) || oldestFirst(a, b));
  }

  noteTried(id: string, tip: string): void {
    this.tried.set(id, { at: performance.now(), tip });
  }

  pick(world: World, request: Request, tip: string): Pick {
    const run = runStateOf(world, request);
    const isAsked = this.named.includes(request.id) && !this.tried.has(request.id);
    // A request that the user names is worked under its addressee's name.
    const name = request.body.to ?? this.name;
    if (hasLanded(run)) {
      const isMissing = isAsked && !run.pr && !this.hasLanded(world, request.id, tip);
      const hint = `to bring it back: git loop land ${shortId(request.id)}`;
      return isMissing
        ? { is: "held-up", reason: `it has landed, and ${this.landing.into} does not have it`, hint }
        : { is: "not-ours" };
    }
    const state = requestState(world, request);
    const { hold, cancel, closed, blocked } = state;
    const taker = { name, place: placeOf(this.landing.session) };
    const isOthers =
      hold && !hold.released && !hasPassed(hold.until, world.now) && !sameTaker(takerOf(hold.take), taker);
    const isByHand = run.touchedAt ? wasDoneByHand(world, request) : closed || state.status === "claimed";
    if (cancel || isOthers || isByHand || isHandedOn(world, state)) return { is: "not-ours" };
    if (run.pr && !this.landing.asPulls)
      return {
        is: "held-up",
        reason: `it is in pull request ${run.pr.url}`,
        hint: "git loop run --pr goes on with it",
      };
    const resumedBy = isAsked
      ? "name"
      : reviewSince(world, request, run)
        ? "review"
        : this.mayRetry(request.id, run, tip)
          ? "retry"
          : undefined;
    if (!resumedBy || resumedBy === "retry") {
      const tried = this.tried.get(request.id);
      const isTime = !tried || (this.terms.watches && performance.now() - tried.at > TELL_AGAIN_MS);
      if (isTime && isUntold(run) && hasAudience(this.landing, request, run)) return { is: "startable", request, name };
    }
    const behind = this.whatComesFirst(world, request, run, tip);
    if (behind) return behind;

    const step = nextStep(run, conditionsFor(this.landing, request, this.terms, resumedBy));
    if (step.do === "end" && step.why === "waiting")
      return {
        is: "held-up",
        reason: run.setback?.text || "it waits for a person",
        hint: remedyFor(world, request, run),
      };
    if (blocked && !isAsked)
      return {
        is: "held-up",
        reason: `blocked: ${blocked.body.reason}`,
        hint: `git loop reply ${shortId(request.id)} "<what changed>"`,
      };
    // Once a run has begun on it, its budget is the next step's business.
    const refusal = takeRefusal(
      world,
      { ...state, live: true, hold: undefined, waitsFor: [], spent: run.touchedAt ? undefined : state.spent },
      taker,
    );
    if (refusal) return { is: "held-up", reason: refusal.message, hint: refusal.hint };
    const isRefusedBefore = step.do === "end" && step.why === "refused" && !this.terms.agentsEnd.aborted;
    const wouldBeIdle = step.do === "resume" && this.terms.agentsEnd.aborted && run.resumesAt === "ready";
    // It was let go with its work done, so it waits for a reviewer that this run can no longer start.
    const isUnjudged = run.phase === "worked" && this.tried.has(request.id) && this.terms.agentsEnd.aborted;
    return (step.do === "end" && !isRefusedBefore) || wouldBeIdle || isUnjudged
      ? { is: "stopped" }
      : { is: "startable", request, name, resumedBy };
  }

  private whatComesFirst(world: World, request: Request, run: RunState, tip: string): Pick | undefined {
    const isStackedOn = (id: string) => {
      const earlier = this.landing.asPulls ? getOf(world.records, id, "request") : undefined;
      const pr = earlier && runStateOf(world, earlier).pr;
      return pr !== undefined && !pr.end && (!pr.draft || run.pr !== undefined);
    };
    const before = lineOf(world.records, request)
      .flatMap(({ body }) => body.after ?? [])
      .find((id) => !isStackedOn(id) && !this.hasLanded(world, id, tip));
    if (before)
      return {
        is: "held-up",
        reason: `it comes after ${shortId(before)}, which has not landed`,
        hint: `git loop show ${shortId(before)}`,
      };
    const { on = [], lost } = this.landing.asPulls ? footingOf(world, request) : {};
    if (lost)
      return {
        is: "held-up",
        reason: `it comes after ${shortId(lost.id)}, whose pull request was closed`,
        hint: `git loop cancel ${shortId(request.id)}`,
      };
    if (on.length < 2) return undefined;
    const reason = `it comes after ${listOf(on.map(({ id }) => shortId(id)))}, and can be stacked on only one pull request`;
    return { is: "held-up", reason, hint: "once all but one of them are merged: git loop run --pr" };
  }

  /** The forge answers again, so with --watch, what waits for it need not wait any longer. */
  retrySoon(): void {
    for (const tried of this.tried.values()) tried.at = Number.NEGATIVE_INFINITY;
  }

  private mayRetry(id: string, { setback }: RunState, tip: string): boolean {
    const tried = this.tried.get(id);
    if (!tried || performance.now() - tried.at > RETRY_MS) return !tried || this.terms.watches;
    return setback !== undefined && ownerOf(setback.cause) === "base" && tried.tip !== tip;
  }

  /** Whether it comes after work that a run in another clone is at. Two runs that share a list finish it together. */
  awaitsAnotherRun(world: World, request: Request): boolean {
    const place = placeOf(this.landing.session);
    return (request.body.after ?? []).some((id) => {
      const hold = this.landing.remote ? holdOf(about(world.records, id, "event")) : undefined;
      return (
        hold?.take.body.unattended === true &&
        !hold.released &&
        !hasPassed(hold.until, world.now) &&
        hold.take.body.place !== place
      );
    });
  }

  /** For a dry run. */
  supposeLanded(id: string): void {
    this.inHand.add(id);
    this.landed.add(id);
  }

  private hasLanded(world: World, id: string, tip: string): boolean {
    if (this.landed.has(id)) return true;
    const { session } = this.landing;
    const request = getOf(world.records, id, "request");
    if (!request) return false;
    const { phase, landing, touchedAt } = runStateOf(world, request);
    if (phase === "merged") return true;
    const commit = phase === "landed" && landing?.commit && resolveCommit(session.repo, landing.commit);
    if (commit && holds(session.repo, tip, commit)) return true;
    if (touchedAt && phase !== "landed" && !wasDoneByHand(world, request)) return false;
    const { closed, work } = requestState(world, request);
    const linked =
      closed && work.length > 0
        ? linkedClaims(world.records, codeCommits(session, world.policy, ["--max-count=300", tip]))
        : [];
    const isByHand = closed && work.every(({ row }) => linked.some((claim) => claim.id === row.claim));
    if (isByHand && !touchedAt) this.landed.add(id);
    return isByHand;
  }
}

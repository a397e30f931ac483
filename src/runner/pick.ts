// Which requests a run is for, and which of them can be started now.

import { codeCommits } from "../change/commits.js";
import { codeTreeOf } from "../change/range.js";
import { isAncestor, resolveCommit } from "../git/refs.js";
import { treeKey } from "../records/keys.js";
import { oldestFirst } from "../records/record.js";
import { linkedClaims } from "../rules/claims/links.js";
import type { Request } from "../rules/requests/family.js";
import { isQuestion, lineOf } from "../rules/requests/family.js";
import { holdOf, sameTaker, takerOf } from "../rules/requests/lease.js";
import { mayTake } from "../rules/requests/rights.js";
import type { RunHistory } from "../rules/requests/runs.js";
import { priorityOf, remedyFor, runHistoryOf, runsView, wasDoneByHand, workBranchOf } from "../rules/requests/runs.js";
import { hasPassed, requestState } from "../rules/requests/state.js";
import { takeRefusal } from "../rules/requests/take.js";
import { isHandedOn, requestsView } from "../rules/requests/view.js";
import type { World } from "../rules/world.js";
import { about, getOf } from "../rules/world.js";
import { placeOf } from "../session/request-events.js";
import { shortId } from "../text/plain.js";
import type { Landing } from "./context.js";
import type { Setback } from "./judge.js";

export interface Assignment {
  request: Request;
  /** The name that it is worked under. */
  name: string;
}

export class Picker {
  /** Those that this run is done with, or is at. */
  readonly seen = new Set<string>();

  constructor(
    private readonly landing: Landing,
    private readonly name: string,
    /** Without any, all. */
    private readonly named: readonly string[],
  ) {}

  /** All that have not landed and are not yet in hand: by priority, and then the oldest first. */
  pending(world: World): Request[] {
    const { records, policy } = world;
    const rows = [...records.rows(requestsView, policy, "live"), ...records.rows(runsView, policy, "unfinished")];
    const ids = this.named.length > 0 ? this.named : rows.map(({ subject }) => subject);
    return [...new Set(ids)]
      .flatMap((id) => (this.seen.has(id) ? [] : (getOf(records, id, "request") ?? [])))
      .filter((request) => !isQuestion(request) && (this.named.length > 0 || mayTake(policy, this.name, request)))
      .sort((a, b) => priorityOf(a) - priorityOf(b) || oldestFirst(a, b));
  }

  /** A request that the user names is worked under its addressee's name. */
  assign(request: Request): Assignment {
    return { request, name: request.body.to ?? this.name };
  }

  /** Why it cannot be started now. An empty reason is nobody's problem: it is done, or in other hands. */
  obstacleTo(world: World, { request, name }: Assignment, tip: string): Pick<Setback, "reason" | "hint"> | undefined {
    const before = lineOf(world.records, request)
      .flatMap(({ body }) => body.after ?? [])
      .find((id) => !this.hasLanded(world, id, tip));
    const history = runHistoryOf(world, request);
    if (before && !history.landed)
      return {
        reason: `it comes after ${shortId(before)}, which has not landed`,
        hint: `git loop show ${shortId(before)}`,
      };
    const state = requestState(world, request);
    const { hold, cancel, closed, blocked } = state;
    const taker = { name, place: placeOf(this.landing.session) };
    const isOthers =
      hold && !hold.released && !hasPassed(hold.until, world.now) && !sameTaker(takerOf(hold.take), taker);
    const hasBranch =
      history.last && resolveCommit(this.landing.session.repo, `refs/heads/${workBranchOf(request.id)}`);
    const isClaimedByHand = (state.status === "claimed" && !history.last) || wasDoneByHand(world, request);
    if (history.landed || cancel || isOthers || isClaimedByHand || (closed && !hasBranch) || isHandedOn(world, state))
      return { reason: "" };

    const waiting = history.waiting?.body;
    const isAsked = this.named.includes(request.id);
    // The machine may have been put right since.
    if (waiting && !isAsked && waiting.run.waitsFor !== "machine" && !this.wasReviewed(world, history))
      return { reason: waiting.text ?? "it waits for a person", hint: remedyFor(world, request, history) };
    if (blocked && !isAsked)
      return {
        reason: `blocked: ${blocked.body.reason}`,
        hint: `git loop reply ${shortId(request.id)} "<what changed>"`,
      };
    // Work that has been judged has only to land, whatever it has spent.
    const refusal =
      hasBranch && history.last?.body.run.step !== "failed"
        ? undefined
        : takeRefusal(world, { ...state, live: true, hold: undefined, waitsFor: [] }, taker);
    return refusal && { reason: refusal.message, hint: refusal.hint };
  }

  /** Whether it comes after work that a run in another clone is at. Two runs that share a list finish it together. */
  awaitsAnotherRun(world: World, request: Request): boolean {
    const place = placeOf(this.landing.session);
    return (request.body.after ?? []).some((id) => {
      const earlier = getOf(world.records, id, "request");
      const hold = earlier && this.landing.remote ? holdOf(about(world.records, id, "event")) : undefined;
      return (
        hold?.take.body.unattended === true &&
        !hold.released &&
        !hasPassed(hold.until, world.now) &&
        hold.take.body.place !== place
      );
    });
  }

  supposeLanded(id: string): void {
    this.seen.add(id);
    this.landed.add(id);
  }

  wasReviewed({ records }: World, { waiting }: RunHistory): boolean {
    const { waitsFor, commit } = waiting?.body.run ?? {};
    const { session, policy } = this.landing;
    if (waitsFor !== "review" || !commit || !resolveCommit(session.repo, commit)) return false;
    return records
      .find(treeKey(codeTreeOf(session, commit, policy.notCode)), "verdict")
      .some(({ at, body }) => body.kind === "review" && at > (waiting?.at ?? ""));
  }

  private readonly landed = new Set<string>();

  private hasLanded(world: World, id: string, tip: string): boolean {
    if (this.landed.has(id)) return true;
    const { repo } = this.landing.session;
    const request = getOf(world.records, id, "request");
    if (!request) return false;
    const { landed, last } = runHistoryOf(world, request);
    const holds = (commit: string | undefined) =>
      Boolean(commit && resolveCommit(repo, commit) && isAncestor(repo, commit, tip));
    if (last && !landed && !wasDoneByHand(world, request)) return false;
    const byHand = () => {
      const { closed, work } = requestState(world, request);
      const linked =
        closed && work.length > 0
          ? linkedClaims(world.records, codeCommits(this.landing.session, world.policy, ["--max-count=300", tip]))
          : [];
      return closed && work.every(({ row }) => linked.some((claim) => claim.id === row.claim));
    };
    if (holds(landed?.body.run.commit) || byHand()) this.landed.add(id);
    return this.landed.has(id);
  }
}

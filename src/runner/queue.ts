// The merge queue. It merges all that waits onto the tip, checks that tree once, and halves a batch that fails.

import { readRange } from "../change/range.js";
import { isAncestor } from "../git/refs.js";
import { GRAVE_FLAGS, requiredChecks } from "../rules/claims/classes.js";
import { commandOfCheck } from "../rules/commands.js";
import { checkReasons, treeEvidenceFor } from "../rules/gate/requirements.js";
import { clip, plain, shortId } from "../text/plain.js";
import type { Landing } from "./context.js";
import { verifyFor, worldFor } from "./context.js";
import { mergeCommit } from "./git.js";
import type { Setback } from "./judge.js";
import { conflictIn, judge, setbackOf } from "./judge.js";
import { fetchTarget, landedAs, moveTarget, tipsOf } from "./target.js";

export interface Candidate {
  commit: string;
  /** For the merge's message. */
  title: string;
  /** The requests that it lands. */
  requests: string[];
  /** Nothing has been run on it yet, so its batch runs the old tests too. */
  unproved?: boolean;
  /** The tip with which its gate has just opened. */
  judgedOn?: string;
}

export type Queued = Setback | { next: "landed"; commit: string };

interface Waiter extends Candidate {
  settle(outcome: Queued): void;
  fail(error: unknown): void;
}

export class Queue {
  private waiting: Waiter[] = [];
  private draining: Promise<void> | undefined;
  /** What the target could not take in. Trying again would only cost each landing a run. */
  private readonly unfollowed = new Set<string>();

  constructor(private readonly landing: Landing) {}

  submit(candidate: Candidate): Promise<Queued> {
    return new Promise((settle, fail) => {
      this.waiting.push({ ...candidate, settle, fail });
      this.draining ??= this.drain();
    });
  }

  /** The target's tip, once it holds the default branch. */
  async tip(): Promise<string> {
    const { tip, lacking } = tipsOf(this.landing);
    const news = lacking.filter((commit) => !this.unfollowed.has(commit));
    if (news.length === 0) return tip;
    for (const commit of news) {
      const outcome = await this.submit({ commit, title: `Follow ${this.landing.defaultBranch}`, requests: [] });
      if (outcome.next === "landed") continue;
      this.unfollowed.add(commit);
      this.landing.session.say(`warning: ${this.landing.into} cannot follow ${shortId(commit)}: ${outcome.reason}`);
    }
    return tipsOf(this.landing).tip;
  }

  private async drain(): Promise<void> {
    // Whatever is submitted in this turn of the event loop shares the first batch.
    await Promise.resolve();
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0);
      try {
        await this.land(batch);
      } catch (error) {
        for (const waiter of batch) waiter.fail(error);
      }
    }
    this.draining = undefined;
  }

  private async land(batch: Waiter[]): Promise<void> {
    const { landing } = this;
    const { repo } = landing.session;
    await fetchTarget(landing);
    const { tip } = tipsOf(landing);
    const merged: { waiter: Waiter; commit: string }[] = [];
    const later: Waiter[] = [];
    for (const waiter of batch) {
      const { commit, title, requests } = waiter;
      const earlier =
        requests.map((id) => landedAs(repo, tip, id)).find(Boolean) ??
        (isAncestor(repo, commit, tip) ? tip : undefined);
      const message = [
        `Land: ${clip(plain(title).replace(/#(?=\d)/g, "no. "), 200)}`,
        "",
        ...requests.map((id) => `Loop-Request: ${id}`),
      ].join("\n");
      const made = earlier ?? mergeCommit(repo, merged.at(-1)?.commit ?? tip, commit, message);
      if (earlier) waiter.settle({ next: "landed", commit: earlier });
      else if (typeof made === "string") merged.push({ waiter, commit: made });
      // What it conflicts with may yet fail.
      else if (merged.length > 0) later.push(waiter);
      else waiter.settle(conflictIn(landing, made));
    }

    const top = merged.at(-1)?.commit;
    const waiters = merged.map(({ waiter }) => waiter);
    const setback = top && (await this.check(tip, top, waiters));
    const half = Math.ceil(waiters.length / 2);
    if (setback && waiters.length === 1) waiters[0]?.settle(setback);
    else if (setback) for (const part of [waiters.slice(0, half), waiters.slice(half)]) await this.land(part);
    else if (top && !(await moveTarget(landing, top))) await this.land(waiters);
    else for (const { waiter, commit } of merged) waiter.settle({ next: "landed", commit });
    if (later.length > 0) await this.land(later);
  }

  /** Undefined when the merged tree passes. */
  private async check(tip: string, top: string, waiters: Waiter[]): Promise<Setback | undefined> {
    const { landing } = this;
    const { session, policy } = landing;
    const [only, other] = waiters;
    if (only?.judgedOn === tip && !other) return undefined;
    if (only?.unproved && !other) {
      const judged = await judge(landing, tip, only.commit);
      return judged.next === "land" ? undefined : judged;
    }
    const range = await readRange(session, `${tip}..${top}`, policy);
    const unproved = waiters.some((waiter) => waiter.unproved);
    const standing = () => {
      const known = treeEvidenceFor(worldFor(landing), range.tree, [], "", "");
      const reasons = requiredChecks(policy, range.classes).flatMap((check) =>
        checkReasons(known, commandOfCheck(check), []),
      );
      return { reasons, flags: known.runs.flatMap(({ body }) => body.flags ?? []) };
    };

    if (unproved || standing().reasons.some(({ code }) => code === "not-verified" || code === "error")) {
      await verifyFor(landing, { range, only: unproved ? "old-tests" : "checks" });
    }
    const { reasons, flags } = standing();
    // One branch's new tests could make up for those that another drops.
    const doubt =
      unproved && flags.find(({ kind }) => [...GRAVE_FLAGS, "tests-removed", "tests-skipped"].includes(kind));
    if (reasons.length === 0) return doubt ? { next: "review", reason: doubt.message } : undefined;
    const setback = setbackOf(
      landing,
      { reasons, flags },
      range,
      `git loop review --range ${shortId(tip)}..${shortId(top)}`,
    );
    return { ...setback, reason: `once merged with ${landing.into}: ${setback.reason}` };
  }
}

// Polls the forge for what has become of a run's pull requests and issues. It only writes records: workers act on them.

import { messageOf, toLoopError } from "../../errors.js";
import type { CiJob, PullRequest } from "../../forges/shared/project.js";
import { dueAmong, type Look, restAfter } from "../../rules/pulls/pace.js";
import type { Request } from "../../rules/requests/family.js";
import { requestState } from "../../rules/requests/state.js";
import { pullBranchOf } from "../../rules/run/branches.js";
import { hasOpenPull, isOffered, isUntold, type RunState, runStateOf } from "../../rules/run/state.js";
import { shortId } from "../../text/plain.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import { issueOf } from "./audience.js";
import { remoteTips } from "./branch.js";
import { Footings } from "./footings.js";
import { hearApprovals, hearJobs, hearRemarks } from "./hear.js";
import { commentOnce, findPull, forgeOf, quoteFor } from "./publish.js";
import { cancelTwins, recordEnd, requestsUnder, wasClosedByItsTarget } from "./record.js";

/** The forge's times are in whole seconds, so a change this soon after another may not move them. */
const SAME_MOMENT_MS = 2000;
/** After this many requests have failed in one poll, the fault is taken to be the forge's. */
const MOST_FAILURES = 3;

export class ForgeWatch {
  private dueAt = 0;
  private isFirst = true;
  private isDown = false;
  private failures = 0;
  /** By number, as each was last seen. */
  private readonly pulls = new Map<number, PullRequest>();
  /** The latest change that a list has shown. */
  private listedTo: number | undefined;
  /** By number, the `updatedAt` up to which its remarks have been heard. */
  private readonly heardTo = new Map<number, string>();
  private readonly footings: Footings;
  /** By request, the last look at its CI or its issue. */
  private readonly looks = new Map<string, Look & { at: string }>();
  private readonly ownJobs = new Set<string>();
  private readonly said = new Set<string>();

  constructor(
    private readonly landing: Landing,
    private readonly takeIssues?: () => Promise<void>,
  ) {
    this.footings = new Footings(landing);
  }

  get isDue(): boolean {
    return this.now() >= this.dueAt;
  }

  /** Calls the forge only when that is due. An outage ends only a run that has yet to start, and would not wait. */
  async poll(inHand: ReadonlySet<string>, isPatient: boolean): Promise<"recovered" | undefined> {
    if (!this.isDue) return void (await this.footings.check(inHand));
    const { session, remote } = this.landing;
    const { api } = forgeOf(this.landing);
    const [calls, tip, wasDown] = [api.calls, session.ledger.tip(), this.isDown];
    try {
      this.failures = 0;
      await this.look(inHand);
      [this.isFirst, this.isDown] = [false, false];
    } catch (error) {
      if (session.signal?.aborted || (this.isFirst && !isPatient)) throw error;
      if (!wasDown) session.say(`warning: could not poll the forge: ${messageOf(error)}`);
      this.isDown = true;
    }
    if (session.ledger.tip() !== tip) await remote?.tryExchange();
    this.dueAt = this.now() + restAfter(api.calls - calls);
    return wasDown && !this.isDown ? "recovered" : undefined;
  }

  private async look(inHand: ReadonlySet<string>): Promise<void> {
    const { landing } = this;
    const tip = landing.session.ledger.tip();
    await this.takeIssues?.();
    // Another clone may have made requests of the same issues meanwhile.
    if (landing.session.ledger.tip() !== tip) await landing.remote?.tryExchange();
    await cancelTwins(landing);
    if (landing.asPulls) await this.followPulls(inHand);
    await this.lookFurther(inHand);
  }

  private async followPulls(inHand: ReadonlySet<string>): Promise<void> {
    const { landing } = this;
    await this.list();
    const ended: [Request, PullRequest][] = [];
    await this.each("pull", async (request, { pr }) => {
      const pull = pr && (this.pulls.get(pr.number) ?? (await forgeOf(landing).project.pull(pr.number)));
      if (pull) this.pulls.set(pull.number, pull);
      if (pull && pull.state !== "open") ended.push([request, pull]);
    });
    if (this.isFirst)
      await this.each("unfinished", async (request, state) => {
        // A crash may have come between the opening of a pull request and its record.
        const pull = state.isForPull && state.work && !state.pr ? await findPull(landing, request, state) : undefined;
        if (pull && pull.state !== "open") ended.push([request, pull]);
      });
    // What comes after a merged request must start from a default branch that has it.
    if (ended.length > 0) await landing.remote?.fetch();
    for (const [request, pull] of ended.sort(
      ([, a], [, b]) => Number(b.state === "merged") - Number(a.state === "merged"),
    ))
      if (!wasClosedByItsTarget(landing, request, pull)) await recordEnd(landing, request, pull);

    await this.each("pull", async (request, state) => {
      const pull = this.pulls.get(state.pr?.number ?? 0);
      if (!pull) return;
      const { cancel } = requestState(worldFor(landing), request);
      if (cancel) return inHand.has(request.id) ? undefined : this.close(request, pull, cancel.actor.name);
      await this.hear(request, state, pull);
    });
    await this.footings.check(inHand);
  }

  /** One call shows which have changed, however many are open. */
  private async list(): Promise<void> {
    const { listedTo } = this;
    if (requestsUnder(this.landing, "pull").length === 0) return;
    let latest = listedTo ?? 0;
    for await (const page of forgeOf(this.landing).project.recentPulls()) {
      for (const pull of page) if (pull.branch) this.pulls.set(pull.number, pull);
      const times = page.map(({ updatedAt }) => Date.parse(updatedAt));
      latest = Math.max(latest, ...times);
      if (listedTo === undefined || times.some((time) => time < listedTo)) break;
    }
    this.listedTo = latest;
  }

  private async hear(request: Request, state: RunState, pull: PullRequest): Promise<void> {
    const { landing } = this;
    if (this.heardTo.get(pull.number) === pull.updatedAt) return;
    const isRecent = Math.abs(forgeOf(landing).api.clock - Date.parse(pull.updatedAt)) < SAME_MOMENT_MS;
    await hearRemarks(landing, request, state, { kind: "pull", number: pull.number });
    await hearApprovals(landing, request, this.stateOf(request), pull);
    if (!isRecent) this.heardTo.set(pull.number, pull.updatedAt);
  }

  private async close(request: Request, pull: PullRequest, by: string): Promise<void> {
    const { landing } = this;
    const text = `Its request was cancelled by ${quoteFor(landing)(by, 80)}.`;
    await commentOnce(landing, { kind: "pull", number: pull.number }, "cancelled", text);
    await forgeOf(landing).project.close(pull);
    await recordEnd(landing, request, { ...pull, state: "closed" });
  }

  /** At what no list shows: CI, and the answers on issues. */
  private async lookFurther(inHand: ReadonlySet<string>): Promise<void> {
    const { landing, looks } = this;
    const tips = remoteTips(landing);
    const requests = [
      ...(landing.asPulls ? requestsUnder(this.landing, "pull") : []),
      ...requestsUnder(this.landing, "waiting"),
    ];
    const subjects = [...new Map(requests.map((request) => [request.id, request])).values()].flatMap((request) => {
      const state = this.stateOf(request);
      const head = landing.asPulls && isOffered(state) ? tips.get(pullBranchOf(request.id)) : undefined;
      const isAsking = state.phase === "waiting" && state.told?.comment && !isUntold(state) && !hasOpenPull(state);
      const issue = isAsking ? issueOf(landing, request) : undefined;
      const at = head ?? (issue && `issue ${state.told?.comment}`);
      return at && !inHand.has(request.id) ? { request, state, head, issue, at } : [];
    });
    const lookOf = ({ request, at }: (typeof subjects)[number]) => {
      const look = looks.get(request.id);
      return look?.at === at ? look : undefined;
    };
    const onTargets = new Map<string, Promise<CiJob[]>>();
    const jobsOn = (target = "") => {
      const tip = tips.get(target);
      const jobs = onTargets.get(target) ?? (tip ? forgeOf(landing).project.jobs(tip) : Promise.resolve([]));
      onTargets.set(target, jobs);
      return jobs;
    };
    for (const subject of dueAmong(subjects, lookOf, this.now(), this.isFirst)) {
      const { request, state, head, issue = 0, at } = subject;
      const look = { at, firstAt: lookOf(subject)?.firstAt ?? this.now(), lastAt: this.now(), isPending: true };
      looks.set(request.id, look);
      await this.guarding(request, async () => {
        if (!head) return hearRemarks(landing, request, state, { kind: "issue", number: issue });
        look.isPending = await hearJobs(landing, request, state, head, () => jobsOn(state.pr?.target), this.ownJobs);
      });
    }
  }

  private async each(tag: string, work: (request: Request, state: RunState) => Promise<void>): Promise<void> {
    for (const request of requestsUnder(this.landing, tag))
      await this.guarding(request, () => work(request, this.stateOf(request)));
  }

  /** One pull request that was deleted, say, must not keep the others from being heard. */
  private async guarding(request: Request, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const { code, message } = toLoopError(error);
      const isOutage = code === "unreachable" || code === "rate-limited";
      if (isOutage || (code !== "not-found" && ++this.failures >= MOST_FAILURES)) throw error;
      const line = `warning: could not follow ${shortId(request.id)} at the forge: ${message}`;
      if (!this.said.has(line)) this.landing.session.say(line);
      this.said.add(line);
    }
  }

  private stateOf(request: Request): RunState {
    return runStateOf(worldFor(this.landing), request);
  }

  private now(): number {
    return this.landing.session.now().getTime();
  }
}

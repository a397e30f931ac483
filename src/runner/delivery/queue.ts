// The merge queue. One thing happens to the branch at a time, and all that waits meanwhile makes the next batch.

import { couldNot } from "../../errors.js";
import { holds, makeCommit, mergeTrees } from "../../git/replay.js";
import { LANDED } from "../../rules/run/branches.js";
import { stack } from "../../rules/run/queue.js";
import type { Setback } from "../../rules/run/setback.js";
import { currentOf, type Tips, tipsOf } from "./base.js";
import { type Candidate, commitOnto, conflictIn, landedAs } from "./candidate.js";
import { checkStack } from "./gate.js";
import type { Landing } from "./landing.js";
import { moveBranch } from "./move.js";
import { restart } from "./restart.js";

/** `main` is where the default branch was. */
export type Queued = { commit: string; main: string } | Setback;

/** How often others may move the branch first. */
const RACES = 30;

export class Queue {
  private turn: Promise<unknown> = Promise.resolve();
  private next: { candidates: Candidate[]; landed: Promise<Map<Candidate, Queued>> } | undefined;
  /** What the branch was last put in order for. */
  private settled: { tips: Tips; tip: string } | undefined;

  constructor(private readonly landing: Landing) {}

  /** What work starts from, and is proved against. */
  async tip(): Promise<string> {
    return (this.stillSettled() ?? (await this.inTurn(() => this.racing(() => this.settle())))).tip;
  }

  async submit(candidate: Candidate): Promise<Queued> {
    if (!this.next) {
      const candidates: Candidate[] = [];
      const landed = this.inTurn(() => {
        this.next = undefined;
        return this.racing(() => this.land(candidates));
      });
      this.next = { candidates, landed };
    }
    this.next.candidates.push(candidate);
    return (await this.next.landed).get(candidate) as Queued;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.turn.then(work);
    this.turn = done.catch(() => {});
    return done;
  }

  private async racing<T>(work: () => Promise<T | undefined>): Promise<T> {
    for (let race = 0; race < RACES; race++) {
      const result = await work();
      if (result) return result;
    }
    const { into, defaultBranch } = this.landing;
    throw couldNot(
      "keeps-moving",
      `${into} or ${defaultBranch} moved ${RACES} times while work was being checked`,
      "try again later",
    );
  }

  /** What other clones add on top leaves it in order. */
  private stillSettled(): Queue["settled"] {
    const { landing, settled } = this;
    const tips = tipsOf(landing);
    const { tip = tips.main, aside } = currentOf(landing, tips);
    if (landing.into !== LANDED) return aside ? undefined : { tips, tip };
    const isSame =
      settled && !aside && tips.mains.join() === settled.tips.mains.join() && tips.local === settled.tips.local;
    return isSame && holds(landing.session.repo, tip, settled.tip) ? { tips, tip } : undefined;
  }

  private async settle(): Promise<Queue["settled"]> {
    const { landing } = this;
    const known = this.stillSettled();
    if (known) return known;
    // Another clone may have started the branch again, and then its records say why.
    await landing.remote?.exchangeRecords();
    const tips = tipsOf(landing);
    const tip = landing.into === LANDED ? await restart(landing, tips) : await this.join(tips);
    this.settled = tip ? { tips: { ...tipsOf(landing), mains: tips.mains, main: tips.main }, tip } : undefined;
    return this.settled;
  }

  /** The user's own branch is never rewritten, so where it has parted from the remote's, the two are merged. */
  private async join(tips: Tips): Promise<string | undefined> {
    const { landing } = this;
    const { repo } = landing.session;
    const { tip = "", aside = "" } = currentOf(landing, tips);
    const { tree, conflicts } = mergeTrees(repo, tip, aside);
    const top = makeCommit(repo, {
      tree,
      parents: [tip, aside],
      message: `Merge ${landing.into}`,
      sign: landing.signs,
    });
    const setback = conflicts.length > 0 ? conflictIn(landing, conflicts) : await checkStack(landing, tip, top, []);
    if (setback)
      throw couldNot("diverged", `${landing.into} has parted from the remote's, and ${setback.text}`, "git pull");
    return (await moveBranch(landing, tips, top)) ? top : undefined;
  }

  private async land(candidates: Candidate[]): Promise<Map<Candidate, Queued> | undefined> {
    const { landing } = this;
    await landing.remote?.fetch();
    const settled = await this.settle();
    if (!settled) return undefined;
    const { tips, tip } = settled;
    const earlier = ({ request, base, again }: Candidate) =>
      request && !again ? landedAs(landing.session.repo, tip, request, base) : undefined;
    const before = new Map(candidates.map((candidate) => [candidate, earlier(candidate)]));
    const { top, outcomes } = await stack(
      tip,
      candidates.filter((candidate) => !before.get(candidate)),
      {
        merge: (onto, candidate) => commitOnto(landing, onto, candidate),
        check: (onto, top, some) => checkStack(landing, onto, top, some),
      },
    );
    if (top !== tip) {
      const isStale = [...outcomes].some(
        ([candidate, outcome]) => typeof outcome === "string" && candidate.isUnwanted?.(),
      );
      if (isStale || !(await moveBranch(landing, tips, top))) return undefined;
      this.settled = { tips: { ...tips, local: top }, tip: top };
    }
    return new Map(
      candidates.map((candidate) => {
        const outcome = before.get(candidate) ?? (outcomes.get(candidate) as string | Setback);
        return [candidate, typeof outcome === "string" ? { commit: outcome, main: tips.main } : outcome];
      }),
    );
  }
}

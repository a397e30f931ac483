// The remote of `--push` and `--pr`. A night's work must outlast a network that comes and goes.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { couldNot, messageOf } from "../../errors.js";
import { sync } from "../../exchange/sync.js";
import { gitOverNetwork, type NetworkResult } from "../../git/run.js";
import { clearAbandonedRefLock } from "../../ledger/lock.js";
import type { Session } from "../../session/session.js";

const ANSWER_MS = 60_000;
/** A push runs the user's hooks, and may have large files to send. */
const PUSH_MS = 600_000;
/** After a failure it is left alone for a while, or every step would wait out the time limit again. */
const REST = { firstMs: 1000, mostMs: 300_000 };
const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];

export class Remote {
  private outage: { why: string; restMs: number; until: number } | undefined;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly session: Session,
    readonly name: string,
    /** Those that `fetch` brings by default. */
    private readonly branches: readonly string[],
  ) {}

  get isUp(): boolean {
    return !this.outage;
  }

  copyOf(branch: string): string {
    return `refs/remotes/${this.name}/${branch}`;
  }

  /** Throws where the remote cannot be reached, or does not take the records. */
  exchangeRecords(): Promise<void> {
    return this.call(async () => void (await sync(this.session, { unattendedMs: ANSWER_MS })));
  }

  /** The records stay in this clone meanwhile, and go with the next exchange. */
  tryExchange(): Promise<boolean> {
    return this.exchangeRecords().then(
      () => true,
      () => false,
    );
  }

  fetch(branches = this.branches): Promise<void> {
    // A pattern, since a branch that is not there yet is no error.
    const refspecs = [...new Set(branches)].map((name) => `+refs/heads/${name}*:${this.copyOf(name)}*`);
    return this.call(async () => {
      for (const branch of branches.flatMap((name) => this.lockedUnder(name)))
        clearAbandonedRefLock(this.session.repo, this.copyOf(branch));
      const { status, stderr } = await this.git([...FETCH, "--prune", "--", this.name, ...refspecs], ANSWER_MS);
      if (status !== 0) throw new Error(stderr);
    });
  }

  /** With `over`, it may rewrite the branch, but only if that is still there. An empty one means that there is none yet. */
  async push(commit: string, branch: string, over?: string): Promise<{ refusal?: string }> {
    const ref = `refs/heads/${branch}`;
    const lease = over === undefined ? [] : [`--force-with-lease=${ref}:${over}`];
    const args = ["push", "--quiet", "--no-follow-tags", ...lease, "--", this.name, `${commit}:${ref}`];
    const { status, stderr } = await this.call(() => this.git(args, PUSH_MS));
    return status === 0 ? {} : { refusal: stderr };
  }

  /** A name that ends in a slash stands for all the branches under it. */
  private lockedUnder(name: string): string[] {
    const folder = join(this.session.repo.commonDir, this.copyOf(name));
    if (!name.endsWith("/")) return [name];
    return (existsSync(folder) ? readdirSync(folder) : []).flatMap((file) =>
      file.endsWith(".lock") ? name + file.slice(0, -".lock".length) : [],
    );
  }

  /** One at a time, since two would fight over our copies of the remote's branches. */
  private git(args: string[], unattendedMs: number): Promise<NetworkResult> {
    const { repo, signal } = this.session;
    const done = this.turn.then(() => gitOverNetwork(repo, args, { unattendedMs, signal }));
    this.turn = done.catch(() => {});
    return done;
  }

  private async call<T>(work: () => Promise<T>): Promise<T> {
    const started = performance.now();
    if (!this.outage || started >= this.outage.until) {
      try {
        const result = await work();
        this.outage = undefined;
        return result;
      } catch (error) {
        const why = messageOf(error).trim().split("\n")[0] ?? "";
        if (!this.outage) this.session.say(`warning: could not sync: ${why}`);
        const now = performance.now();
        const restMs = Math.min(Math.max((this.outage?.restMs ?? 0) * 2, REST.firstMs, now - started), REST.mostMs);
        this.outage = { why, restMs, until: now + restMs };
      }
    }
    throw couldNot(
      "unreachable",
      `${this.name} cannot be reached: ${this.outage.why}`,
      "check the network, or leave --push or --pr out",
    );
  }
}

import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { lackingCommand } from "../environment/lacking.js";
import { openSandbox, type Sandbox } from "../environment/sandbox/sandbox.js";
import type { Setting } from "../environment/workspace.js";
import { Workspace } from "../environment/workspace.js";
import { allSettled, badInput } from "../errors.js";
import type { Attempted, Runner } from "../evidence/attempt.js";
import { verifierEnvironment } from "../evidence/command.js";
import { failureLines } from "../evidence/failure.js";
import { contentOf, withoutDetails } from "../evidence/held-out.js";
import { keptOutput } from "../evidence/output.js";
import type { Job, JobResult } from "../generated/types.js";
import { changedPaths } from "../git/diff.js";
import { describeObjects } from "../git/objects.js";
import { digestOf } from "../records/record.js";
import type { Outcome } from "../rules/claims/claims.js";
import { labelOf } from "../rules/commands.js";
import { isHeldOut, isPathInside } from "../rules/proof/acceptance.js";
import { resultOf } from "../rules/proof/verdict.js";
import { clip, shortId } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { redact } from "../text/secrets.js";
import { elapsed } from "../text/time.js";
import type { Prober } from "./probing.js";
import { findingFor } from "./probing.js";

export interface ExecuteOptions {
  /** How many jobs run at once. */
  jobs?: number;
  /** Runs only every `of`-th job, starting with number `index` (from 1). */
  shard?: { index: number; of: number };
  /** This process holds a signing key, and the code is another actor's. */
  guardsKey?: boolean;
  /** Has the last word on each run of a job. */
  amend?(job: Job, ran: Attempted): Attempted;
}

/** Runs each job in a fresh checkout, then the jobs that a failure calls for, and then the probes. */
export async function execute(
  runner: Runner,
  setting: Setting,
  jobs: readonly Job[],
  options: ExecuteOptions = {},
): Promise<JobResult[]> {
  const { shard = { index: 1, of: 1 }, jobs: limit = Math.min(availableParallelism(), 4) } = options;
  if (jobs.length === 0) return [];
  const execution = new Execution(
    runner,
    setting,
    jobs,
    limit,
    openSandbox(runner, setting, options.guardsKey),
    options.amend,
  );
  const mine = jobs
    .filter((job) => !job.ifFailed || job.ifPassed)
    .filter((_, index) => index % shard.of === shard.index - 1);
  await execution.runAll(
    mine.toSorted((a, b) => Number(Boolean(a.ifPassed)) - Number(Boolean(b.ifPassed))),
    true,
  );
  await execution.runAll(
    jobs.filter(({ id, ifFailed }) => !execution.known(id) && ifFailed?.some((each) => execution.callsForMore(each))),
  );
  await execution.probe();
  return [...execution.results.values()];
}

class Execution implements Prober {
  readonly results = new Map<string, JobResult>();
  readonly env: Environment;

  constructor(
    readonly runner: Runner,
    private readonly setting: Setting,
    private readonly plan: readonly Job[],
    readonly lanes: number,
    private readonly sandbox: Sandbox | undefined,
    private readonly amend: NonNullable<ExecuteOptions["amend"]> = (_, ran) => ran,
  ) {
    this.env = verifierEnvironment(runner.env, setting.env);
  }

  job(id: string): Job {
    const job = this.plan.find((each) => each.id === id);
    if (job) return job;
    throw badInput("bad-file", "the plan names a job that it does not have", "git loop verify --plan FILE");
  }

  known(id: string): JobResult | undefined {
    return this.results.get(id);
  }

  /** The change's own run that could not start explains itself. A run with other tests may break in any way. */
  callsForMore(id: string): boolean {
    const outcome = this.outcomeOf(id);
    return outcome === "fail" || (outcome === "error" && this.job(id).overlay !== undefined);
  }

  checkout(job: Job, shared = false): Workspace {
    return new Workspace(
      this.runner,
      job.setting ? { ...this.setting, setup: job.setting.setup, reuse: job.setting.reuse } : this.setting,
      job,
      shared,
      this.sandbox,
    );
  }

  async once(job: Job): Promise<JobResult> {
    if (!this.known(job.id)) await this.runAll([job]);
    return this.known(job.id) as JobResult;
  }

  again(job: Job): Promise<Attempted> {
    const workspace = this.checkout(job);
    return this.try(job, workspace, "repeating").finally(() => workspace.dispose());
  }

  async runAll(jobs: readonly Job[], mayBeMoot = false): Promise<void> {
    const byCode = new Map<string, Job[]>();
    for (const job of jobs) {
      const code = digestOf([job.tree, job.overlay, job.setting, job.conflicts]);
      byCode.set(code, [...(byCode.get(code) ?? []), job]);
    }
    // Jobs on one tree are queued together, so only a few checkouts exist at a time.
    const queue = [...byCode.values()].flatMap((group) => {
      const [first] = group as [Job];
      const workspace = this.checkout(first, group.length > 1 || first.retries > 0);
      const left = new Set(group);
      return group.map((job) => ({ job, workspace, left }));
    });
    const pending = queue.values();
    const work = async () => {
      for (const { job, workspace, left } of pending) {
        if (!(mayBeMoot && job.ifPassed?.every((id) => this.hasFailed(id)))) await this.run(job, workspace);
        left.delete(job);
        if (left.size === 0) await workspace.dispose();
      }
    };
    try {
      await allSettled(Array.from({ length: Math.min(this.lanes, jobs.length) }, work));
    } finally {
      for (const { workspace } of queue) await workspace.dispose();
    }
  }

  /** In the shard that ran the change's tests on the old code. */
  async probe(): Promise<void> {
    for (const job of this.plan) {
      const result = this.known(job.id);
      const wanted = job.probings?.filter((probing) => !this.hasFailed(probing.job)) ?? [];
      if (!result || wanted.length === 0) continue;
      result.findings = [];
      for (const probing of wanted) result.findings.push(await findingFor(this, job, result, probing));
    }
  }

  private outcomeOf(id: string): Outcome | undefined {
    const result = this.known(id);
    return result && resultOf(result.attempts);
  }

  private hasFailed(id: string): boolean {
    return this.outcomeOf(id) === "fail" || this.outcomeOf(id) === "error";
  }

  private async run(job: Job, workspace: Workspace): Promise<void> {
    const tries = [await this.try(job, workspace, "running")];
    const failed = () => tries.at(-1)?.attempt.result === "fail";
    while (tries.length <= job.retries && failed()) tries.push(await this.try(job, workspace, "retrying"));
    if (job.confirm && tries.length === 1 && failed()) tries.push(await this.again(job));
    const last = tries.at(-1) as Attempted;
    const attempts = tries.map(({ attempt }) => attempt);
    this.results.set(job.id, { job: job.id, attempts, cases: last.cases, sandbox: this.sandbox?.tool.kind ?? "none" });

    const { reason } = last.attempt;
    const took = elapsed(attempts.reduce((sum, { ms }) => sum + ms, 0));
    this.runner.say(`${resultOf(attempts)}: ${describe(job)} (${took})${reason ? `: ${reason}` : ""}`);
    // On the old code a failure is what is hoped for.
    const isTelling = reason && !job.probings && !isHeldOut(job.accept) && !(job.accept && job.ifPassed);
    if (isTelling) for (const line of failureLines(this.runner, last)) this.runner.say(line);
  }

  private async try(job: Job, workspace: Workspace, verb: string): Promise<Attempted> {
    this.runner.say(`${verb} ${describe(job)}`);
    const review = (ran: Attempted, dir: string) =>
      this.amend(job, unlessLacking(this.runner, job, this.plan, ran, dir));
    if (!job.accept) return workspace.run(job, this.env, { review });
    const files = new Map<string, string | Buffer>();
    for (const file of job.accept) {
      const content = isPathInside(file.path) ? contentOf(this.runner.env, file) : undefined;
      const reason = "this verifier lacks the held-out tests: set LOOP_HELD_OUT to the requester's directory of them";
      if (content === undefined) return { attempt: { result: "error", owner: "machine", ms: 0, reason } };
      files.set(file.path, content);
    }
    if (!isHeldOut(job.accept)) return workspace.run(job, this.env, { review, files, hidden: true });
    return withoutDetails(
      await workspace.run({ ...job, discard: true }, this.env, { review, files, hidden: true }),
      job.accept,
    );
  }
}

const describe = (job: Job): string => `${clip(labelOf(job), 60)} ${job.label ?? `on ${shortId(job.tree)}`}`;

/** `fail` means that the code failed. A program that this machine lacks is an error. */
function unlessLacking({ repo, env }: Runner, job: Job, plan: readonly Job[], ran: Attempted, dir: string): Attempted {
  if (ran.attempt.result !== "fail") return ran;
  const wasDeleted = (name: string) => {
    const earlier = [
      job.commit,
      job.commit && `${job.commit}^`,
      ...plan.filter(({ run }) => run === job.run).map(({ tree }) => tree),
    ];
    const held = describeObjects(
      repo,
      [...new Set(earlier)].flatMap((rev) => rev ?? []),
    );
    const paths = held.flatMap((old) => (old ? changedPaths(repo, old.oid, job.tree, []) : []));
    return paths.some((path) => `/${path}`.endsWith(`/${name}`) && !existsSync(join(dir, path)));
  };
  const output = ran.text?.trimEnd().split("\n") ?? keptOutput(repo, ran.attempt.output) ?? [];
  const lacking = lackingCommand(ran.attempt, output, dir, wasDeleted);
  // The same acceptance tests have passed on the change, so it is the old code that lacks it, not the machine.
  if (!lacking || (job.accept && job.ifPassed && !job.ifFailed)) return ran;
  if (ran.attempt.reason?.includes("the sandbox hides"))
    return { attempt: { ...ran.attempt, result: "error", owner: "machine" } };
  const reason = `${clip(redact(lacking, env), 100)} was not found on this machine: install it, or have the policy's setup do so`;
  return { attempt: { ...ran.attempt, result: "error", owner: "machine", reason } };
}

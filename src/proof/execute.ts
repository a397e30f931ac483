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
import type { Job, JobResult, Plan, ProofPlan, ProofStep } from "../generated/types.js";
import { changedPaths } from "../git/diff.js";
import { describeObjects } from "../git/objects.js";
import { digestOf } from "../records/record.js";
import type { Outcome } from "../rules/claims/claims.js";
import { labelOf, narrowed } from "../rules/commands.js";
import { isHeldOut, isPathInside } from "../rules/proof/acceptance.js";
import { namesWith } from "../rules/proof/failures.js";
import { agreed, missingFrom } from "../rules/proof/old-tests.js";
import { resultOf } from "../rules/proof/verdict.js";
import { clip, listOf, shortId } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { redact } from "../text/secrets.js";
import { elapsed } from "../text/time.js";
import { keepRun, keptRun } from "./kept-runs.js";
import type { Jobs } from "./prober.js";
import { findingFor } from "./probing.js";
import { probedLines } from "./unnoticed.js";

export interface ExecuteOptions {
  /** How many jobs run at once. */
  jobs?: number;
  /** Runs only every `of`-th job, starting with number `index` (from 1). */
  shard?: { index: number; of: number };
  /** This process holds a signing key, and the code is another actor's. */
  guardsKey?: boolean;
  /** Has the last word on each run of a job. */
  amend?(job: Job, ran: Attempted): Attempted;
  /** Takes the probes that no grade needs, in place of their being run now. They give the results again, with their finds. */
  later?(probe: () => Promise<JobResult[]>): void;
}

type Terms = Setting & Pick<Plan, "proofs">;

/** Runs each job in a fresh checkout, then the jobs that the results call for, and then the probes. */
export async function execute(
  runner: Runner,
  terms: Terms,
  jobs: readonly Job[],
  options: ExecuteOptions = {},
): Promise<JobResult[]> {
  const { shard = { index: 1, of: 1 }, jobs: limit = Math.min(availableParallelism(), 4), later } = options;
  if (jobs.length === 0) return [];
  const execution = new Execution(
    runner,
    terms,
    jobs,
    limit,
    openSandbox(runner, terms, options.guardsKey),
    options.amend,
  );
  const mine = jobs
    .filter((job) => !job.ifFailed || job.ifPassed)
    .filter((_, index) => index % shard.of === shard.index - 1);
  await execution.runWanted(mine.toSorted((a, b) => Number(Boolean(a.ifPassed)) - Number(Boolean(b.ifPassed))));
  await execution.compareWithBases();
  await execution.find();
  const probe = () => execution.probeTheRest().then(() => [...execution.results.values()]);
  if (!later) return probe();
  if (execution.probings().length > 0) later(probe);
  return structuredClone([...execution.results.values()]);
}

class Execution implements Jobs {
  readonly results = new Map<string, JobResult>();
  readonly env: Environment;
  /** The bases whose results are from an earlier run. */
  private readonly kept = new Set<string>();
  private readonly steps: { proof: ProofPlan; step: ProofStep }[];

  constructor(
    readonly runner: Runner,
    private readonly setting: Terms,
    private readonly plan: readonly Job[],
    private readonly lanes: number,
    private readonly sandbox: Sandbox | undefined,
    private readonly amend: NonNullable<ExecuteOptions["amend"]> = (_, ran) => ran,
  ) {
    this.env = verifierEnvironment(runner.env, setting.env);
    const ids = new Set(plan.map(({ id }) => id));
    this.steps = (setting.proofs ?? []).flatMap((proof) =>
      proof.steps.filter(({ base }) => ids.has(base)).map((step) => ({ proof, step })),
    );
  }

  job(id: string): Job {
    const job = this.plan.find((each) => each.id === id);
    if (job) return job;
    throw badInput("bad-file", "the plan names a job that it does not have", "git loop verify --plan FILE");
  }

  result(id: string | undefined): JobResult | undefined {
    return this.results.get(id ?? "");
  }

  private outcome(id: string): Outcome | undefined {
    const result = this.result(id);
    return result && resultOf(result.attempts);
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
    if (!this.result(job.id) && !this.recall(job)) await this.runAll([job]);
    return this.result(job.id) as JobResult;
  }

  again(job: Job): Promise<Attempted> {
    const workspace = this.checkout(job);
    return this.try(job, workspace, "repeating").finally(() => workspace.dispose());
  }

  /** One result can call for another job, so this goes on until none does. */
  async runWanted(mine: readonly Job[]): Promise<void> {
    const isOpen = ({ id }: Job) => !this.result(id) || this.kept.has(id);
    for (;;) {
      const own = mine.filter((job) => !this.result(job.id) && !this.isMoot(job) && !this.recall(job));
      await this.runAll(own, true);
      const explaining = this.plan.filter((job) => isOpen(job) && job.ifFailed?.some((id) => this.callsForMore(id)));
      await this.runAll(explaining);
      if (own.length + explaining.length === 0) return;
    }
  }

  /** A base is run a second time before its failure is believed, or the loss of one of its tests. */
  async compareWithBases(): Promise<void> {
    const due = this.steps.filter(({ step }) => step.needsBase && this.result(step.job) && !this.hasFailed(step.job));
    const bases = [...new Set(due.map(({ step }) => this.job(step.base)))];
    await this.runAll(bases.filter((job) => !this.result(job.id) && !this.recall(job)));
    for (const base of bases) {
      const first = this.result(base.id) as JobResult;
      const passed = namesWith(first.cases, "passed");
      const seemsLost = due.some(({ proof, step }) => {
        const own = step.base === base.id ? this.result(step.job) : undefined;
        return own?.cases && missingFrom(own, passed, first, proof.tests).length > 0;
      });
      if (!seemsLost && this.outcome(base.id) !== "fail") continue;
      await this.runAll([base]);
      this.results.set(base.id, agreed(first, this.result(base.id) as JobResult));
    }
  }

  private async runAll(jobs: readonly Job[], mayBeMoot = false): Promise<void> {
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
        if (!(mayBeMoot && this.isMoot(job))) await this.run(job, workspace);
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
  async find(): Promise<void> {
    for (const job of this.plan) {
      const result = this.result(job.id);
      const wanted = job.probings?.filter((probing) => !this.hasFailed(probing.job)) ?? [];
      if (!result || wanted.length === 0) continue;
      result.findings = [];
      for (const probing of wanted) result.findings.push(await findingFor(this, job, result, probing));
    }
  }

  /** Those of changes that their own tests notice, with time to spend on which lines they do not. */
  probings() {
    return this.plan.flatMap((job) => {
      const result = this.result(job.id);
      return (job.probings ?? []).flatMap((probing) => {
        const finding = result?.findings?.find((each) => each.job === probing.job);
        return result && finding?.outcome === "noticed" && probing.budgetMs > 0
          ? [{ job, result, probing, finding }]
          : [];
      });
    });
  }

  async probeTheRest(): Promise<void> {
    for (const { job, result, probing, finding } of this.probings())
      Object.assign(finding, await probedLines(this, job, result, probing));
  }

  /** The change's own run that could not start explains itself. A run with other tests may break in any way. */
  private callsForMore(id: string): boolean {
    const outcome = this.outcome(id);
    return outcome === "fail" || (outcome === "error" && this.job(id).overlay !== undefined);
  }

  private isMoot({ ifPassed }: Job): boolean {
    return ifPassed?.every((id) => this.hasFailed(id)) === true;
  }

  private hasFailed(id: string): boolean {
    return this.outcome(id) === "fail" || this.outcome(id) === "error";
  }

  /** Takes a base's result from an earlier pass. The code under judgement is always run. */
  private recall(job: Job): boolean {
    const isBase = (job.ifFailed || job.ifPassed) && this.steps.some(({ step }) => step.base === job.id);
    const result = isBase ? keptRun(this.runner.repo, this.setting, job) : undefined;
    if (!result) return false;
    this.results.set(job.id, result);
    this.kept.add(job.id);
    return true;
  }

  private async run(planned: Job, workspace: Workspace): Promise<void> {
    let job = planned;
    let tries = [await this.try(job, workspace, "running")];
    const failed = () => tries.at(-1)?.attempt.result === "fail";
    // Some test files may fail only for lack of the others. Probing sees to that for a run on the old code.
    const needsWhole = job.files && !job.probings && tries[0]?.attempt.result !== "pass";
    if (needsWhole) {
      job = { ...job, files: undefined };
      tries = [await this.again(job)];
    } else {
      while (tries.length <= job.retries && failed()) tries.push(await this.try(job, workspace, "retrying"));
      if (job.confirm && tries.length === 1 && failed()) tries.push(await this.again(job));
    }
    const last = tries.at(-1) as Attempted;
    const attempts = tries.map(({ attempt }) => attempt);
    const partial = job.files ? true : undefined;
    const result = {
      job: job.id,
      attempts,
      cases: last.cases,
      partial,
      sandbox: this.sandbox?.tool.kind ?? "none",
    } as const;
    this.results.set(job.id, result);
    this.kept.delete(job.id);
    // A caller may have excused some failures, which must not pass for a green base later.
    const isGreen = resultOf(attempts) === "pass" && !last.attempt.failing;
    if (isGreen && !job.overlay && !job.accept) keepRun(this.runner.repo, this.setting, job, result);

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
    // A failure beside other runs is repeated alone, and on the old code a failure is expected.
    const alone = job.probings !== undefined && job.overlay !== undefined;
    if (!job.accept) return workspace.run(narrowed(job), this.env, { review, alone });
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

const describe = (job: Job): string =>
  `${clip(labelOf(job), 60)} ${job.label ?? `on ${shortId(job.tree)}`}${job.files ? `, for ${listOf(job.files, 2)}` : ""}`;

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

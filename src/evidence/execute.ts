import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Job, JobResult } from "../generated/types.js";
import { changedPaths } from "../git/diff.js";
import { describeObjects } from "../git/objects.js";
import { digestOf } from "../records/record.js";
import { labelOf } from "../rules/claims/commands.js";
import { resultOf } from "../rules/claims/judge.js";
import { clip, shortId } from "../text/plain.js";
import { redact } from "../text/secrets.js";
import { elapsed } from "../text/time.js";
import type { Attempted, Runner } from "./attempt.js";
import { verifierEnvironment } from "./command.js";
import { failureLines } from "./failure.js";
import { lackingCommand } from "./lacking.js";
import { keptOutput } from "./output.js";
import { type Setting, Workspace } from "./workspace.js";

export interface ExecuteOptions {
  /** How many jobs run at once. */
  jobs?: number;
  /** Runs only every `of`-th job, starting with number `index` (from 1). */
  shard?: { index: number; of: number };
}

/** Runs each job in a fresh checkout, and then the jobs that a failure calls for. */
export async function execute(
  runner: Runner,
  setting: Setting,
  jobs: readonly Job[],
  options: ExecuteOptions = {},
): Promise<JobResult[]> {
  const { shard = { index: 1, of: 1 }, jobs: limit = Math.min(availableParallelism(), 4) } = options;
  const mine = jobs.filter((job) => !job.ifFailed).filter((_, index) => index % shard.of === shard.index - 1);
  const results = await runAll(runner, setting, mine, limit, jobs);
  const failed = results.filter(({ attempts }) => resultOf(attempts) === "fail").map(({ job }) => job);
  const followUps = jobs.filter(({ ifFailed }) => ifFailed?.some((id) => failed.includes(id)));
  return [...results, ...(await runAll(runner, setting, followUps, limit, jobs))];
}

async function runAll(
  runner: Runner,
  setting: Setting,
  jobs: readonly Job[],
  limit: number,
  plan: readonly Job[],
): Promise<JobResult[]> {
  const byCode = new Map<string, Job[]>();
  for (const job of jobs) {
    const code = digestOf([job.tree, job.overlay, job.setting]);
    byCode.set(code, [...(byCode.get(code) ?? []), job]);
  }
  // Jobs on one tree are queued together, so only a few checkouts exist at a time.
  const queue = [...byCode.values()].flatMap((group) => {
    const [first] = group as [Job];
    const own = first.setting ? { ...setting, setup: first.setting.setup, reuse: first.setting.reuse } : setting;
    const workspace = new Workspace(runner, own, first, group.length > 1 || first.retries > 0);
    const left = new Set(group);
    return group.map((job) => ({ job, workspace, left }));
  });

  const results: JobResult[] = [];
  const pending = queue.values();
  const work = async () => {
    for (const { job, workspace, left } of pending) {
      const result = await runJob(runner, setting, job, workspace, plan);
      results.push(result);
      report(runner, job, result, `[${results.length}/${jobs.length}]`);
      left.delete(job);
      if (left.size === 0) await workspace.dispose();
    }
  };
  const outcomes = await Promise.allSettled(Array.from({ length: Math.min(limit, jobs.length) }, work));
  for (const { workspace } of queue) await workspace.dispose();
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  return results;
}

const describe = (job: Job): string =>
  `${clip(labelOf(job), 60)} on ${shortId(job.tree)}${job.overlay ? " with the change's tests" : ""}`;

async function runJob(
  runner: Runner,
  setting: Setting,
  job: Job,
  workspace: Workspace,
  plan: readonly Job[],
): Promise<JobResult> {
  const env = verifierEnvironment(runner.env, setting.env);
  const tries: Attempted[] = [];
  do {
    runner.say(`${tries.length > 0 ? "retrying" : "running"} ${describe(job)}`);
    tries.push(await workspace.run(job, env, (ran, dir) => unlessLacking(runner, job, plan, ran, dir)));
  } while (tries.length <= job.retries && tries.at(-1)?.attempt.result === "fail");
  return { job: job.id, attempts: tries.map((tried) => tried.attempt), cases: tries.at(-1)?.cases };
}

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
  const lacking = lackingCommand(ran.attempt, keptOutput(repo, ran.attempt.output) ?? [], dir, wasDeleted);
  if (!lacking) return ran;
  const reason = `${clip(redact(lacking, env), 100)} was not found on this machine: install it, or have the policy's setup do so`;
  return { attempt: { ...ran.attempt, result: "error", reason } };
}

function report(runner: Runner, job: Job, { attempts, cases }: JobResult, progress: string): void {
  const result = resultOf(attempts);
  const last = attempts.at(-1);
  const took = elapsed(attempts.reduce((sum, { ms }) => sum + ms, 0));
  runner.say(`${progress} ${result}: ${describe(job)} (${took})${last?.reason ? `: ${last.reason}` : ""}`);
  if (last?.reason && !job.overlay) for (const line of failureLines(runner, { attempt: last, cases })) runner.say(line);
}

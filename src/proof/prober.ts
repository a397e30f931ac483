// Runs a check under one probe after another, in a checkout of the change that is kept between them.

import type { Workspace } from "../environment/workspace.js";
import type { Attempted, Runner } from "../evidence/attempt.js";
import { keptOutput } from "../evidence/output.js";
import type { Job, JobResult } from "../generated/types.js";
import { hunksOf } from "../git/diff.js";
import type { Repo } from "../git/repo.js";
import { narrowed } from "../rules/commands.js";
import { failingIn, type Reacted, reactionOf } from "../rules/proof/failures.js";
import type { ChangedFile } from "../rules/proof/probes.js";
import { sampleOf, surplus, type Versions } from "../rules/proof/versions.js";
import type { Environment } from "../text/secrets.js";
import { versionsOf } from "./syntax/versions.js";

/** What probing needs of whoever runs the jobs. */
export interface Jobs {
  runner: Runner;
  env: Environment;
  job(id: string): Job;
  result(id: string | undefined): JobResult | undefined;
  /** Runs a job, unless it has been run. */
  once(job: Job): Promise<JobResult>;
  again(job: Job): Promise<Attempted>;
  checkout(job: Job): Workspace;
}

export type Edits = readonly (readonly [path: string, text: string | undefined])[];

/** A probe can fail hundreds of tests, and pytest takes many times a passing run to explain them all. */
const stoppingEarly = (env: Environment): Environment => ({
  ...env,
  PYTEST_ADDOPTS: `${env.PYTEST_ADDOPTS ?? ""} --exitfirst --tb=line`.trim(),
});

export class Prober {
  private workspace: Workspace | undefined;
  /** A probe can make the code loop for ever. */
  readonly timeoutMs: number;
  /** What fails on the change with no probe, where the base is red. */
  private readonly red: string[];
  private readonly env: Environment;

  constructor(
    private readonly jobs: Jobs,
    private readonly job: Job,
    usual: JobResult,
    /** Any one failure is answer enough. */
    stopsEarly = false,
  ) {
    this.timeoutMs = Math.min(job.timeoutMs, 5 * costOf(usual) + 10_000);
    this.red = usual.job === job.id ? failingIn(usual.cases) : [];
    this.env = stopsEarly && this.red.length === 0 ? stoppingEarly(jobs.env) : jobs.env;
  }

  /** With `files`, only those test files are run. */
  run(edits: Edits, files?: string[], timeoutMs = this.timeoutMs): Promise<Attempted> {
    this.workspace ??= this.jobs.checkout(this.job);
    const command = { ...narrowed({ ...this.job, files }), timeoutMs, discard: true };
    return this.workspace.run(command, this.env, { files: new Map(edits), alone: true });
  }

  async passes(edits: Edits, files?: string[]): Promise<boolean> {
    return this.react(await this.run(edits, files)).reaction === "passed";
  }

  /** A test that fails anyway notices nothing. */
  react(ran: Attempted, counts: (name: string) => boolean = () => true): Reacted {
    const failing = failingIn(ran.cases);
    if (failing.length > 0 && surplus(failing, this.red).length === 0) return { reaction: "passed", names: [] };
    return reactionTo(this.jobs.runner.repo, this.job, ran, (name) => !this.red.includes(name) && counts(name));
  }

  async dispose(): Promise<void> {
    await this.workspace?.dispose();
  }
}

export const costOf = ({ attempts }: JobResult): number => attempts.at(-1)?.ms ?? 0;

export function reactionTo(repo: Repo, job: Job, ran: Attempted, counts?: (name: string) => boolean): Reacted {
  const output = ran.cases ? "" : (ran.text ?? keptOutput(repo, ran.attempt.output)?.join("\n") ?? "");
  return reactionOf(ran, { hasReport: job.report !== undefined, output, counts });
}

const MOST_FILES = 100;

/** Both versions of these files, with their hunks. Of very many, some from all over. */
export async function changedFiles(repo: Repo, trees: [string, string], paths: readonly string[]) {
  const files = await versionsOf(repo, trees, sampleOf(paths, MOST_FILES));
  return files.map((file): Versions & Pick<ChangedFile, "hunks"> => ({
    ...file,
    hunks: hunksOf(repo, ...trees, file.path),
  }));
}

export const isPresent = (file: Versions & Pick<ChangedFile, "hunks">): file is ChangedFile => file.after !== undefined;

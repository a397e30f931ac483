// The report of each whole run that passed. Today's change is tomorrow's base, which then need not be run again.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Setting } from "../environment/workspace.js";
import { outputDir } from "../evidence/output.js";
import type { Job, JobResult } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { digestOf } from "../records/record.js";

/** It lies with the output of runs, so it is as private as that, and expires and is erased with it. */
const fileFor = (repo: Repo, { setup, env, services }: Setting, job: Job): string =>
  join(outputDir(repo), `${digestOf([job.id, setup, env, services])}.json`);

export function keepRun(repo: Repo, setting: Setting, job: Job, { attempts, cases, sandbox }: JobResult): void {
  try {
    mkdirSync(outputDir(repo), { recursive: true, mode: 0o700 });
    writeFileSync(fileFor(repo, setting, job), JSON.stringify({ job: job.id, attempts, cases, sandbox }), {
      mode: 0o600,
    });
  } catch {
    // Without it the base is run again.
  }
}

/** Undefined when there is none, or it was cut short. */
export function keptRun(repo: Repo, setting: Setting, job: Job): JobResult | undefined {
  try {
    const result: JobResult = JSON.parse(readFileSync(fileFor(repo, setting, job), "utf8"));
    return result.job === job.id && result.attempts.length > 0 ? result : undefined;
  } catch {
    return undefined;
  }
}

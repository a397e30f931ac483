// A commit's CI on GitHub: check runs, which Actions makes too, and the statuses of older services.

import { LoopError } from "../../errors.js";
import type { Job } from "../../rules/pulls/news.js";
import { jobLog, jobOf, type StatusJson, wordsOf } from "../actions/project.js";
import type { Api } from "../shared/api.js";
import { type CiJob, isOwnGate } from "../shared/project.js";

/** A check run, or a job of Actions, which has its check run's id. */
interface RunJson {
  id: number;
  name: string;
  status: string;
  conclusion: string | null;
  app?: { slug?: string } | null;
  output?: { title: string | null; summary: string | null; text: string | null };
}

const stateOf = ({ status, conclusion }: RunJson): Job["state"] =>
  status !== "completed" ? "pending" : conclusion === "failure" || conclusion === "timed_out" ? "failed" : "passed";

/** Undefined where the token may not ask that. */
export const ifAllowed = <T>(call: Promise<T>): Promise<T | undefined> =>
  call.catch((error) => {
    if (error instanceof LoopError && ["unauthorized", "not-found"].includes(error.code)) return undefined;
    throw error;
  });

export async function jobsOf(api: Api, repo: string, commit: string): Promise<CiJob[]> {
  async function logOf({ id, app, output }: RunJson): Promise<string | undefined> {
    const said = [output?.title, output?.summary, output?.text].filter(Boolean).join("\n");
    if (app && app.slug !== "github-actions") return said;
    const job = await api.file(`${repo}/actions/jobs/${id}`);
    if (job && isOwnGate(JSON.parse(job).workflow_name ?? "")) return undefined;
    return jobLog((await api.file(`${repo}/actions/jobs/${id}/logs`)) ?? said);
  }

  /** A fine-grained token cannot be given the right to read checks. */
  async function ofActions(): Promise<RunJson[]> {
    const runs = await ifAllowed(api.all<RunJson>(`${repo}/actions/runs`, { head_sha: commit }, "workflow_runs"));
    const jobs: RunJson[] = [];
    for (const run of runs ?? [])
      jobs.push(
        ...(stateOf(run) === "failed"
          ? await api.all<RunJson>(`${repo}/actions/runs/${run.id}/jobs`, {}, "jobs")
          : [run]),
      );
    return jobs;
  }

  const runs =
    (await ifAllowed(api.all<RunJson>(`${repo}/commits/${commit}/check-runs`, {}, "check_runs"))) ??
    (await ofActions());
  const statuses = (await ifAllowed(api.all<StatusJson>(`${repo}/commits/${commit}/status`, {}, "statuses"))) ?? [];
  return [
    ...runs.map((run) => ({ name: run.name, state: stateOf(run), log: () => logOf(run) })),
    ...statuses.map((status) => ({ ...jobOf(status), log: async () => wordsOf(status) })),
  ];
}

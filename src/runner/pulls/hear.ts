// Turns what people and CI say at the forge into a request's records.

import { Output } from "../../evidence/output.js";
import { recordApprovals } from "../../forges/approvals.js";
import { type CiJob, isOwnGate, type PullRequest, type Thread } from "../../forges/shared/project.js";
import { newFailures, refOfJob, refOfRemark, replyIn } from "../../rules/pulls/news.js";
import type { Request } from "../../rules/requests/family.js";
import type { RunState } from "../../rules/run/state.js";
import { clip, listOf } from "../../text/plain.js";
import { workOf } from "../delivery/base.js";
import { rangeOf } from "../delivery/gate.js";
import type { Landing } from "../delivery/landing.js";
import { showsItsWork, tipUnder } from "./branch.js";
import { forgeOf } from "./publish.js";
import { type Happening, record } from "./record.js";

const LAST_LINES = 150;
const MOST_LOGS = 5;

/** Each new remark of a writer's becomes a reply. On an issue, only those after our question do. */
export async function hearRemarks(landing: Landing, request: Request, state: RunState, thread: Thread): Promise<void> {
  const { project, isWriter } = forgeOf(landing);
  const isPull = thread.kind === "pull";
  const url = (isPull ? state.pr?.url : request.body.issue?.url) ?? "";
  const replies: Happening[] = [];
  for (const remark of await project.remarks(thread)) {
    const [text, ref] = [replyIn(remark), refOfRemark(url, remark)];
    const isNew =
      !state.refs.includes(ref) && (isPull || remark.id > (state.told?.comment ?? Number.POSITIVE_INFINITY));
    if (text && isNew && (await isWriter(remark.by)))
      replies.push({ kind: "reply", text, from: remark.by?.login, refs: [ref] });
  }
  await record(landing, request, ...replies);
}

/** An approval of a draft is the review that its work waits for, if the draft shows that very work. */
export async function hearApprovals(
  landing: Landing,
  request: Request,
  state: RunState,
  { number, head }: PullRequest,
): Promise<void> {
  const { kind, api, site } = forgeOf(landing);
  if (state.phase !== "waiting" || state.setback?.cause !== "review" || !showsItsWork(landing, request.id, head))
    return;
  const forge = kind.connect(api, { api: site.api, repo: site.repo, token: undefined, number });
  const pull = await forge.pull();
  const approvers = await forge.approvers(pull, head);
  const tip = tipUnder(landing, request);
  const work = approvers.length > 0 && workOf(landing, request.id, tip, state.work?.base);
  if (work) await recordApprovals(landing.session, await rangeOf(landing, tip, work), pull, approvers);
}

/** Sends the work back for the jobs that fail on `head`, with the ends of their logs. Returns whether any is still to end. */
export async function hearJobs(
  landing: Landing,
  request: Request,
  { pr, refs }: RunState,
  head: string,
  jobsOnTarget: () => Promise<CiJob[]>,
  ownJobs: Set<string>,
): Promise<boolean> {
  const { session } = landing;
  const jobs = (await forgeOf(landing).project.jobs(head, pr?.number)).filter(({ name }) => !isOwnGate(name));
  const unknown = newFailures(head, jobs, [], [...refs, ...ownJobs]);
  const failures = unknown.length > 0 ? newFailures(head, unknown, await jobsOnTarget(), []) : [];
  const failed: CiJob[] = [];
  const output = new Output();
  for (const job of failures) {
    const log = failed.length < MOST_LOGS ? await job.log() : "";
    if (log === undefined) ownJobs.add(refOfJob(head, job));
    else failed.push(job);
    const lines = log?.trimEnd().split(/\r?\n/).slice(-LAST_LINES);
    if (log && lines)
      output.add(Buffer.from(`--- The end of the log of ${clip(job.name, 200)}\n${lines.join("\n")}\n`));
  }
  if (failed.length > 0)
    await record(landing, request, {
      text: `CI failed on its pull request: ${listOf(failed.map(({ name }) => clip(name, 100)))}`,
      refs: failed.map((job) => refOfJob(head, job)),
      run: { step: "returned", cause: "ci-failed", output: output.keep(session.repo, session.env) },
    });
  return jobs.some(({ state }) => state === "pending");
}

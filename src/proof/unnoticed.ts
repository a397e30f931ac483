// The probes that no grade needs. They say which changed lines no test notices, and stop when the budget is spent.

import { overlay } from "../change/overlay.js";
import type { Finding, Job, JobResult, Place, Probing } from "../generated/types.js";
import { labelOf } from "../rules/commands.js";
import { isProbed, type Probe, probesOf } from "../rules/proof/probes.js";
import { clip, compareText } from "../text/plain.js";
import { changedFiles, costOf, isPresent, type Jobs, Prober } from "./prober.js";

export async function probedLines(
  jobs: Jobs,
  before: Job,
  result: JobResult,
  probing: Probing,
): Promise<Pick<Finding, "unnoticed" | "noticed">> {
  const { repo } = jobs.runner;
  const job = jobs.job(probing.job);
  const usual = jobs.result(job.id) ?? result;
  const deadline = performance.now() + probing.budgetMs;
  const fits = () => performance.now() + costOf(usual) < deadline;
  if (!fits()) return { unnoticed: [] };

  const from = before.overlay ? overlay(repo, before.tree, before.overlay) : before.tree;
  const queue = probesOf((await changedFiles(repo, [from, job.tree], probing.code.filter(isProbed))).filter(isPresent));
  if (queue.length > 0) jobs.runner.say(`probing the changed lines with ${clip(labelOf(job), 60)}`);
  const prober = new Prober(jobs, job, usual);
  const reactionTo = async (probe: Probe, files?: string[]) => {
    const timeoutMs = Math.min(prober.timeoutMs, Math.max(Math.ceil(deadline - performance.now()), 1));
    return prober.react(await prober.run([[probe.path, probe.text()]], files, timeoutMs)).reaction;
  };
  // The change's own tests are the likeliest to notice, so the whole suite is asked only when they do not.
  const near = jobs.result(probing.control)?.attempts.at(-1)?.result === "pass" ? before.files : undefined;
  const [unnoticed, noticed]: [Place[], Place[]] = [[], []];
  try {
    while (queue.length > 0 && fits()) {
      const probe = queue.shift() as Probe;
      const first = await reactionTo(probe, near);
      const reaction = near && first === "passed" ? await reactionTo(probe) : first;
      if (reaction === "silent") queue.unshift(...probe.otherwise);
      else if (reaction !== "passed" && probe.isCoarse) queue.push(...probe.otherwise);
      else (reaction === "passed" ? unnoticed : noticed).push({ path: probe.path, line: probe.line });
    }
  } finally {
    await prober.dispose();
  }
  const inOrder = (places: Place[]) => places.sort((a, b) => compareText(a.path, b.path) || a.line - b.line);
  return { unnoticed: inOrder(unnoticed), noticed: inOrder(noticed) };
}

// After the change's tests failed on the old code: is that failure real, and which changed lines does no test notice?

import { overlay } from "../change/overlay.js";
import { textsAt } from "../change/roles.js";
import { hasCode, type Workspace } from "../environment/workspace.js";
import { allSettled } from "../errors.js";
import type { Attempted, Runner } from "../evidence/attempt.js";
import { keptOutput } from "../evidence/output.js";
import type { Attempt, Finding, Job, JobResult, Place, Probing } from "../generated/types.js";
import { hunksOf } from "../git/diff.js";
import type { Repo } from "../git/repo.js";
import { labelOf } from "../rules/commands.js";
import { isNamedIn, reactionOf } from "../rules/proof/failures.js";
import type { ChangedFile, Probe } from "../rules/proof/probes.js";
import { isProbed, probesOf } from "../rules/proof/probes.js";
import { mixedKindOf } from "../rules/proof/test-parts.js";
import { resultOf } from "../rules/proof/verdict.js";
import { clip, compareText } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";

/** What probing needs of whoever runs the jobs. */
export interface Prober {
  runner: Runner;
  /** How many probes run at once. */
  lanes: number;
  job(id: string): Job;
  known(id: string): JobResult | undefined;
  /** Runs a job, unless it has been run. */
  once(job: Job): Promise<JobResult>;
  again(job: Job): Promise<Attempted>;
  checkout(job: Job): Workspace;
  env: Environment;
}

const MOST_FILES = 100;
/** However many the grade may need, and whatever the budget. */
const MOST_NEEDED = 12;

export async function findingFor(prober: Prober, before: Job, result: JobResult, probing: Probing): Promise<Finding> {
  const { repo } = prober.runner;
  const [job, base] = [prober.job(probing.job), prober.job(probing.base)];
  const found = (outcome: Finding["outcome"], unnoticed: Place[] = []): Finding => ({
    job: job.id,
    outcome,
    unnoticed,
  });
  const outcome = resultOf(result.attempts);
  if (outcome === "flaky") return found("flaky");
  if (outcome === "pass" && !probing.unreached) return found("passes-before");
  const last = result.attempts.at(-1) as Attempt;
  if (!hasCode(repo, job, []) || !hasCode(repo, base, [])) return found("not-loaded");

  const deadline = performance.now() + probing.budgetMs;
  const cost = prober.known(job.id)?.attempts.at(-1)?.ms ?? last.ms;
  const fits = () => performance.now() + cost < deadline;
  const tests = probing.tests.slice(0, MOST_FILES);
  const testText = [...textsAt(repo, job.tree, tests).values()].join("\n");
  const react = (ran: Attempted, counts?: (name: string) => boolean) => {
    const output = ran.text ?? keptOutput(repo, ran.attempt.output)?.join("\n") ?? "";
    return reactionOf(ran, { hasReport: job.report !== undefined, output, counts });
  };

  // An erasure may have taken the output since.
  const isLost = !result.cases && last.result === "fail" && last.output && !keptOutput(repo, last.output);
  const first = react(isLost ? await prober.again(before) : { attempt: last, cases: result.cases });
  let proved = first.reaction === "failed" || first.reaction === "crashed";
  // A test that the change did not touch may have failed by chance, so that is checked whatever it costs.
  const untouched = first.names.length > 0 && !first.names.some((name) => isNamedIn(testText, name));
  if (proved && (untouched || fits())) {
    const { reaction, names } = react(await prober.again(before), (name) => first.names.includes(name));
    if (reaction === "passed" || (first.names.length > 0 && names.length === 0)) return found("flaky");
  }
  // With no test to name, the failure may be one that the base has anyway.
  if (
    proved &&
    before.id !== base.id &&
    (untouched || (first.names.length === 0 && (fits() || prober.known(base.id))))
  ) {
    const { attempts, cases } = await prober.once(base);
    const failsThere = (name: string) => cases?.some((test) => test.name === name && test.outcome !== "passed");
    if (resultOf(attempts) !== "pass" && first.names.every(failsThere)) return found("base-fails");
  }
  if (proved && !fits()) return found("noticed");

  const addedTests = tests
    .flatMap((path) => hunksOf(repo, base.tree, job.tree, path).flatMap(({ added }) => added))
    .join("\n");
  const queue = probesOf(changedFiles(repo, before, job, probing.code));
  const whole = tests.filter((path) => !mixedKindOf(path));
  const atBase = textsAt(repo, base.tree, whole);
  const oldTests = whole.map((path) => [path, atBase.get(path)] as const);
  const unnoticed: Place[] = [];
  let extra = 0;

  const lane = async (mayOverrun: boolean) => {
    const workspace = prober.checkout(job);
    const run = (files: Map<string, string | undefined>, timeoutMs: number) =>
      workspace.run({ ...job, timeoutMs, discard: true }, prober.env, { files });
    const limit = Math.min(job.timeoutMs, 5 * cost + 10_000);
    try {
      while (queue.length > 0 && (fits() || (mayOverrun && !proved && extra++ < MOST_NEEDED))) {
        const probe = queue.shift() as Probe;
        const timeoutMs = proved ? Math.min(limit, Math.ceil(deadline - performance.now())) : limit;
        const edit = [probe.path, probe.text()] as const;
        const ran = await run(new Map([edit]), timeoutMs);
        const { reaction } = react(ran);
        if (reaction === "passed") unnoticed.push({ path: probe.path, line: probe.line });
        // Only a test that the change brought, and that looks at a result, can stand in for the run that did not load.
        const isOwn = (name: string) => isNamedIn(addedTests, name);
        const asserts =
          react(ran, ran.cases?.some(({ name }) => isOwn(name)) ? isOwn : undefined).reaction === "failed";
        if (!proved && asserts) {
          // The checkout must still pass without the probe and, where no report names the test, without the new tests.
          const control = ran.cases || oldTests.length === 0 ? [] : [edit, ...oldTests];
          if ((await run(new Map(control), limit)).attempt.result === "pass") proved = true;
        }
        if (reaction === "silent" || (reaction !== "passed" && !proved)) queue.unshift(...probe.otherwise);
      }
    } finally {
      await workspace.dispose();
    }
  };

  if (queue.length > 0) prober.runner.say(`probing the changed lines with ${clip(labelOf(job), 60)}`);
  // Another checkout pays only for a long queue.
  const lanes = Math.min(prober.lanes, Math.ceil(queue.length / 4));
  await allSettled(Array.from({ length: lanes }, (_, index) => lane(index === 0)));
  return found(
    proved ? "noticed" : "not-loaded",
    unnoticed.sort((a, b) => compareText(a.path, b.path) || a.line - b.line),
  );
}

/** What the change has and the run on the old code lacked. Of very many files, some from all over. */
function changedFiles(repo: Repo, before: Job, job: Job, paths: readonly string[]): ChangedFile[] {
  const from = before.overlay ? overlay(repo, before.tree, before.overlay) : before.tree;
  const probed = paths.filter(isProbed);
  const chosen = probed.filter((_, at) => at % Math.ceil(probed.length / MOST_FILES) === 0);
  const old = textsAt(repo, from, chosen);
  return [...textsAt(repo, job.tree, chosen)].map(([path, text]) => ({
    path,
    text,
    isNew: !old.has(path),
    hunks: hunksOf(repo, from, job.tree, path),
  }));
}

// What the run of a change's tests on the old code proves: was its failure real, or was something only absent there?

import { overlay } from "../change/overlay.js";
import { hasCode } from "../environment/workspace.js";
import type { Attempted } from "../evidence/attempt.js";
import { keptOutput } from "../evidence/output.js";
import type { Attempt, Finding, Job, JobResult, Place, Probing } from "../generated/types.js";
import { labelOf } from "../rules/commands.js";
import { failingIn, isNamedIn, namesWith, type Reacted } from "../rules/proof/failures.js";
import { isSource, presenceChecksIn, readsSource } from "../rules/proof/judges.js";
import { isProbed, newNamesIn, type Probe, resultProbesOf } from "../rules/proof/probes.js";
import { mayAssert } from "../rules/proof/test-changes.js";
import { mixedKindOf } from "../rules/proof/test-parts.js";
import { resultOf } from "../rules/proof/verdict.js";
import { addedLines, sampleOf, surplus, type Versions } from "../rules/proof/versions.js";
import { wordsIn } from "../rules/syntax/tree.js";
import { clip } from "../text/plain.js";
import { preservedFinding } from "./preserving.js";
import { changedFiles, type Edits, isPresent, type Jobs, Prober, reactionTo } from "./prober.js";
import { versionsOf } from "./syntax/versions.js";

/** However many the grade may need, and whatever the budget. */
const MOST_NEEDED = 12;
const MOST_FILES = 100;

type Found = Pick<Finding, "outcome"> & Partial<Finding>;

/** Tries each way to a grade in turn: new tests that need the change, a failing test that it fixes, old tests that run it. */
export async function findingFor(jobs: Jobs, before: Job, result: JobResult, probing: Probing): Promise<Finding> {
  const { repo } = jobs.runner;
  const [job, base] = [jobs.job(probing.job), jobs.job(probing.base)];
  const finding = (found: Found): Finding => ({ job: job.id, unnoticed: [], ...found });
  if (!hasCode(repo, job, []) || !hasCode(repo, base, [])) return finding({ outcome: "not-loaded" });

  const prober = new Prober(jobs, job, jobs.result(job.id) ?? result);
  const byNewTests: Found =
    before.id === base.id && !probing.unreached
      ? { outcome: resultOf(result.attempts) === "pass" ? "passes-before" : "base-fails" }
      : await new FailBefore(jobs, prober, before, probing).find(result).finally(() => prober.dispose());
  if (byNewTests.outcome === "noticed") return finding(byNewTests);
  if (await fixesBase(jobs, job, base, probing)) return finding({ outcome: "fixes" });
  return finding(probing.preserves ? await preservedFinding(jobs, probing, result) : byNewTests);
}

async function fixesBase(jobs: Jobs, job: Job, base: Job, { tests }: Probing): Promise<boolean> {
  const red = jobs.result(base.id);
  if (!red || resultOf(red.attempts) !== "fail") return false;
  const failing = failingIn(red.cases);
  // Where the base names no test, an edit to the tests may be all that mends it.
  if (failing.length === 0) return tests.length === 0 && !red.attempts.at(-1)?.failing;
  return surplus(failing, failingIn((await jobs.once(job)).cases)).length > 0;
}

class FailBefore {
  private readonly job: Job;
  private readonly base: Job;
  /** The test files that are run, until they turn out to need the others. */
  private files: string[] | undefined;
  private tests: Versions[] = [];
  private addedText = "";

  constructor(
    private readonly jobs: Jobs,
    private readonly prober: Prober,
    private readonly before: Job,
    private readonly probing: Probing,
  ) {
    this.job = jobs.job(probing.job);
    this.base = jobs.job(probing.base);
  }

  async find(result: JobResult): Promise<Found> {
    const { jobs, job, base, probing } = this;
    const { repo } = jobs.runner;
    const outcome = resultOf(result.attempts);
    if (outcome === "flaky") return { outcome };
    if (outcome === "pass" && !probing.unreached) return { outcome: "passes-before" };
    this.tests = await versionsOf(repo, [base.tree, job.tree], probing.tests.slice(0, MOST_FILES));
    this.addedText = this.tests.flatMap(addedLines).join("\n");

    const ran = await this.trusted(result);
    if (ran.attempt.result === "pass" && !probing.unreached) return { outcome: "passes-before" };
    const first = reactionTo(repo, job, ran, this.counter());
    const doubt = (await this.showsWrongResult(first)) ? await this.doubtOf(first) : "not-loaded";
    if (!doubt) return { outcome: "noticed" };
    if (doubt === "flaky") return { outcome: doubt };
    const unnoticed = await this.unnoticedUntilOneIsNot();
    return unnoticed ? { outcome: doubt, unnoticed } : { outcome: "noticed" };
  }

  /** Some test files that fail alone on the change as well say nothing of the old code, so all are then run. */
  private async trusted({ attempts, cases, partial }: JobResult): Promise<Attempted> {
    const { jobs, before } = this;
    const attempt = attempts.at(-1) as Attempt;
    const { control } = this.probing;
    const runsApart = partial && control && resultOf((await jobs.once(jobs.job(control))).attempts) === "pass";
    if (partial && !runsApart) return jobs.again({ ...before, files: undefined });
    this.files = partial ? before.files : undefined;
    // An erasure may have taken the output since.
    const isLost =
      !cases && attempt.result === "fail" && attempt.output && !keptOutput(jobs.runner.repo, attempt.output);
    return isLost ? jobs.again(before) : { attempt, cases };
  }

  /** A test counts if the check runs it on the change, and if it did not fail on the base already. */
  private counter(): (name: string) => boolean {
    const red = new Set(failingIn(this.jobs.result(this.base.id)?.cases));
    const own = this.files && this.jobs.result(this.job.id)?.cases;
    const passing = own && new Set(namesWith(own, "passed"));
    // Tape names a failed assertion after what it found, but under its test's name.
    const isRun = (name: string) => !passing || passing.has(name) || [...passing].some((each) => isSibling(each, name));
    return (name) => !red.has(name) && isRun(name);
  }

  /** A test that uses something new also fails on the old code for lack of it, and one that reads the source for its text. */
  private async showsWrongResult({ reaction }: Reacted): Promise<boolean> {
    if (reaction === "silent" || reaction === "passed") return false;
    const paths = sampleOf(this.probing.code, MOST_FILES);
    if (readsSource(this.addedText, paths)) return false;
    const isAsserted = reaction === "asserted";
    const used = new Set(wordsIn(isAsserted ? presenceChecksIn(this.addedText).join("\n") : this.addedText));
    if (used.size === 0) return true;
    const declaring = paths.filter((path) => isProbed(path) && (!isAsserted || isSource(path)));
    const code = await versionsOf(this.jobs.runner.repo, [this.base.tree, this.job.tree], declaring);
    return !newNamesIn(code).some((name) => used.has(name));
  }

  private async doubtOf({ names }: Reacted): Promise<"flaky" | "base-fails" | undefined> {
    const { jobs, before, base, job } = this;
    const text = this.tests.map(({ after }) => after?.text).join("\n");
    // A test that the change did not touch may have failed by chance, so that is checked whatever it costs. Where only
    // some files were run, their run on the change was the second look.
    const untouched = !this.files && names.length > 0 && !names.some((name) => isNamedIn(text, name));
    if (untouched || (!this.files && this.probing.budgetMs > 0)) {
      const again = await jobs.again({ ...before, files: undefined });
      const repeated = reactionTo(jobs.runner.repo, job, again, (name) => names.includes(name));
      if (repeated.reaction === "passed" || (names.length > 0 && repeated.names.length === 0)) return "flaky";
    }
    // If the base fails too, and its tests pass on the change as they were, the change has fixed them.
    const oldTestsPass = !untouched && jobs.result(this.probing.oldTests)?.attempts.at(-1)?.result === "pass";
    if ((!untouched && names.length > 0) || oldTestsPass || this.probing.onlyReproduces) return undefined;
    // With no test of the change's to name, the failure may be one that the base has anyway.
    const { attempts, cases } = await jobs.once(base);
    const failsThere = (name: string) => cases?.some((test) => test.name === name && test.outcome !== "passed");
    return resultOf(attempts) !== "pass" && names.every(failsThere) ? "base-fails" : undefined;
  }

  /** Undefined as soon as a test that the change brought finds a wrong result under a probe. */
  private async unnoticedUntilOneIsNot(): Promise<Place[] | undefined> {
    const { jobs, job, before, prober } = this;
    const { repo } = jobs.runner;
    const from = before.overlay ? overlay(repo, before.tree, before.overlay) : before.tree;
    const code = await changedFiles(repo, [from, job.tree], this.probing.code.filter(isProbed));
    const queue = resultProbesOf(code.filter(isPresent), new Set(wordsIn(this.addedText)));
    if (queue.length > 0) jobs.runner.say(`probing the changed lines with ${clip(labelOf(job), 60)}`);
    const unnoticed: Place[] = [];
    for (let tried = 0; tried < MOST_NEEDED && queue.length > 0; tried++) {
      const probe = queue.shift() as Probe;
      const edit = [probe.path, probe.text()] as const;
      const ran = await prober.run([edit], this.files);
      if (prober.react(ran).reaction === "passed") unnoticed.push({ path: probe.path, line: probe.line });
      else if (await this.isNoticedByNewTest(ran, edit, tried === 0)) return undefined;
      else queue.unshift(...probe.otherwise);
    }
    return unnoticed;
  }

  private async isNoticedByNewTest(ran: Attempted, edit: Edits[number], isFirst: boolean): Promise<boolean> {
    const { prober, files } = this;
    const old = new Set(namesWith(this.jobs.result(this.base.id)?.cases, "passed", "failed"));
    const isOwn = (name: string) => isNamedIn(this.addedText, name) || (old.size > 0 && !old.has(name));
    const telling = this.tests.some(mayAssert) ? ["asserted", "failed"] : ["asserted"];
    const looked = (counts?: (name: string) => boolean) => telling.includes(prober.react(ran, counts).reaction);
    // A checkout that has been used may fail for what earlier runs left in it.
    if (ran.cases?.some(({ name }) => isOwn(name))) return looked(isOwn) && (isFirst || prober.passes([], files));
    // No report names the new tests, so they are known by what the probe does without them.
    const oldTests = this.tests.filter(({ path }) => !mixedKindOf(path));
    const without = oldTests.map(({ path, before }) => [path, before?.text] as const);
    return looked() && prober.passes(without.length > 0 ? [edit, ...without] : []);
  }
}

const isSibling = (one: string, other: string): boolean =>
  one.includes(" > ") && one.slice(0, one.lastIndexOf(" > ")) === other.slice(0, other.lastIndexOf(" > "));

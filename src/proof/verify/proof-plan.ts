// The runs that say what a pass is worth: the base's tests on the new code, and the new tests on the base.

import type { AcceptanceStep, Expect, Probing, ProofPlan, ProofStep } from "../../generated/types.js";
import type { Repo } from "../../git/repo.js";
import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { narrowed } from "../../rules/commands.js";
import { runsTests } from "../../rules/proof/checks.js";
import { groupsOf, type Suspect } from "../../rules/proof/judges.js";
import { isManifest, isSetting, isUpkeep, testMatcher } from "../../rules/proof/paths.js";
import type { World } from "../../rules/world.js";
import { listOf } from "../../text/plain.js";
import { parseDuration } from "../../text/time.js";
import { runnableAt } from "../syntax/versions.js";
import { type Changes, changesOf } from "./changes.js";
import type { JobList, Runnable, Variant } from "./jobs.js";
import { suspectsAt } from "./loaders.js";
import type { Code, Revision } from "./select.js";
import { type Weakened, weakenedBefore } from "./weakened.js";

/** The runs of a plan that gives no grade: the checks alone, or the base's tests as well. */
export type Only = "checks" | "old-tests";

/** A change with all that reading it has shown. */
export interface Study {
  code: Code;
  old: Code;
  changes: Changes;
  /** The files to put back, in groups, each with the test files that load it if no others can. */
  suspects: { group: Suspect[]; files?: string[] }[];
  weakened?: Weakened;
}

/** Undefined where there is no old code to compare with. */
export async function studyOf(
  repo: Repo,
  world: World,
  revision: Revision,
  expect?: Expect,
): Promise<Study | undefined> {
  const { code, old, diff } = revision;
  const { policy } = world;
  if (!old || code.conflicts) return undefined;
  const changes = await changesOf(repo, policy, [old.tree, code.tree], diff.roles, expect);
  const suspects: Study["suspects"] = [];
  const candidates = [...new Set([...changes.code, ...diff.roles.other])];
  for (const group of groupsOf(suspectsAt(repo, policy, old.tree, candidates))) {
    const readers = group.every(({ readers }) => readers.length > 0) ? group.flatMap(({ readers }) => readers) : [];
    // A module that is all the changed code, put back, gives the base again.
    const isAll = changes.code.every(
      (path) => group.some((each) => each.path === path) || isUpkeep(path) || isManifest(path),
    );
    if (!isAll || group.some(({ isLikely }) => isLikely))
      suspects.push({
        group,
        files: await runnableAt(repo, old.tree, readers.every(testMatcher(policy)) ? [...new Set(readers)] : []),
      });
  }
  const weakened = old.commit && changes.code.length > 0 ? await weakenedBefore(repo, world, old.commit) : undefined;
  return { code, old, changes, suspects, weakened };
}

const budgetOf = ({ config }: Policy): number => parseDuration(config.proof?.budget ?? "2m");

/** The change with the tests and settings of its base, and with `more` of the base's files. */
function withOldTests({ code, old, changes }: Study, more: string[] = []): Variant {
  const paths = [...changes.tests, ...changes.scripts, ...more];
  const label = `with the base's ${more.length > 0 ? listOf(more, 2) : "tests"}`;
  return paths.length + changes.parts.length === 0
    ? code
    : { ...code, overlay: { ...old, paths, parts: changes.parts }, label };
}

export interface Commands {
  all: Runnable[];
  /** Those that a claimant says fail on the old code, whatever they are. */
  promised: Runnable[];
}

export function proofPlanFor(
  jobs: JobList,
  policy: Policy,
  { diff }: Revision,
  study: Study | undefined,
  { all, promised }: Commands,
  { only, expect }: { only?: Only; expect?: Expect },
): ProofPlan {
  const { code, added, deleted } = study?.changes ?? diff.roles;
  const changes = code.length > 0 ? "code" : diff.paths.length > 0 ? "no-code" : "nothing";
  const plan = { changes, expect, ungraded: only && true } as const;
  if (!study) return { ...plan, steps: [] };

  const isPromised = (command: Runnable) => promised.some(({ run }) => run === command.run);
  const testing = all.filter((command) => runsTests(policy, command) || isPromised(command));
  const budgetMs = Math.floor(budgetOf(policy) / testing.length);
  const steps = all.flatMap((command): ProofStep[] => {
    const step = judgingStep(jobs, study, command, runsTests(policy, command), budgetMs > 0);
    if (!testing.includes(command)) return step.oldTests || step.putBack || step.earlier ? [step] : [];
    const grades = !only && changes === "code";
    if (!grades && !isPromised(command)) return [step];
    const preserves = grades && step.grades && expect === "refactor" && !study.changes.needsNoProbes;
    return [provingStep(jobs, study, command, step, { budgetMs, preserves, testPaths: policy.testPaths })];
  });
  const { onlyProse, needsNoProbes, written } = study.changes;
  return {
    ...plan,
    steps,
    onlyProse: onlyProse || undefined,
    needsNoProbes: needsNoProbes || undefined,
    tests: written,
    lostFiles: deleted.length > added.length ? deleted.slice(0, 50) : undefined,
  };
}

/** The runs of one check in which all that judges comes from the base. */
function judgingStep(jobs: JobList, study: Study, command: Runnable, grades: boolean, confirm: boolean): ProofStep {
  const { code, old, changes, suspects, weakened } = study;
  const { check, report } = command;
  const job = jobs.add(code, command);
  const onBase = (ifFailed: string) => jobs.add({ ...old, label: "on the base" }, command, { ifFailed });
  const base = onBase(job);
  if (check === undefined) return { job, base, grades };

  const add = (variant: Variant, files?: string[]) => {
    const id = jobs.add(variant, command, { ifPassed: job, confirm, files });
    onBase(id);
    return id;
  };
  // A linter keeps the change's tests, which are part of what it checks.
  const settings = { ...changes, tests: [], parts: changes.parts.filter((path) => !path.endsWith(".rs")) };
  const judged = grades ? study : { ...study, changes: settings };
  const variant = withOldTests(judged);
  // Where tests were only added, the old ones ran beside them, if a report can show that or the files run apart.
  const ranAlready =
    (changes.onlyAddsTests && report !== undefined) || (command.only && changes.oldFiles?.length === 0);
  const isSpared = variant === code || (grades && ranAlready);
  const oldTests = isSpared ? undefined : add(variant, changes.oldFiles);

  const putBack = suspects
    .filter(({ group, files }) => grades || (!files && group.some(({ isLikely }) => isLikely)))
    .map(({ group, files }) => {
      const paths = group.map(({ path }) => path);
      return { job: add(withOldTests(judged, paths), files), paths, isLikely: group.some(({ isLikely }) => isLikely) };
    });

  const pinned = weakened?.earlier.filter(({ path }) => grades || isSetting(path) || isManifest(path)) ?? [];
  const withEarlier = (under: Variant, label: string): Variant => ({
    ...under,
    overlay: { ...(under.overlay ?? { ...old, paths: [] }), earlier: pinned },
    label: `${label}with the tests that earlier requests edited`,
  });
  const earlierJob = pinned.length > 0 ? add(withEarlier(variant, ""), weakened?.files) : undefined;
  const earlier = earlierJob && {
    job: earlierJob,
    base: jobs.add(withEarlier(old, "on the base, "), command, { ifFailed: earlierJob, files: weakened?.files }),
    paths: pinned.map(({ path }) => path),
  };
  const needsBase = grades && report !== undefined && !changes.onlyProse;
  return {
    check,
    job,
    base,
    oldTests,
    putBack: putBack.length > 0 ? putBack : undefined,
    earlier: earlier || undefined,
    needsBase: needsBase || undefined,
    grades,
  };
}

/** Adds the run of the change's tests on the old code. Where no test changed, that is the base's own run. */
function provingStep(
  jobs: JobList,
  study: Study,
  command: Runnable,
  step: ProofStep,
  { budgetMs, preserves, testPaths }: { budgetMs: number; preserves: boolean; testPaths: string[] },
): ProofStep {
  const { code, old, changes } = study;
  const { tests, scripts, parts, other, added } = changes;
  const probing: Probing = {
    job: step.job,
    base: step.base,
    code: changes.code,
    tests: [...tests, ...scripts, ...parts],
    unreached: added.some((path) => parts.includes(path)) || undefined,
    oldTests: step.oldTests,
    onlyReproduces: !step.grades || undefined,
    preserves: preserves ? { overlay: withOldTests(study).overlay, testPaths } : undefined,
    budgetMs,
  };
  if (probing.tests.length === 0) {
    jobs.add(old, command, { ifFailed: step.job, probing });
    return { ...step, before: step.base, needsBase: true };
  }
  // Everything but the code is the change's, so that only the code can be why a test fails.
  const overlay = { ...code, paths: [...tests, ...scripts, ...other], parts };
  const newTests: Variant = { ...old, overlay, label: "on the base, with the change's tests" };
  const files = command.only && changes.newFiles?.length ? changes.newFiles : undefined;
  // Test files that fail without the others, whatever the code, say nothing of the old code.
  const alone = { ...narrowed({ ...command, files }), files: undefined, only: undefined };
  const control = files && jobs.add({ ...code, label: `for ${listOf(files, 2)} alone` }, alone, { ifPassed: step.job });
  return {
    ...step,
    before: jobs.add(newTests, command, { ifPassed: step.job, probing: { ...probing, control }, files }),
  };
}

/** The requester's tests go over the base's, so that nothing the change did to tests or scripts can keep them from running. */
export function acceptanceSteps(
  jobs: JobList,
  { code, old = code, head }: Revision,
  study: Study | undefined,
  request: Entry<"request">,
  commands: Runnable[],
): AcceptanceStep[] {
  const { accept, check } = request.body;
  const variant = study && withOldTests(study);
  const oldTests = variant?.overlay && variant;
  const named = commands.filter((command) => command.check === check && check !== undefined);
  return (named.length > 0 ? named : commands).map((command) => {
    const add = (under: Variant, label: string, terms?: Parameters<JobList["add"]>[2]) =>
      jobs.add({ ...under, accept, label: `with the acceptance tests${label}` }, command, terms);
    jobs.add(code, command);
    const job = add(oldTests ?? code, "");
    const before = add(old, ", on the base", { ifPassed: job });
    return {
      request: request.id,
      check: command.check,
      job,
      oldTests: oldTests && jobs.add(oldTests, command, { ifFailed: job }),
      withNewTests: oldTests && add(code, " and the change's", { ifFailed: job }),
      before,
      base: jobs.add({ ...old, label: "on the base" }, command, { ifFailed: before }),
      head: head && add(head, ", on the branch alone", { ifFailed: job }),
    };
  });
}

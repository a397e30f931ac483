// Whether the old tests really run what a refactoring changed.

import { overlay } from "../change/overlay.js";
import type { Finding, JobResult, Probing } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { askGit, splitNul } from "../git/run.js";
import { labelOf } from "../rules/commands.js";
import { namesOf } from "../rules/proof/judges.js";
import { isManifest, isUpkeep, matcher } from "../rules/proof/paths.js";
import { type Piece, piecesOf } from "../rules/proof/preserved.js";
import { renamesIn } from "../rules/proof/renames.js";
import { resultOf } from "../rules/proof/verdict.js";
import { clip } from "../text/plain.js";
import { changedFiles, costOf, type Jobs, Prober } from "./prober.js";
import { runnableAt } from "./syntax/versions.js";

/** Most of a run as quick as this is the runner starting, so fewer files would save nothing. */
const QUICK_MS = 2500;
const MOST_NEAR = 3;

export async function preservedFinding(
  jobs: Jobs,
  { job: id, base, code, oldTests, preserves }: Probing,
  fallback: JobResult,
): Promise<Pick<Finding, "outcome" | "unnoticed">> {
  const { repo } = jobs.runner;
  const job = { ...jobs.job(id), overlay: preserves?.overlay };
  const old = jobs.result(oldTests);
  if (old && resultOf(old.attempts) === "fail" && !jobs.result(id)?.attempts.at(-1)?.failing)
    return { outcome: "not-run", unnoticed: [] };

  const paths = code.filter((path) => !isManifest(path) && !isUpkeep(path));
  const files = await changedFiles(repo, [jobs.job(base).tree, job.tree], paths);
  const pieces = piecesOf(files, renamesIn(files).names, id);
  const unrun = (some: Piece[]) => ({
    outcome: "not-run" as const,
    unnoticed: some.map(({ path, line }) => ({ path, line })),
  });
  const unmutated = pieces.filter(({ mutants }) => mutants.length === 0);
  if (unmutated.length > 0 || paths.length === 0) return unrun(unmutated);

  if (pieces.length > 0) jobs.runner.say(`probing the changed functions with ${clip(labelOf(job), 60)}`);
  const tree = job.overlay ? overlay(repo, job.tree, job.overlay) : job.tree;
  const usual = jobs.result(id) ?? fallback;
  const isSlow = costOf(usual) > QUICK_MS;
  const prober = new Prober(jobs, job, usual, true);
  /** The sets of test files that noticed something, each of which must also pass with no probe. */
  const relied = new Map<string, string[] | undefined>();
  let runs = 0;
  const isNoticed = async (piece: Piece, near: string[] | undefined): Promise<boolean> => {
    for (const probe of piece.mutants) {
      runs++;
      const { reaction } = prober.react(await prober.run([[probe.path, probe.text()]], near));
      if (reaction === "passed" || reaction === "silent") {
        // The nearest tests get one try, since the whole suite has to follow anyway.
        if (near) return false;
        continue;
      }
      relied.set(String(near), near);
      return true;
    }
    return false;
  };
  try {
    for (const piece of pieces) {
      const near = isSlow && job.only ? await testsNear(repo, tree, preserves?.testPaths ?? [], piece) : undefined;
      if (!(near && (await isNoticed(piece, near))) && !(await isNoticed(piece, undefined))) return unrun([piece]);
    }
    // One whole run in a fresh checkout of the change's own tree is the run that has already passed, but for the probe.
    if (runs === 1 && relied.has("undefined") && !job.overlay) return { outcome: "preserved", unnoticed: [] };
    for (const near of relied.values()) if (!(await prober.passes([], near))) return unrun([]);
    return { outcome: "preserved", unnoticed: [] };
  } finally {
    await prober.dispose();
  }
}

/** A few test files that name the function or, failing that, its module. */
async function testsNear(repo: Repo, tree: string, testPaths: string[], { name, path }: Piece) {
  const isTest = matcher(testPaths);
  for (const word of [...(name && name !== "exports" ? [name] : []), ...namesOf(path)]) {
    const found = askGit(repo, ["grep", "-l", "-z", "-I", "-F", "-w", "--no-color", "--full-name", "-e", word, tree]);
    const paths = splitNul(found ?? "").map((row) => row.slice(tree.length + 1));
    const near = await runnableAt(repo, tree, paths.filter(isTest).slice(0, MOST_NEAR));
    if (near) return near;
  }
  return undefined;
}

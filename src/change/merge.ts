import { privately } from "../git/private-objects.js";
import type { Repo } from "../git/repo.js";
import { gitFailure, runGit, splitNul } from "../git/run.js";
import { codeTree } from "../git/trees.js";

export type Merged = { tree: string; conflicts?: undefined } | { tree?: undefined; conflicts: string[] };

/** The code that merging two commits gives. Nothing is checked out, and the user's own git never sees the result. */
export function mergedCode(repo: Repo, target: string, head: string, notCode: readonly string[]): Merged {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", target, head];
  // The same merge must come out in every clone.
  const pinned = [
    "merge.renames=true",
    "merge.directoryRenames=conflict",
    "merge.renormalize=false",
    "merge.loop.driver=true",
  ];
  const result = runGit(privately(repo), [...pinned.flatMap((pair) => ["-c", pair]), ...args]);
  const [tree, ...paths] = splitNul(result.stdout.toString());
  if (!tree || (result.status !== 0 && result.status !== 1)) throw gitFailure(repo, args, result);
  const conflicts = [...new Set(paths)].filter((path) => !notCode.some((skip) => `${path}/`.startsWith(`${skip}/`)));
  const isClean = result.status === 0 || (paths.length > 0 && conflicts.length === 0);
  return isClean ? { tree: codeTree(repo, tree, notCode) } : { conflicts };
}

// Trees: what they hold, and commits' trees less what is not code.
import { describeObjects, emptyTree, readObjects } from "./objects.js";
import { privately } from "./private-objects.js";
import type { Repo } from "./repo.js";
import { DURABLE, type GitContext, git, gitBytes, runGit, splitNul } from "./run.js";

/** Each tree less the paths in `notCode`. */
export function codeTrees(repo: Repo, trees: readonly string[], notCode: readonly string[]): string[] {
  const found = describeObjects(
    repo,
    trees.flatMap((tree) => notCode.map((path) => `${tree}:${path}`)),
  );
  return trees.map((tree, row) => {
    const present = notCode.filter((_, column) => found[row * notCode.length + column]);
    // Paths are compared as bytes, so that names in any encoding survive the rewrite.
    const paths = present.map((path) => Buffer.from(path).toString("latin1").split("/"));
    return paths.length === 0 ? tree : without(repo, tree, paths);
  });
}

export const codeTree = (repo: Repo, tree: string, notCode: readonly string[]): string =>
  codeTrees(repo, [tree], notCode)[0] ?? tree;

function without(repo: Repo, tree: string, paths: string[][]): string {
  const listing = gitBytes(repo, ["ls-tree", "--full-tree", "-z", tree]).toString("latin1");
  const kept = splitNul(listing).flatMap((line) => {
    const name = line.slice(line.indexOf("\t") + 1);
    const below = paths.filter(([step]) => step === name).map((path) => path.slice(1));
    if (below.length === 0) return [`${line}\0`];
    if (below.some((path) => path.length === 0)) return [];
    const subtree = without(repo, line.split(/[ \t]/)[2] ?? "", below);
    return subtree === emptyTree(repo) ? [] : [`040000 tree ${subtree}\t${name}\0`];
  });
  return git(privately(repo), [...DURABLE, "mktree", "-z", "--missing"], {
    input: Buffer.from(kept.join(""), "latin1"),
  });
}

/** A file of a commit or tree, or undefined. With an empty `rev`, the staged file. */
export function fileAt(repo: GitContext, rev: string, path: string): Buffer | undefined {
  const [info] = describeObjects(repo, [`${rev}:${path}`]);
  return info?.type === "blob" ? readObjects(repo, [info]).next().value : undefined;
}

export interface TreeFile {
  mode: string;
  oid: string;
  size: number;
  path: string;
}

/** The files and submodules of a commit or tree, under the given paths or everywhere. */
export function filesAt(repo: GitContext, rev: string, ...paths: string[]): TreeFile[] {
  const output = git(repo, [
    "--literal-pathspecs",
    "ls-tree",
    "-r",
    "-z",
    "--long",
    "--full-tree",
    rev,
    "--",
    ...paths,
  ]);
  return splitNul(output).map((line) => {
    const tab = line.indexOf("\t");
    const [mode = "", , oid = "", size] = line.slice(0, tab).split(/ +/);
    return { mode, oid, size: Number(size) || 0, path: line.slice(tab + 1) };
  });
}

/** The work tree's files that match pathspecs: those tracked, and those that are not ignored. */
export const workTreeFiles = (repo: GitContext, pathspecs: readonly string[]): string[] =>
  [...new Set(splitNul(git(repo, ["ls-files", "-z", "-co", "--exclude-standard", "--", ...pathspecs])))].sort();

/** Whether this clone has a tree and everything in it. */
export const isComplete = (repo: GitContext, tree: string): boolean =>
  runGit(repo, ["rev-list", "--objects", "--quiet", "--missing=allow-promisor", tree]).status === 0;

import { commitPatchIds } from "../git/diff.js";
import { listCommits } from "../git/history.js";
import { codeTrees } from "../git/trees.js";
import type { Policy } from "../policy/policy.js";
import type { CodeCommit } from "../rules/claims/links.js";
import type { Session } from "../session/session.js";

// Patch ids cost a diff each. Older commits are still linked by their messages and their trees.
const OWN_PATCHES = 300;
const BRANCH_PATCHES = 30;

/**
 * The commits that these `git rev-list` arguments select, parents first, with all that can link them to claims.
 * `branchBase` is where their branch starts, if it is known.
 */
export function codeCommits(
  { repo }: Session,
  { notCode }: Policy,
  selection: readonly string[],
  branchBase?: string,
): CodeCommit[] {
  const commits = listCommits(repo, selection);
  const recent = commits.slice(-OWN_PATCHES);
  const ids = recent.map(({ id }) => id);
  const trees = codeTrees(
    repo,
    recent.map(({ tree }) => tree),
    notCode,
  );
  const own = commitPatchIds(repo, ids, notCode);
  // The first commit of a branch has one patch, however it is reckoned.
  const later = branchBase ? recent.slice(-BRANCH_PATCHES).filter(({ parents }) => parents.join() !== branchBase) : [];
  const branch = commitPatchIds(
    repo,
    later.map(({ id }) => id),
    notCode,
    branchBase,
  );
  return commits.map((commit, index) => ({
    ...commit,
    tree: trees[index - (commits.length - recent.length)] ?? commit.tree,
    patches: [...new Set([own.get(commit.id), branch.get(commit.id)])].filter((id) => id !== undefined),
  }));
}

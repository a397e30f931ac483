import { defaultBranch } from "./default-branch.js";
import { askGit, DURABLE, type GitContext, git, splitLines } from "./run.js";

/** The object that a revision names, or undefined. */
export const resolve = (repo: GitContext, rev: string): string | undefined =>
  askGit(repo, ["rev-parse", "--quiet", "--verify", "--end-of-options", rev]);

export const resolveCommit = (repo: GitContext, rev: string): string | undefined => resolve(repo, `${rev}^{commit}`);

/** Moves a ref only if it is still at `from`; undefined means that it must not exist. */
export function swapRef(repo: GitContext, ref: string, to: string, from: string | undefined): void {
  git(repo, [...DURABLE, "update-ref", ref, to, from ?? ""]);
}

export function setRef(repo: GitContext, ref: string, to: string): void {
  git(repo, [...DURABLE, "update-ref", ref, to]);
}

export function deleteRefs(repo: GitContext, refs: readonly string[]): void {
  if (refs.length > 0) git(repo, ["update-ref", "--stdin"], { input: refs.map((ref) => `delete ${ref}\n`).join("") });
}

/** Ref name to object id, for the refs that match the patterns. */
export function listRefs(repo: GitContext, ...patterns: string[]): Map<string, string> {
  const lines = splitLines(git(repo, ["for-each-ref", "--format=%(refname) %(objectname)", ...patterns]));
  return new Map(lines.map((line) => line.split(" ") as [string, string]));
}

export const isAncestor = (repo: GitContext, ancestor: string, descendant: string): boolean =>
  ancestor === descendant || askGit(repo, ["merge-base", "--is-ancestor", ancestor, descendant]) !== undefined;

export const mergeBase = (repo: GitContext, a: string, b: string): string | undefined =>
  askGit(repo, ["merge-base", a, b]);

export const currentBranch = (repo: GitContext): string | undefined =>
  askGit(repo, ["symbolic-ref", "--quiet", "HEAD"])?.replace(/^refs\/heads\//, "");

/** The tip of the branch that work is merged into: the remote's copy where there is one. */
export const defaultBranchTip = (
  repo: GitContext,
  remote: string,
  configured: string | undefined,
): string | undefined => defaultBranch(repo, remote, configured)?.tip;

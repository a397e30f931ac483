import { defaultBranch } from "./default-branch.js";
import { fromRefFiles } from "./plain-files.js";
import { askGit, DURABLE, type GitContext, git, splitLines } from "./run.js";

/** The object that a revision names, or undefined. */
export function resolve(repo: GitContext, rev: string): string | undefined {
  const plain = rev.startsWith("refs/loop") ? fromRefFiles(repo, (refs) => refs.read(rev)) : undefined;
  return plain ? plain.tip : askGit(repo, ["rev-parse", "--quiet", "--verify", "--end-of-options", rev]);
}

/** Git lets HEAD and a branch hold nothing but a commit. */
export function resolveCommit(repo: GitContext, rev: string): string | undefined {
  const ref = rev === "HEAD" || rev.startsWith("refs/heads/") ? fromRefFiles(repo, (refs) => refs.read(rev)) : {};
  const isBranch = (ref?.target ?? "refs/heads/").startsWith("refs/heads/");
  return (isBranch && ref?.tip) || resolve(repo, `${rev}^{commit}`);
}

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

export function currentBranch(repo: GitContext): string | undefined {
  const plain = fromRefFiles(repo, (refs) => refs.read("HEAD"));
  return (plain ? plain.target : askGit(repo, ["symbolic-ref", "--quiet", "HEAD"]))?.replace(/^refs\/heads\//, "");
}

/** The tip of the branch that work is merged into: the remote's copy where there is one. */
export const defaultBranchTip = (
  repo: GitContext,
  remote: string,
  configured: string | undefined,
): string | undefined => defaultBranch(repo, remote, configured)?.tip;

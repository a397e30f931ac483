// Makes commits and merges without a work tree. No branch moves.

import { isAncestor } from "./refs.js";
import { remembered } from "./remembered.js";
import type { Repo } from "./repo.js";
import { DURABLE, git, gitFailure, runGit, splitNul, withoutPrivateObjects } from "./run.js";
import { gitUser } from "./user.js";

export interface Author {
  name: string;
  email: string;
  /** As git takes it in GIT_AUTHOR_DATE. Now, by default. */
  date?: string;
}

export function committerOf(repo: Repo): Author {
  const [, name = "", email = ""] = /^(.*) <(.*)>$/.exec(gitUser(repo).committer) ?? [];
  return { name, email };
}

/** A signing program may wait for a passphrase that nobody is there to give. */
const SIGNING_MS = 60_000;

export function makeCommit(
  repo: Repo,
  commit: { tree: string; parents: readonly string[]; message: string; author?: Author; sign?: boolean },
): string {
  const { tree, parents, message, author, sign } = commit;
  const { name, email } = committerOf(repo);
  const args = [
    ...[...DURABLE, "-c", `user.name=${name}`, "-c", `user.email=${email}`, "-c", "i18n.commitEncoding=UTF-8"],
    ...["commit-tree", sign ? "-S" : "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree],
  ];
  const env = author && { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email, GIT_AUTHOR_DATE: author.date };
  const input = `${message.trimEnd()}\n`;
  return git(withoutPrivateObjects(repo), args, { input, env, timeoutMs: sign ? SIGNING_MS : undefined });
}

export const holds = (repo: Repo, tip: string, commit: string): boolean =>
  tip === commit || remembered(repo, [tip, commit], "holds", () => isAncestor(repo, commit, tip));

/**
 * A commit with `tip`'s files, into which what was made on `base` merges as just that change. Once a branch has been
 * rewritten, `base` is no longer in it, and a plain merge would bring back all that `base` has. Git 2.39 takes no merge base.
 */
export const graft = (repo: Repo, tip: string, base: string): string =>
  holds(repo, tip, base)
    ? tip
    : remembered(repo, [tip, base], "graft", () =>
        makeCommit(repo, { tree: `${tip}^{tree}`, parents: [tip, base], message: "Stand in for the target" }),
      );

/** With conflicts, the tree has markers in those paths. */
export function mergeTrees(repo: Repo, ours: string, theirs: string): { tree: string; conflicts: string[] } {
  const args = [...DURABLE, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const result = runGit(withoutPrivateObjects(repo), args);
  const [tree, ...paths] = splitNul(result.stdout.toString());
  if (!tree || (result.status !== 0 && result.status !== 1)) throw gitFailure(repo, args, result);
  // A conflict over a folder's new name is in no file.
  return { tree, conflicts: result.status === 1 && paths.length === 0 ? ["a folder's name"] : [...new Set(paths)] };
}

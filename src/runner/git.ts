// The runner's commits, merges and pushes. Questions go to the native wrapper, which does not wait on a silent command.

import { type SimpleGit, simpleGit } from "simple-git";
import { refused } from "../errors.js";
import { ownEnvironment } from "../evidence/command.js";
import type { Repo } from "../git/repo.js";
import { DURABLE, git, gitFailure, NO_PROMPTS, runGit, splitNul, withoutPrivateObjects } from "../git/run.js";
import { gitUser } from "../git/user.js";
import type { Environment } from "../text/secrets.js";

export function gitIn(dir: string, callerEnv: Environment): SimpleGit {
  const env = { ...ownEnvironment(callerEnv), ...NO_PROMPTS };
  return simpleGit({
    baseDir: dir,
    // It is the user's own environment, in which their remotes are known to work.
    allowEnvironment: Object.keys(env),
    // Left alone, it takes a failure that prints nothing for a success.
    errors: (error, { exitCode, stdErr, stdOut }) =>
      error ?? (exitCode === 0 ? undefined : Buffer.concat([...stdErr, ...stdOut, Buffer.from(`\nexit ${exitCode}`)])),
  }).env(env);
}

/** The work tree that has this branch checked out, if one does. */
export function checkedOutAt(repo: Repo, branch: string): string | undefined {
  return git(repo, ["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]) || undefined;
}

export function requireNoUncommittedWork(repo: Repo, branch: string): void {
  const dir = checkedOutAt(repo, branch);
  if (!dir || !git({ cwd: dir, env: ownEnvironment(repo.env) }, ["status", "--porcelain", "--untracked-files=no"]))
    return;
  throw refused(
    "uncommitted-work",
    `${branch} is checked out with uncommitted work, so it cannot move`,
    "commit or stash that work, or leave --into out",
  );
}

/** A commit that merges `head` into `tip`, or the paths that keep it from being made. No branch moves. */
export function mergeCommit(repo: Repo, tip: string, head: string, message: string): string | string[] {
  const lasting = withoutPrivateObjects(repo);
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", tip, head];
  const result = runGit(lasting, args);
  const [tree, ...conflicts] = splitNul(result.stdout.toString());
  if (!tree) throw gitFailure(repo, args, result);
  if (result.status !== 0) return [...new Set(conflicts)];
  const settings = Object.entries(authorOf(repo)).flatMap(([key, value]) => ["-c", `user.${key}=${value}`]);
  return git(lasting, [...DURABLE, ...settings, "commit-tree", "--no-gpg-sign", "-p", tip, "-p", head, tree], {
    input: message,
  });
}

export function authorOf(repo: Repo): { name: string; email: string } {
  const [, name = "", email = ""] = /^(.*) <(.*)>$/.exec(gitUser(repo).committer) ?? [];
  return { name, email };
}

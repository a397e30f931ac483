// Finds what an agent's work holds that is not the agent's, or must not land.

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type ChangedFile, changedLines } from "../../git/diff.js";
import { describeObjects } from "../../git/objects.js";
import { resolveCommit } from "../../git/refs.js";
import { makeCommit } from "../../git/replay.js";
import type { Repo } from "../../git/repo.js";
import { askGit, runGit } from "../../git/run.js";
import { unheldEdits } from "../../git/snapshot.js";
import { submodulesIn } from "../../git/submodules.js";
import { fileAt } from "../../git/trees.js";
import { hasConflictMarker, LARGEST_FILE_BYTES, newCredentialFinder } from "../../rules/run/unfit.js";
import type { Landing } from "../delivery/landing.js";

export interface Unfit {
  path?: string;
  /** What is wrong and what to do about it. It never quotes the file. */
  problem: string;
}

const GITLINK = "160000";

/** The new files that the user's clone ignores. A merge would write over the user's own copy without a word. */
export function ignoredByUser(repo: Repo, files: readonly ChangedFile[]): string[] {
  const added = files.flatMap(({ path, was }) => (was ? [] : path));
  if (added.length === 0 || !repo.workTree) return [];
  const ask = (paths: string[]) =>
    runGit(repo, ["check-ignore", "--no-index", "--verbose", "-z", "--stdin"], {
      input: paths.map((path) => `./${path}\0`).join(""),
    });
  // One path behind a link, or in a submodule, fails the whole question.
  const all = ask(added);
  const answers = (all.status ?? 2) <= 1 ? [all] : added.map((path) => ask([path]));
  const fields = answers.flatMap(({ stdout }) => stdout.toString().split("\0").slice(0, -1));
  return fields.flatMap((source, at) => {
    const [pattern = "", path = ""] = [fields[at + 2], fields[at + 3]?.slice(2)];
    if (at % 4 !== 0 || pattern.startsWith("!")) return [];
    // The work may be to stop ignoring it.
    const isUnignored = basename(source) === ".gitignore" && files.some((file) => file.path === source);
    return isUnignored && !existsSync(join(repo.cwd, path)) ? [] : path;
  });
}

const UNDER_WAY = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  MERGE_HEAD: "merge",
};

/** `ours` is the merge that the runner began, which the agent need not commit. */
export function halfDone(inner: Repo, ours: string | undefined): Unfit[] {
  return Object.entries(UNDER_WAY)
    .filter(
      ([file]) =>
        existsSync(join(inner.gitDir, file)) && !(file === "MERGE_HEAD" && resolveCommit(inner, file) === ours),
    )
    .map(([, what]) => ({ problem: `a ${what} is left half done: finish it, or run git ${what} --abort` }));
}

export function unfitAmong(
  { session }: Landing,
  inner: Repo,
  { base, tree, files, leftOut }: { base: string; tree: string; files: ChangedFile[]; leftOut: string[] },
): Unfit[] {
  const unfit: Unfit[] = [];
  const found = (path: string, what: string) => unfit.push({ path, problem: `${path} ${what}` });
  const NESTED = "is a repository of its own, which a commit cannot hold: remove its .git, or the folder";
  for (const path of leftOut) found(path, path.endsWith("/") ? NESTED : "cannot be read");
  for (const { path, under } of unheldEdits(inner))
    unfit.push({
      problem: `${path} is edited ${under === "submodule" ? "inside a submodule" : `under ${under}`}, where no commit holds that`,
    });

  const links = files.filter(({ is }) => is?.mode === GITLINK);
  const declared = links.length > 0 ? submodulesIn(inner, inner.cwd).map(({ path }) => path) : [];
  for (const { path, is } of links) {
    if (!declared.includes(path)) found(path, NESTED);
    else if (isOnlyHere(inner, path, is?.oid ?? "")) found(path, "is at a commit that exists only in this work tree");
  }

  const blobs = files.filter(({ is }) => is && is.mode !== GITLINK);
  const sizes = describeObjects(
    inner,
    blobs.flatMap(({ is, was }) => [is?.oid ?? "", was?.oid ?? is?.oid ?? ""]),
  );
  const large = blobs.filter((_, at) => (sizes[2 * at]?.size ?? 0) > LARGEST_FILE_BYTES);
  for (const [at, { path, was }] of blobs.entries()) {
    const [size = 0, before = 0] = [sizes[2 * at]?.size, was && sizes[2 * at + 1]?.size];
    if (size > LARGEST_FILE_BYTES && before <= LARGEST_FILE_BYTES)
      found(
        path,
        `has ${Math.round(size / 2 ** 20)} MB, and the most is ${LARGEST_FILE_BYTES / 2 ** 20}: delete it, or ignore it`,
      );
  }
  if (blobs.length === large.length) return unfit;

  const commit = makeCommit(inner, { tree, parents: [base], message: "The agent's files" });
  const isOld = (line: string) =>
    askGit(inner, ["grep", "--quiet", "--fixed-strings", "-f", "-", base, "--"], {
      input: Buffer.from(line.replaceAll("\0", "").trim(), "latin1"),
    }) !== undefined;
  const findCredential = newCredentialFinder(session.env, isOld);
  const except = large.map(({ path }) => path);
  for (const { path, added } of changedLines(inner, [[commit]], { asText: true, except }).get(commit) ?? []) {
    const credential = findCredential(added);
    if (credential) found(path, `holds ${credential}: take it out, and have a test make its sample when it runs`);
    else if (hasConflictMarker(added) && !hasConflictMarker(String(fileAt(inner, base, path) ?? "").split("\n")))
      found(path, "has conflict markers");
  }
  return unfit;
}

/** A commit that the agent made in a submodule. One that it fetched is on a remote's branch or a tag. */
function isOnlyHere(inner: Repo, path: string, commit: string): boolean {
  const module = { cwd: join(inner.cwd, path), env: inner.env };
  if (!existsSync(join(module.cwd, ".git/objects", commit.slice(0, 2), commit.slice(2)))) return false;
  return runGit(module, ["for-each-ref", "--contains", commit, "refs/remotes", "refs/tags"]).stdout.length === 0;
}

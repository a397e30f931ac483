import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { remembered } from "./remembered.js";
import { asLines, type GitContext, git, splitLines, splitNul } from "./run.js";
import { withScratchDir } from "./scratch.js";

// A patch id hashes the text of a diff, so nothing in the user's settings may change that text.
const PINNED_CONFIG = ["-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false"];
const PINNED_ENV = { GIT_DIFF_OPTS: undefined, GIT_LITERAL_PATHSPECS: undefined };
const COMPARE = ["diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
const PATCH = [
  ...PINNED_CONFIG,
  ...COMPARE,
  ...["-U3", "--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic", "--full-index"],
  ...["--src-prefix=a/", "--dst-prefix=b/"],
];

const except = (notCode: readonly string[]) => [
  "--",
  ":(top)",
  ...notCode.map((path) => `:(top,exclude,literal)${path}`),
];

export const changedPaths = (repo: GitContext, from: string, to: string, notCode: readonly string[]): string[] =>
  splitNul(
    remembered(repo, [from, to], ["paths", notCode], () =>
      git(repo, [...COMPARE, "--name-only", "-z", from, to, ...except(notCode)], { env: PINNED_ENV }),
    ),
  );

export const diffText = (repo: GitContext, from: string, to: string, notCode: readonly string[]): string =>
  git(repo, [...PATCH, from, to, ...except(notCode)], { env: PINNED_ENV });

/** The verbatim patch id between two commits or trees; undefined when no code differs. */
export const patchId = (repo: GitContext, from: string, to: string, notCode: readonly string[]): string | undefined =>
  from === to
    ? undefined
    : remembered(repo, [from, to], ["patch", notCode], () => hashDiffs(repo, [from, to, ...except(notCode)])[0]?.[0]);

/** Commit to patch id, each against its parent or, when `from` is given, against that commit. */
export function commitPatchIds(
  repo: GitContext,
  commits: readonly string[],
  notCode: readonly string[],
  from?: string,
): Map<string, string> {
  if (commits.length === 0) return new Map();
  const input = asLines(commits.map((commit) => (from ? `${commit} ${from}` : commit)));
  const hashed = remembered(repo, [...commits, ...(from ? [from] : [])], ["patches", from, notCode], () =>
    hashDiffs(repo, ["--stdin", "--root", ...except(notCode)], input),
  );
  return new Map(hashed.map(([id, commit]) => [commit, id]));
}

/** The diff passes through a file, so its size costs no memory. */
function hashDiffs(repo: GitContext, args: string[], input?: string): [patch: string, commit: string][] {
  return withScratchDir((dir) => {
    const stdout = openSync(join(dir, "diff"), "w");
    const stdin = openSync(join(dir, "diff"), "r");
    try {
      git(repo, [...PATCH, ...args], { input, stdout, env: PINNED_ENV });
      return splitLines(git(repo, ["patch-id", "--verbatim"], { stdin })).map(
        (line) => line.split(" ") as [string, string],
      );
    } finally {
      closeSync(stdout);
      closeSync(stdin);
    }
  });
}

export interface Hunk {
  /** Where the added lines start in the new text, from 0. */
  at: number;
  added: string[];
  removed: string[];
}

/** The changed runs of lines in one file, without context. A binary file has none. */
export function hunksOf(repo: GitContext, from: string, to: string, path: string): Hunk[] {
  const args = [...PATCH.filter((arg) => arg !== "-U3"), "-U0", from, to, "--", `:(top,literal)${path}`];
  const hunks: Hunk[] = [];
  for (const line of git(repo, args, { env: PINNED_ENV }).split("\n")) {
    const [, start, count] = /^@@ -\S+ \+(\d+)(?:,(\d+))? @@/.exec(line) ?? [];
    if (start) hunks.push({ at: Number(start) - (count === "0" ? 0 : 1), added: [], removed: [] });
    else if (line.startsWith("+")) hunks.at(-1)?.added.push(line.slice(1));
    else if (line.startsWith("-")) hunks.at(-1)?.removed.push(line.slice(1));
  }
  return hunks;
}

import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { remembered } from "./remembered.js";
import { asLines, type GitContext, git, gitBytes, splitLines, splitNul } from "./run.js";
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

/** For a reader, so a moved file is shown as a rename and an edit inside it stands out. */
export const diffText = (repo: GitContext, from: string, to: string, notCode: readonly string[]): string =>
  git(repo, [...PATCH, "--find-renames", from, to, ...except(notCode)], { env: PINNED_ENV });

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

export interface ChangedLines {
  path: string;
  added: string[];
  removed: string[];
}

/**
 * The lines that each pair of a commit and its base changes, by the commit, a byte to a character. With `asText`, binary
 * files are read as lines too. Otherwise the id of such a file stands for its content, as a mode does for its change.
 */
export function changedLines(
  repo: GitContext,
  pairs: readonly (readonly [commit: string, base?: string])[],
  {
    paths = [],
    except = [],
    asText = false,
  }: { paths?: readonly string[]; except?: readonly string[]; asText?: boolean } = {},
): Map<string, ChangedLines[]> {
  const args = [...PATCH.filter((arg) => arg !== "-U3"), "-U0", ...(asText ? ["--text"] : []), "--stdin", "--always"];
  const input = asLines(pairs.map((pair) => pair.join(" ").trim()));
  const limit = [
    "--",
    ...paths.map((path) => `:(top,literal)${path}`),
    ...except.map((path) => `:(top,exclude,literal)${path}`),
  ];
  const output = pairs.length > 0 ? gitBytes(repo, [...args, ...limit], { input, env: PINNED_ENV }) : Buffer.alloc(0);
  const changes = new Map<string, ChangedLines[]>();
  let files: ChangedLines[] = [];
  let [inHunk, ids] = [false, [] as string[]];
  for (const line of output.toString("latin1").split("\n")) {
    const file = files.at(-1);
    if (inHunk && /^[-+\\@]/.test(line)) {
      if (line[0] === "+" || line[0] === "-") file?.[line[0] === "+" ? "added" : "removed"].push(line.slice(1));
      continue;
    }
    inHunk = line.startsWith("@@");
    if (line.startsWith("diff --git ")) files.push({ path: pathIn(line), added: [], removed: [] });
    else if (line.startsWith("index ")) ids = line.split(/ |\.\./).slice(1, 3);
    else if (line.startsWith("new mode ")) file?.added.push(line);
    else if (line.startsWith("Binary files ")) {
      const [was = "", is = ""] = ids;
      if (/[^0]/.test(was)) file?.removed.push(was);
      if (/[^0]/.test(is)) file?.added.push(is);
    } else if (/^[\da-f]{40,64}$/.test(line)) {
      files = [];
      changes.set(line, files);
    }
  }
  return changes;
}

const ESCAPED: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** Without renames both names are the same, so the first is half of the line. */
function pathIn(header: string): string {
  const names = header.slice("diff --git ".length);
  const first = names.slice(0, (names.length - 1) / 2);
  const path = first.startsWith('"')
    ? first
        .slice(3, -1)
        .replace(/\\([0-7]{3}|.)/g, (_, code) =>
          code[1] ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPED[code] ?? code),
        )
    : first.slice(2);
  return Buffer.from(path, "latin1").toString();
}

export interface ChangedFile {
  path: string;
  /** Undefined on the side that lacks it. */
  was?: { mode: string; oid: string };
  is?: { mode: string; oid: string };
}

export function changedFiles(repo: GitContext, from: string, to: string): ChangedFile[] {
  const fields = splitNul(git(repo, [...COMPARE, "--raw", "--no-abbrev", "-z", from, to], { env: PINNED_ENV }));
  return fields.flatMap((field, at) => {
    if (at % 2 === 1) return [];
    const [oldMode = "", mode = "", oldOid = "", oid = ""] = field.slice(1).split(" ");
    const side = (mode: string, oid: string) => (mode === "000000" ? undefined : { mode, oid });
    return { path: fields[at + 1] ?? "", was: side(oldMode, oldOid), is: side(mode, oid) };
  });
}

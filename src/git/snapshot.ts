// The user's code as it lies in the work tree, and the edits there that a tree cannot hold.
// Paths are read a byte to a character, so that names in any encoding survive.
import { accessSync, constants, copyFileSync, existsSync, lstatSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { privately } from "./private-objects.js";
import type { Repo } from "./repo.js";
import { type GitContext, git, gitBytes, runGit, splitNul, withoutRepositoryVariables } from "./run.js";
import { withScratchDir } from "./scratch.js";
import { submodulesIn } from "./submodules.js";

export interface Snapshot {
  tree: string;
  /** The untracked files that it took in. */
  untracked: string[];
  /** Nested repositories and unreadable files, which a person may have expected in it. */
  leftOut: string[];
}

const SETTINGS = ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"];

/** What agents' sandboxes forbid a command to create, by mounting something in its place. */
const GUARDED = /^\.(bashrc|bash_profile|zshrc|zprofile|profile|gitconfig|gitmodules|ripgreprc|mcp\.json|idea|vscode)$/;

const shown = (path: string): string => Buffer.from(path, "latin1").toString();
const asInput = (paths: readonly string[]): Buffer => Buffer.from(paths.map((path) => `${path}\0`).join(""), "latin1");
const place = ({ cwd }: GitContext, path: string): Buffer =>
  Buffer.concat([Buffer.from(`${cwd}/`), Buffer.from(path, "latin1")]);
const listFiles = (repo: GitContext, ...flags: string[]): string[] =>
  splitNul(gitBytes(repo, ["--literal-pathspecs", "ls-files", "-z", ...flags]).toString("latin1"));

/** The work tree, or the index alone, as a private tree. The user's index is not touched. */
export function snapshot(repo: Repo, source: "work-tree" | "index", isReport: (path: string) => boolean): Snapshot {
  const real = repo.env.GIT_INDEX_FILE ? resolve(repo.cwd, repo.env.GIT_INDEX_FILE) : join(repo.gitDir, "index");
  return withScratchDir((dir) => {
    const index = join(dir, "index");
    const copy = { cwd: repo.cwd, env: { ...privately(repo).env, GIT_INDEX_FILE: index } };
    const copyIndex = () => {
      if (!existsSync(real)) return;
      // A copy keeps git's stat cache. Git trusts an entry only if it is older than the file, so the time is kept too.
      const { atime, mtimeMs } = statSync(real);
      copyFileSync(real, index);
      utimesSync(index, atime, Math.floor(mtimeMs) / 1000);
    };
    copyIndex();
    if (source === "work-tree") addTracked(copy, copyIndex);
    const { files, leftOut } = source === "work-tree" ? untrackedIn(copy) : { files: [], leftOut: [] };
    const taken = files.filter((path) => !isReport(shown(path)));
    // A file can be gone by now, as an editor's or a sandbox's are.
    const add = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    if (taken.length > 0) git(copy, [...SETTINGS, ...add], { input: asInput(taken) });
    return { tree: git(copy, [...SETTINGS, "write-tree"]), untracked: taken.map(shown), leftOut: leftOut.map(shown) };
  });
}

/** A tracked file that a sandbox hides stays as the index has it. That is rare, so it is looked for only on a sign of it. */
function addTracked(repo: GitContext, startAgain: () => void): void {
  const add = [...SETTINGS, "add", "--update"];
  const { status, stdout } = runGit(repo, [...add, "--verbose"], { env: { LC_ALL: "C" } });
  const removed = [...stdout.toString("latin1").matchAll(/^remove '(.*)'$/gm)];
  if (status === 0 && !removed.some(([, path = ""]) => isHidden(repo, path))) return;
  startAgain();
  const hidden = listFiles(repo, "--modified").filter((path) => isHidden(repo, path));
  git(repo, [...SETTINGS, "update-index", "--assume-unchanged", "-z", "--stdin"], { input: asInput(hidden) });
  git(repo, add);
}

function untrackedIn(repo: GitContext): { files: string[]; leftOut: string[] } {
  const files: string[] = [];
  const leftOut = new Set<string>();
  const nestedAt = new Map<string, string | undefined>([[".", undefined]]);
  const repositoryAround = (dir: string): string | undefined => {
    if (!nestedAt.has(dir))
      nestedAt.set(dir, repositoryAround(posix.dirname(dir)) ?? (isRepository(repo, dir) ? `${dir}/` : undefined));
    return nestedAt.get(dir);
  };
  for (const path of listFiles(repo, "--others", "--exclude-standard")) {
    // Git lists a repository that it can open as a folder.
    const nested = repositoryAround(posix.dirname(path)) ?? (path.endsWith("/") ? path : undefined);
    if (nested) leftOut.add(nested);
    else if (isStub(repo, path)) continue;
    else if (isReadable(repo, path)) files.push(path);
    else leftOut.add(path);
  }
  return { files, leftOut: [...leftOut] };
}

/** Those that git takes for plain folders: bare ones, work trees that lost their repository, and other systems'. */
function isRepository(repo: GitContext, dir: string): boolean {
  const has = (name: string) => statsOf(repo, `${dir}/${name}`) !== undefined;
  const looksLikeOne = [".git", ".hg", ".jj", ".svn"].some(has) || ["HEAD", "objects", "refs"].every(has);
  return looksLikeOne && listFiles(repo, "--", shown(dir)).length === 0;
}

function statsOf(repo: GitContext, path: string) {
  try {
    return lstatSync(place(repo, path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A sandbox hides a file behind a device, and a folder behind an empty file system. */
function isHidden(repo: GitContext, path: string): boolean {
  const stats = statsOf(repo, path);
  if (stats) return !(stats.isFile() || stats.isSymbolicLink() || stats.isDirectory());
  let dir = posix.dirname(path);
  while (dir !== "." && !statsOf(repo, dir)) dir = posix.dirname(dir);
  const folder = statsOf(repo, dir);
  if (!folder?.isDirectory() || folder.dev === statsOf(repo, posix.dirname(dir))?.dev) return false;
  return readdirSync(place(repo, dir)).length === 0;
}

/** From inside a sandbox its mount is a device, and from outside an empty file, as a rule one that nobody may write. */
function isStub(repo: GitContext, path: string): boolean {
  const stats = statsOf(repo, path);
  if (!stats?.isFile()) return !stats?.isSymbolicLink();
  return stats.size === 0 && ((stats.mode & 0o222) === 0 || GUARDED.test(path));
}

function isReadable(repo: GitContext, path: string): boolean {
  try {
    accessSync(place(repo, path), constants.R_OK);
    return true;
  } catch {
    return statsOf(repo, path)?.isSymbolicLink() ?? false;
  }
}

export interface UnheldEdit {
  path: string;
  under: "submodule" | "skip-worktree" | "assume-unchanged";
}

/** Edits that evidence in the work tree would see, and that no snapshot or commit of it holds. */
export function unheldEdits(repo: GitContext): UnheldEdit[] {
  const entries = listFiles(repo, "-v", "--stage")
    .filter((line) => !line.startsWith("H 1") || line.startsWith("H 160000"))
    .map((line) => ({ tag: line[0], info: line.slice(2), path: line.slice(line.indexOf("\t") + 1) }));
  const isGitlink = ({ info }: { info: string }) => info.startsWith("160000");
  const marked = entries.filter(({ tag, path }) => {
    // A sparse checkout marks the files that it leaves out.
    const counts = tag === "h" || (tag?.toUpperCase() === "S" && statsOf(repo, path));
    return counts && !isHidden(repo, path);
  });
  const edited = new Set(marked.length > 0 ? differing(repo, marked) : []);
  const gitlinks = new Set(entries.filter(isGitlink).map(({ path }) => shown(path)));
  const submodules = gitlinks.size > 0 ? submodulesIn(repo, repo.cwd).filter(({ path }) => gitlinks.has(path)) : [];
  return [
    ...marked
      .filter(({ path }) => edited.has(path))
      .map(
        ({ tag, path }): UnheldEdit => ({
          path: shown(path),
          under: tag === "h" ? "assume-unchanged" : "skip-worktree",
        }),
      ),
    ...submodules.flatMap(({ path, ignore = "none" }) =>
      editsInSubmodule(repo, path, ignore === "none").map(
        (inner): UnheldEdit => ({ path: `${path}/${inner}`, under: "submodule" }),
      ),
    ),
  ];
}

/** Git compares the files with an index that has these entries and no marks. */
const differing = (repo: GitContext, entries: readonly { info: string }[]): string[] =>
  withScratchDir((dir) => {
    const unmarked = { cwd: repo.cwd, env: { ...repo.env, GIT_INDEX_FILE: join(dir, "index") } };
    const settings = [...SETTINGS, "-c", "core.ignoreStat=false", "-c", "index.sparse=false"];
    git(unmarked, [...settings, "update-index", "-z", "--index-info"], {
      input: asInput(entries.map(({ info }) => info)),
    });
    return listFiles(unmarked, "--modified");
  });

function editsInSubmodule(repo: GitContext, path: string, withUntracked: boolean): string[] {
  const inside = { cwd: join(repo.cwd, path), env: withoutRepositoryVariables(repo.env) };
  if (!existsSync(join(inside.cwd, ".git"))) return [];
  const status = runGit(inside, ["status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=dirty"]);
  if (status.status !== 0) return [];
  const tracked = splitNul(status.stdout.toString("latin1")).map((line) => line.slice(3));
  return [
    ...[...tracked.filter((file) => !isHidden(inside, file)), ...(withUntracked ? untrackedIn(inside).files : [])].map(
      shown,
    ),
    ...unheldEdits(inside).map((edit) => edit.path),
  ];
}

import {
  accessSync,
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { couldNot } from "../errors.js";
import { sha256 } from "../records/record.js";
import type { Environment } from "../text/secrets.js";
import { findPlainClone, fromRefFiles, type PlainClone } from "./plain-files.js";
import { adoptSnapshotRefs, alternates, SNAPSHOT_REFS } from "./private-objects.js";
import { type GitContext, git, requireRecentGit, runGit, splitNul } from "./run.js";

export const LEDGER_REF = "refs/loop/ledger";
/** Refs that we never send. `git push --mirror` does, so they reach only what a remote already has. */
export const LOCAL_REFS = "refs/loop-local";

/** Git runs at the top of the work tree, or in the git directory when there is none. */
export interface Repo extends GitContext {
  /** Undefined in a bare repository. */
  workTree: string | undefined;
  gitDir: string;
  commonDir: string;
  objectFormat: "sha1" | "sha256";
  /** Whether the git directory can be written. Some agent sandboxes forbid it. */
  writable: boolean;
  /** For the index, the lock and other state of this clone. Always writable. */
  stateDir: string;
  /** Where `privately` writes. Git sees it through `env`, and the user's own git does not. */
  privateObjects: string;
  /** Where the output of commands is kept, if that must be outside the clone. */
  privateOutput?: string;
  /** The repository's object store, and ours. */
  objectDirs: string[];
  /** Set where refs can be read without a process. */
  plain: PlainClone | undefined;
  /** Elsewhere, the ledger's tip when the repository was opened: it saves a read its second process. */
  tipAtOpen: string | undefined;
}

type Found = Pick<Repo, "workTree" | "gitDir" | "commonDir" | "objectFormat" | "plain" | "tipAtOpen"> & {
  hasSnapshotRefs: boolean;
};

/** Only a clone that git has opened for us before, so that a git which is too old, or missing, is named at once. */
function findWithoutGit(dir: string, env: Environment): Found | undefined {
  const plain = findPlainClone(dir, env);
  // Git names the work tree by way of the caller's path, links and all.
  if (!plain || !`${resolve(dir)}/`.startsWith(`${plain.workTree}/`)) return undefined;
  if (!existsSync(join(plain.commonDir, "loop", "objects"))) return undefined;
  const context = { cwd: plain.workTree, env, plain };
  return fromRefFiles(context, (refs) => ({
    ...plain,
    plain,
    objectFormat: "sha1",
    tipAtOpen: undefined,
    hasSnapshotRefs: refs.names(SNAPSHOT_REFS).length > 0,
  }));
}

function findWithGit(dir: string, callerEnv: Environment): Found {
  const questions = ["--git-dir", "--git-common-dir", "--show-object-format", "--is-inside-work-tree", "--show-cdup"];
  const result = runGit({ cwd: dir, env: callerEnv }, [
    "rev-parse",
    "--path-format=absolute",
    ...questions,
    "--revs-only",
    LEDGER_REF,
    "--symbolic",
    `--glob=${SNAPSHOT_REFS}`,
  ]);
  const [gitDir = "", commonDir = "", format, inside, ...rest] = result.stdout.toString().split("\n");
  // An old git repeats an option that it does not know.
  if (gitDir.startsWith("--")) requireRecentGit({ cwd: dir, env: callerEnv });
  if (result.status !== 0) throw cannotOpen(resolve(dir), result.stderr.toString());
  const plain = findPlainClone(dir, callerEnv);
  return {
    workTree: inside === "true" ? resolve(dir, rest[0] ?? "") : undefined,
    gitDir,
    commonDir,
    objectFormat: format === "sha256" ? "sha256" : "sha1",
    plain: plain?.gitDir === gitDir ? plain : undefined,
    tipAtOpen: rest.find((line) => /^[0-9a-f]{40,}$/.test(line)),
    hasSnapshotRefs: rest.some((line) => line.startsWith(SNAPSHOT_REFS)),
  };
}

export function openRepo(dir: string, callerEnv: Environment): Repo {
  const { hasSnapshotRefs, ...found } = findWithoutGit(dir, callerEnv) ?? findWithGit(dir, callerEnv);
  const { workTree, gitDir, commonDir } = found;
  const writable = can(constants.W_OK, commonDir) && can(constants.W_OK, join(commonDir, "objects"));
  const stateDir = writable ? join(commonDir, "loop") : standInFor(commonDir);
  const privateObjects = join(stateDir, "objects");
  if (!existsSync(privateObjects)) {
    mkdirSync(stateDir, { recursive: true });
    mkdirSync(privateObjects, { recursive: true, mode: 0o700 });
  }
  const kept = join(commonDir, "loop", "objects");
  const ours = !writable && can(constants.R_OK, kept) ? [privateObjects, kept] : [privateObjects];

  const env: Record<string, string | undefined> = {
    ...callerEnv,
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_OPTIONAL_LOCKS: "0",
    // A partial clone fetches by itself, and a `git gc` after that would drop the objects that we also hold privately.
    GIT_CONFIG_PARAMETERS: `${callerEnv.GIT_CONFIG_PARAMETERS ?? ""} 'maintenance.auto=false' 'gc.auto=0'`.trimStart(),
  };
  // Hooks get these as relative paths, and git will run in another directory.
  if (env.GIT_DIR || env.GIT_WORK_TREE) Object.assign(env, { GIT_DIR: gitDir, GIT_WORK_TREE: workTree });
  if (!writable) {
    env.GIT_OBJECT_DIRECTORY = privateObjects;
    env.GIT_ALTERNATE_OBJECT_DIRECTORIES = alternates(
      [join(commonDir, "objects")],
      env.GIT_ALTERNATE_OBJECT_DIRECTORIES,
    );
  }
  const repo: Repo = {
    cwd: workTree ?? gitDir,
    env: { ...env, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates(ours, env.GIT_ALTERNATE_OBJECT_DIRECTORIES) },
    ownObjectsOnly: { GIT_ALTERNATE_OBJECT_DIRECTORIES: env.GIT_ALTERNATE_OBJECT_DIRECTORIES },
    privateObjects,
    objectDirs: [join(commonDir, "objects"), ...ours],
    ...found,
    writable,
    stateDir,
  };
  try {
    if (workTree && writable && hasSnapshotRefs) adoptSnapshotRefs(repo);
  } catch {
    // A full disk must not stop a read. The refs stay for the next command, and the pre-push hook guards them.
  }
  return repo;
}

function cannotOpen(dir: string, stderr: string) {
  const said = stderr.replace(/^fatal: |\n$/g, "");
  // The command is the same in every language, and has the path as git wants it.
  const [trust] = /git config --global --add safe\.directory .*/.exec(said) ?? [];
  return couldNot(
    "not-a-repository",
    `cannot open a git repository at ${dir}: ${trust ? said.split("\n")[0] : said}`,
    trust
      ? `another user owns it; if you trust them: ${trust}`
      : "run this inside a git repository, or make one with: git init",
  );
}

/** For looking at a repository without opening it, which would make our state directory there. */
export function commonDirAt(dir: string, env: Environment): string | undefined {
  const { status, stdout } = runGit({ cwd: dir, env }, ["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  return status === 0 ? stdout.toString().replace(/\n$/, "") : undefined;
}

/** The real paths of the clone's work trees. */
export function workTreesOf(repo: Repo): string[] {
  const listed = splitNul(git(repo, ["worktree", "list", "--porcelain", "-z"])).flatMap(
    (line) => /^worktree (.*)/s.exec(line)?.[1] ?? [],
  );
  return [...listed, ...(repo.workTree ? [repo.workTree] : [])]
    .filter((dir) => existsSync(dir))
    .map((dir) => realpathSync(dir));
}

export function requireWorkTree(repo: Repo): string {
  if (repo.workTree) return repo.workTree;
  throw couldNot("no-work-tree", "this needs a work tree, and the repository is bare", "run it in a checkout");
}

export function requireWritable(repo: Repo): void {
  if (repo.writable) return;
  throw couldNot("read-only", `${repo.commonDir} is read-only`, "run this where the git directory can be written");
}

function can(mode: number, path: string): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** A private directory that takes the index and new objects when the git directory is read-only. */
function standInFor(commonDir: string): string {
  const uid = process.getuid?.();
  const dir = join(tmpdir(), `git-loop-${uid ?? "user"}-${sha256(commonDir).slice(0, 16)}`);
  const made = mkdirSync(dir, { recursive: true, mode: 0o700 });
  const stats = lstatSync(dir);
  if (!stats.isDirectory() || (uid !== undefined && stats.uid !== uid)) {
    throw couldNot("read-only", `${dir} belongs to another user`, "point TMPDIR at a directory of your own");
  }
  const index = join(commonDir, "loop", "index.db");
  if (made && existsSync(index)) {
    // Starting from the clone's index spares a rebuild.
    copyFileSync(index, join(dir, "index.db"));
    chmodSync(join(dir, "index.db"), 0o600);
  }
  return dir;
}

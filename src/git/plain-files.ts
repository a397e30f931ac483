// Git's answers from its own files, for an ordinary clone: a process costs more than all the rest of a read. Whatever
// is not plainly as gitrepository-layout describes it gives undefined, and the caller asks git.
import { lstatSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Environment } from "../text/secrets.js";
import type { GitContext } from "./run.js";

export interface PlainClone {
  workTree: string;
  gitDir: string;
  commonDir: string;
}

/** Those known to bear neither on where the repository is nor on its refs. */
const HARMLESS =
  /^GIT_((AUTHOR|COMMITTER|CONFIG|DEFAULT|SSH|SSL|HTTP|LFS)_\w+|EDITOR|SEQUENCE_EDITOR|PAGER|SSH|ASKPASS|TERMINAL_PROMPT|EXEC_PATH|PREFIX|INDEX_FILE|REFLOG_ACTION|MERGE_AUTOEDIT|TEMPLATE_DIR|OPTIONAL_LOCKS|NO_REPLACE_OBJECTS|ALTERNATE_OBJECT_DIRECTORIES|TRACE\w*)$/;

const isPlainEnvironment = (env: Environment): boolean =>
  Object.keys(env).every((name) => !name.startsWith("GIT_") || env[name] === undefined || HARMLESS.test(name));

/** Another format of objects or refs, a work tree elsewhere or none, and settings that come from other files. */
const UNUSUAL =
  /\[\s*(extensions|include)|(^|\])\s*(worktree|bare(?! = false$)|repositoryformatversion(?! = 0$))\b|\\\r?$/im;

function orGit<T>(read: () => T | undefined): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const statOf = (path: string) => lstatSync(path, { throwIfNoEntry: false });
const lineIn = (path: string): string => readFileSync(path, "utf8").replace(/\n$/, "");

/** The clone whose work tree holds `dir`. */
export const findPlainClone = (dir: string, env: Environment): PlainClone | undefined =>
  orGit(() => {
    if (!isPlainEnvironment(env)) return undefined;
    const start = realpathSync.native(dir);
    const { dev } = statSync(start);
    // Git stops at another file system, and at a directory that is itself a git directory.
    for (let top = start; top !== dirname(top) && statSync(top).dev === dev; top = dirname(top)) {
      if (statOf(join(top, ".git"))) return cloneAt(top);
      if (statOf(join(top, "HEAD"))) break;
    }
    return undefined;
  });

function cloneAt(workTree: string): PlainClone | undefined {
  const dotGit = join(workTree, ".git");
  const linked = lstatSync(dotGit).isFile() ? /^gitdir: (.+)$/.exec(lineIn(dotGit))?.[1] : undefined;
  const gitDir = linked ? realpathSync.native(resolve(workTree, linked)) : dotGit;
  const common = join(gitDir, "commondir");
  const commonDir = statOf(common) ? realpathSync.native(resolve(gitDir, lineIn(common))) : gitDir;
  // Whether to trust another user's is for git's safe.directory to say.
  const isOurs = [workTree, dotGit, gitDir].every((path) => lstatSync(path).uid === process.geteuid?.());
  const isWhole = [gitDir, join(commonDir, "objects"), join(commonDir, "refs")].every((path) =>
    statOf(path)?.isDirectory(),
  );
  const head = join(gitDir, "HEAD");
  const hasHead = lstatSync(head).isFile() && /^(ref: refs\/\S+|[0-9a-f]{40})$/.test(lineIn(head));
  const isUsual = isOurs && isWhole && hasHead && !UNUSUAL.test(readFileSync(join(commonDir, "config"), "utf8"));
  return isUsual ? { workTree, gitDir, commonDir } : undefined;
}

/** A ref, followed to its end. It has no `tip` when it, or what it points to, does not exist. */
export interface PlainRef {
  tip?: string;
  /** Of a symbolic ref. */
  target?: string;
}

/** Past this, git's binary search is quicker. */
const MOST_PACKED_BYTES = 512 * 1024;

/** Names that are surely valid, and shared by all work trees. */
const SIMPLE_NAME = /^refs\/(heads|remotes|loop|loop-local)(\/[\w+-]+(\.(?!lock(\/|$))[\w+-]+)*)+$/;

let lastPacked = { stamp: "", text: "" };

class RefFiles {
  constructor(private readonly clone: PlainClone) {}

  /** `HEAD`, or a full name. */
  read(name: string): PlainRef {
    const value = this.valueOf(name);
    const target = value?.startsWith("ref: ") ? value.slice("ref: ".length) : undefined;
    const tip = target === undefined ? value : this.valueOf(target);
    if (tip !== undefined && !/^(?!0{40})[0-9a-f]{40}$/.test(tip)) throw new Error(`${name} is not plain`);
    return { tip, target };
  }

  /** The names under a prefix such as `refs/heads`, in no order. */
  names(prefix: string): string[] {
    const loose = this.looseUnder(prefix);
    const packed = [...this.packed().matchAll(new RegExp(`^[0-9a-f]{40} (${prefix}/.*)$`, "gm"))];
    return [...new Set([...loose, ...packed.map(([, name = ""]) => name)])];
  }

  private looseUnder(dir: string): string[] {
    const path = join(this.clone.commonDir, dir);
    return (statOf(path) ? readdirSync(path, { withFileTypes: true }) : []).flatMap((entry) => {
      if (entry.isDirectory()) return this.looseUnder(`${dir}/${entry.name}`);
      if (!entry.isFile()) throw new Error(`${entry.name} is not plain`);
      return entry.name.endsWith(".lock") ? [] : `${dir}/${entry.name}`;
    });
  }

  /** Loose first and packed afresh, since git packs a ref before it removes its file. */
  private valueOf(name: string): string | undefined {
    if (name !== "HEAD" && !SIMPLE_NAME.test(name)) throw new Error(`${name} is not plain`);
    const path = join(name === "HEAD" ? this.clone.gitDir : this.clone.commonDir, name);
    const stats = statOf(path);
    if (stats?.isSymbolicLink()) throw new Error(`${name} is a link`);
    if (stats?.isFile()) return lineIn(path);
    const packed = this.packed();
    const end = packed.indexOf(` ${name}\n`);
    return end < 0 ? undefined : packed.slice(packed.lastIndexOf("\n", end) + 1, end);
  }

  private packed(): string {
    const path = join(this.clone.commonDir, "packed-refs");
    const { size = 0, ino, ctimeMs } = statSync(path, { throwIfNoEntry: false }) ?? {};
    // Git replaces the file whole, and tells a new one in the same way.
    const stamp = `${path} ${ino} ${size} ${ctimeMs}`;
    if (lastPacked.stamp === stamp) return lastPacked.text;
    const text = size > 0 && size <= MOST_PACKED_BYTES ? readFileSync(path, "utf8") : "";
    if (size > 0 && (!text.startsWith("# pack-refs with:") || !text.endsWith("\n") || text.includes("\r")))
      throw new Error("packed-refs is not plain");
    lastPacked = { stamp, text };
    return text;
  }
}

export type { RefFiles };

/** A context that was copied for another directory or another GIT_DIR is no longer that clone's. */
export function fromRefFiles<T>(context: GitContext, read: (refs: RefFiles) => T | undefined): T | undefined {
  const { plain, cwd, env } = context as GitContext & { plain?: PlainClone };
  if (plain?.workTree !== cwd || env.GIT_DIR || env.GIT_COMMON_DIR) return undefined;
  return orGit(() => read(new RefFiles(plain)));
}

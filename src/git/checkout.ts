import {
  appendFileSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { devNull } from "node:os";
import { basename, dirname, join } from "node:path";
import { describeObjects } from "./objects.js";
import { alternates, privately } from "./private-objects.js";
import type { Repo } from "./repo.js";
import { asLines, git, gitBytes, NO_PROMPTS, runGit, splitNul, withoutRepositoryVariables } from "./run.js";
import { withScratchDir } from "./scratch.js";
import { type Source, sourceOf, submodulesIn } from "./submodules.js";
import { filesAt } from "./trees.js";

const settings = (...pairs: string[]): string[] => pairs.flatMap((pair) => ["-c", pair]);

const WHOLE = settings(
  "core.sparseCheckout=false",
  "core.splitIndex=false",
  "core.fsmonitor=false",
  "index.sparse=false",
);

/** Only the tree's own `.gitattributes` may decide what its files hold, whoever checks it out. */
const CORE = [
  "autocrlf=false",
  "eol=lf",
  "symlinks=true",
  "ignoreStat=false",
  `attributesFile=${devNull.replaceAll("\\", "/")}`,
];
const AS_COMMITTED = [...WHOLE, ...settings(...CORE.map((pair) => `core.${pair}`))];

/** A test can give a file its old size and time again, but not its old time of change. */
const WARY = settings("core.trustctime=true", "core.checkStat=default", "core.untrackedCache=false");

const LFS_OFF = settings("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false");
const LFS_ON = settings(
  "filter.lfs.process=git-lfs filter-process",
  "lfs.fetchinclude=",
  "lfs.fetchexclude=",
  "lfs.skipdownloaderrors=true",
);

/** The clone's own. Tools name things after it: pytest a top-level package, and Compose its project. */
export const checkoutNameFor = ({ workTree, commonDir }: Repo): string =>
  basename(workTree ?? commonDir).replace(/\.git$/, "") || "project";

/** A part of a tree that could not be had. */
export interface Gap {
  what: string;
  /** A command may have fetched it since. */
  isFilled(): boolean;
}

/**
 * Puts a tree in `dir`, as a repository of its own that borrows our objects, so that evidence can run git there without
 * touching the real one. HEAD is `commit` if that holds the tree, or else a child of it that does. Submodules and Git
 * LFS files are fetched where this clone lacks them.
 */
export const checkOut = (
  repo: Repo,
  dir: string,
  tree: string,
  commit?: string,
  options: CheckoutOptions = {},
): Promise<Gap[]> => checkOutFrom(repo, repo, { ...options, dir, prefix: "" }, tree, commit);

/** An index, with the time that it was written: git trusts only those entries that are older. */
export interface SavedIndex {
  bytes: Buffer;
  seconds: number;
}

/** The index of a checkout that has just been made. */
export function saveIndex(dir: string): SavedIndex {
  const file = join(dir, ".git/index");
  return { bytes: readFileSync(file), seconds: Math.floor(statSync(file).mtimeMs / 1000) };
}

export interface CheckoutOptions {
  /** Of the tree that the folder held before. Only the files that differ, or that were changed since, are written. */
  index?: SavedIndex;
  /**
   * Gives the name to use for an object store. With it, our private store is not lent: the checkout gets a copy of what
   * its own tree needs from there.
   */
  borrow?(store: string): string;
  /** Which tags, branches and remote-tracking branches the checkout gets. Without it, none. */
  showsRef?(name: string): boolean;
  /** The commit that `commit` was merged into to give the tree. It is HEAD's first parent. */
  merge?: string;
}

/** `prefix` is the path of `dir` in the outermost checkout. */
interface Target extends CheckoutOptions {
  dir: string;
  prefix: string;
}

async function checkOutFrom(repo: Repo, source: Source, target: Target, tree: string, commit?: string): Promise<Gap[]> {
  const { dir, borrow, showsRef, merge, index } = target;
  const outside = { cwd: repo.cwd, env: withoutRepositoryVariables(repo.env) };
  git(outside, ["init", "--quiet", "--template=", `--object-format=${repo.objectFormat}`, dir], {
    // Its refs are written below, as files.
    env: { GIT_DEFAULT_REF_FORMAT: "files" },
  });
  const gitDir = join(dir, ".git");
  appendFileSync(join(gitDir, "config"), `[core]\n${CORE.join("\n")}\n`);
  const lent = borrow ? source.objectDirs.slice(0, 1).map(borrow) : source.objectDirs;
  writeFileSync(join(gitDir, "objects/info/alternates"), asLines(lent));
  if (existsSync(join(source.commonDir, "shallow")))
    copyFileSync(join(source.commonDir, "shallow"), join(gitDir, "shallow"));

  // The real repository writes the files: it knows the filters, and where a partial clone's blobs are.
  const places = { GIT_DIR: source.gitDir, GIT_WORK_TREE: dir, GIT_INDEX_FILE: join(gitDir, "index") };
  const writer = { ...source, cwd: dir, env: { ...source.env, ...places, GIT_ATTR_NOSYSTEM: "1" } };
  if (index) {
    writeFileSync(places.GIT_INDEX_FILE, index.bytes);
    utimesSync(places.GIT_INDEX_FILE, index.seconds, index.seconds);
  }
  git(writer, [...AS_COMMITTED, ...LFS_OFF, ...WARY, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);

  const [commitTree, mergedInto] = describeObjects(source, [`${commit ?? tree}^{tree}`, merge ?? tree]);
  const parents = [mergedInto && merge, commitTree && commit].flatMap((parent) => (parent ? ["-p", parent] : []));
  const inside = { ...outside, cwd: dir };
  if (lent.length < source.objectDirs.length && !(commit && commitTree?.oid === tree)) {
    const pack = ["pack-objects", "--quiet", "--revs", "--window=0", "--missing=allow-any", ".git/objects/pack/pack"];
    git(inside, pack, {
      input: asLines([tree, ...(commit && commitTree ? [`^${commitTree.oid}`] : [])]),
      env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates(source.objectDirs.slice(1), undefined) },
    });
  }
  const identity = settings("user.name=git loop", "user.email=git-loop@localhost");
  const head =
    commit && !merge && (commitTree?.oid === tree || commit === tree)
      ? commit
      : git(inside, [...identity, "commit-tree", "--no-gpg-sign", "-m", "The claimed code", ...parents, tree]);
  writeFileSync(join(gitDir, "HEAD"), `${head}\n`);
  if (showsRef) copyRefs(source, gitDir, showsRef);
  return [...checkOutLargeFiles(writer, target), ...(await checkOutSubmodules(repo, source, target, tree))];
}

/** Into one file, however many there are. Names are bytes, and need not be UTF-8. */
function copyRefs(source: Source, gitDir: string, shows: (name: string) => boolean): void {
  const list = [
    "for-each-ref",
    "--format=%(objectname) %(refname) %(symref)",
    "refs/heads",
    "refs/remotes",
    "refs/tags",
  ];
  const decoded = (name: string) => Buffer.from(name, "latin1").toString();
  const packed: string[] = [];
  for (const line of gitBytes(source, list).toString("latin1").split("\n")) {
    const [oid, name, target] = line.split(" ");
    if (!name || !shows(decoded(name)) || (target && !shows(decoded(target)))) continue;
    if (target && name.endsWith("/HEAD")) {
      const file = join(gitDir, decoded(name));
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, `ref: ${target}\n`, "latin1");
    } else packed.push(`${oid} ${name}`);
  }
  if (packed.length > 0) writeFileSync(join(gitDir, "packed-refs"), asLines(packed), "latin1");
}

async function checkOutSubmodules(
  repo: Repo,
  parent: Source,
  { dir, prefix, borrow, showsRef }: Target,
  tree: string,
): Promise<Gap[]> {
  const declared = submodulesIn(parent, dir);
  const gaps: Gap[] = [];
  for (const { mode, oid, path } of declared.length > 0 ? filesAt(parent, tree) : []) {
    const submodule = mode === "160000" && declared.find((each) => each.path === path);
    if (!submodule) continue;
    const target = { dir: join(dir, path), prefix: `${prefix}${path}/`, borrow, showsRef };
    const source = await sourceOf(repo, parent, submodule, oid, target.dir);
    if (source === "not-wanted") continue;
    if ("problem" in source) {
      const isFilled = () => existsSync(target.dir) && readdirSync(target.dir).length > 0;
      gaps.push({ what: `the submodule ${prefix}${path} cannot be fetched: ${source.problem}`, isFilled });
    } else gaps.push(...(await checkOutFrom(repo, source, target, oid, oid)));
  }
  return gaps;
}

/** Replaces pointers with their files, even for a user who has told Git LFS not to. */
function checkOutLargeFiles(writer: Source, { dir, prefix }: Target): Gap[] {
  const isLacking = (path: string) => {
    const stats = lstatSync(join(dir, path), { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > 1024) return !stats;
    return readFileSync(join(dir, path), "latin1").startsWith("version https://git-lfs.github.com/spec/");
  };
  const list = [...AS_COMMITTED, "ls-files", "-z", "--", ":(attr:filter=lfs)"];
  const pointers = splitNul(git(writer, list, { env: { GIT_LITERAL_PATHSPECS: undefined } })).filter(isLacking);
  if (pointers.length === 0) return [];
  const hasLfs = runGit(writer, ["lfs", "version"]).status === 0;
  if (hasLfs) {
    for (const path of pointers) rmSync(join(dir, path), { force: true });
    runGit(writer, [...AS_COMMITTED, ...LFS_ON, "checkout-index", "--index", "--force", "-z", "--stdin"], {
      input: pointers.join("\0"),
      env: { ...NO_PROMPTS, GIT_LFS_SKIP_SMUDGE: undefined },
    });
  }
  const why = hasLfs ? "cannot be fetched" : "needs git-lfs, which is not installed";
  return pointers
    .filter(isLacking)
    .map((path) => ({ what: `the Git LFS file ${prefix}${path} ${why}`, isFilled: () => !isLacking(path) }));
}

/** `tree` with these entries of `git update-index --index-info` applied. */
export function editedTree(repo: Repo, tree: string, entries: readonly string[]): string {
  return withScratchDir((dir) => {
    const env = { GIT_INDEX_FILE: join(dir, "index") };
    git(repo, [...WHOLE, "read-tree", tree], { env });
    git(repo, [...WHOLE, "update-index", "-z", "--index-info"], { env, input: entries.join("") });
    return git(privately(repo), [...WHOLE, "write-tree"], { env });
  });
}

// Keeps what the policy's `setup` made, for as long as the lockfiles are unchanged.
import { execFile } from "node:child_process";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Reuse } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { digestOf, sha256 } from "../records/record.js";

export const setupCacheDir = (repo: Repo): string => join(repo.stateDir, "setup");

/** Always a copy, never a link: evidence may change what it is given. */
export async function copyTree(from: string, to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  // Several times as quick as Node's own on a node_modules. Wherever there is bash, there is cp.
  await promisify(execFile)("cp", ["-RPp", "--", lstatSync(from).isDirectory() ? `${from}/.` : from, to]);
}

/** Go makes the folders of its downloads read-only, and nothing in such a folder can be deleted. */
const unlock = (dir: string) => promisify(execFile)("chmod", ["-R", "--", "u+rwX", dir]);

export async function removeTree(dir: string): Promise<void> {
  const remove = () => rm(dir, { recursive: true, force: true });
  await remove().catch(() => unlock(dir).then(remove, remove));
}

/** Whether a link on the way to `path` could take a copy out of `top`. */
const leadsAway = (top: string, path: string): boolean =>
  path !== dirname(path) &&
  (lstatSync(join(top, path), { throwIfNoEntry: false })?.isSymbolicLink() || leadsAway(top, dirname(path)));

export interface SetupCache {
  /** Runs `work` once no other job of this process is at the same entry, so that only the first runs `setup`. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
  exists(): boolean;
  restore(): Promise<void>;
  /** `home` is what `setup` left in a sandbox's HOME. */
  save(home?: string): Promise<void>;
  /** Where that is kept. */
  home: string;
}

/** A Python environment's editable installs name the checkout that made it, which the next run lacks. */
const isTiedToItsPlace = (checkout: string, path: string): boolean => {
  if (!existsSync(join(path, "pyvenv.cfg"))) return false;
  return readdirSync(path, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(pth|egg-link)$|__editable__[^/\\]*\.py$/.test(name))
    .some((name) => readFileSync(join(path, name), "utf8").includes(checkout));
};

const turns = new Map<string, Promise<unknown>>();

/** No reused path can have this name, since a checkout has its own. */
const HOME = ".git";

/** `sandbox` is what decides where `setup` could write, if it ran in one. */
export function setupCache(
  repo: Repo,
  checkout: string,
  setup: string,
  { paths, lockfiles }: Reuse,
  sandbox?: object,
): SetupCache {
  const locks = lockfiles.map((file) => existsSync(join(checkout, file)) && sha256(readFileSync(join(checkout, file))));
  const entry = join(setupCacheDir(repo), digestOf({ setup, paths, lockfiles, locks, sandbox, node: process.version }));
  const copyPaths = async (from: string, to: string) => {
    for (const path of paths)
      if (existsSync(join(from, path)) && !leadsAway(from, dirname(path)) && !leadsAway(to, join(path, ".")))
        await copyTree(join(from, path), join(to, path));
  };
  return {
    inTurn(work) {
      const done = (turns.get(entry) ?? Promise.resolve()).then(work);
      turns.set(
        entry,
        done.catch(() => {}),
      );
      return done;
    },
    home: join(entry, HOME),
    exists: () => existsSync(entry),
    async restore() {
      await copyPaths(entry, checkout);
      utimesSync(entry, new Date(), new Date());
    },
    async save(home) {
      if (paths.some((path) => isTiedToItsPlace(checkout, join(checkout, path)))) return;
      mkdirSync(setupCacheDir(repo), { recursive: true });
      const draft = mkdtempSync(`${entry}-`);
      try {
        await copyPaths(checkout, draft);
        if (home) await unlock(home).then(() => copyTree(home, join(draft, HOME)));
        renameSync(draft, entry);
      } catch {
        // Another run saved it first, or there is no room. Either way this run has what it needs.
        rmSync(draft, { recursive: true, force: true });
      }
    },
  };
}

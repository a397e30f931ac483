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

export interface SetupCache {
  /** Runs `work` once no other job of this process is at the same entry, so that only the first runs `setup`. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
  exists(): boolean;
  restore(): Promise<void>;
  save(): Promise<void>;
}

/** A Python environment's editable installs name the checkout that made it, which the next run lacks. */
const isTiedToItsPlace = (checkout: string, path: string): boolean => {
  if (!existsSync(join(path, "pyvenv.cfg"))) return false;
  return readdirSync(path, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.(pth|egg-link)$|__editable__[^/\\]*\.py$/.test(name))
    .some((name) => readFileSync(join(path, name), "utf8").includes(checkout));
};

const turns = new Map<string, Promise<unknown>>();

export function setupCache(repo: Repo, checkout: string, setup: string, { paths, lockfiles }: Reuse): SetupCache {
  const locks = lockfiles.map((file) => existsSync(join(checkout, file)) && sha256(readFileSync(join(checkout, file))));
  const entry = join(setupCacheDir(repo), digestOf({ setup, paths, lockfiles, locks, node: process.version }));
  const copyPaths = async (from: string, to: string) => {
    for (const path of paths) if (existsSync(join(from, path))) await copyTree(join(from, path), join(to, path));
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
    exists: () => existsSync(entry),
    async restore() {
      await copyPaths(entry, checkout);
      utimesSync(entry, new Date(), new Date());
    },
    async save() {
      if (paths.some((path) => isTiedToItsPlace(checkout, join(checkout, path)))) return;
      mkdirSync(setupCacheDir(repo), { recursive: true });
      const draft = mkdtempSync(`${entry}-`);
      try {
        await copyPaths(checkout, draft);
        renameSync(draft, entry);
      } catch {
        // Another run saved it first, or there is no room. Either way this run has what it needs.
        rmSync(draft, { recursive: true, force: true });
      }
    },
  };
}

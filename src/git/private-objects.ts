// Objects that only git loop sees. They lie outside the repository's refs and object store, so no push, bundle or clone
// carries them off, and `git gc` does not drop them.
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { deleteRefs, listRefs } from "./refs.js";
import type { Repo } from "./repo.js";
import { asLines, DURABLE, git, gitBytes, splitLines } from "./run.js";
import { withScratchDir } from "./scratch.js";

/** Where version 0.1 kept claimed trees, as `DAY/ID`. */
export const SNAPSHOT_REFS = "refs/loop-local/snapshots";

/** A file for each claim that was made in this clone. It holds the commit that HEAD was at. */
export const claimMarksDir = (repo: Repo): string => join(repo.stateDir, "claims");

/** A value for GIT_ALTERNATE_OBJECT_DIRECTORIES: `dirs`, then those of an earlier value. */
export const alternates = (dirs: readonly string[], earlier: string | undefined): string =>
  [...dirs.map((dir) => (dir.includes(delimiter) ? `"${dir.replace(/["\\]/g, "\\$&")}"` : dir)), earlier]
    .filter(Boolean)
    .join(delimiter);

/** For any git command that writes objects which are not the ledger's: `git(privately(repo), ["write-tree"])`. */
export const privately = (repo: Repo): Repo => ({
  ...repo,
  env: {
    ...repo.env,
    GIT_OBJECT_DIRECTORY: repo.privateObjects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates(
      [repo.env.GIT_OBJECT_DIRECTORY ?? join(repo.commonDir, "objects")],
      repo.env.GIT_ALTERNATE_OBJECT_DIRECTORIES,
    ),
  },
});

/** Gives `use` the same repository, in which whatever is written privately is gone afterwards. */
export const storingNothing = <T>(repo: Repo, use: (repo: Repo) => T): T =>
  withScratchDir((dir) => {
    const privateObjects = join(dir, "objects");
    mkdirSync(privateObjects);
    // Git LFS would keep a copy of each version of a large file that it is shown.
    const lfs = `'lfs.storage=${join(dir, "lfs").replaceAll("'", "'\\''")}'`;
    const env = {
      ...repo.env,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates([privateObjects], repo.env.GIT_ALTERNATE_OBJECT_DIRECTORIES),
      GIT_CONFIG_PARAMETERS: `${repo.env.GIT_CONFIG_PARAMETERS} 'core.looseCompression=0' ${lfs}`,
    };
    return use({ ...repo, env, privateObjects, objectDirs: [...repo.objectDirs, privateObjects] });
  });

/** Keeps all that `tree` has and the commit `base` lacks, also where the repository has it now: it may be only staged. */
export function keepTree(repo: Repo, tree: string, base: string | undefined): void {
  const list = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", tree];
  const now = new Date();
  const elsewhere = splitLines(git(repo, [...list, ...(base ? [`^${base}^{tree}`] : [])])).filter((oid) => {
    const path = join(repo.privateObjects, oid.slice(0, 2), oid.slice(2));
    if (!existsSync(path)) return true;
    utimesSync(path, now, now);
    return false;
  });
  if (elsewhere.length === 0) return;
  const input = gitBytes(repo, ["pack-objects", "--quiet", "--stdout", "--window=0"], { input: asLines(elsewhere) });
  // Git writes no object that it can already see.
  const env = { GIT_OBJECT_DIRECTORY: repo.privateObjects, GIT_ALTERNATE_OBJECT_DIRECTORIES: undefined };
  git(repo, ["unpack-objects", "-q"], { input, env });
}

export function markClaim(repo: Repo, id: string, head = ""): void {
  mkdirSync(claimMarksDir(repo), { recursive: true });
  writeFileSync(join(claimMarksDir(repo), id), head);
}

/** Drops the private objects that nothing has written or kept since `cutoff`. */
export function expireObjects({ privateObjects }: Repo, cutoff: Date): void {
  const old = readdirSync(privateObjects, { recursive: true, encoding: "utf8" })
    .map((name) => join(privateObjects, name))
    .filter((path) => {
      // Git marks a pack's use on the pack alone.
      const stats = statSync(path.replace(/\.(idx|rev|promisor)$/, ".pack"), { throwIfNoEntry: false });
      return stats?.isFile() && stats.mtime < cutoff;
    });
  for (const path of old) rmSync(path, { force: true });
}

/** Moves the trees under `SNAPSHOT_REFS` here, whole, and only then deletes those refs. */
export function adoptSnapshotRefs(repo: Repo): void {
  const refs = listRefs(repo, SNAPSHOT_REFS);
  if (refs.size === 0) return;
  const packs = join(repo.privateObjects, "pack");
  mkdirSync(packs, { recursive: true });
  const args = ["pack-objects", "--quiet", "--revs", "--missing=allow-any", join(packs, "pack")];
  git(privately(repo), [...DURABLE, ...args], { input: asLines([...refs.values()]) });
  for (const ref of refs.keys()) markClaim(repo, ref.slice(ref.lastIndexOf("/") + 1));
  deleteRefs(repo, [...refs.keys()]);
}

// Removes chosen objects, and no others. `git gc --prune=now` would also take what the user could still recover, and
// what a running git has just written.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "./repo.js";
import { asLines, BUFFERED, DURABLE, git, runGit, splitLines } from "./run.js";

/** Returns those that stay: something still reaches them, or they are in a pack that git was told to keep. */
export function destroyObjects(repo: Repo, oids: readonly string[]): string[] {
  const doomed = new Set(oids);
  const everything = ["--all", "--reflog", "--indexed-objects", "--objects", "--no-object-names"];
  const reached = git(repo, ["rev-list", ...everything, "--missing=allow-any"], { env: BUFFERED });
  const spared = splitLines(reached).filter((oid) => doomed.delete(oid));
  if (doomed.size === 0) return spared;

  const objects = join(repo.commonDir, "objects");
  const packs = join(objects, "pack");
  const inPacks = existsSync(packs) ? readdirSync(packs) : [];
  // These caches would go on naming what is gone. Git works without them, and its next gc makes them again.
  const caches = inPacks.filter((name) => name.startsWith("multi-pack-index")).map((name) => `pack/${name}`);
  for (const cache of [...caches, "info/commit-graph", "info/commit-graphs"])
    rmSync(join(objects, cache), { recursive: true, force: true });

  for (const name of inPacks.filter((each) => /^[^.].*\.pack$/.test(each))) {
    const file = (suffix: string) => join(packs, name.replace(/pack$/, suffix));
    if (!existsSync(file("idx"))) continue;
    const listing = git(repo, ["show-index", `--object-format=${repo.objectFormat}`], {
      input: readFileSync(file("idx")),
    });
    const held = splitLines(listing).map((line) => line.split(" ")[1] ?? "");
    const others = held.filter((oid) => !doomed.has(oid));
    if (others.length === held.length) continue;
    if (existsSync(file("keep"))) {
      for (const oid of held) if (doomed.has(oid)) spared.push(oid);
      continue;
    }
    const repack = [...DURABLE, "pack-objects", "-q", "--window=0", "--delta-base-offset", join(packs, "pack")];
    const made = others.length > 0 ? splitLines(git(repo, repack, { input: asLines(others) })) : [];
    if (existsSync(file("promisor"))) for (const each of made) writeFileSync(join(packs, `pack-${each}.promisor`), "");
    // The data goes first: git passes over an index without its pack, while a pack without its index would stay unseen.
    for (const suffix of ["bitmap", "pack", "idx", "rev", "mtimes", "promisor"]) rmSync(file(suffix), { force: true });
  }
  for (const dir of readdirSync(objects).filter((name) => /^[0-9a-f]{2}$/.test(name))) {
    for (const name of readdirSync(join(objects, dir)))
      if (doomed.has(dir + name)) rmSync(join(objects, dir, name), { force: true });
  }
  if (existsSync(join(objects, "info/packs"))) git(repo, ["update-server-info"]);
  return spared;
}

/** Empties the reflogs that these refs have. */
export function forgetReflogs(repo: Repo, refs: readonly string[]): void {
  for (const ref of refs) {
    if (runGit(repo, ["reflog", "exists", ref]).status === 0) git(repo, ["reflog", "expire", "--expire=all", ref]);
  }
}

/** Each commit that a ref's reflog names, as where it went or where it came from. */
export function commitsInReflog(repo: Repo, ref: string): string[] {
  if (runGit(repo, ["reflog", "exists", ref]).status !== 0) return [];
  const entries = splitLines(git(repo, ["rev-list", "--walk-reflogs", ref, "--"]));
  const before = runGit(repo, ["rev-parse", "--quiet", "--verify", `${ref}@{${entries.length}}`]);
  return [...entries, ...splitLines(before.stdout.toString())];
}

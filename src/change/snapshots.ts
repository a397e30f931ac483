// What this clone keeps for a while: the trees of claims made here, output, and what `setup` made.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { outputDir } from "../evidence/output.js";
import { setupCacheDir } from "../evidence/setup-cache.js";
import { claimMarksDir, expireObjects, keepTree, markClaim } from "../git/private-objects.js";
import { resolveCommit } from "../git/refs.js";
import { fetchedModulesDir } from "../git/submodules.js";
import type { Entry } from "../records/record.js";
import type { Session } from "../session/session.js";
import { readState, writeState } from "../session/state-files.js";

const KEPT_MS = 30 * 86_400_000;

const day = (date: Date): string => date.toISOString().slice(0, 10);

/** Keeps the claimed tree, and marks the claim as made in this clone. */
export function keepSnapshot({ repo }: Session, { id, body }: Entry<"claim">): void {
  if (!body.subject || !repo.writable) return;
  markClaim(repo, id, resolveCommit(repo, "HEAD"));
  keepTree(repo, body.subject.tree, body.subject.base);
}

/** The commit that HEAD was at when a claim was made in this clone. */
export function headAtClaim({ repo }: Session, id: string): string | undefined {
  const mark = join(claimMarksDir(repo), id);
  return existsSync(mark) ? /^[0-9a-f]{40,64}$/.exec(readFileSync(mark, "latin1"))?.[0] : undefined;
}

export function claimsMadeHere({ repo }: Session): Set<string> {
  const dir = join(repo.commonDir, "loop", "claims");
  return new Set(existsSync(dir) ? readdirSync(dir) : []);
}

/** Drops what is older than 30 days. It looks once a day. */
export function expireOld(session: Session): void {
  const { repo } = session;
  const now = session.now();
  if (readState(repo, "expired.json") === day(now)) return;
  const cutoff = new Date(now.getTime() - KEPT_MS);
  writeState(repo, "expired.json", day(now));
  expireObjects(repo, cutoff);
  const dirs = [claimMarksDir(repo), outputDir(repo), setupCacheDir(repo), fetchedModulesDir(repo)];
  for (const dir of dirs.filter((path) => existsSync(path))) {
    for (const path of readdirSync(dir).map((name) => join(dir, name))) {
      const touched = statSync(path, { throwIfNoEntry: false })?.mtime;
      if (touched && touched < cutoff) rmSync(path, { recursive: true, force: true });
    }
  }
}

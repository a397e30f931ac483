import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { outputDir } from "../evidence/output.js";
import { claimMarksDir, expireObjects } from "../git/private-objects.js";
import { fetchedModulesDir } from "../git/submodules.js";
import type { Session } from "../session/session.js";
import { readState, writeState } from "../session/state-files.js";
import { setupCacheDir } from "./dependencies/cache.js";

const KEPT_MS = 30 * 86_400_000;

const day = (date: Date): string => date.toISOString().slice(0, 10);

/** Drops the claimed trees, output and results of `setup` that are older than 30 days. It looks once a day. */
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

// Takes erased text out of what a clone keeps beside its ledger.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { ERASED } from "../records/marks.js";
import type { Entry } from "../records/record.js";
import { type Erasable, erasedTexts, stringsIn } from "../records/skeleton.js";
import { about, type Records } from "../rules/world.js";

/** Deletes the output of these records' runs and of their verdicts', and masks their text in any other. */
export function scrubOutput(repo: Repo, records: Records, originals: readonly Entry<Erasable>[]): void {
  rmSync(join(repo.stateDir, "report.html"), { force: true });
  const dir = join(repo.stateDir, "output");
  const own = new Set(originals.flatMap((entry) => stringsIn([entry, about(records, entry.id, "verdict")])));
  const texts = originals.flatMap(erasedTexts);
  try {
    for (const name of existsSync(dir) ? readdirSync(dir) : []) {
      const path = join(dir, name);
      if (own.has(name)) {
        rmSync(path, { force: true });
        continue;
      }
      const output = readFileSync(path, "utf8");
      const masked = texts.reduce((rest, text) => rest.replaceAll(text, ERASED), output);
      if (masked !== output) writeFileSync(path, masked);
    }
  } catch (error) {
    // In a clone that several users share, the folder is its first user's, and nobody else can read it.
    if (codeOf(error) !== "EACCES") throw error;
  }
}

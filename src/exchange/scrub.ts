// Takes erased text out of what a clone keeps beside its ledger.
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../errors.js";
import { outputDir } from "../evidence/output.js";
import { type Repo, workTreesOf } from "../git/repo.js";
import { POLICY_DIR } from "../policy/policy.js";
import { ERASED } from "../records/marks.js";
import type { Entry } from "../records/record.js";
import { type Erasable, erasedTexts, stringsIn } from "../records/skeleton.js";
import { about, type Records } from "../rules/world.js";

/** The records that are about a run of a check. */
const RUNS = ["verdict", "attempt", "claim"] as const;

/** The reports that the checks which `init` proposes write beside the policy. */
const OWN_REPORT = /\.(junit\.xml|report\.json)$/;

/** An agent's output as it came, and failing tests' messages. Each repeats the output of many records. */
const COPIED_OUTPUT = /\.(log|failures\.json)$/;

/** Deletes the output of these records' runs, of their verdicts' and of runs that no record names. Masks their text in the rest. */
export function scrubOutput(repo: Repo, records: Records, originals: readonly Entry<Erasable>[]): void {
  rmSync(join(repo.stateDir, "report.html"), { force: true });
  if (originals.length === 0) return;
  if (originals.some(({ type }) => RUNS.some((each) => each === type))) removeReports(repo);
  const dir = outputDir(repo);
  const own = new Set(originals.flatMap((entry) => stringsIn([entry, about(records, entry.id, "verdict")])));
  const texts = originals.flatMap(soughtTexts);
  try {
    const names = existsSync(dir) ? readdirSync(dir) : [];
    // Runs on the base, of old tests and of `setup`, and interrupted ones, print the same things, and nothing tells whose they were.
    const strays = unnamed(records, names);
    for (const name of names) {
      const path = join(dir, name);
      if (own.has(name) || strays.has(name) || COPIED_OUTPUT.test(name)) {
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

/** Those of the digests that no record has. */
function unnamed(records: Records, names: readonly string[]): Set<string> {
  const left = new Set(names.filter((name) => /^[0-9a-f]{64}$/.test(name)));
  for (const type of [...RUNS, "event"] as const) {
    for (const { body } of records.newest({ type })) {
      if (left.size === 0) return left;
      for (const text of stringsIn(body)) left.delete(text);
    }
  }
  return left;
}

function removeReports(repo: Repo): void {
  for (const dir of new Set(workTreesOf(repo).map((top) => join(top, POLICY_DIR)))) {
    if (!lstatSync(dir, { throwIfNoEntry: false })?.isDirectory()) continue;
    try {
      for (const entry of readdirSync(dir, { withFileTypes: true }))
        if (entry.isFile() && OWN_REPORT.test(entry.name)) rmSync(join(dir, entry.name), { force: true });
    } catch (error) {
      // Another user's work tree, or a read-only one, must not stop the ledger from being cleaned.
      if (!["EACCES", "EPERM", "EROFS"].includes(codeOf(error) ?? "")) throw error;
    }
  }
}

/** An erased record's texts, less our own wording, such as "it exited with 1". A word in that may still be a key. */
export function soughtTexts(entry: Entry<Erasable>): string[] {
  const ours = ownWording(entry).flatMap((text) => (text ? [text, ...(text.match(SHORT_ID) ?? [])] : []));
  return erasedTexts(entry).filter((text) => !ours.includes(text));
}

const SHORT_ID = /\b[0-9a-f]{12}\b/g;

function ownWording(entry: Entry<Erasable>): (string | undefined)[] {
  if (entry.type === "attempt") return [entry.body.reason];
  if (entry.type !== "verdict") return [];
  const { kind, why, runs = [], flags = [] } = entry.body;
  return [
    kind === "run" ? why : undefined,
    ...runs.flatMap(({ attempts = [] }) => attempts.map(({ reason }) => reason)),
    ...flags.map(({ message }) => message),
  ];
}

// What failing tests said. Records name them and no more, so their messages stay in this clone, with the output of runs.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isFailing } from "../evidence/cases.js";
import { outputDir } from "../evidence/output.js";
import type { Plan, Target } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import type { Seen } from "../rules/proof/old-tests.js";

const MOST_TESTS = 200;

const fileFor = (repo: Repo, tree: string): string => join(outputDir(repo), `${tree}.failures.json`);

/** Of the change's own runs, and of the old tests on it. New tests are meant to fail on the old code, so those are left out. */
export function keepFailures(repo: Repo, { proofs }: Plan, { tree, steps, proof = -1 }: Target, seen: Seen): void {
  const old = (proofs?.[proof]?.steps ?? []).flatMap(({ oldTests, putBack = [] }) => [
    oldTests,
    ...putBack.map(({ job }) => job),
  ]);
  const said = [...old, ...steps.map(({ job }) => job)]
    .flatMap((job) => (seen.result(job)?.cases ?? []).filter(isFailing).slice(0, MOST_TESTS))
    .flatMap(({ name, message }) => (message ? [[name, message] as const] : []));
  if (said.length === 0) return;
  try {
    mkdirSync(outputDir(repo), { recursive: true, mode: 0o700 });
    writeFileSync(fileFor(repo, tree), JSON.stringify([...keptFailures(repo, tree), ...said].slice(-2 * MOST_TESTS)), {
      mode: 0o600,
    });
  } catch {
    // Without it the tests are shown by name.
  }
}

/** Each test's message on this code, by its name. Empty in a clone that did not run them. */
export function keptFailures(repo: Repo, tree: string): Map<string, string> {
  try {
    return new Map(JSON.parse(readFileSync(fileFor(repo, tree), "utf8")));
  } catch {
    return new Map();
  }
}

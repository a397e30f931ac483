import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repo } from "../git/repo.js";

/** A small JSON file of this clone's own state. One that is missing or damaged reads as undefined. */
export function readState<T>(repo: Repo, name: string): T | undefined {
  try {
    return JSON.parse(readFileSync(join(repo.stateDir, name), "utf8"));
  } catch {
    return undefined;
  }
}

/** Replaces the file whole, so that a reader never sees half of it. */
export function writeState(repo: Repo, name: string, value: unknown): void {
  const path = join(repo.stateDir, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(value));
  renameSync(`${path}.${process.pid}`, path);
}

// The objects that a rebuild superseded. They are noted before the ledger moves, so a killed process forgets none.
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../git/repo.js";
import { asLines } from "../git/run.js";

const fileOf = (repo: Repo): string => join(repo.stateDir, "superseded");

/** The first line feed ends a line that a full disk cut short. */
export const noteLeftovers = (repo: Repo, oids: readonly string[]): void =>
  appendFileSync(fileOf(repo), `\n${asLines(oids)}`, { flush: true });

export const hasLeftovers = (repo: Repo): boolean => existsSync(fileOf(repo));

export const leftovers = (repo: Repo): string[] => [
  ...new Set(readFileSync(fileOf(repo), "latin1").match(/^[0-9a-f]{40,64}$/gm)),
];

export const forgetLeftovers = (repo: Repo): void => rmSync(fileOf(repo), { force: true });

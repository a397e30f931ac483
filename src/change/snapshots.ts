// The trees of the claims that were made in this clone, which it keeps for a while.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { claimMarksDir, keepTree, markClaim } from "../git/private-objects.js";
import { resolveCommit } from "../git/refs.js";
import type { Entry } from "../records/record.js";
import type { Session } from "../session/session.js";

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

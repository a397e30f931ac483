// How claims and commits find each other. A link proves nothing.
import type { Policy } from "../../policy/policy.js";
import { patchKey, treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { getOf, type Records, type World } from "../world.js";
import { claimState } from "./claims.js";

/** A commit, or one about to be made. */
export interface CodeCommit {
  id: string;
  parents: string[];
  message: string;
  /** Less record files and reports. */
  tree: string;
  /** Its own patch id, and that of the branch up to it. */
  patches: string[];
}

// A squash indents or bullets the messages that it joins.
const CLAIM_LINE = /^[ \t*-]*Loop-Claim:[ \t]*(\S*)/gim;
const LOOP_LINE = /^[ \t*-]*Loop-(Claim|Closes):.*/im;

/** The ids, or prefixes, on a message's `Loop-Claim:` lines. */
export const namedClaims = (message: string): string[] =>
  [...message.matchAll(CLAIM_LINE)].map(([, id = ""]) => id.toLowerCase());

/** The values of one of the trailers that a landing has. */
export const trailersOf = (message: string, key: "Loop-Request" | "Loop-Proof"): string[] =>
  [...message.matchAll(new RegExp(`^${key}:[ \\t]*(\\S+)`, "gm"))].map(([, value = ""]) => value);

function claimNamed(records: Records, prefix: string): Entry<"claim"> | undefined {
  const [id, another] = /^[0-9a-f]+$/.test(prefix) ? records.idsFrom(prefix, 2) : [];
  return id && !another ? getOf(records, id, "claim") : undefined;
}

// Git's forms, a forge's, and Conventional Commits'. A forge may cut a long subject before its closing quote.
const REVERTED =
  /^[ \t*-]*(?:(?:Revert|Reapply) "(?:(.*)"|(.*))|revert(?:\([^)\n]*\))?!?: (.*)|This reverts commit .*)/gim;

/** A message without what it quotes from the commits that it reverts. */
function ownWords(message: string): string {
  const quotes = [...message.matchAll(REVERTED)];
  const rest = message.replace(REVERTED, "");
  if (quotes[0]?.index !== 0) return rest;
  const subjects = quotes.flatMap((quote) => quote.slice(1));
  const isQuoted = (line: string) => /^(\s|>|[*\s-]*Loop-Claim:)/i.test(line) || subjects.includes(line.trim());
  return rest
    .split("\n")
    .filter((line) => !isQuoted(line))
    .join("\n");
}

/** The words with which a message says that work is done, if it does. */
export function completionIn(policy: Policy, message: string): string | undefined {
  const patterns = [...policy.completionPatterns.map((pattern) => new RegExp(pattern, "im")), LOOP_LINE];
  const own = ownWords(message);
  return patterns.map((pattern) => pattern.exec(own)?.[0].trim()).find((words) => words !== undefined);
}

export function linkedClaims(records: Records, commits: readonly CodeCommit[]): Entry<"claim">[] {
  const claims = commits.flatMap(({ message, tree, patches }) => [
    ...namedClaims(ownWords(message)).flatMap((prefix) => claimNamed(records, prefix) ?? []),
    ...[treeKey(tree), ...patches.map(patchKey)].flatMap((key) => records.find(key, "claim")),
  ]);
  return [...new Map(claims.map((claim) => [claim.id, claim])).values()];
}

export interface Uncovered {
  commit: CodeCommit;
  /** The words that make it a completion. */
  words: string;
  /** Claims that it names and that this clone does not have. */
  missing: string[];
}

/** The completions that no live claim covers, on them or on a descendant. `commits` has parents before children. */
export function uncoveredCompletions(world: World, commits: readonly CodeCommit[]): Uncovered[] {
  const covered = new Set<string>();
  const uncovered: Uncovered[] = [];
  for (const commit of commits.toReversed()) {
    if (
      covered.has(commit.id) ||
      linkedClaims(world.records, [commit]).some((claim) => claimState(world, claim).live)
    ) {
      for (const parent of commit.parents) covered.add(parent);
      continue;
    }
    const words = completionIn(world.policy, commit.message);
    const missing = namedClaims(ownWords(commit.message)).filter((prefix) => !claimNamed(world.records, prefix));
    if (words !== undefined) uncovered.unshift({ commit, words, missing });
  }
  return uncovered;
}

// What a history from before the ledger says about whose work held up.
import type { Claimant, Imported } from "../../generated/types.js";
import { namedClaims } from "../claims/links.js";

/** A verdict that was given elsewhere. */
export interface Past extends Imported {
  claimant: Claimant;
  work: string;
  result: "pass" | "fail";
  at: Date;
  classes: string[];
  commit?: string;
  why?: string;
}

/** What one source holds, and a reason for each item of it that says nothing. */
export interface Found {
  verdicts: Past[];
  skipped: string[];
}

export interface PastCommit {
  id: string;
  author: string;
  at: Date;
  message: string;
}

/** The names that these agents write under, as `Co-authored-by` or author lines spell them. */
const AGENTS: [name: string, signs: RegExp][] = [
  ["claude", /^claude\b.*<noreply@anthropic\.com>|^claude(\[bot\]| code)?( <|$)/i],
  ["codex", /^(openai )?codex\b|^chatgpt-codex/i],
  ["cursor", /^cursor( ?agent)?( <|$)/i],
  ["gemini", /^gemini\b/i],
  ["copilot", /^(github )?copilot\b/i],
  ["aider", /^aider\b|\(aider\)$/i],
];

const trailers = (message: string, name: string): string[] =>
  [...message.matchAll(new RegExp(`^${name}:[ \\t]*(\\S.*)`, "gim"))].map(([, value = ""]) => value.trim());

/** The agent that a commit credits, or else its author. */
export function claimantOf({ author, message }: PastCommit): Claimant {
  // `Assisted-by: AGENT:MODEL`, as the Linux kernel asks for it.
  const [, assistant, model] = /^([^:<]+?)(?::(\S+)|\s*<|$)/.exec(trailers(message, "Assisted-by")[0] ?? "") ?? [];
  const agentIn = (line = "") => AGENTS.find(([, signs]) => signs.test(line))?.[0];
  const credited = [...trailers(message, "Co-authored-by"), author].map((line) => agentIn(line)).find(Boolean);
  // Without a model, the line may name a person who helped.
  const assisted = agentIn(assistant) ?? (model && assistant);
  const name = trailers(message, "Loop-Actor")[0] ?? assisted ?? credited;
  return {
    name: (name ?? (author || "unknown")).slice(0, 200),
    model: (trailers(message, "Loop-Model")[0] ?? model)?.slice(0, 200),
  };
}

/** Work that has stood this long without a revert is taken to have held. */
const SETTLED_MS = 7 * 86_400_000;

const REVERTS = /^This reverts commit ([0-9a-f]{7,})\b/gim;
const FIXES = /^Fixes:[ \t]*([0-9a-f]{7,})\b/gim;

export type Fate = { result: "pass" | "fail"; why: string } | { skipped: string };

/** How each commit fared. `commits` has children before parents, so that a revert's own revert is seen first. */
export function fatesOf(commits: readonly PastCommit[], now: Date): Fate[] {
  const blamed = new Map<string, { prefix: string; why: string; reverted: boolean }[]>();
  return commits.map(({ id, at, message }): Fate => {
    const blames = (blamed.get(id.slice(0, 7)) ?? []).filter(({ prefix }) => id.startsWith(prefix));
    const undone = blames.some(({ reverted }) => reverted);
    for (const [pattern, reverted] of [
      [REVERTS, true],
      [FIXES, false],
    ] as const) {
      for (const [, named = ""] of undone ? [] : message.matchAll(pattern)) {
        const prefix = named.toLowerCase();
        const why = `${reverted ? "reverted" : "fixed"} by ${id.slice(0, 12)}`;
        blamed.set(prefix.slice(0, 7), [...(blamed.get(prefix.slice(0, 7)) ?? []), { prefix, why, reverted }]);
      }
    }
    if (message.search(REVERTS) >= 0) return { skipped: "reverts" };
    if (namedClaims(message).length > 0) return { skipped: "have a claim" };
    if (blames[0]) return { result: "fail", why: blames[0].why };
    if (trailers(message, "(?:Tested|Reviewed)-by").length > 0) return { result: "pass", why: "tested or reviewed" };
    return now.getTime() - at.getTime() >= SETTLED_MS
      ? { result: "pass", why: "not reverted" }
      : { skipped: "too recent to judge" };
  });
}

// What can be read from a command that nothing else is known of.

import { stripVTControlCharacters } from "node:util";
import type { ClientFault, Headless } from "../agents/client.js";
import { faultInPhrases, lastLineOf } from "../agents/faults.js";

/** EX_TEMPFAIL and EX_NOPERM of sysexits.h. */
const BY_STATUS: Record<number, ClientFault["kind"]> = { 75: "limit", 77: "refused" };

const COST = /"(?:total_cost_usd|cost)": ?(\d+(?:\.\d+)?(?:e-?\d+)?)/g;
const COST_ALONE = /^\s*\{\s*"(total_cost_usd|cost)": ?[\d.e-]+\s*\}\s*$/gm;

export const anyCommand = (command: string): Headless => ({
  command,
  read(exit, { stdout, all }) {
    const cost = [...stdout.matchAll(COST)].at(-1)?.[1];
    const words = lastLineOf(stripVTControlCharacters(all.slice(-10_000)).replace(COST_ALONE, ""));
    const kind = BY_STATUS[exit ?? 0];
    // Test output has such words too, so they count only from a command that failed and did nothing.
    const worded = exit ? faultInPhrases(words) : undefined;
    return {
      cost: cost ? Number(cost) : undefined,
      fault: kind ? { kind, words: words || `it exited with ${exit}` } : worded && { ...worded, unlessWorked: true },
    };
  },
});

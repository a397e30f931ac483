// What came of a run: `run --json` prints it, and `health.notify` gets it.

import type { Judges, Proof } from "../generated/types.js";
import type { PullLink } from "../rules/run/state.js";

export interface RunResult {
  landed: {
    request: string;
    title: string;
    commit: string;
    proof: Proof | null;
    attempts: number;
    /** It passed a review. */
    reviewed: boolean;
    /** Who checked it against its request, and what they found. */
    checked: string[];
    pr?: PullLink;
  }[];
  waiting: { request: string; title: string; reason: string; hint?: string; pr?: PullLink }[];
  /** What this run found that a person had not taken, or had taken out again. */
  leftOut: RunResult["waiting"];
  cost: number;
  into: string;
  /** With `dryRun`, in order. */
  planned?: { request: string; title: string; actor: string; command: string }[];
  /** With `dryRun`. */
  judges?: Judges;
}

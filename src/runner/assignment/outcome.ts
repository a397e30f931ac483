import type { RunStep } from "../../generated/types.js";
import type { Draft, Entry } from "../../records/record.js";
import type { Setback } from "../../rules/run/setback.js";

/** What a stage gives back. With neither a step nor a setback it has passed, and leaves no record. */
export interface Outcome {
  step?: Omit<RunStep, "attempt" | "branch">;
  setback?: Setback;
  text?: string;
  cost?: number;
  tokens?: number;
  /** Stored with the step, or not at all. */
  records?: (Entry | Draft)[];
}

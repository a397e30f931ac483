import type { Actor, RunStep } from "../../generated/types.js";
import type { Draft, Entry } from "../../records/record.js";
import type { Setback } from "../../rules/run/setback.js";

/** What a stage gives back. With neither a step nor a setback it has passed, and leaves no record. */
export interface Outcome {
  step?: Omit<RunStep, "attempt" | "branch">;
  setback?: Setback;
  text?: string;
  /** Whose step it is, where that is not the one who took the request. */
  actor?: Actor;
  /** What was proved no longer holds, so the work is proved again. */
  isStale?: boolean;
  cost?: number;
  tokens?: number;
  /** Stored with the step, or not at all. */
  records?: (Entry | Draft)[];
}

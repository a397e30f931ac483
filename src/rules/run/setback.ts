// Why work has not landed, and whose fault that is.

import type { Cause, RunStep } from "../../generated/types.js";

/** Only a failure of the work spends an attempt, or touches a track record. */
export type Owner = "work" | "client" | "machine" | "base" | "queue";

/** A cause without an owner is no failure: a person has something to decide, or a judge is asked again. */
const OWNERS: Record<Cause, Owner | undefined> = {
  "no-change": "work",
  unfinished: "work",
  uncollectable: "work",
  "check-failed": "work",
  unproved: "work",
  "rows-open": "work",
  "exam-failed": "work",
  rejected: "work",
  "gate-closed": "work",
  "ci-failed": "work",
  limit: "client",
  refused: "client",
  error: "machine",
  interrupted: "machine",
  missing: "machine",
  "base-red": "base",
  "base-broken": "base",
  conflict: "queue",
  clash: "queue",
  "no-answer": undefined,
  question: undefined,
  blocked: undefined,
  review: undefined,
  "gave-up": undefined,
  erased: undefined,
  "left-out": undefined,
  reverted: undefined,
  purged: undefined,
};

export const ownerOf = (cause: Cause): Owner | undefined => OWNERS[cause];

export interface Setback extends Pick<RunStep, "output" | "proof" | "resetsAt" | "paths"> {
  cause: Cause;
  /** For people and agents. It may quote records, and nothing is decided by it. */
  text: string;
}

export const isSetback = (value: object): value is Setback => "cause" in value;

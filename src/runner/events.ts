// What the terminal, and whoever else watches a run, hears of it.

import type { Ending, NextStep } from "../rules/run/next.js";

export interface Progress {
  request: string;
  title: string;
  step:
    | "examining"
    | "preparing"
    | "working"
    | "rate limited"
    | "proving"
    | "reviewing"
    | "landing"
    | "retrying"
    | "landed"
    | "waiting"
    | "stopped";
  attempt: number;
  cost: number;
  /** It may quote records. */
  detail?: string;
}

/** The steps that take long enough to be told of. */
export const PROGRESS_OF: Partial<Record<NextStep["do"], Progress["step"]>> = {
  examine: "examining",
  prepare: "preparing",
  work: "working",
  prove: "proving",
  "ask-reviewer": "reviewing",
  land: "landing",
};

export const hasEnded = ({ step }: Progress): boolean => step === "landed" || step === "waiting" || step === "stopped";

export const progressAtEnd = (why: Ending): Progress["step"] =>
  why === "landed" || why === "waiting" ? why : "stopped";

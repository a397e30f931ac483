// From a request's state to the one thing that is done next. docs/architecture.md has the picture.

import type { RunStep } from "../../generated/types.js";
import { plural } from "../../text/plain.js";
import { ownerOf, type Setback } from "./setback.js";
import { isUntold, type RunState, waitsOnOthers } from "./state.js";

export type Stage =
  "examine" | "check-exam" | "prepare" | "work" | "collect" | "prove" | "ask-reviewer" | "review" | "land" | "tell";

/** Why a worker lets go of a request. */
export type Ending = "landed" | "waiting" | "lost" | "interrupted" | "no-agent" | "refused";

export type NextStep =
  | { do: Exclude<Stage, "check-exam" | "prove" | "ask-reviewer"> }
  | { do: "check-exam" | "ask-reviewer"; mayAskAgain: boolean }
  | { do: "prove"; mayAskForProof: boolean }
  | { do: "pause"; ms: number }
  | { do: "resume"; by: NonNullable<RunStep["by"]> }
  | { do: "give-up"; setback: Setback }
  | { do: "end"; why: Ending };

/** What the records do not say. */
export interface Conditions {
  /** What has been done since the last record. These steps leave none, so after a crash they are done again. */
  passed: readonly NextStep["do"][];
  /** Someone has cancelled the request, or taken it over. */
  isLost: boolean;
  isInterrupted: boolean;
  isErased?: boolean;
  /** The run has an agent, and money for it. */
  mayStartAgent: boolean;
  /** The run has an examiner, and the request is one for it. */
  takesAnExam?: boolean;
  /** The exam that the records speak of is on another machine. */
  lacksExam?: boolean;
  /** What was just proved needs the run's reviewer, who has not seen it. */
  wantsReviewer?: boolean;
  /** After a client's fault: how long until another agent can take the turn. Undefined if none can. */
  spareInMs?: number;
  /** The run has a limit of its own, so it waits out a client's for as long as that takes. */
  isPatient: boolean;
  /** It has a pull request or an issue, or may get a draft, and the run can reach their forge. */
  hasAudience?: boolean;
  /** Why work that waits may be taken up again. */
  resumedBy?: RunStep["by"];
  /** The request's own limit, which no reply renews. */
  maxAttempts?: number;
  /** The part of the request's budget that has run out, in words. */
  spentBudget?: string;
  /** In milliseconds. */
  now: number;
}

const ATTEMPTS = 3;
const CONFLICTS = 5;
const CI_FAILURES = 3;
const CLIENT_WAITS = { firstMs: 10_000, mostMs: 300_000, tries: 8, latestResetMs: 86_400_000 };
const MACHINE_WAITS_MS = [1000, 4000];

export function attemptsLeft({ spent }: RunState, { maxAttempts }: Pick<Conditions, "maxAttempts">): number {
  return maxAttempts === undefined ? ATTEMPTS - spent.lately.length : maxAttempts - spent.ever.length;
}

const end = (why: Ending): NextStep => ({ do: "end", why });

export function nextStep(state: RunState, conditions: Conditions): NextStep {
  const { phase, setback } = state;
  const { passed, resumedBy } = conditions;
  const isDone = phase === "landed" || phase === "merged";
  if (isDone && resumedBy !== "land") return end("landed");
  if (conditions.isLost) return end("lost");
  if (conditions.isInterrupted) return end("interrupted");
  if (resumedBy === "land") return { do: "resume", by: resumedBy };
  if (phase === "left-out") return end("waiting");
  if (phase === "waiting" && mayResume(state, resumedBy)) return { do: "resume", by: resumedBy };
  if (conditions.hasAudience && isUntold(state) && !passed.includes("tell")) return { do: "tell" };
  if (phase === "waiting") return end("waiting");
  if (setback?.cause === "refused" && conditions.spareInMs === undefined) return end("refused");

  const step = onward(state, conditions);
  const ms = step.do === "end" || step.do === "give-up" || passed.includes("pause") ? 0 : pauseFor(state, conditions);
  return ms > 0 ? { do: "pause", ms } : step;
}

function mayResume(state: RunState, by: RunStep["by"]): by is NonNullable<RunStep["by"]> {
  return (
    by === "name" || (by === "review" ? state.setback?.cause === "review" : by === "retry" && waitsOnOthers(state))
  );
}

function onward(state: RunState, conditions: Conditions): NextStep {
  const { passed } = conditions;
  const left = attemptsLeft(state, conditions);
  const mayAskAgain = state.misses === 0;
  if (state.phase === "ran") return { do: "collect" };
  // A reply that came while the agent worked reaches it before the work lands.
  const hasNews = state.replies.all > state.replies.heard && !conditions.spentBudget;
  if (state.phase === "worked" && !hasNews) {
    const mayAskForProof = !state.wasAskedForProof && left > 1 && !conditions.spentBudget;
    if (!passed.includes("prove")) return { do: "prove", mayAskForProof };
    if (conditions.wantsReviewer && !conditions.isErased)
      return conditions.mayStartAgent ? { do: "ask-reviewer", mayAskAgain } : end("no-agent");
    return { do: passed.includes("review") ? "land" : "review" };
  }

  const { feedback } = state;
  const last = feedback?.text ? `: ${feedback.text}` : "";
  const giveUp = (what: string): NextStep => ({
    do: "give-up",
    setback: { cause: "gave-up", text: `gave up after ${what}${last}`, output: feedback?.output },
  });
  if (left <= 0) return giveUp(plural(state.attempts, "attempt"));
  if (conditions.spentBudget) return giveUp(`its budget of ${conditions.spentBudget}`);
  if (state.ciFailures > CI_FAILURES) return giveUp(`${state.ciFailures} failures in CI`);
  if (state.conflicts > CONFLICTS)
    return { do: "give-up", setback: { cause: "conflict", text: `it was overtaken ${state.conflicts} times${last}` } };
  if (conditions.isErased)
    return {
      do: "give-up",
      setback: { cause: "erased", text: "its words were erased, so no agent can be told what to do" },
    };
  if (state.draft) return { do: "check-exam", mayAskAgain };
  if (!conditions.mayStartAgent) return end("no-agent");
  // An exam is written once for each wording of the request and its replies.
  const isExamined = state.exam && state.exam.heard >= state.replies.all && !conditions.lacksExam;
  if (conditions.takesAnExam && !isExamined) return { do: "examine" };
  return { do: passed.includes("prepare") ? "work" : "prepare" };
}

export const backoffMs = (faults: number): number =>
  Math.min(CLIENT_WAITS.firstMs * 2 ** (faults - 1), CLIENT_WAITS.mostMs);

function pauseFor({ setback, faults }: RunState, { now, spareInMs = Number.POSITIVE_INFINITY }: Conditions): number {
  if (setback?.cause === "error") return MACHINE_WAITS_MS[faults - 1] ?? 0;
  if (setback?.cause === "refused") return spareInMs;
  if (setback?.cause !== "limit") return 0;
  const untilReset = setback.resetsAt ? Date.parse(setback.resetsAt) - now : 0;
  return Math.min(untilReset > 0 ? untilReset : backoffMs(faults), spareInMs);
}

/** How a setback is recorded: as `failed` where this run can do more about it, and otherwise as `waiting`. */
export function stepFor(state: RunState, { cause, resetsAt }: Setback, conditions: Conditions): "failed" | "waiting" {
  const goesOn = (): boolean => {
    switch (cause) {
      case "limit": {
        const waits = [
          resetsAt ? Date.parse(resetsAt) - conditions.now : 0,
          conditions.spareInMs ?? Number.POSITIVE_INFINITY,
        ];
        const isSoon = Math.min(...waits) <= CLIENT_WAITS.latestResetMs;
        return conditions.isPatient || (isSoon && state.faults < CLIENT_WAITS.tries);
      }
      case "error":
        return state.faults < MACHINE_WAITS_MS.length;
      case "no-answer":
        return true;
      case "base-red":
        return false;
      // A person who asks for it again, on a base that still fails, wants this request to mend that.
      case "base-broken":
        return state.isAsked;
      default:
        return ownerOf(cause) !== undefined;
    }
  };
  return goesOn() ? "failed" : "waiting";
}

// Folds a request's events into the one state that the runner, the views and the docs speak of.

import type { Actor, Cause, EventBody, Judges, PullStep, RunStep } from "../../generated/types.js";
import { isAuthentic } from "../actors.js";
import type { Basis } from "../gate/requirements.js";
import { costOf } from "../requests/budget.js";
import type { Request } from "../requests/family.js";
import { withoutRepeats } from "../requests/lease.js";
import { about } from "../world.js";
import { ownerOf, type Setback } from "./setback.js";

export type Phase =
  /** An agent has something to do. */
  | "ready"
  /** The agent has stopped, and its files are still only in its work tree. */
  | "ran"
  /** The work is on its branch, and has yet to be proved and landed. */
  | "worked"
  /** For a person, or for the client, the machine or the base to be put right. */
  | "waiting"
  /** On the branch that work lands on, or in a pull request that is ready. */
  | "landed"
  /** The default branch has it. */
  | "merged"
  /** It had landed, and a person did not take it, or took it out again. */
  | "left-out";

/** The part of an event that the fold reads. */
export interface RunEvent {
  id: string;
  at: string;
  actor: Actor;
  body: EventBody;
}

type Dated<T> = T & Pick<RunEvent, "id" | "at">;

export interface RunState {
  phase: Phase;
  /** Where work that waits goes on once the client, the machine or the base is right again. */
  resumesAt: Phase;
  /** When a run last did something about it. Undefined while none has. */
  touchedAt?: string;
  /** The number of the latest attempt. Every turn of an agent that its client saw through is one. */
  attempts: number;
  /** The attempts that failed by their own fault: all, and those since a person last asked for more. */
  spent: { ever: number[]; lately: number[] };
  /** How often it lost a race in the queue, since a person last asked for more. */
  conflicts: number;
  /** How often in a row the client or the machine has failed it, in this take. */
  faults: number;
  /** What went wrong last, until it is got past. Of work that waits or was left out, the reason. */
  setback?: Dated<Setback>;
  /** What the agent's next turn is to put right. */
  feedback?: Setback;
  wasAskedForProof: boolean;
  /** A person has asked for it since the agent's last turn. */
  isAsked: boolean;
  /** How many replies it has, and how many of those the agent has been told. */
  replies: { all: number; heard: number };
  /** How the agent's last turn ended, where that was not of its own accord and with 0. */
  crash?: string;
  /** The latest work that was collected, and the commit that it was made on. */
  work?: Pick<RunStep, "base"> & { commit: string };
  /** Who had the last turn as its worker: which of the run's agents, and as which actor. */
  worker?: { agent?: string; actor: Actor };
  /** The judges of the run that collected its work. */
  judges?: Judges;
  /** The examiner has had its turn, and what it left has yet to be tried. `heard` counts the replies in its prompt. */
  draft?: { actor: Actor; heard: number };
  /** What came of the examiner's turns. Without an `id` there is no exam, and `why` says why. */
  exam?: RunStep["exam"] & { by: string; why?: string; heard: number };
  /** The tests of that exam which no longer count. */
  struck: string[];
  /** The reviewer's answer on the latest work. */
  review?: { by: string; result: NonNullable<RunStep["result"]>; why?: string };
  /** How often in a row a judge has had to be asked again. */
  misses: number;
  /** Its latest landing, with the commit as it is now. */
  landing?: Dated<RunStep>;
  /** Its pull request. `attempt` is the latest that this holds. Nothing follows an `end`. */
  pr?: PullStep & { attempt: number; end?: "merged" | "closed" };
  /** It is to be delivered as a pull request. */
  isForPull: boolean;
  /** How often the forge's CI has sent it back, since a person last asked for more. */
  ciFailures: number;
  /** The setback that the forge was last told of, and the comment on its issue that did so. */
  told?: { setback?: string; comment?: number };
  /** What at the forge has been acted on. */
  refs: string[];
  cost: number;
}

const START: RunState = {
  phase: "ready",
  resumesAt: "ready",
  attempts: 0,
  spent: { ever: [], lately: [] },
  conflicts: 0,
  faults: 0,
  wasAskedForProof: false,
  isAsked: false,
  replies: { all: 0, heard: 0 },
  struck: [],
  misses: 0,
  isForPull: false,
  ciFailures: 0,
  refs: [],
  cost: 0,
};

export function runStateOf({ records, policy }: Basis, request: Request): RunState {
  const all = about(records, request.id, "event").filter((event) => isAuthentic(policy, event));
  // What an agent says of its own run is worth nothing, except for what it has spent.
  return { ...foldRun(all.filter(({ actor }) => !actor.inRun)), cost: costOf(all) };
}

/** `events` are oldest first. */
export const foldRun = (events: readonly RunEvent[]): RunState => withoutRepeats([...events]).reduce(after, START);

export const hasLanded = ({ phase }: RunState): boolean => phase === "landed" || phase === "merged";

export type PullLink = Pick<PullStep, "number" | "url">;

export const pullLinkOf = ({ pr }: RunState): PullLink | undefined => pr && { number: pr.number, url: pr.url };

export const hasOpenPull = ({ pr }: RunState): boolean => pr !== undefined && pr.end === undefined;

/** Its pull request holds work that passed its checks, so what goes wrong there is news. */
export const isOffered = (state: RunState): boolean =>
  hasOpenPull(state) && (state.phase === "landed" || (state.phase === "waiting" && state.setback?.cause === "review"));

function after(before: RunState, event: RunEvent): RunState {
  const { kind, run, refs } = event.body;
  const state = refs ? { ...before, refs: [...before.refs, ...refs] } : before;
  if (state.pr?.end) return { ...state, attempts: Math.max(state.attempts, run?.attempt ?? 0) };
  if (kind === "reply") return afterReply(state, refs !== undefined);
  if (kind === "take" && isUnderWay(state)) return { ...state, faults: 0, setback: undefined };
  if (!run) return state;
  const attempts = Math.max(state.attempts, run.attempt);
  const changed = { ...state, attempts, touchedAt: event.at, ...pullAfter(state, run), ...changeBy(state, event, run) };
  // A comment that came while the work was being proved must not wait for another.
  const hasNews = isOffered(changed) && changed.replies.all > changed.replies.heard;
  return hasNews ? { ...changed, phase: "ready", setback: undefined, feedback: changed.setback } : changed;
}

function pullAfter(state: RunState, { step, attempt, pr, forPull }: RunStep): Partial<RunState> {
  const end = step === "merged" || step === "closed" ? step : undefined;
  const isForPull = forPull ?? (state.isForPull && step !== "ran" && step !== "landed");
  if (!pr) return { isForPull };
  // Only a step that pushed says what the pull request holds.
  return {
    isForPull: true,
    pr: { ...state.pr, ...pr, attempt: pr.head ? attempt : (state.pr?.attempt ?? attempt), end },
  };
}

const isUnderWay = ({ phase }: RunState): boolean => phase === "ready" || phase === "ran" || phase === "worked";

function changeBy(state: RunState, event: RunEvent, run: RunStep): Partial<RunState> {
  const { id, at, actor, body } = event;
  const onward = { setback: undefined, faults: 0 };
  switch (run.step) {
    case "drafted":
      return { ...onward, draft: { actor, heard: run.heard ?? 0 } };
    case "examined": {
      const exam = { ...run.exam, by: actor.name, why: body.text, heard: run.heard ?? 0 };
      return { ...onward, exam, draft: undefined, struck: [], misses: 0 };
    }
    case "reviewed": {
      const review = { by: actor.name, result: run.result ?? "error", why: body.text };
      return { ...onward, review, struck: [...new Set([...state.struck, ...(run.struck ?? [])])], misses: 0 };
    }
    case "ran": {
      const replies = { ...state.replies, heard: run.heard ?? 0 };
      return {
        ...onward,
        phase: "ran",
        crash: run.crashed ? (body.text ?? "") : undefined,
        isAsked: false,
        replies,
        worker: { agent: run.agent, actor },
      };
    }
    case "worked": {
      const { commit, base, judges } = run;
      // Before there was a step `ran`, this one stood for both.
      const replies = state.phase === "ran" ? state.replies : allHeard(state);
      return commit
        ? {
            ...onward,
            phase: "worked",
            work: { commit, base },
            feedback: undefined,
            replies,
            judges,
            review: undefined,
            misses: 0,
          }
        : { ...onward, phase: "ready", replies };
    }
    case "failed":
      return afterFailure(state, setbackIn(event, run), run.attempt);
    case "waiting": {
      const setback = setbackIn(event, run);
      const before = isUnderWay(state) ? state.phase : state.phase === "waiting" ? state.resumesAt : "worked";
      const asked = setback.cause === "question" && { draft: undefined, misses: 0 };
      return {
        ...asked,
        phase: "waiting",
        resumesAt: setback.cause === "blocked" ? "ready" : before,
        setback,
        isAsked: false,
      };
    }
    case "resumed":
      return afterResuming(state, run.by);
    case "landed":
      return { ...onward, phase: "landed", landing: { ...run, id, at }, feedback: undefined };
    case "moved":
      return state.landing ? { landing: { ...state.landing, commit: run.commit, base: run.base } } : {};
    case "merged":
      return { ...onward, phase: "merged", landing: state.landing ?? { ...run, id, at } };
    case "left-out":
      return { phase: "left-out", setback: setbackIn(event, run) };
    case "told":
      return { told: { setback: state.setback?.id, comment: run.comment } };
    case "returned":
      return afterReturn(state, run.cause && setbackIn(event, run));
    case "closed":
      return { phase: "left-out", setback: undefined };
  }
}

/** Without a setback, the branch under its pull request has changed, and the same work is proved on the new one. */
function afterReturn(state: RunState, setback: RunState["setback"]): Partial<RunState> {
  if (!isOffered(state)) return setback ? {} : { told: undefined };
  if (!setback) return { phase: "worked", setback: undefined };
  const count =
    setback.cause === "conflict" ? { conflicts: state.conflicts + 1 } : { ciFailures: state.ciFailures + 1 };
  return { ...count, phase: "ready", setback, feedback: setback, spent: { ...state.spent, lately: [] } };
}

function setbackIn({ id, at, body }: RunEvent, run: RunStep): Dated<Setback> {
  const { cause = causeOfOldStep(body, run), output, proof, resetsAt, paths } = run;
  return { id, at, cause, text: body.text ?? "", output, proof, resetsAt, paths };
}

/** Ledgers hold steps from before causes were recorded. */
function causeOfOldStep({ cost }: EventBody, { step, wantsTest, waitsFor }: RunStep): Cause {
  if (step === "failed") return cost ? "limit" : wantsTest ? "unproved" : "check-failed";
  return waitsFor === "review" ? "review" : waitsFor === "machine" ? "error" : "gave-up";
}

function afterFailure(state: RunState, setback: Dated<Setback>, attempt: number): Partial<RunState> {
  const { cause } = setback;
  if (cause === "no-answer") return { setback, draft: undefined, misses: state.misses + 1, faults: 0 };
  const back = { phase: "ready", setback, feedback: setback, faults: 0 } as const;
  const adding = (attempts: number[]) => (attempts.includes(attempt) ? attempts : [...attempts, attempt]);
  switch (ownerOf(cause)) {
    case "work":
      return {
        ...back,
        spent: { ever: adding(state.spent.ever), lately: adding(state.spent.lately) },
        wasAskedForProof: state.wasAskedForProof || cause === "unproved",
      };
    case "queue":
      return { ...back, conflicts: state.conflicts + 1 };
    case "base":
      return back;
    default:
      return { setback, faults: state.faults + 1, phase: cause === "missing" ? "ready" : state.phase };
  }
}

const afresh = ({ spent }: RunState) => ({
  spent: { ...spent, lately: [] },
  conflicts: 0,
  ciFailures: 0,
  isAsked: true,
});

const allHeard = ({ replies: { all } }: RunState) => ({ all, heard: all });

/** Whether it waits for something that may be right again, with no change to the work. */
export const waitsOnOthers = ({ phase, setback }: Pick<RunState, "phase" | "setback">): boolean =>
  phase === "waiting" && setback !== undefined && ["client", "machine", "base"].includes(ownerOf(setback.cause) ?? "");

/** It waits for a person, and its pull request or its issue does not say so yet. */
export const isUntold = (state: RunState): boolean =>
  state.phase === "waiting" &&
  !waitsOnOthers(state) &&
  state.setback?.cause !== "erased" &&
  state.told?.setback !== state.setback?.id;

function afterResuming(state: RunState, by: RunStep["by"]): Partial<RunState> {
  const keepsPlace = waitsOnOthers(state) && (by !== "land" || state.resumesAt !== "ready");
  const isJudgedAgain = by === "land" || state.setback?.cause === "review";
  return {
    ...(by === "name" && afresh(state)),
    phase: keepsPlace ? state.resumesAt : isJudgedAgain ? "worked" : "ready",
    // A person who lands it has had the last word.
    replies: by === "land" ? allHeard(state) : state.replies,
    setback: undefined,
    faults: 0,
  };
}

function afterReply(state: RunState, isFromForge: boolean): RunState {
  const replied = { ...state, ...afresh(state), replies: { ...state.replies, all: state.replies.all + 1 } };
  if (state.phase === "landed" && hasOpenPull(state)) return { ...replied, phase: "ready" };
  if (state.phase !== "waiting") return replied;
  if (isFromForge && waitsOnOthers(state)) return { ...replied, phase: state.resumesAt, setback: undefined, faults: 0 };
  // "The database is back" asks for another check, and not for another attempt.
  if (waitsOnOthers(state)) {
    const exam = state.exam && { ...state.exam, heard: state.exam.heard + 1 };
    return { ...replied, phase: state.resumesAt, setback: undefined, faults: 0, replies: allHeard(replied), exam };
  }
  const { cause } = state.setback ?? {};
  const feedback = cause === "question" ? state.feedback : (cause === "gave-up" && state.feedback) || state.setback;
  return { ...replied, phase: "ready", setback: undefined, feedback };
}

// One request, from its take until it lands or waits: state, next step, stage, record, and again.

import { setTimeout as sleep } from "node:timers/promises";
import { LoopError, toLoopError } from "../errors.js";
import type { RunStep } from "../generated/types.js";
import type { Request } from "../rules/requests/family.js";
import { hasPassed, requestState } from "../rules/requests/state.js";
import { takesAnExam } from "../rules/run/judges.js";
import { type Conditions, type Ending, type NextStep, nextStep, stepFor } from "../rules/run/next.js";
import { ownerOf } from "../rules/run/setback.js";
import type { RunState } from "../rules/run/state.js";
import { span } from "../text/time.js";
import { Assignment, type RunContext } from "./assignment/assignment.js";
import { letGo } from "./assignment/let-go.js";
import type { Outcome } from "./assignment/outcome.js";
import { titleOf } from "./delivery/candidate.js";
import { type Landing, worldFor } from "./delivery/landing.js";
import { PROGRESS_OF, type Progress, progressAtEnd } from "./events.js";
import { examOf } from "./judges/store.js";
import { hasAudience } from "./pulls/audience.js";
import { askReviewer } from "./stages/ask-reviewer.js";
import { checkExam } from "./stages/check-exam.js";
import { collect } from "./stages/collect.js";
import { examine } from "./stages/examine.js";
import { land } from "./stages/land.js";
import { prepare } from "./stages/prepare.js";
import { prove } from "./stages/prove.js";
import { review } from "./stages/review.js";
import { work } from "./stages/work.js";

/** What the scheduler lets its workers do. */
export interface Terms extends Pick<Conditions, "isPatient">, Pick<RunContext, "agentsEnd"> {
  signal: AbortSignal;
  /** It waits for more once nothing is left. */
  watches: boolean;
  report(progress: Progress): void;
  /** In place of waiting. */
  pause?(ms: number): Promise<unknown>;
}

/** These stop the whole run. Any other error is the machine's, and concerns one request. */
const STOPS_THE_RUN = ["base-fails", "unsure-what-was-taken", "cannot-follow", "diverged"];
/** How often a worker looks whether its request has been cancelled. */
const WATCH_MS = 500;

export function conditionsFor(landing: Landing, request: Request, terms: Terms, resumedBy?: RunStep["by"]): Conditions {
  const world = worldFor(landing);
  const { spent, cancel } = requestState(world, request);
  return {
    passed: [],
    isLost: cancel !== undefined,
    isInterrupted: terms.signal.aborted,
    mayStartAgent: !terms.agentsEnd.aborted,
    isErased: Boolean(request.erased),
    isPatient: terms.isPatient,
    resumedBy,
    maxAttempts: request.body.budget?.attempts,
    spentBudget: hasPassed(spent?.at, world.now) ? spent?.what : undefined,
    now: world.now.getTime(),
  };
}

/** Undefined when someone else has the request. */
export async function workOn(
  context: RunContext,
  terms: Terms,
  { request, name, resumedBy }: { request: Request; name: string; resumedBy?: RunStep["by"] },
): Promise<Ending | undefined> {
  const lost = new AbortController();
  const assignment = new Assignment(context, request, name, AbortSignal.any([terms.signal, lost.signal]));
  if (!(await assignment.lease.take())) return undefined;
  const watch = setInterval(() => assignment.lease.hasBeenLost() && lost.abort(), WATCH_MS);
  let why: Ending = "interrupted";
  try {
    why = await follow(assignment, terms, resumedBy);
    return why;
  } finally {
    clearInterval(watch);
    context.conflictTurns.release(request.id);
    await letGo(assignment, why);
    const { setback, landing, pr } = assignment.state();
    const delivered = [landing?.proof, pr?.url].filter(Boolean).join(", ");
    report(
      assignment,
      terms,
      progressAtEnd(why),
      why === "landed" ? delivered : why === "waiting" ? setback?.text : undefined,
    );
  }
}

function ofAgents(
  { context: { roster }, landing, request, proved, failedTurn }: Assignment,
  state: RunState,
): Partial<Conditions> {
  return {
    takesAnExam: roster?.judges.examiner !== undefined && takesAnExam(request),
    lacksExam: state.exam?.id !== undefined && !examOf(landing, request.id, state),
    wantsReviewer: proved?.wantsReviewer,
    spareInMs: failedTurn && roster?.spareInMs(failedTurn.role, failedTurn.name, landing.session.now()),
  };
}

async function follow(assignment: Assignment, terms: Terms, by: RunStep["by"]): Promise<Ending> {
  let passed: NextStep["do"][] = [];
  let resumedBy = by;
  for (;;) {
    const state = assignment.state();
    const conditionsNow = () => ({
      ...conditionsFor(assignment.landing, assignment.request, terms, resumedBy),
      ...ofAgents(assignment, state),
      isLost: assignment.lease.isLost(),
      hasAudience: hasAudience(assignment.landing, assignment.request, state),
      passed,
    });
    const step = nextStep(state, conditionsNow());
    resumedBy = undefined;
    if (step.do === "end") return step.why;
    announce(assignment, terms, state, step);

    const outcome = await perform(assignment, terms, state, step).catch((error): Outcome | undefined => {
      if (assignment.signal.aborted) return undefined;
      if (error instanceof LoopError && STOPS_THE_RUN.includes(error.code)) throw error;
      const { message, hint } = toLoopError(error);
      return { setback: { cause: "error", text: `${message} (${hint})` } };
    });
    if (!outcome) return terms.signal.aborted ? "interrupted" : "lost";
    const { setback } = outcome;
    const run = setback
      ? {
          ...setback,
          text: undefined,
          step: step.do === "give-up" ? ("waiting" as const) : stepFor(state, setback, conditionsNow()),
        }
      : outcome.step;
    passed = run || outcome.isStale ? [] : [...passed, step.do];
    if (run) await record(assignment, state, run, outcome);
  }
}

async function perform(
  assignment: Assignment,
  terms: Terms,
  state: RunState,
  step: Exclude<NextStep, { do: "end" }>,
): Promise<Outcome> {
  const { roster } = assignment.context;
  switch (step.do) {
    case "examine":
      return roster ? examine(assignment, state, roster) : {};
    case "check-exam":
      return checkExam(assignment, state, step.mayAskAgain);
    case "prepare":
      return prepare(assignment, state);
    case "work":
      return roster ? work(assignment, state, roster) : {};
    case "collect":
      return collect(assignment, state);
    case "prove":
      return prove(assignment, state, step.mayAskForProof && roster !== undefined);
    case "ask-reviewer":
      return roster ? askReviewer(assignment, state, roster, step.mayAskAgain) : {};
    case "review":
      return review(assignment, state);
    case "land":
      return assignment.landing.asPulls
        ? (await import("./stages/propose.js")).propose(assignment, state)
        : land(assignment, state);
    case "tell":
      return (await import("./stages/tell.js")).tell(assignment, state);
    case "resume":
      return { step: { step: "resumed", by: step.by } };
    case "give-up":
      return { setback: step.setback };
    case "pause": {
      const ends =
        ownerOf(state.setback?.cause ?? "error") === "client"
          ? [assignment.signal, terms.agentsEnd]
          : [assignment.signal];
      await (terms.pause?.(step.ms) ??
        sleep(Math.min(step.ms, 2 ** 31 - 1), undefined, { signal: AbortSignal.any(ends) }).catch(() => {}));
      return {};
    }
  }
}

async function record(
  assignment: Assignment,
  state: RunState,
  step: NonNullable<Outcome["step"]>,
  outcome: Outcome,
): Promise<void> {
  const { lease, tree } = assignment;
  const { setback, text = setback?.text, tokens } = outcome;
  const attempt = state.attempts + Number(step.step === "ran");
  const forPull = (assignment.landing.asPulls && step.step !== "told") || undefined;
  const run: RunStep = { ...step, tokens, attempt, branch: tree.branch, forPull };
  await lease.note(run, { ...outcome, text });
  // What the agent has claimed so far has been dealt with.
  if (state.phase === "ran" && assignment.state().phase !== "ran" && setback?.cause !== "error" && tree.notes())
    tree.note({ since: undefined });
}

function announce(assignment: Assignment, terms: Terms, state: RunState, step: NextStep): void {
  const { setback } = state;
  const isAfterAFailure = setback && ["work", "queue", "base"].includes(ownerOf(setback.cause) ?? "");
  if (step.do === "prepare" && isAfterAFailure) report(assignment, terms, "retrying", setback.text);
  if (setback?.cause === "no-answer" && step.do !== "prove") report(assignment, terms, "retrying", setback.text);
  const isATurn = ["examine", "work", "ask-reviewer"].includes(step.do);
  if (isATurn && setback && ofAgents(assignment, state).spareInMs === 0)
    report(assignment, terms, "retrying", `${setback.text}; another agent takes over`);
  if (step.do === "pause")
    report(
      assignment,
      terms,
      setback?.cause === "limit" ? "rate limited" : "retrying",
      `${setback?.text}; trying again in ${span(step.ms)}`,
    );
  const progress = PROGRESS_OF[step.do];
  // After its review, work is proved again from the runs that it already has.
  if (progress && !(step.do === "prove" && state.review)) report(assignment, terms, progress);
}

function report(assignment: Assignment, terms: Terms, step: Progress["step"], detail?: string): void {
  const { request } = assignment;
  const { attempts, cost } = assignment.state();
  terms.report({
    request: request.id,
    title: titleOf(request),
    step,
    attempt: attempts + Number(step === "working"),
    cost,
    detail,
  });
}

// One request, from its take to its landing. Each step is in the ledger before the next begins.

import { LoopError, toLoopError } from "../errors.js";
import type { Proof } from "../generated/types.js";
import { deleteRefs, isAncestor, resolveCommit } from "../git/refs.js";
import { claimState } from "../rules/claims/claims.js";
import { provedBy } from "../rules/claims/grades.js";
import { remedyFor } from "../rules/requests/runs.js";
import { hasPassed, requestState } from "../rules/requests/state.js";
import { about } from "../rules/world.js";
import { listOf, plural } from "../text/plain.js";
import { attemptIt } from "./attempt.js";
import { worldFor } from "./context.js";
import { checkedOutAt, gitIn } from "./git.js";
import type { Setback } from "./judge.js";
import { judge } from "./judge.js";
import { landedAs } from "./target.js";
import type { Task } from "./task.js";

export type Outcome =
  | { step: "landed"; commit: string; proof: Proof | null; attempts: number }
  | { step: "waiting"; reason: string; hint?: string }
  /** Given back as it was. */
  | { step: "stopped" };

/** Undefined when someone else has the request. */
export async function workOn(task: Task): Promise<Outcome | undefined> {
  if (!(await task.lease.take())) return undefined;
  try {
    const outcome = await work(task);
    if (outcome.step === "stopped") await task.lease.giveBack();
    task.report(
      outcome.step,
      outcome.step === "waiting"
        ? outcome.reason
        : outcome.step === "landed"
          ? (outcome.proof ?? undefined)
          : undefined,
    );
    return outcome;
  } catch (error) {
    const stops = task.shift.signal.aborted || (error instanceof LoopError && error.code === "bad-login");
    if (!stops) {
      const { message, hint } = toLoopError(error);
      task.report("waiting", message);
      return wait(task, { next: "machine", reason: hint ? `${message} (${hint})` : message });
    }
    await task.lease.giveBack();
    if (!task.shift.signal.aborted) throw error;
    return { step: "stopped" };
  }
}

async function work(task: Task): Promise<Outcome> {
  const { landing, queue } = task.shift;
  const { repo } = landing.session;
  const { last, waiting } = task.history();
  const ended = last?.body.run;
  const isJudged =
    ended &&
    (ended.step === "worked" ||
      (ended.step === "waiting" && ended.waitsFor !== "person" && (waiting || ended.waitsFor === "machine")));
  // A person may have added to the branch since.
  let commit = isJudged && ended.commit ? resolveCommit(repo, `refs/heads/${task.branch}`) : undefined;
  let setback: Setback | undefined =
    last && !commit ? { next: ended?.wantsTest ? "untested" : "again", reason: last.body.text ?? "" } : undefined;
  const tip = await queue.tip();
  const already =
    landedAs(repo, tip, task.request.id) ?? (commit && isAncestor(repo, commit, tip) ? commit : undefined);
  if (already) {
    const world = worldFor(landing);
    const runs = about(world.records, task.request.id, "claim").flatMap((claim) => claimState(world, claim).runs);
    return landed(task, already, provedBy(runs).proof);
  }

  for (;;) {
    if (task.lease.isLost()) return { step: "stopped" };
    if (!commit) {
      const givenUp = spent(task, setback);
      if (givenUp) return wait(task, givenUp);
      if (!task.shift.mayStart()) return { step: "stopped" };
    }
    const made = commit ?? (await attemptIt(task, setback));
    const result = typeof made === "string" ? await judgeAndLand(task, made) : made;
    if ("step" in result) return result;
    if (result.next !== "again" && result.next !== "untested")
      return wait(task, result, typeof made === "string" ? made : undefined);
    await task.lease.note(
      { ...task.step("failed"), wantsTest: result.next === "untested" || undefined },
      { text: result.reason },
    );
    if (!spent(task, result)) task.report("retrying", result.reason);
    [setback, commit] = [result, undefined];
  }
}

function spent(task: Task, last: Setback | undefined): Setback | undefined {
  const world = worldFor(task.shift.landing);
  const { spent } = requestState(world, task.request);
  const what =
    task.attempt >= task.lastAttempt
      ? plural(task.attempt, "attempt")
      : hasPassed(spent?.at, world.now) && `its budget of ${spent?.what}`;
  return what
    ? { next: "person", reason: `gave up after ${what}${last?.reason ? `: ${last.reason}` : ""}` }
    : undefined;
}

async function judgeAndLand(task: Task, commit: string): Promise<Outcome | Setback> {
  const { landing, queue } = task.shift;
  task.report("judging");
  const mayAskForTest = !task.history().events.some(({ body }) => body.run.wantsTest) && !spent(task, undefined);
  const tip = await queue.tip();
  const judged = await judge(landing, tip, commit, { unattended: true, mayAskForTest });
  if (judged.next !== "land" && judged.next !== "review") return judged;
  // Nobody is asked to review work that still lacks rows.
  const open = requestState(worldFor(landing), task.request)
    .work.filter(
      ({ row, claims }) =>
        !row.closed &&
        (judged.next === "land" || (task.request.body.items?.length && !claims.some(({ live }) => live))),
    )
    .map(({ row }) => row);
  if (open.length > 0) return { next: "again", reason: `no claim closes ${listOf(open.map(({ name }) => name))}` };
  if (judged.next !== "land") return judged;
  if (task.lease.isLost()) return { step: "stopped" };

  task.report("landing");
  const queued = await queue.submit({
    commit,
    title: task.request.body.title,
    requests: [task.request.id],
    judgedOn: tip,
  });
  return queued.next === "landed" ? landed(task, queued.commit, judged.proof) : queued;
}

async function landed(task: Task, commit: string, proof: Proof | null): Promise<Outcome> {
  const { session, into } = task.shift.landing;
  await task.tree.remove();
  if (!checkedOutAt(session.repo, task.branch)) deleteRefs(session.repo, [`refs/heads/${task.branch}`]);
  await task.lease.giveBack({ ...task.step("landed"), commit, into, proof: proof ?? undefined });
  return { step: "landed", commit, proof, attempts: task.attempt };
}

/** The work keeps its branch, and loses its work tree. */
async function wait(task: Task, { next, reason, proof }: Setback, commit?: string): Promise<Outcome> {
  const { session, remote } = task.shift.landing;
  await task.tree.remove();
  const ref = `refs/heads/${task.branch}`;
  if (remote && resolveCommit(session.repo, ref)) {
    await gitIn(session.repo.cwd, session.env)
      .push(remote, `+${ref}:${ref}`)
      .catch(() => session.say(`warning: could not push ${task.branch}`));
  }
  const waitsFor = next === "review" || next === "machine" ? next : "person";
  await task.lease.giveBack({ ...task.step("waiting"), commit, waitsFor, proof }, reason);
  return { step: "waiting", reason, hint: remedyFor(worldFor(task.shift.landing), task.request, task.history()) };
}

// One turn of the agent.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { actorFieldsOf, type TurnResult } from "../../drivers/driver.js";
import type { Roster } from "../../drivers/roster.js";
import { marksAFailure } from "../../evidence/failure.js";
import { keptOutput } from "../../evidence/output.js";
import { sameName } from "../../rules/actors.js";
import { contextOf } from "../../rules/context/context.js";
import { costOf } from "../../rules/requests/budget.js";
import { excerptOf } from "../../rules/run/excerpt.js";
import { expectOf } from "../../rules/run/judges.js";
import { attemptsLeft } from "../../rules/run/next.js";
import type { Setback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import type { Assignment } from "../assignment/assignment.js";
import { isWorthKeeping, withdraw } from "../assignment/claims.js";
import type { Outcome } from "../assignment/outcome.js";
import { type Briefing, promptFor, repliesTo } from "../assignment/prompt.js";
import { takeTurn } from "../assignment/turn.js";
import { worldFor } from "../delivery/landing.js";

export async function work(assignment: Assignment, state: RunState, roster: Roster): Promise<Outcome> {
  const { tree, lease, landing, context, request } = assignment;
  const { session } = landing;
  const attempt = state.attempts + 1;
  const unrecorded = tree.notes()?.finished;
  if (unrecorded?.attempt === attempt) return unrecorded.outcome;
  await withdraw(assignment, "another attempt follows");
  const left = attemptsLeft(state, { maxAttempts: request.body.budget?.attempts });
  const driver = roster.choose("worker", session.now(), left === 1 ? state.worker?.agent : undefined);
  // A name that the user gave stands, whichever agent works under it.
  const name = assignment.name === roster.first.name ? driver.name : assignment.name;
  const prompt = promptOf(assignment, state, name, left);
  tree.note({ isSaved: false, since: tree.notes()?.since ?? session.now().toISOString() });

  const ran = (result: TurnResult) => {
    const text = result.end.kind === "crashed" ? result.end.how : undefined;
    const heard = state.replies.all + (result.heard ?? 0);
    const step = { step: "ran", agent: driver.name, heard, crashed: text ? true : undefined } as const;
    return {
      step,
      text,
      actor: lease.actorWith({ name, ...actorFieldsOf(driver, result) }),
      cost: result.cost,
      tokens: result.tokens,
    };
  };
  const { result, setback } = await takeTurn(assignment, {
    role: "worker",
    driver,
    tree,
    prompt,
    env: { LOOP_ACTOR: name, LOOP_ATTEMPT: String(attempt) },
    newReplies: () => repliesTo(worldFor(landing), request).slice(state.replies.all),
    // The ledger's disk may be full, and a turn must not be paid for twice.
    onEnd: (ended) =>
      !ended.fault && ended.end.kind !== "aborted" && tree.note({ finished: { attempt, outcome: ran(ended) } }),
  });
  if (!result) return { setback };

  // The agent was told the request's words, and may have repeated them.
  const { erased } = assignment.request;
  const written = (await tree.newRecords()).filter(
    (entry) => sameName(entry.actor.name, name) && isWorthKeeping(entry),
  );
  const reported = costOf(written.filter((entry) => entry.type === "event"));
  context.spend(Math.max(reported - (result.cost ?? 0), 0));
  const rest = erased ? Math.max(result.cost ?? 0, reported) : (result.cost ?? 0) - reported;
  const { step, text, ...turn } = ran(result);
  const used = { ...turn, cost: rest > 0 ? rest : undefined, records: erased ? [] : written };
  const output = erased ? undefined : result.output.keep(session.repo, session.env);
  return setback ? { ...used, setback: { ...setback, output } } : { ...used, step: { ...step, output }, text };
}

function promptOf(assignment: Assignment, state: RunState, name: string, attemptsLeft: number): string {
  const { request, conflicts, landing, tree } = assignment;
  const world = worldFor(landing);
  return promptFor(world, request, {
    attempt: state.attempts + 1,
    of: state.attempts + attemptsLeft,
    expect: expectOf(request, state),
    conflicts,
    exam: state.exam?.id ? state.exam : undefined,
    isBegun: tree.notes()?.since !== undefined,
    unheardOnPull: state.pr && state.replies.all - state.replies.heard,
    // Of the agent's context, only the facts: the other requests are for other workers.
    context: contextOf(world, { actor: name, budget: 4000, onlyFacts: true }).text,
    last: state.feedback && lastFailure(assignment, state.feedback),
  });
}

function lastFailure({ landing, tree }: Assignment, { text: reason, output: digest }: Setback): Briefing["last"] {
  const lines = keptOutput(landing.session.repo, digest) ?? [];
  const output = excerptOf(lines, marksAFailure);
  if (output === lines.join("\n")) return { reason, output };
  // A folder of its own, made afresh, so that no link of the agent's leads the write elsewhere.
  const folder = join(tree.dir, ".git/last-attempt");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  writeFileSync(join(folder, "output.txt"), `${lines.join("\n")}\n`);
  return { reason, output, whole: ".git/last-attempt/output.txt" };
}

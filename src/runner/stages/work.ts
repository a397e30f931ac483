// One turn of the agent.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { actorFieldsOf, type Driver } from "../../drivers/driver.js";
import { withAgentEnvironment } from "../../environment/agent.js";
import { marksAFailure } from "../../evidence/failure.js";
import { keptOutput } from "../../evidence/output.js";
import { sameName } from "../../rules/actors.js";
import { contextOf } from "../../rules/context/context.js";
import { costOf } from "../../rules/requests/budget.js";
import { requestState } from "../../rules/requests/state.js";
import { excerptOf } from "../../rules/run/excerpt.js";
import { attemptsLeft } from "../../rules/run/next.js";
import type { Setback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { clip } from "../../text/plain.js";
import type { Assignment } from "../assignment/assignment.js";
import { isWorthKeeping, withdrawalsFor } from "../assignment/claims.js";
import type { Outcome } from "../assignment/outcome.js";
import { type Briefing, promptFor } from "../assignment/prompt.js";
import { worldFor } from "../delivery/landing.js";

/** `spend` hears of the cost at once, so that it counts even if nothing more can be recorded. */
export async function work(
  assignment: Assignment,
  state: RunState,
  driver: Driver,
  spend: (cost: number) => void,
): Promise<Outcome> {
  const { tree, lease, landing, name, signal } = assignment;
  const { session } = landing;
  const unrecorded = tree.notes()?.finished;
  if (unrecorded?.attempt === state.attempts + 1) return unrecorded.outcome;
  const withdrawals = withdrawalsFor(worldFor(landing), assignment.request.id, name, "another attempt follows");
  if (withdrawals.length > 0) await lease.store(withdrawals);
  tree.note({ isSaved: false, since: tree.notes()?.since ?? session.now().toISOString() });
  const before = tree.snapshot().tree;
  const env = { ...assignment.env, LOOP_ROLE: "worker", LOOP_ATTEMPT: String(state.attempts + 1) };
  const place = { dir: tree.dir, hide: [assignment.context.root], state: driver.state?.(env), env };
  const result = await withAgentEnvironment(session, landing.policy, place, (surroundings) =>
    driver.run(session, {
      ...surroundings,
      dir: tree.dir,
      prompt: promptOf(assignment, state),
      mostMs: timeLeft(assignment),
      signal,
    }),
  );
  if ("attempt" in result)
    return { setback: { cause: "error", text: result.attempt.reason ?? "", output: result.attempt.output } };
  spend(result.cost ?? 0);
  const { fault, end } = result;
  const crash = end.kind === "crashed" ? end.how : undefined;
  const step = { step: "ran", heard: state.replies.all, crashed: crash ? true : undefined } as const;
  // The ledger's disk may be full, and a turn must not be paid for twice.
  if (!fault && end.kind !== "aborted")
    tree.note({
      finished: {
        attempt: state.attempts + 1,
        outcome: { step, text: crash, cost: result.cost, tokens: result.tokens },
      },
    });

  lease.speakFor(actorFieldsOf(driver, result));
  await tree.reclaim();
  // The agent was told the request's words, and may have repeated them.
  const { erased } = assignment.request;
  const written = (await tree.newRecords()).filter(
    (entry) => sameName(entry.actor.name, name) && isWorthKeeping(entry),
  );
  const reported = costOf(written.filter((entry) => entry.type === "event"));
  spend(Math.max(reported - (result.cost ?? 0), 0));
  const rest = erased ? Math.max(result.cost ?? 0, reported) : (result.cost ?? 0) - reported;
  const used = { cost: rest > 0 ? rest : undefined, tokens: result.tokens, records: erased ? [] : written };
  const output = erased ? undefined : result.output.keep(session.repo, session.env);

  if (end.kind === "aborted")
    return { ...used, setback: { cause: "interrupted", text: "its agent was ended", output } };
  if (fault && !(fault.unlessWorked && tree.snapshot().tree !== before)) {
    const resetsAt = fault.resetsAt && fault.resetsAt < 1e14 ? new Date(fault.resetsAt).toISOString() : undefined;
    const text = `${driver.name} ${fault.kind === "limit" ? "is rate limited or down" : "cannot work"}: ${clip(fault.words, 600)}`;
    return { ...used, setback: { cause: fault.kind, text, output, resetsAt } };
  }
  return { ...used, step: { ...step, output }, text: crash };
}

function promptOf(assignment: Assignment, state: RunState): string {
  const { request, conflicts, name, landing } = assignment;
  const world = worldFor(landing);
  return promptFor(world, request, {
    attempt: state.attempts + 1,
    of: state.attempts + attemptsLeft(state, { maxAttempts: request.body.budget?.attempts }),
    conflicts,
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

function timeLeft({ landing, request }: Assignment): number {
  const world = worldFor(landing);
  const { spent } = requestState(world, request);
  return request.body.budget?.time && spent
    ? Math.max(Date.parse(spent.at) - world.now.getTime(), 1)
    : Number.POSITIVE_INFINITY;
}

// One attempt: the work tree is made ready, the agent works, and what it left is committed and claimed.
import { setTimeout as sleep } from "node:timers/promises";
import { agentSandbox } from "../environment/sandbox/agent.js";
import { SETUP_TIMEOUT_MS } from "../environment/workspace.js";
import { couldNot } from "../errors.js";
import { attempt as attemptCommand } from "../evidence/attempt.js";
import { keptOutput } from "../evidence/output.js";
import type { RunStep } from "../generated/types.js";
import { changedPaths } from "../git/diff.js";
import { mergeBase } from "../git/refs.js";
import { sameName } from "../rules/actors.js";
import { contextOf } from "../rules/context/context.js";
import { costOf } from "../rules/requests/budget.js";
import { requestState } from "../rules/requests/state.js";
import { write } from "../session/write.js";
import { clip } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { span } from "../text/time.js";
import type { Worked } from "./agent.js";
import { actorFieldsOf, runAgent } from "./agent.js";
import { blockedClaim, claimsFor, isWorthKeeping, withdrawalsFor } from "./claims.js";
import { worldFor } from "./context.js";
import type { Setback } from "./judge.js";
import { promptFor } from "./prompt.js";
import type { Task } from "./task.js";

const BACKOFF = { firstMs: 10_000, mostMs: 300_000, tries: 8 };

/** Has the agent work once. Returns the commit to judge, with its claim stored. */
export async function attemptIt(task: Task, last: Setback | undefined): Promise<string | Setback> {
  const { landing, queue } = task.shift;
  const { session, policy } = landing;
  const { request, lease } = task;
  task.report("preparing");
  await write<"withdrawal">(lease.session, (world) => withdrawalsFor(world, request, task.assignment.name), {
    policy,
  });
  const tip = await queue.tip();
  const conflicts = await task.tree.prepare(tip);
  const unprepared = await task.tree.setUp((command) => setUp(task, command));
  if (unprepared) return { next: "machine", reason: `setup failed: ${unprepared}` };

  const start = session.now().toISOString();
  const worked = await startAgent(task, conflicts, last);
  if ("next" in worked) return worked;
  lease.speakFor(actorFieldsOf(task.shift.agent, worked));
  const written = (await task.tree.recordsSince(start)).filter(({ actor }) =>
    sameName(actor.name, task.assignment.name),
  );
  const withdrawn = new Set(written.flatMap((entry) => (entry.type === "withdrawal" && entry.about) || []));
  const said = written.filter((entry) => entry.type === "claim").filter(({ id }) => !withdrawn.has(id));
  const collected = await task.tree.collect(said.at(-1)?.body.title ?? request.body.title, conflicts);
  const commit = typeof collected === "string" ? collected : undefined;
  const from = commit && mergeBase(session.repo, tip, commit);
  const changed =
    commit && from && changedPaths(session.repo, from, commit, policy.notCode).length > 0 ? commit : undefined;
  const blocked = said.at(-1)?.body.outcome === "blocked" ? said.at(-1) : undefined;
  const claims = blocked
    ? [blockedClaim(blocked, request)]
    : changed
      ? claimsFor(landing, request, tip, changed, said)
      : [];

  const kept = written.filter(isWorthKeeping);
  const reported = costOf(kept.filter((entry) => entry.type === "event"));
  const cost = reported > 0 ? undefined : worked.cost;
  task.attempt++;
  task.shift.spend(cost ?? reported);
  const run: RunStep = {
    ...task.step("worked"),
    commit: blocked ? undefined : changed,
    output: worked.output,
    tokens: worked.tokens,
  };
  await lease.note(run, { cost }, [...kept, ...claims]);

  if (blocked) return { next: "person", reason: `blocked: ${blocked.body.reason}` };
  const why =
    typeof collected === "string"
      ? `the agent changed no code${worked.oddly ? `; ${worked.oddly}` : ""}`
      : collected.problem;
  return changed ?? { next: "again", reason: why };
}

async function startAgent(task: Task, conflicts: string[], last: Setback | undefined): Promise<Worked | Setback> {
  const { landing, agent, signal, isPatient, pause = (ms) => sleep(ms, undefined, { signal }) } = task.shift;
  const { request } = task;
  const world = worldFor(landing);
  const { name } = task.assignment;
  const attempt = task.attempt + 1;
  // Of the agent's context, what bears on this request: the others are for other workers.
  const context = contextOf(world, { actor: name, budget: 4000, onlyFacts: true }).text;
  const prompt = promptFor(world, request, {
    attempt,
    of: task.lastAttempt,
    conflicts,
    context,
    last: last && { ...last, wantsTest: last.next === "untested" },
  });
  const env = { ...environmentFor(task), LOOP_ATTEMPT: String(attempt) };
  const { spent } = requestState(world, request);
  const mostMs =
    request.body.budget?.time && spent
      ? Math.max(Date.parse(spent.at) - world.now.getTime(), 1)
      : Number.POSITIVE_INFINITY;

  const wrap = await sandboxFor(task);

  for (let tries = 0; ; tries++) {
    task.report("working", undefined, attempt);
    const worked = await runAgent(landing.session, agent, { dir: task.tree.dir, env, prompt, wrap, mostMs, signal });
    const said = keptOutput(landing.session.repo, worked.output)?.at(-1) ?? "";
    if (worked.trouble === "login" || (worked.exit === 127 && /not found|No such file/.test(said) && attempt === 1)) {
      throw couldNot(
        "bad-login",
        `${agent.name} cannot start: ${clip(said, 300)}`,
        `run ${agent.name} by hand, and log in; then run this again`,
      );
    }
    if (!worked.trouble) return worked;
    task.shift.spend(worked.cost ?? 0);
    if (worked.cost) await task.lease.note(task.step("failed"), { cost: worked.cost, text: last?.reason });
    if (!isPatient && tries === BACKOFF.tries)
      return { next: "machine", reason: `${agent.name} is still rate limited or down: ${clip(said, 200)}` };
    const ms = Math.min(BACKOFF.firstMs * 2 ** tries, BACKOFF.mostMs);
    task.report("rate limited", `trying again in ${span(ms)}`, attempt);
    await pause(ms);
  }
}

async function setUp(task: Task, run: string): Promise<string | undefined> {
  const { session } = task.shift.landing;
  const { attempt: ran } = await attemptCommand(
    { ...session, signal: task.shift.signal },
    { run, timeoutMs: SETUP_TIMEOUT_MS },
    task.tree.dir,
    environmentFor(task),
    await sandboxFor(task),
  );
  return ran.result === "pass"
    ? undefined
    : [ran.reason, ...(keptOutput(session.repo, ran.output)?.slice(-3) ?? [])].join("; ");
}

function sandboxFor(task: Task): Promise<string[] | undefined> {
  return agentSandbox(task.shift.landing.session, { dir: task.tree.dir, hide: task.shift.root });
}

function environmentFor(task: Task): Environment {
  const { LOOP_HELD_OUT: _, LOOP_TOKEN: __, ...env } = task.lease.session.env;
  return { ...env, LOOP_ACTOR: task.assignment.name, LOOP_REQUEST: task.request.id };
}

// Makes the work tree ready for an agent's turn: on the tip, and set up.

import { agentSandbox } from "../../environment/sandbox/agent.js";
import { setupCache } from "../../environment/setup-cache.js";
import { SETUP_TIMEOUT_MS } from "../../environment/workspace.js";
import { attempt } from "../../evidence/attempt.js";
import { keptOutput } from "../../evidence/output.js";
import type { RunState } from "../../rules/run/state.js";
import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import { workOf } from "../delivery/base.js";

export async function prepare(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { context, tree, landing } = assignment;
  const { id, erased } = assignment.request;
  if (erased)
    return { setback: { cause: "erased", text: "its words were erased, so no agent can be told what to do" } };
  if (tree.notes()?.finished?.attempt === state.attempts + 1) return {};
  await context.preflight(id);
  if (state.feedback?.paths) await context.conflictTurns.take(id, state.feedback.paths);
  const tip = await context.queue.tip();
  const work = state.touchedAt || tree.notes() ? workOf(landing, id, tip, state.work?.base) : undefined;
  assignment.conflicts = await tree.prepare(tip, work);

  const { setup } = landing.policy.config;
  const problem = setup && !tree.notes()?.isSetUp && (await tree.setUp(() => setUp(assignment, setup)));
  // Where the agent's own edits or a conflict may be why, it is the agent's to mend.
  return problem && !work ? { setback: { cause: "error", text: `setup failed: ${problem}` } } : {};
}

export const sandboxFor = ({ landing, tree, context }: Assignment): Promise<string[] | undefined> =>
  agentSandbox(landing.session, { dir: tree.dir, hide: context.root });

async function setUp(assignment: Assignment, run: string): Promise<string | undefined> {
  const { tree, env, landing } = assignment;
  const { session, policy } = landing;
  const cache = policy.config.reuse && setupCache(session.repo, tree.dir, run, policy.config.reuse);
  if (cache?.exists()) return void (await cache.restore());
  const command = { run, timeoutMs: SETUP_TIMEOUT_MS };
  const { attempt: ran } = await attempt(session, command, tree.dir, env, await sandboxFor(assignment));
  return ran.result === "pass"
    ? undefined
    : [ran.reason, ...(keptOutput(session.repo, ran.output)?.slice(-3) ?? [])].join("; ");
}

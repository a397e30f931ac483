// One turn of an agent, in any role: its surroundings, its cost, and whether its client saw it through.

import type { Driver, Turn, TurnResult } from "../../drivers/driver.js";
import type { Role } from "../../drivers/roster.js";
import { withAgentEnvironment } from "../../environment/agent.js";
import type { AgentPlace } from "../../environment/sandbox/agent.js";
import { requestState } from "../../rules/requests/state.js";
import type { Setback } from "../../rules/run/setback.js";
import { clip } from "../../text/plain.js";
import type { Environment } from "../../text/secrets.js";
import { worldFor } from "../delivery/landing.js";
import type { Assignment } from "./assignment.js";
import { openLog } from "./log.js";
import type { WorkTree } from "./work-tree.js";

export interface TurnOrder {
  role: Role;
  driver: Driver;
  tree: WorkTree;
  prompt: string;
  env: Environment;
  newReplies?: Turn["newReplies"];
  /** Told before anything else is done that could fail. */
  onEnd?(result: TurnResult): void;
  /** What its sandbox does beside hiding the other work trees. */
  place?: Partial<AgentPlace>;
}

/** `setback` is the client's or the machine's, and then the turn does not count. */
export type Taken = { result: TurnResult; setback?: Setback } | { result?: undefined; setback: Setback };

export async function takeTurn(
  assignment: Assignment,
  { role, driver, tree, prompt, newReplies, ...order }: TurnOrder,
): Promise<Taken> {
  const { landing, context, signal } = assignment;
  const { session, policy } = landing;
  const before = tree.snapshot().tree;
  const env = { ...assignment.env, LOOP_MODEL: driver.model, LOOP_ROLE: role, ...order.env };
  const place = {
    ...order.place,
    dir: tree.dir,
    hide: [context.root, ...(order.place?.hide ?? [])],
    state: driver.state?.(env),
    env,
  };
  const mostMs = role === "reviewer" ? Number.POSITIVE_INFINITY : timeLeft(assignment);
  const log = role === "worker" ? openLog(session, assignment.request.id, assignment.state().attempts + 1) : undefined;
  const result = await withAgentEnvironment(session, policy, place, (surroundings) =>
    driver.run(session, { ...surroundings, dir: tree.dir, prompt, mostMs, signal, newReplies, onOutput: log?.add }),
  ).finally(log?.close);
  if ("attempt" in result)
    return { setback: { cause: "error", text: result.attempt.reason ?? "", output: result.attempt.output } };
  // At once, so that it counts even if nothing more can be recorded.
  context.spend(result.cost ?? 0);
  order.onEnd?.(result);
  await tree.reclaim();
  if (result.end.kind === "aborted")
    return { result, setback: { cause: "interrupted", text: `its ${role} was ended` } };

  const hasWorked = () => tree.snapshot().tree !== before;
  const fault = result.fault?.unlessWorked && hasWorked() ? undefined : result.fault;
  context.roster?.note(driver, session.now(), fault);
  assignment.failedTurn = fault && { role, name: driver.name };
  if (!fault) return { result };
  const resetsAt = fault.resetsAt && fault.resetsAt < 1e14 ? new Date(fault.resetsAt).toISOString() : undefined;
  const text = `${driver.name} ${fault.kind === "limit" ? "is rate limited or down" : "cannot work"}: ${clip(fault.words, 600)}`;
  return { result, setback: { cause: fault.kind, text, resetsAt } };
}

function timeLeft({ landing, request }: Assignment): number {
  const world = worldFor(landing);
  const { spent } = requestState(world, request);
  return request.body.budget?.time && spent
    ? Math.max(Date.parse(spent.at) - world.now.getTime(), 1)
    : Number.POSITIVE_INFINITY;
}

// What surrounds an agent's turn: its sandbox, its own services, and being paused while a check needs the machine.
import type { Runner } from "../evidence/attempt.js";
import type { Pausable } from "../evidence/command.js";
import type { Attempt } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import type { Environment } from "../text/secrets.js";
import { type AgentPlace, agentSandbox } from "./sandbox/agent.js";
import { Services } from "./services.js";
import { turnsIn } from "./turns.js";

export interface Surroundings {
  env: Environment;
  /** The words that go before the agent's command. */
  wrap?: string[];
  /** What a client's own sandbox is to do: start as usual, let commands reach the services, or leave the job to ours. */
  ownSandbox: "on" | "online" | "off";
  /** To be told of the agent's process when it starts. Call what it returns when that has ended. */
  admit(agent: Pausable): () => void;
}

/** Runs one turn of an agent in any role. If a service does not get ready, it returns that error instead. */
export async function withAgentEnvironment<T>(
  runner: Runner,
  policy: Policy,
  place: AgentPlace & { env: Environment },
  turn: (surroundings: Surroundings) => Promise<T>,
): Promise<T | { attempt: Attempt }> {
  const sandbox = agentSandbox(runner, policy, place);
  const env = { ...place.env, ...sandbox?.env };
  const wrap = sandbox?.wrap;
  const { services = {} } = policy.config;
  const started = Object.keys(services).length > 0 ? new Services(runner, services) : undefined;
  try {
    const unready = await started?.start({ cwd: place.dir, env, wrap });
    if (unready) return { attempt: unready };
    return await turn({
      env: { ...env, ...started?.env },
      wrap,
      ownSandbox: sandbox?.replacesOwn ? "off" : started ? "online" : "on",
      admit: (agent) => turnsIn(runner.repo).admit(agent),
    });
  } finally {
    await started?.stop();
  }
}

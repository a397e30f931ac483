// From what the user named to the driver for it.

import { CLIENTS, clientNamed } from "../agents/all.js";
import { HEADLESS_CLIENTS, headlessOf } from "../agents/headless.js";
import { badInput } from "../errors.js";
import type { Policy } from "../policy/policy.js";
import type { Environment } from "../text/secrets.js";
import { parseDuration } from "../text/time.js";
import { anyCommand } from "./command.js";
import type { Driver } from "./driver.js";
import { runProcess } from "./process.js";

const DEFAULT_TIMEOUT = "30m";

export function driverFor(
  { config }: Policy,
  { agent, exec, timeout }: { agent?: string; exec?: string; timeout?: string },
): Driver {
  const own = agent !== undefined && Object.hasOwn(config.agents ?? {}, agent) ? config.agents?.[agent] : undefined;
  const command = exec ?? own?.run;
  const client = command ? undefined : clientNamed(own?.client ?? agent);
  const headless = command ? anyCommand(command) : client && headlessOf(client)?.(own?.model);
  if (!headless) {
    const known = [...new Set([...HEADLESS_CLIENTS, ...Object.keys(config.agents ?? {})])];
    throw badInput(
      "unknown-agent",
      `there is no agent named "${agent}"`,
      `use one of ${known.join(", ")}, add agents.${agent} to the policy, or give --exec COMMAND`,
    );
  }
  const silenceMs = parseDuration(timeout ?? own?.timeout ?? DEFAULT_TIMEOUT);
  return {
    name: agent ?? "agent",
    client,
    model: own?.model,
    command: headless.command,
    givesPrice: !headless.onlyTokens,
    state: headless.state,
    run: (_, turn) => runProcess(headless, silenceMs, turn),
  };
}

const OF_AN_AGENT = /^(LOOP_(ACTOR|KIND|ROLE|MODEL|HARNESS|CONVERSATION|REQUEST|ATTEMPT|ANSWER)|AI_AGENT)$/;

/** A run may be started from an agent's shell. It is not that agent, and a client that sees these may refuse to start. */
export const withoutAgentShell = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(
      ([name]) => !OF_AN_AGENT.test(name) && !Object.values(CLIENTS).some(({ inItsShell }) => inItsShell.test(name)),
    ),
  );

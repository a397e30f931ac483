// From what the user named to the driver for it.

import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { ACP_AGENTS, type AcpAgent } from "../agents/acp.js";
import { CLIENTS } from "../agents/all.js";
import type { Launch } from "../agents/client.js";
import { HEADLESS_CLIENTS, headlessOf } from "../agents/headless.js";
import { badInput } from "../errors.js";
import type { AgentConfig } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import { plain } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { parseDuration } from "../text/time.js";
import { anyCommand } from "./command.js";
import type { Driver } from "./driver.js";
import { runProcess } from "./process.js";

const DEFAULT_TIMEOUT = "30m";
export const BUILT_IN: string[] = [...HEADLESS_CLIENTS, ...Object.keys(ACP_AGENTS)].sort();

interface Choice {
  agent?: string;
  exec?: string;
  timeout?: string;
}

const acpOf = (name: string) => (Object.hasOwn(ACP_AGENTS, name) ? ACP_AGENTS[name] : undefined);
const launchOf = (name: string): Launch | undefined => (headlessOf(name) ?? acpOf(name))?.();
const programOf = (command = ""): string => command.trim().split(" ", 1).join();

/** The agents of a run, in order of preference. `say` is told of a choice that the command did not make. */
export function driversFor(policy: Policy, env: Environment, choice: Choice, say?: (line: string) => void): Driver[] {
  const { agent, exec } = choice;
  if (exec !== undefined) return [driverFor(policy, choice)];
  const given = agent
    ?.split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  if (given?.length === 0) throw badInput("usage", "--agent names no agent", "git loop run --agent claude,codex");
  const { agents = {}, roles = {} } = policy.config;
  // An agent that the policy has only as a judge may not know how to work.
  const judges = Object.values(roles).flatMap((names) => String(names).split(/\s*,\s*/));
  const workers = Object.keys(agents).filter((name) => !judges.includes(name));
  const own = workers.length > 0 ? workers : Object.keys(agents).filter((name) => !agents[name]?.run);
  const names = given ?? (own.length > 0 ? own : [onlyInstalled(env)]);
  const drivers = [...new Set(names)].map((name) => driverFor(policy, { ...choice, agent: name }));
  const why = own.length > 0 ? "as the policy has it" : "the one client that is installed";
  if (!given) say?.(`note: using ${plain(names.join(", then "))}, ${why}`);
  return drivers;
}

function onlyInstalled({ PATH = "" }: Environment): string {
  const dirs = PATH.split(delimiter).filter(isAbsolute);
  const installed = BUILT_IN.filter((name) =>
    dirs.some((dir) => isProgram(join(dir, programOf(launchOf(name)?.command)))),
  );
  const [only, second] = installed;
  if (only && !second) return only;
  throw only
    ? badInput(
        "usage",
        `several agents are installed, and neither --agent nor the policy chooses: ${installed.join(", ")}`,
        `git loop run --agent ${only}, or --agent ${only},${second} for ${second} to take over at a limit`,
      )
    : badInput(
        "usage",
        `no agent is installed: none of ${BUILT_IN.join(", ")} is on PATH`,
        "install one and give it as --agent, add another under agents in the policy, or give --exec COMMAND",
      );
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function driverFor({ config: { agents = {} } }: Policy, { agent, exec, timeout }: Choice): Driver {
  const own: AgentConfig = (agent !== undefined && Object.hasOwn(agents, agent) && agents[agent]) || {};
  const name = agent ?? "agent";
  if (own.run && own.acp) throw badInput("bad-policy", `agents.${name} has both run and acp`, "keep one of them");
  const silenceMs = parseDuration(timeout ?? own.timeout ?? DEFAULT_TIMEOUT);
  const driver = ({ command, onlyTokens, state }: Launch, client: string | undefined, run: Driver["run"]): Driver => ({
    name,
    client,
    model: own.model,
    command,
    givesPrice: !onlyTokens,
    state,
    run,
  });

  const command = exec ?? own.run;
  const client = command ? undefined : own.acp ? clientBehind(own.acp) : (own.client ?? name);
  const headless = command ? anyCommand(command) : !own.acp && client && headlessOf(client)?.(own.model);
  if (headless) return driver(headless, client, (_, turn) => runProcess(headless, silenceMs, turn));
  const acp = own.acp ? ownAcp(own.acp, client, own.model) : client && acpOf(client)?.(own.model);
  if (acp)
    return driver(acp, client, async (session, turn) =>
      (await import("./acp.js")).runAcp(session, acp, silenceMs, turn),
    );
  throw badInput(
    "unknown-agent",
    `there is no agent named "${client}"`,
    `use one of ${[...new Set([...BUILT_IN, ...Object.keys(agents)])].join(", ")}, add agents.${name} to the policy, or give --exec COMMAND`,
  );
}

const clientBehind = (command: string): string | undefined =>
  BUILT_IN.find((name) => programOf(launchOf(name)?.command) === programOf(command));

/** A known client keeps its sandbox and its habits, whatever flags the policy starts it with. */
function ownAcp(command: string, client: string | undefined, model: string | undefined): AcpAgent {
  return { ...(client && launchOf(client)), command, commandWith: undefined, forgetFlag: undefined, model };
}

const OF_AN_AGENT = /^(LOOP_(ACTOR|KIND|ROLE|MODEL|HARNESS|CONVERSATION|REQUEST|ATTEMPT|ANSWER)|AI_AGENT)$/;

/** A run may be started from an agent's shell. It is not that agent, and a client that sees these may refuse to start. */
export const withoutAgentShell = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(
      ([name]) => !OF_AN_AGENT.test(name) && !Object.values(CLIENTS).some(({ inItsShell }) => inItsShell.test(name)),
    ),
  );

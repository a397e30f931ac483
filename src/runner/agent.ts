// Starts an agent for one attempt, and says how it ended.

import { clientNamed } from "../agents/all.js";
import type { Headless, Usage } from "../agents/client.js";
import { HEADLESS_CLIENTS, headlessOf } from "../agents/headless.js";
import { badInput } from "../errors.js";
import { runCommand } from "../evidence/command.js";
import { Output } from "../evidence/output.js";
import type { Actor } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import { toldText } from "../session/harness.js";
import type { Session } from "../session/session.js";
import type { Environment } from "../text/secrets.js";
import { elapsed, parseDuration } from "../text/time.js";

export interface Agent extends Headless {
  name: string;
  client?: string;
  model?: string;
  /** How long it may be silent. */
  timeoutMs: number;
}

const DEFAULT_TIMEOUT = "30m";
/** An agent that talks for ever must end too. */
const TIMEOUTS_IN_ALL = 4;

/** Sysexits' EX_TEMPFAIL and EX_NOPERM, or the words of the model vendors' errors. */
function readCommand(exit: number | undefined, { stdout, stderr }: { stdout: string; stderr: string }): Usage {
  const end = `${stdout.slice(-1000)}\n${stderr.slice(-1000)}`;
  const busy =
    exit === 75 ||
    /rate.?limit|too many requests|overloaded|usage limit|service unavailable|\b(429|503|529)\b/i.test(end);
  const login =
    exit === 77 ||
    /invalid.{0,3}api.?key|not logged in|authentication.(failed|error)|\b401\b.{0,20}unauthorized/i.test(end);
  const cost = [...stdout.slice(-10_000).matchAll(/"(?:total_cost_usd|cost)": ?(\d+(?:\.\d+)?)/g)].at(-1)?.[1];
  return {
    cost: cost ? Number(cost) : undefined,
    trouble: exit === 0 ? undefined : login ? "login" : busy ? "busy" : undefined,
  };
}

export function agentFor(
  { config }: Policy,
  { agent, exec, timeout }: { agent?: string; exec?: string; timeout?: string },
): Agent {
  const own = agent !== undefined && Object.hasOwn(config.agents ?? {}, agent) ? config.agents?.[agent] : undefined;
  const common = {
    name: agent ?? "agent",
    model: own?.model,
    timeoutMs: parseDuration(timeout ?? own?.timeout ?? DEFAULT_TIMEOUT),
  };
  const command = exec ?? own?.run;
  if (command) return { ...common, command, read: readCommand };
  const client = clientNamed(own?.client ?? agent);
  const headless = client && headlessOf(client);
  if (headless) return { ...common, client, ...headless(own?.model) };
  const known = [...new Set([...HEADLESS_CLIENTS, ...Object.keys(config.agents ?? {})])];
  throw badInput(
    "unknown-agent",
    `there is no agent named "${agent}"`,
    `use one of ${known.join(", ")}, add agents.${agent} to the policy, or give --exec COMMAND`,
  );
}

/** For what the runner writes on the agent's behalf. */
export const actorFieldsOf = ({ client, model }: Agent, { told }: Usage): Partial<Actor> => ({
  client,
  model: toldText(told?.model) ?? model,
  clientVersion: toldText(told?.version),
  conversation: toldText(told?.conversation),
});

export interface Worked extends Usage {
  /** How it ended, where that was not of its own accord and with 0. */
  oddly?: string;
  exit: number | undefined;
  output: string;
}

export async function runAgent(
  session: Session,
  agent: Agent,
  options: { dir: string; env: Environment; prompt: string; wrap?: string[]; mostMs: number; signal: AbortSignal },
): Promise<Worked> {
  const [all, stdout, stderr] = [new Output(), new Output(), new Output()];
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), Math.min(agent.timeoutMs, 2 ** 31 - 1));
  const timeoutMs = Math.min(agent.timeoutMs * TIMEOUTS_IN_ALL, options.mostMs);
  const ended = await runCommand(agent.command, {
    cwd: options.dir,
    env: { ...options.env, ...agent.env },
    input: options.prompt,
    wrap: options.wrap,
    timeoutMs,
    signal: AbortSignal.any([options.signal, silence.signal]),
    onOutput(chunk, stream) {
      timer.refresh();
      all.add(chunk);
      ({ stdout, stderr })[stream].add(chunk);
    },
  })
    .catch((error) => {
      if (options.signal.aborted || !silence.signal.aborted) throw error;
      return undefined;
    })
    .finally(() => clearTimeout(timer));

  const output = all.keep(session.repo, session.env);
  if (!ended) return { exit: undefined, output, oddly: `it was ended after ${elapsed(agent.timeoutMs)} of silence` };
  const oddly = ended.timedOut
    ? `it was ended after ${elapsed(timeoutMs)}`
    : ended.exit === 0
      ? undefined
      : `it exited with ${ended.exit ?? "a signal"}`;
  return {
    ...(!ended.timedOut && agent.read(ended.exit, { stdout: stdout.text(), stderr: stderr.text() })),
    exit: ended.exit,
    output,
    oddly,
  };
}

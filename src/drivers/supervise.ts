// Runs an agent's process for one turn, and ends it when it is silent or takes too long.

import type { Launch } from "../agents/client.js";
import { type CommandOptions, runCommand } from "../evidence/command.js";
import { elapsed } from "../text/time.js";
import type { Turn } from "./driver.js";

/** An agent that talks for ever must end too. */
const TIMEOUTS_IN_ALL = 4;

interface Talk extends Pick<CommandOptions, "input" | "onPause"> {
  signal: AbortSignal;
  /** Returns whether the output shows that the agent is at work. */
  onOutput(chunk: Buffer, stream: "stdout" | "stderr"): boolean;
}

export interface Supervised {
  exit?: number;
  /** Which limit ended it, in words. */
  cutShort?: string;
}

export async function supervise(agent: Launch, silenceMs: number, turn: Turn, talk: Talk): Promise<Supervised> {
  const silence = new AbortController();
  let isPaused = false;
  const timer = setTimeout(() => isPaused || silence.abort(), Math.min(silenceMs, 2 ** 31 - 1));
  const timeoutMs = Math.min(silenceMs * TIMEOUTS_IN_ALL, turn.mostMs);
  const signal = AbortSignal.any([talk.signal, silence.signal]);
  const usual = (turn.ownSandbox !== "on" && agent.commandWith?.[turn.ownSandbox]) || agent.command;
  const command = turn.env.LOOP_ANSWER && agent.forgetFlag ? `${usual} ${agent.forgetFlag}` : usual;
  const ended = await runCommand(command, {
    cwd: turn.dir,
    env: { ...turn.env, ...agent.env, ...(turn.env.LOOP_ANSWER && agent.forgetEnv) },
    input: talk.input,
    wrap: turn.wrap,
    timeoutMs,
    signal,
    admit: turn.admit,
    onPause(now) {
      isPaused = now;
      timer.refresh();
      talk.onPause?.(now);
    },
    onOutput(chunk, stream) {
      if (talk.onOutput(chunk, stream)) timer.refresh();
    },
  })
    .catch((error) => {
      if (!signal.aborted) throw error;
    })
    .finally(() => clearTimeout(timer));
  if (!ended) return silence.signal.aborted ? { cutShort: `it was ended after ${elapsed(silenceMs)} of silence` } : {};
  return { exit: ended.exit, cutShort: ended.timedOut ? `it was ended after ${elapsed(timeoutMs)}` : undefined };
}

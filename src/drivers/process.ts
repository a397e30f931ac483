// An agent that is one process, which takes its prompt on standard input: any command, or a headless client.

import type { Headless } from "../agents/client.js";
import { runCommand } from "../evidence/command.js";
import { Output } from "../evidence/output.js";
import { elapsed } from "../text/time.js";
import type { Turn, TurnResult } from "./driver.js";

/** An agent that talks for ever must end too. */
const TIMEOUTS_IN_ALL = 4;
/** What bash ends with when it cannot find or start a program. */
const NOT_STARTED = [126, 127];

/** `silenceMs` is how long it may print nothing. */
export async function runProcess(agent: Headless, silenceMs: number, turn: Turn): Promise<TurnResult> {
  const [output, stdout, stderr] = [new Output(), new Output(), new Output()];
  const silence = new AbortController();
  let isPaused = false;
  const timer = setTimeout(() => isPaused || silence.abort(), Math.min(silenceMs, 2 ** 31 - 1));
  const timeoutMs = Math.min(silenceMs * TIMEOUTS_IN_ALL, turn.mostMs);
  const signal = AbortSignal.any([turn.signal, silence.signal]);
  const command = (turn.ownSandbox !== "on" && agent.commandWith?.[turn.ownSandbox]) || agent.command;
  const ended = await runCommand(command, {
    cwd: turn.dir,
    env: { ...turn.env, ...agent.env },
    input: turn.prompt,
    wrap: turn.wrap,
    timeoutMs,
    signal,
    admit: turn.admit,
    onPause(now) {
      isPaused = now;
      timer.refresh();
    },
    onOutput(chunk, stream) {
      timer.refresh();
      output.add(chunk);
      ({ stdout, stderr })[stream].add(chunk);
    },
  })
    .catch((error) => {
      if (!signal.aborted) throw error;
    })
    .finally(() => clearTimeout(timer));

  const printed = { stdout: stdout.text(), stderr: stderr.text(), all: output.text() };
  const usage = { ...agent.read(ended?.exit, printed), output };
  const crashed = (how: string): TurnResult => ({ ...usage, end: { kind: "crashed", how } });
  if (turn.signal.aborted) return { ...usage, fault: undefined, end: { kind: "aborted" } };
  if (!ended) return crashed(`it was ended after ${elapsed(silenceMs)} of silence`);
  if (ended.timedOut) return crashed(`it was ended after ${elapsed(timeoutMs)}`);
  if (ended.exit === 0) return { ...usage, end: { kind: "finished" } };
  if (NOT_STARTED.includes(ended.exit ?? 0))
    usage.fault = { kind: "refused", words: printed.all.trim().slice(-600), unlessWorked: true };
  return crashed(`it exited with ${ended.exit ?? "a signal"}`);
}

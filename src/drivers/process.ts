// An agent that is one process, which takes its prompt on standard input: any command, or a headless client.

import type { Headless } from "../agents/client.js";
import { Output } from "../evidence/output.js";
import type { Turn, TurnResult } from "./driver.js";
import { supervise } from "./supervise.js";

/** What bash ends with when it cannot find or start a program. */
const NOT_STARTED = [126, 127];

/** `silenceMs` is how long it may print nothing. */
export async function runProcess(agent: Headless, silenceMs: number, turn: Turn): Promise<TurnResult> {
  const [output, stdout, stderr] = [new Output(), new Output(), new Output()];
  const { exit, cutShort } = await supervise(agent, silenceMs, turn, {
    input: turn.prompt,
    signal: turn.signal,
    onOutput(chunk, stream) {
      output.add(chunk);
      turn.onOutput?.(chunk);
      ({ stdout, stderr })[stream].add(chunk);
      return true;
    },
  });

  const printed = { stdout: stdout.text(), stderr: stderr.text(), all: output.text() };
  const usage = { ...agent.read(exit, printed), output };
  const crashed = (how: string): TurnResult => ({ ...usage, end: { kind: "crashed", how } });
  if (turn.signal.aborted) return { ...usage, fault: undefined, end: { kind: "aborted" } };
  if (cutShort) return crashed(cutShort);
  if (exit === 0) return { ...usage, end: { kind: "finished" } };
  if (NOT_STARTED.includes(exit ?? 0))
    usage.fault = { kind: "refused", words: printed.all.trim().slice(-600), unlessWorked: true };
  return crashed(`it exited with ${exit ?? "a signal"}`);
}

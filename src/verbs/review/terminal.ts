// Keys and lines from a person at a terminal.

import { emitKeypressEvents, type Key } from "node:readline";
import { createInterface } from "node:readline/promises";

export function openTerminal(input = process.stdin, output = process.stdout) {
  let waiting: ((key: string) => void) | undefined;
  // A key that is pressed while nothing is asked must not decide the next thing unseen, so it is thrown away.
  const hear = (text: string | undefined, { name, ctrl }: Key) => {
    const quits = ctrl && (name === "c" || name === "d");
    if (waiting) waiting(quits ? "q" : (name ?? text ?? ""));
    else if (ctrl && name === "c") process.kill(process.pid, "SIGINT");
  };
  const ended = () => waiting?.("q");
  const listen = () => input.setRawMode(true).on("keypress", hear).on("end", ended).resume();
  const stop = () => input.off("keypress", hear).off("end", ended).setRawMode(false).pause();
  emitKeypressEvents(input);
  listen();
  return {
    rows: output.rows || 40,
    print: (lines: string[]) => output.write(`${lines.join("\n")}\n`),
    /** Waits for one of `keys`. */
    key: (keys: string[]) =>
      new Promise<string>((resolve) => {
        waiting = (key) => {
          if (!keys.includes(key)) return;
          waiting = undefined;
          resolve(key);
        };
      }),
    /** Empty after Ctrl-C or Ctrl-D. */
    async line(prompt: string): Promise<string> {
      stop();
      const lines = createInterface({ input, output });
      const closed = new Promise<string>((resolve) => lines.on("close", () => resolve("")));
      const answer = await Promise.race([lines.question(prompt).catch(() => ""), closed]);
      lines.close();
      listen();
      return answer.trim();
    },
    /** For another program that needs the terminal. */
    lend(use: () => void): void {
      stop();
      use();
      listen();
    },
    close: stop,
  };
}

export type Terminal = ReturnType<typeof openTerminal>;

// How much of a failing check's output an agent is shown.

import { clip } from "../../text/plain.js";

const MOST_CHARS = 12_000;
const LAST_LINES = 20;

/** How test runners and `diff` set out the two sides of a comparison. */
const DIFFERS = /^\s*(E\s+)?([-+<>](\s|\w|["'[{(])|(expected|actual|received|got|want|wanted|left|right)\b\s*[:=])/i;

/** All of it where that fits. Otherwise the end, then the lines that differ, and then those around each failure. */
export function excerptOf(all: readonly string[], isFailure: (line: string) => boolean): string {
  const lines = all.map((line) => clip(line, 1000));
  const shown = new Set<number>();
  let room = MOST_CHARS;
  const show = (from: number, to: number) => {
    for (let at = Math.max(from, 0); at <= Math.min(to, lines.length - 1) && room > 0; at++) {
      if (!shown.has(at)) room -= (lines[at]?.length ?? 0) + 1;
      shown.add(at);
    }
  };
  const where = (test: (line: string) => boolean) => lines.flatMap((line, at) => (test(line) ? at : []));
  const failures = where(isFailure);
  const [first = 0] = failures;

  if (lines.join("\n").length <= MOST_CHARS) return lines.join("\n");
  show(first - 1, first + 7);
  for (let at = lines.length - 1; at >= lines.length - LAST_LINES && room > MOST_CHARS / 2; at--) show(at, at);
  for (const at of where((line) => DIFFERS.test(line))) if (at >= first) show(at - 2, at + 2);
  for (const at of failures) show(at - 1, at + 7);
  return [...shown]
    .sort((a, b) => a - b)
    .flatMap((at) => [...(at > 0 && !shown.has(at - 1) ? ["…"] : []), lines[at] ?? ""])
    .join("\n");
}

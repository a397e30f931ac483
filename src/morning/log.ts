// Reads what a request's agent prints, while the run writes it.

import { closeSync, openSync, readSync, statSync } from "node:fs";
import type { Repo } from "../git/repo.js";
import { logFileOf } from "../runner/assignment/log.js";

const logSize = (repo: Repo, request: string): number =>
  statSync(logFileOf(repo, request), { throwIfNoEntry: false })?.size ?? 0;

/** The whole lines from byte `from` on, or only those in the last `most` bytes. `end` is where to go on from. */
export function readLog(repo: Repo, request: string, from: number, most: number): { lines: string[]; end: number } {
  const size = logSize(repo, request);
  // An erasure starts the file again.
  const wanted = from > size ? 0 : from;
  const start = Math.max(wanted, size - most);
  if (start === size) return { lines: [], end: size };
  const bytes = Buffer.alloc(size - start);
  const file = openSync(logFileOf(repo, request), "r");
  try {
    readSync(file, bytes, 0, bytes.length, start);
  } finally {
    closeSync(file);
  }
  const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
  return {
    lines: whole
      .toString()
      .split("\n")
      .slice(start > wanted ? 1 : 0, -1),
    end: start + whole.length,
  };
}

// What to show of a run that did not pass. On a CI machine it is all that anyone will see.
import type { Attempt, TestCase } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { clip, plain } from "../text/plain.js";
import { type Environment, redactor } from "../text/secrets.js";
import { isFailing } from "./cases.js";
import { keptOutput } from "./output.js";

const MOST_TESTS = 20;
const MOST_LINES = 30;
const [BEFORE, AFTER] = [1, 7];

/** How common runners and compilers mark a failure. */
const FAILURE =
  /^\s*(not ok\b(?!.*# (TODO|SKIP))|[✖✗✘×●] |(--- )?FAIL|ERROR\b|E {3}|\d+\) |panic:|Traceback |(\w*(Error|Exception)|error(\[\w+\])?)( \[\w+\])?:)|\bFAILED\b|: error\b|panicked at/;

export const marksAFailure = (line: string): boolean => FAILURE.test(line.slice(0, 400));

interface Source {
  repo: Repo;
  env: Environment;
}

/** The failing tests with their messages, and the output where those do not explain it. Indented, masked and safe to print. */
export function failureLines(
  source: Source,
  { attempt, cases = [] }: { attempt: Attempt; cases?: TestCase[] },
): string[] {
  const failing = cases.filter(isFailing);
  const lines = failing.slice(0, MOST_TESTS).map(({ name, outcome, message }) => {
    const label = outcome === "load-error" ? `${name} did not load` : name;
    return `  ${plain(message ? `${label}: ${message}` : label)}`;
  });
  if (failing.length > MOST_TESTS) lines.push(`  and ${failing.length - MOST_TESTS} more`);
  const explained = failing.length > 0 && failing.every(({ outcome, message }) => outcome === "failed" && message);
  return explained ? lines : [...lines, ...outputLines(source, attempt.output)];
}

export function outputLines({ repo, env }: Source, digest: string | undefined): string[] {
  const mask = redactor(env);
  return excerpt(keptOutput(repo, digest) ?? []).map((line) => `  | ${plain(clip(mask(line), 400))}`);
}

/** The lines around the first failures, and then the end, where a summary is. */
function excerpt(lines: string[]): string[] {
  if (lines.length <= MOST_LINES) return lines;
  const shown = new Set<number>();
  const show = (from: number, to: number) => {
    for (let at = Math.max(from, 0); at < Math.min(to, lines.length); at++) shown.add(at);
  };
  for (const [at, line] of lines.entries()) {
    if (shown.size >= MOST_LINES) break;
    if (marksAFailure(line)) show(at - BEFORE, at + 1 + AFTER);
  }
  show(lines.length - (shown.size > 0 ? 10 : MOST_LINES), lines.length);
  return [...shown]
    .sort((a, b) => a - b)
    .flatMap((at, index) => [...(index > 0 && !shown.has(at - 1) ? ["…"] : []), lines[at] ?? ""]);
}

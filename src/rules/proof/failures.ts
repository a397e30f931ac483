// What a failed run shows. Any test that calls something new fails on the old code, whether or not it looks at the result.

import type { Attempt, TestCase } from "../../generated/types.js";

/**
 * `asserted`: a test found a wrong result. `failed`: a test failed, and nothing says how. `threw`: an exception ended a
 * test. `silent`: no test failed, since something did not load, build or finish.
 */
export type Reaction = "passed" | "asserted" | "failed" | "threw" | "silent";

const ASSERTION =
  /Assert\w*(Error|Exception)|ERR_ASSERTION|::Assertion\b|Expectation\w*(Error|Exception)|ComparisonFailure|^\W*(Error: )?(assert(ion)?|expect(ed)?)\b|DID NOT RAISE/m;
/** A plain `Error` is left out, since some tests throw one when they find a wrong result. */
const EXCEPTION = /\b[A-Z]\w*(Error|Exception)\b|\bcode: '(?!ERR_TEST_FAILURE)[A-Z_]+'|^\s*panic: /m;

/** How a test failed, by the class of the error that its runner names. */
export function causeOf(trace: string): TestCase["cause"] {
  const [assertion, exception] = [ASSERTION, EXCEPTION].map((pattern) => trace.search(pattern)) as [number, number];
  if (assertion >= 0 && (exception < 0 || assertion <= exception)) return "assertion";
  return exception >= 0 ? "exception" : undefined;
}

/** Only for a check that has no report, where nothing else tells a compiler's or a linter's refusal from a test's. */
const NOT_BUILT =
  /error(\[E\d+\]|: could not compile)|\[(build|setup) failed\]|error TS\d+|: (fatal )?error: |COMPILATION ERROR|✖ \d+ problems?|Code style issues|undefined reference|SyntaxError|syntax error/;

const BY_CAUSE = { assertion: "asserted", exception: "threw" } as const;

export interface Reacted {
  reaction: Reaction;
  /** The tests that reacted so, where a report names them. */
  names: string[];
}

export interface Reading {
  hasReport: boolean;
  /** It speaks only where the check has no report. */
  output: string;
  counts?: (name: string) => boolean;
}

/** The strongest reaction among the tests that `counts`. */
export function reactionOf(
  { attempt, cases }: { attempt: Attempt; cases?: TestCase[] },
  { hasReport, output, counts = () => true }: Reading,
): Reacted {
  const reactionTo = (cause: TestCase["cause"]): Reaction => (cause ? BY_CAUSE[cause] : "failed");
  if (attempt.result !== "fail") return { reaction: attempt.result === "pass" ? "passed" : "silent", names: [] };
  if (!cases) {
    // Some runners give up at the first failure, and leave their report unfinished.
    const reachedATest = hasReport ? /^\s*not ok/m.test(output) : !NOT_BUILT.test(output);
    return { reaction: reachedATest ? reactionTo(causeOf(output)) : "silent", names: [] };
  }
  const failing = cases.filter(({ name, outcome }) => outcome === "failed" && counts(name));
  for (const reaction of ["asserted", "failed", "threw"] as const) {
    const names = failing.filter(({ cause }) => reactionTo(cause) === reaction).map(({ name }) => name);
    if (names.length > 0) return { reaction, names };
  }
  return { reaction: "silent", names: [] };
}

export const namesWith = (cases: readonly TestCase[] = [], ...outcomes: TestCase["outcome"][]): string[] =>
  cases.filter(({ outcome }) => outcomes.includes(outcome)).map(({ name }) => name);

export const failingIn = (cases?: readonly TestCase[]): string[] => namesWith(cases, "failed", "load-error");

/** Whether a report's name for a test is written in some test code. Runners add suites, classes and parameters to it. */
export function isNamedIn(text: string, name: string): boolean {
  const bare = (part: string) =>
    (/^Test\w*\//.test(part)
      ? part.split("/")[0]
      : part
          .replace(/\[.*\]$/, "")
          .split("::")
          .at(-1)) ?? "";
  const parts = name.split(" > ");
  // Go puts the package's path first, and that is in every file that imports it.
  return parts.some(
    (part, at) => (at === parts.length - 1 || !part.includes("/")) && bare(part) && text.includes(bare(part)),
  );
}

/** Whether a report's name is that of the test with this title, or of one of its cases. */
export function hasTitle(name: string, title: string): boolean {
  const isBreak = (char = " ") => !/\w/.test(char);
  for (let at = name.indexOf(title); title && at >= 0; at = name.indexOf(title, at + 1))
    if (isBreak(name[at - 1]) && isBreak(name[at + title.length])) return true;
  // A report's names are cut short.
  return title === "" || (name.endsWith("…") && title.length > 40 && name.includes(title.slice(0, 40)));
}

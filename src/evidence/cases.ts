// What the readers of each report format have in common.
import { stripVTControlCharacters } from "node:util";
import type { Attempt, TestCase } from "../generated/types.js";
import { causeOf } from "../rules/proof/failures.js";

export type Counts = NonNullable<Attempt["tests"]>;

/** One run. Where a report's entries are not one to a test, `counts` follows the runner and `cases` the entries. */
export interface Parsed {
  cases: TestCase[];
  counts: Counts;
  /** Whether `node --test` wrote it. */
  byNode?: boolean;
}

export const isFailing = ({ outcome }: TestCase): boolean => outcome === "failed" || outcome === "load-error";

export function countsOf(cases: readonly TestCase[]): Counts {
  const passed = cases.filter(({ outcome }) => outcome === "passed").length;
  const failed = cases.filter(isFailing).length;
  return { total: cases.length, passed, failed, skipped: cases.length - passed - failed };
}

export const SCRIPT = /\.[cm]?[jt]sx?$/;

/** The names that JavaScript runners take for test files by default. */
export const isTestFile = (name: string): boolean =>
  SCRIPT.test(name) && /(^|[/._-])(test|spec)\.\w+$|(^|\/)(test-|(tests?|__tests__)\/)[^/]*$/.test(name);

const NODE_SUMMARY = new RegExp(
  ["tests", "suites", "pass", "fail", "cancelled", "skipped", "todo"]
    .map((name) => `(?:#|<!--) ${name} (\\d+)(?: -->)?\\s+`)
    .join(""),
  "g",
);

export const hasNodeSummary = (text: string): boolean => text.search(NODE_SUMMARY) >= 0;

/** Node's entries cannot be counted: an empty `describe` looks like a test, and a test with subtests like a suite. */
export function withNodeSummary(parsed: Parsed, text: string): Parsed {
  const summary = [...text.matchAll(NODE_SUMMARY)].at(-1);
  if (!summary) return parsed;
  const [, , passed = 0, fail = 0, cancelled = 0, skip = 0, todo = 0] = summary.slice(1).map(Number);
  // A suite's own hook can fail with no test to blame.
  const failed = fail + cancelled || parsed.counts.failed;
  return {
    cases: passed > 0 ? parsed.cases : parsed.cases.filter(({ outcome }) => outcome !== "passed"),
    counts: { total: passed + failed + skip + todo, passed, failed, skipped: skip + todo },
    byNode: true,
  };
}

const FRAME = /^\s*(at |at: |❯ |File ")/;
const PLACE = /(?:^|[\s("'])(?:file:\/\/)?((?:[A-Z]:)?[^\s()"':]{1,500}\.[A-Za-z]\w{0,5})(?::|", line )(\d+)/gm;
const NOT_OURS = /node_modules|(site|dist)-packages|^\/usr\/lib|^internal\/.*\.js$|^Assert\w*\.java$/;

/** All that is kept of a failure: `said` is its message, and `trace` the rest of what the runner wrote about it. */
export const failureOf = (said: string, trace: string): Pick<TestCase, "message" | "cause"> => ({
  message: failureMessage(said, trace),
  cause: causeOf(stripVTControlCharacters(trace)) ?? causeOf(stripVTControlCharacters(said)),
});

/** What went wrong, as one line, and the first place in `trace` that is the project's own. */
export function failureMessage(said: string, trace: string): string | undefined {
  const lines = stripVTControlCharacters(said).trim().split("\n");
  const end = lines.findIndex((line) => FRAME.test(line));
  const text = (end < 0 ? lines : lines.slice(0, end)).join(" ").replace(/\s+/g, " ").trim();
  const [, file, line] = [...trace.matchAll(PLACE)].find(([, path = ""]) => !NOT_OURS.test(path)) ?? [];
  return [text, file && `(${file}:${line})`].filter(Boolean).join(" ") || undefined;
}

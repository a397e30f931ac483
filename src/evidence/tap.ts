import { stripVTControlCharacters } from "node:util";
import { Parser } from "tap-parser";
import type { TestCase } from "../generated/types.js";
import { causeOf } from "../rules/proof/failures.js";
import {
  countsOf,
  failureMessage,
  failureOf,
  hasNodeSummary,
  isFailing,
  isTestFile,
  type Parsed,
  SCRIPT,
  withNodeSummary,
} from "./cases.js";

interface Point {
  ok: boolean;
  name?: string;
  skip?: boolean | string;
  todo?: boolean | string;
  time?: number | null;
  diag?: Record<string, unknown> | null;
}

type Event = [type: string, detail: unknown];

/** Throws if the text is not TAP, or if a document in it ends before its plan is met. */
export const parseTap = (text: string): Parsed[] =>
  documentsIn(withWholeMessages(tidy(text))).map((document) => {
    const cases = parseDocument(document);
    return withNodeSummary({ cases, counts: countsOf(cases) }, document);
  });

/** The parser takes a line with colours, or a plan with a space after it, for noise. */
const tidy = (text: string): string =>
  stripVTControlCharacters(text)
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd())
    .join("\n");

/** Vitest breaks a quoted message over lines without indenting them, which ends the YAML block. */
const withWholeMessages = (text: string): string =>
  text.replace(
    /^( +name: ".*"\n +message: ")((?:[^"\\]|\\.){0,20000})(?="$)/gm,
    (_, start: string, message: string) => start + message.replaceAll("\n", " "),
  );

/** Runs that were appended to one file. The parser would take all that follows the first for noise. */
function documentsIn(text: string): string[] {
  const documents: string[] = [];
  let lines: string[] = [];
  let planned: number | undefined;
  let points = 0;
  for (const line of text.split("\n")) {
    const plan = /^1\.\.(\d+)\s*(#|$)/.exec(line);
    const isPoint = /^(not )?ok( |$)/.test(line);
    const startsAnother = /^TAP version \d/i.test(line)
      ? planned === 0 || points > 0
      : planned !== undefined && ((plan && (planned === 0 || points > 0)) || (isPoint && points >= planned));
    if (startsAnother) {
      documents.push(`${lines.join("\n")}\n`);
      [lines, planned, points] = [[], undefined, 0];
    }
    lines.push(line);
    if (plan) planned = Number(plan[1]);
    if (isPoint) points++;
  }
  return [...documents, lines.join("\n")];
}

function parseDocument(text: string): TestCase[] {
  const events = Parser.parse(text) as Event[];
  const details = (type: string) => events.filter(([name]) => name === type).map(([, detail]) => detail);
  const cases = casesOf(events, /^# tests \d+\n# pass {2}\d+$/m.test(text));
  const [bailout] = details("bailout");
  if (bailout !== undefined)
    return [...cases, { name: "Bail out!", outcome: "load-error", message: failureMessage(String(bailout), "") }];
  const [plan] = details("plan") as { start: number; end: number }[];
  if (!plan || !/^\s*\d+\.\.\d/m.test(text)) throw new Error("it is neither JUnit XML nor TAP with a plan");
  const points = details("assert").length;
  if (plan.end - plan.start + 1 !== points) throw new Error(`it plans ${plan.end} tests and reports ${points}`);
  // Node numbers a file that holds no test apart from the tests, and its summary is used in place of the numbers.
  const [fault] = cases.some(isFailing) || hasNodeSummary(text) ? [] : faultsIn(events);
  if (fault) throw new Error(fault);
  return cases;
}

/** What the parser finds wrong with the document itself, such as a test's number that comes twice, or is not in the plan. */
function faultsIn(events: Event[]): string[] {
  return events.flatMap(([type, detail]) => {
    if (type === "child") return faultsIn(detail as Event[]);
    const { failures = [] } = type === "complete" ? (detail as { failures?: { tapError?: string | null }[] }) : {};
    return failures.flatMap(({ tapError }) => tapError ?? []);
  });
}

/** A point that follows a subtest sums it up: the tests are the leaves. Tape's points are assertions, under a comment that names their test. */
function casesOf(events: Event[], byTape = false): TestCase[] {
  let group = "";
  const cases: TestCase[] = [];
  let children: TestCase[] = [];
  for (const [at, [type, detail]] of events.entries()) {
    if (type === "child") children = casesOf(detail as Event[]);
    if (type === "comment" && byTape) group = `${String(detail).slice(1).trim()} > `;
    if (type !== "assert") continue;
    const point = detail as Point;
    const { ok, skip, todo, diag } = point;
    const name = group + (point.name ?? "");
    const outcome = skip || todo ? "skipped" : ok ? "passed" : "failed";
    for (const child of children) cases.push({ ...child, name: `${name} > ${child.name}` });
    if (outcome !== "failed") {
      if (children.length === 0 && !(diag?.type === "suite" && outcome === "passed")) cases.push({ name, outcome });
    } else if (!children.some(isFailing)) {
      cases.push({
        name,
        outcome: isFile(point) ? "load-error" : outcome,
        ...failureAt(point, linesAfter(events, at)),
      });
    }
    children = [];
  }
  return [...cases, ...children];
}

/** Node and node-tap give a failed file an exit code. Vitest gives it no time, which every test has. */
function isFile({ name = "", time, diag }: Point): boolean {
  if (diag && "exitCode" in diag) return SCRIPT.test(name);
  return isTestFile(name) && !name.includes(" > ") && typeof time !== "number" && !diag?.failureType && !diag?.operator;
}

/** Mocha and bats explain a failure in plain lines. */
function linesAfter(events: Event[], at: number): string {
  let end = at + 1;
  while (["extra", "comment"].includes(events[end]?.[0] ?? "")) end++;
  return events
    .slice(at + 1, end)
    .map(([, line]) => String(line).replace(/^# /, ""))
    .filter((line) => !/^\s*((tests|pass|fail) +\d+)?\s*$/.test(line))
    .join("");
}

function failureAt({ diag }: Point, after: string): Pick<TestCase, "message" | "cause"> {
  if (!diag) return failureOf(after, after);
  const { error, message, expected, actual, location, at, stack, name, type, operator } = diag;
  const inner = (error ?? {}) as { message?: unknown; name?: unknown };
  const texts = (...values: unknown[]) => values.filter((it) => typeof it === "string");
  const [said] = texts(inner.message, error, message);
  const compared = "expected" in diag ? `expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}` : "";
  return {
    message: failureMessage(said ?? compared, texts(at, stack, location).join("\n")),
    cause: compared && operator !== "error" ? "assertion" : causeOf(texts(name, type, inner.name, said).join("\n")),
  };
}

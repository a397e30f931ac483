import { XMLParser, XMLValidator } from "fast-xml-parser";
import type { TestCase } from "../generated/types.js";
import { causeOf } from "../rules/proof/failures.js";
import { countsOf, failureMessage, isFailing, type Parsed, SCRIPT, withNodeSummary } from "./cases.js";

interface Element {
  name?: string;
  classname?: string;
  message?: string;
  type?: string;
  status?: string;
  file?: string;
  line?: string;
  tests?: string;
  "#text"?: string;
  failures?: string;
  errors?: string;
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
  "<failure"?: Element[];
  "<error"?: Element[];
  "<skipped"?: Element[];
}

const OUTCOME_TAGS = ["failure", "error", "skipped"];
const LOAD_FAILURE =
  /^collection failure|Test suite failed to run|^initializationError$|\[(build|setup) failed\]|unittest\.loader\._FailedTest/;

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "",
  htmlEntities: true,
  parseTagValue: false,
  alwaysCreateTextNode: true,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  // Runners use "skipped" and "failure" for attributes too.
  transformTagName: (tag) => (OUTCOME_TAGS.includes(tag) ? `<${tag}` : tag),
  stopNodes: ["*.system-out", "*.system-err"],
});

/** Throws if the text is not a JUnit report. */
export function parseJunit(text: string): Parsed {
  const valid = XMLValidator.validate(text.trim());
  if (valid !== true) throw new Error(`line ${valid.err.line}: ${valid.err.msg}`);
  const root: Element = parser.parse(text);
  if (!root.testsuites && !root.testsuite) throw new Error("it has no <testsuite>");
  const outermost = [...(root.testsuites ?? []), ...(root.testsuite ?? [])];
  const cases = withoutRepeatedLoadErrors(outermost.flatMap((suite) => casesOf(suite, [])));
  const counts = countsOf(cases);
  const todo = outermost.reduce((sum, top) => sum + todoInJest(top), 0);
  const withTodo = { ...counts, passed: counts.passed - todo, skipped: counts.skipped + todo };
  return withNodeSummary({ cases, counts: withTodo }, text);
}

/** jest-junit writes a "todo" as it does a pass, and leaves it out of its suite's `tests`. */
function todoInJest({ name, testsuite = [] }: Element): number {
  return testsuite.reduce((sum, suite) => {
    const { testcase = [], tests } = suite;
    if (name !== "jest tests" && !testcase.every((test) => test.name && test.name === test.classname)) return sum;
    const passed = testcase.filter((test) => outcomeOf(test, suite) === "passed").length;
    return sum + Math.min(Math.max(testcase.length - Number(tests) || 0, 0), passed);
  }, 0);
}

/** jest-junit lists a file that did not load twice. */
function withoutRepeatedLoadErrors(cases: TestCase[]): TestCase[] {
  return cases.filter(({ name, outcome }, at) => outcome !== "load-error" || cases[at - 1]?.name !== name);
}

/** `path` holds the names of the suites below the outermost, which some runners name after the time or the machine. */
function casesOf(suite: Element, path: string[]): TestCase[] {
  const cases = [
    ...(suite.testcase ?? []).map((test) => caseOf(test, suite, path)),
    ...(suite.testsuite ?? []).flatMap((child) => casesOf(child, [...path, child.name ?? ""])),
  ];
  const admitsFailure = Number(suite.failures) > 0 || Number(suite.errors) > 0 || suite["<error"] || suite["<failure"];
  // Node counts a failing test that is marked "todo" among a suite's failures.
  const explained = cases.some(isFailing) || holdsFailure(suite);
  return admitsFailure && !explained ? [...cases, { name: suite.name ?? "the suite", outcome: "load-error" }] : cases;
}

const holdsFailure = ({ testcase = [], testsuite = [] }: Element): boolean =>
  testcase.some((test) => test["<failure"]) || testsuite.some(holdsFailure);

const problemOf = (test: Element): Element | undefined => test["<failure"]?.[0] ?? test["<error"]?.[0];

function caseOf(test: Element, suite: Element, path: string[]): TestCase {
  const found = { name: nameOf(test, path), outcome: outcomeOf(test, suite) };
  if (!isFailing(found)) return found;
  const { message, type = "", "#text": text = "" } = problemOf(test) ?? {};
  // Node drops the line breaks from its `message`, and pytest's says nothing of why a file did not load.
  const [, byNode] = /^\[?Error \[ERR_TEST_FAILURE\]: (.*?)\] \{\s+code:/s.exec(text) ?? [];
  const byPytest = message === "collection failure" ? /^E +(.*)/m.exec(text)?.[1] : undefined;
  const trace = test.file && test.line ? `${text}\n${test.file}:${test.line}` : text;
  // Node wraps the test's own error in one of its own, and pytest prints the test's source before it.
  const own = /\[ERR_TEST_FAILURE\].*?\n\s*cause: (.*)/s.exec(text)?.[1] ?? `${type}\n${message ?? ""}\n${text}`;
  return { ...found, message: failureMessage(byNode || byPytest || message || text, trace), cause: causeOf(own) };
}

function nameOf({ classname, name = "" }: Element, path: string[]): string {
  // Node gives every test the class "test".
  const owners = classname && classname !== "test" ? [classname] : path;
  return [...new Set([...owners, name])].filter(Boolean).join(" > ");
}

function outcomeOf(test: Element, suite: Element): TestCase["outcome"] {
  if (test["<skipped"] || ["skipped", "disabled", "notrun"].includes(test.status ?? "")) {
    const failedToo = (test["<failure"] || test["<error"]) && test.classname !== "test";
    if (!failedToo) return "skipped";
  }
  const problem = problemOf(test);
  if (problem === undefined) return "passed";
  const { name = "", classname } = test;
  // A file that did not load is a test of its name: Node gives it an exit code, and vitest makes it its own suite.
  const exited = problem.message === "test failed" && /\bexitCode: /.test(problem["#text"] ?? "");
  const isFile = SCRIPT.test(name) && (exited || (name === classname && name === suite.name));
  return isFile || [problem.message, name, classname].some((text) => LOAD_FAILURE.test(text ?? ""))
    ? "load-error"
    : "failed";
}

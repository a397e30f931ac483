// Counts, load errors and messages. The short reports keep the shape that each runner gives them.
import { describe, expect, test } from "vitest";
import { assess, attempt } from "../../src/evidence/attempt.ts";
import { failureLines } from "../../src/evidence/failure.ts";
import { readReport } from "../../src/evidence/report.ts";
import { sandbox } from "../support/sandbox.js";

async function read(files, report = "out") {
  const place = sandbox().at("home/[id]").write(files);
  return assess({ exit: 0, ms: 1 }, await readReport(place.path(report), place.dir), {});
}

function run(files, command) {
  const repo = sandbox().repo().write(files);
  return repo.do(async (session) => {
    const tried = await attempt(session, { timeoutMs: 60_000, ...command }, repo.dir, repo.env);
    return { ...tried, lines: failureLines(session, tried) };
  });
}

const counts = (passed, failed, skipped) => ({ total: passed + failed + skipped, passed, failed, skipped });
const suite = (name) => `<testsuite><testcase name="${name}"/></testsuite>`;

describe.each(["junit", "tap"])("node --test, as %s", (format) => {
  const command = { run: `node --test --test-reporter=${format} --test-reporter-destination=out`, report: "out" };
  const file = (text) => `const { describe, test } = require("node:test");\n${text}`;

  test("an empty describe and an empty file are no tests", async () => {
    const text = 'describe("a", () => { test.skip("b"); }); describe("c", () => {}); describe.skip("d", () => {});';
    const { attempt } = await run({ "a.test.js": file(text), "empty.test.js": "" }, command);
    expect(attempt).toMatchObject({ reason: "every test was skipped", tests: counts(0, 0, 1) });
  });

  test("a test named after a file is a test, and a file that does not load is not", async () => {
    const text = `test("ok.js", () => {});\ntest("bad.js", () => { throw new Error("two\\nlines"); });
      test("parent", (t) => t.test("child", () => {}));`;
    const files = { "a.test.js": file(text), "ok.js": "", "bad.js": "", "b.test.js": 'require("./none");' };
    const { attempt, lines } = await run(files, command);
    expect(attempt.tests).toEqual(counts(3, 2, 0));
    expect(lines.slice(0, 2)).toEqual([
      "  bad.js: two lines (a.test.js:3)",
      expect.stringMatching("b.test.js did not load"),
    ]);
  });
});

test.each([
  ["with versions", "TAP version 13\nok 1\n1..1\nTAP version 13\nnot ok 1\n1..1\n"],
  ["with plans first", "1..1\nok 1\n1..1\nnot ok 1\n"],
  ["with plans last", "ok 1\n1..1\nnot ok 1\n1..1\n"],
  ["with colours and trailing spaces", "\x1b[32mok 1\x1b[0m\n1..1 \nnot ok 1\n1..1 \n"],
  ["after an empty one", "1..0\nok 1\nnot ok 2\n1..2\n"],
])("every TAP document in a file counts: %s", async (_, out) =>
  expect((await read({ out })).attempt.tests).toEqual(counts(1, 1, 0)),
);

test("a later TAP document that was cut short is no pass, and its file is named", async () =>
  expect((await read({ "out/b.tap": "1..1\nok 1\n1..2\nok 1\n" })).attempt.reason).toMatch(/out\/b.tap .*plans 2/));

test("jest's todo is not a pass", async () => {
  const out = '<testsuites><testsuite tests="0"><testcase classname=" a" name=" a"/></testsuite></testsuites>';
  expect((await read({ out })).attempt.tests).toEqual(counts(0, 0, 1));
});

test.each([
  [
    "mocha's TAP",
    "not ok 1 a.js\n  no good\n      at f (t/a.js:3:1)\n# tests 1\n1..1\n",
    "failed",
    "no good (t/a.js:3)",
  ],
  [
    "tape",
    "not ok 1 a\n  ---\n    operator: equal\n    expected: 2\n    actual: 1\n    at: T (a.js:4:2)\n  ...\n1..1\n",
    "failed",
    "expected 2, got 1 (a.js:4)",
  ],
  [
    "vitest's TAP",
    '1..1\nnot ok 1 - a.test.js\n  ---\n  error:\n    name: "Error"\n    message: "is\ngone"\n  ...\n',
    "load-error",
    "is gone",
  ],
  [
    "vitest's JUnit",
    '<testsuite name="a.ts"><testcase classname="a.ts" name="a.ts"><failure message="gone"> ❯ a.ts:1:1</failure></testcase></testsuite>',
    "load-error",
    "gone (a.ts:1)",
  ],
  [
    "pytest",
    '<testsuite><testcase name="t"><error message="collection failure">t.py:1: in x\nE   ImportError: y</error></testcase></testsuite>',
    "load-error",
    "ImportError: y (t.py:1)",
  ],
])("%s says why and where", async (_, out, outcome, message) =>
  expect((await read({ out })).cases).toMatchObject([{ outcome, message }]),
);

test("names and messages are masked before they are clipped, and keep their place", async () => {
  const text = `${"x ".repeat(90)}ghp_${"a".repeat(36)} ${"y".repeat(99)}`;
  const out = `<testsuite><testcase name="${text}" file="a.py" line="7"><failure message="${text}"/></testcase></testsuite>`;
  const tried = await read({ out });
  expect(JSON.stringify(tried)).not.toContain("ghp_");
  expect(tried.cases[0].message).toMatch(/^.{199}… \(a.py:7\)$/);
});

test.each([
  [
    "Failsafe's summary",
    { "out/a.xml": suite("a"), "out/s.xml": "<?xml version='1.0'?><failsafe-summary/>" },
    "out",
    1,
  ],
  [
    "TestNG's copies",
    {
      "out/TEST-a.xml": suite("a"),
      "out/testng-results.xml": "<testng-results/>",
      "out/junitreports/TEST-a.xml": suite("a"),
    },
    "out",
    1,
  ],
  ["Ant's copy", { "out/TEST-a.xml": suite("a"), "out/TESTS-TestSuites.xml": suite("a") }, "out", 1],
  ["a glob", { "a/r.xml": suite("a"), "b/c/r.xml": suite("b"), "node_modules/r.xml": suite("c") }, "**/r.xml", 2],
  ["a glob of folders", { "a/out/r.xml": suite("a"), "a/out/r.txt": "x", "b/r.xml": suite("b") }, "*/out", 1],
  ["UTF-16", { out: Buffer.from(`\ufeff${suite("a")}`, "utf16le") }, "out", 1],
])("with %s, each test counts once", async (_, files, report, passed) =>
  expect((await read(files, report)).attempt.tests).toEqual(counts(passed, 0, 0)),
);

test("without a report, a failure in the middle of the output is shown", async () => {
  const { lines } = await run({}, { run: "seq 100; echo 'not ok - parses'; echo 'got NaN'; seq 200 300; exit 1" });
  expect(lines.slice(0, 3)).toEqual(["  | 100", "  | not ok - parses", "  | got NaN"]);
  expect(lines.at(-1)).toBe("  | 300");
});

test.each([
  ["repeats a number", "1..3\nok 1\nok 2\nok 2\n", /appears multiple times/],
  ["has a number outside its plan", "ok 1\nok 7\n1..2\n", /greater than plan end/],
  ["repeats a number in a subtest", "1..1\n# Subtest: a\n    ok 1\n    ok 1\n    1..2\nok 1 - a\n", /multiple times/],
  ["is strict, and has noise", "TAP version 13\npragma +strict\nnoise\nok 1\n1..1\n", /strict mode/],
])("TAP that %s is no pass", async (_, out, reason) => expect((await read({ out })).attempt.reason).toMatch(reason));

test.each(["junit", "tap"])(
  "node --test, as %s, says how each test failed, and a deep todo fails nothing",
  async (format) => {
    const text = `const { describe, it } = require("node:test");
    describe("a", () => describe("b", () => it("later", { todo: true }, () => { throw new Error("not yet"); })));
    it("asserts", () => require("assert").equal(1, 2, "f is not a function"));
    it("throws", () => null.f());`;
    const command = { run: `node --test --test-reporter=${format} --test-reporter-destination=out`, report: "out" };
    const { cases } = await run({ "a.test.js": text }, command);
    expect(cases.map(({ outcome, cause }) => cause ?? outcome).sort()).toEqual(["assertion", "exception", "skipped"]);
  },
);

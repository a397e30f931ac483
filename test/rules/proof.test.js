import { expect, test } from "vitest";
import { parseNative } from "../../src/evidence/native-reports.ts";
import { policyFrom } from "../../src/policy/policy.ts";
import { runsTests, scriptsBehind } from "../../src/rules/proof/checks.ts";
import { mixedKindOf } from "../../src/rules/proof/test-parts.ts";

test.each([
  ["a.rs", (code, tests) => `fn a() { ${code} }\n\n#[cfg(test)]\nmod tests {\n    fn t() { ${tests} }\n}\n`],
  [
    "pyproject.toml",
    (code, tests) => `[tool.pytest.ini_options]\naddopts = "${tests}"\n\n[project]\nname = "${code}"\n`,
  ],
  ["package.json", (code, tests) => `${JSON.stringify({ name: code, scripts: { test: tests } }, null, 2)}\n`],
])("%s can have one version's code and another's tests", (path, file) => {
  expect(mixedKindOf(path).join(file("new", "new"), file("old", "old"))).toBe(file("new", "old"));
});

test.each([
  ["test", "make", true],
  ["ci", "./all.sh", true],
  ["check", "npm run lint && npm test", true],
  ["lint", "eslint src test", false],
  ["build", "npm test", true],
  ["build", "./gradlew build", true],
  ["build", "npm run build", true],
  ["lint", "npm run lint && npm test", true],
  ["static", "mypy .", false],
  [undefined, "pytest tests/test_a.py", true],
  [undefined, "grep -q a test/a.js", false],
])("the check %s, %s, runs tests: %s", (check, run, expected) => {
  expect(runsTests(policyFrom({}), { check, run })).toBe(expected);
});

test("the scripts behind a check are followed through npm, make and the shell, and stop at the code", () => {
  const files = {
    "package.json": JSON.stringify({
      scripts: { test: "make unit", pretest: "node tools/prepare.js", other: "node tools/other.js" },
    }),
    Makefile: "unit:\n\t./scripts/unit.sh",
    "scripts/unit.sh": ". ./common.sh\n./bin/app --self && node src/test-mode.js",
  };
  const found = scriptsBehind(["npm test"], (path) => files[path]);
  const paths = [
    "tools/prepare.js",
    "scripts/unit.sh",
    "scripts/common.sh",
    "tools/other.js",
    "bin/app",
    "src/test-mode.js",
  ];
  expect(paths.filter((path) => found.has(path))).toEqual(paths.slice(0, 3));
});

const outcomes = (text) =>
  parseNative(text).cases.map(({ name, outcome, message }) => [name, outcome, message].filter(Boolean).join(": "));

test("go test -v is read by its subtests and packages", () => {
  const text = `=== RUN   TestA\n=== RUN   TestA/one\n    a_test.go:9: got 3\n=== RUN   TestA/two\n--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/one (0.00s)\n    --- SKIP: TestA/two (0.00s)\n=== RUN   TestB\n--- PASS: TestB (0.00s)\nFAIL\nFAIL\tm/a\t0.1s\n?   \tm/b\t[no test files]\nFAIL\tm/c [build failed]\n`;
  expect(outcomes(text)).toEqual([
    "m/a > TestA/one: failed: got 3 (a_test.go:9)",
    "m/a > TestA/two: skipped",
    "m/a > TestB: passed",
    "m/c [build failed]: load-error",
  ]);
  expect(() => parseNative("ok  \tm/a\t0.1s\n")).toThrow("add -v");
  expect(() => parseNative("=== RUN   TestB\n--- PASS: TestB (0.00s)\n")).toThrow("did not finish");
});

test("cargo test is read with its doctests, and refused when cut short", () => {
  const text = `running 3 tests\ntest a ... ok\ntest src/lib.rs - f (line 3) ... ignored\ntest b ... FAILED\n\nfailures:\n\n---- b stdout ----\n\nthread 'b' panicked at src/lib.rs:7:5:\nassertion failed: no\n\nfailures:\n    b\n\ntest result: FAILED. 1 passed; 1 failed; 1 ignored\n`;
  expect(outcomes(text)).toEqual([
    "a: passed",
    "src/lib.rs - f: skipped",
    "b: failed: assertion failed: no (src/lib.rs:7)",
  ]);
  expect(() => parseNative("running 2 tests\ntest a ... ok\n")).toThrow("did not finish");
});

test("jest's own JSON tells a file that did not load from a test that failed", () => {
  const results = [
    { ancestorTitles: ["a"], title: "b", status: "passed" },
    { ancestorTitles: [], title: "c", status: "todo" },
  ];
  const testResults = [
    { name: "a.test.js", status: "passed", assertionResults: results },
    { name: "b.test.js", status: "failed", message: "Cannot find module", assertionResults: [] },
  ];
  expect(outcomes(JSON.stringify({ numTotalTests: 2, testResults }))).toEqual([
    "a > b: passed",
    "c: skipped",
    "b.test.js: load-error: Cannot find module",
  ]);
});

test("a build is spared the old tests only where another check runs them", () => {
  const policy = policyFrom({ checks: { unit: { run: "vitest" } } });
  expect(runsTests(policy, { check: "build", run: "npm run build" })).toBe(false);
});

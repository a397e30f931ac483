import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cannotFail } from "../../src/rules/claims/hollow.ts";
import { holds, soup } from "../support/properties.js";

test.each([
  "true",
  ":",
  "/bin/true",
  "echo ok",
  "exit 0",
  "CI=1 true",
  "# npm test",
  "npm test || true",
  "npm test || echo failed",
  "npm test || exit 0",
  "npm test; true",
  "npm test\necho done",
  "npm test &",
  "(npm test || :)",
  "true && echo ok",
  'bash -c "npm test || true"',
  "for f in *.js; do node $f; done || true",
])("%j cannot fail", (command) => expect(cannotFail(command)).toBe(true));

test.each([
  "npm test",
  "npm test && echo ok",
  "npm test | tail",
  "npm test 2>&1 | tee log",
  "echo start; npm test",
  "rm -f old || true; npm test",
  "npm test || exit 1; echo ok",
  "set -e; npm test; echo ok",
  'grep -q "|| true" Makefile',
  "echo hi | grep -q hi",
  "! grep -r TODO src",
  'test "$(cat VERSION)" = 2',
  "./true-or-false",
])("%j can fail", (command) => expect(cannotFail(command)).toBe(false));

const { script } = fc.letrec((tie) => ({
  script: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("work", "work", "true", "echo ok", "exit 0", "exit 1", "set -e"),
    fc
      .tuple(tie("script"), fc.constantFrom(" && ", " || ", "; ", " | ", "\n"), tie("script"))
      .map((all) => all.join("")),
    tie("script").map((inner) => `( ${inner} )`),
    tie("script").map((inner) => `{ ${inner}; }`),
  ),
}));

test("what it refuses really exits 0 in bash, whether the work holds or not", () => {
  holds(
    fc.property(script.filter(cannotFail), (command) => {
      // Output is dropped, or a reader that ends early would make a writer fail now and then.
      const run = (exit) => `(echo() { :; }; work() { return ${exit}; }\n${command}\n); printf $?`;
      expect(spawnSync("bash", ["-o", "pipefail", "-c", `${run(0)}; ${run(1)}`]).stdout.toString()).toBe("00");
    }),
    150,
  );
});

test("any text gets an answer", () => {
  const text = soup("(", ")", "{", "}", "'", '"', "\\", "&&", "||", "|", ";", "\n", " ", "true", "sh -c ", "$", "#");
  holds(fc.property(text, (command) => typeof cannotFail(command) === "boolean"));
  expect(cannotFail(`${"( ".repeat(50_000)}make${" )".repeat(50_000)}`)).toBe(false);
});

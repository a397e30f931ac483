import { expect, test } from "vitest";
import { expectedOf, expectInLabels, landsUnaided } from "../../src/rules/claims/expect.ts";

test.each([
  ["Take 10% off", undefined, "change"],
  ["docs: explain carts", undefined, "docs"],
  ["Docs(api): explain carts", undefined, "docs"],
  ["test: cover carts", undefined, "tests"],
  ...["refactor", "perf", "style", "chore(deps)", "build"].map((word) => [`${word}: tidy`, undefined, "refactor"]),
  ["refactor!: drop the old name", undefined, "change"],
  ["Test the docs: all of them", undefined, "change"],
  ["docs: explain carts", "change", "change"],
])("a request titled %s, with --expect %s, is %s", (title, kind, expected) => {
  expect(expectedOf({ body: { title, expect: kind } })).toBe(expected);
});

test.each([
  [["P1", "Documentation"], "docs"],
  [["type: refactoring"], "refactor"],
  [["kind/test"], "tests"],
  [["bug", "tests"], undefined],
  [["needs tests"], undefined],
])("the labels %j say %s", (labels, expected) => expect(expectInLabels(labels)).toBe(expected));

test.each([
  ["change", ["accepted", "tested"]],
  ["refactor", ["accepted", "tested", "preserved"]],
  ["docs", ["accepted", "exempt docs"]],
  ["tests", ["accepted", "exempt tests"]],
  [undefined, ["accepted", "tested", "preserved", "exempt docs", "exempt tests", "exempt"]],
])("where %s is expected, only %j land unaided", (kind, expected) => {
  const grades = ["accepted", "tested", "preserved", "untested", "exempt docs", "exempt tests", "exempt"];
  const lands = ([proof, exemptAs]) => landsUnaided({ proof, exemptAs, expect: kind });
  expect(grades.filter((grade) => lands(grade.split(" ")))).toEqual(expected);
});

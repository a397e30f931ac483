import { describe, expect, test } from "vitest";
import { fenced, verbatim } from "../../../src/rules/context/quote.ts";
import { blame } from "../../../src/rules/run/blame.ts";
import { branchInTheWay } from "../../../src/rules/run/branches.ts";
import { excerptOf } from "../../../src/rules/run/excerpt.ts";
import { nextStep, stepFor } from "../../../src/rules/run/next.ts";
import { foldRun } from "../../../src/rules/run/state.ts";
import { fatesOf } from "../../../src/rules/run/taken.ts";
import { newCredentialFinder } from "../../../src/rules/run/unfit.ts";

const stateOf = (...steps) =>
  foldRun(steps.map((run, at) => ({ id: `${at}`, at: `${at}`, body: run.kind ? run : { kind: "progress", run } })));
const CONDITIONS = { passed: [], mayStartAgent: true, now: 0 };
const [RAN, WORKED] = [
  { step: "ran", attempt: 1 },
  { step: "worked", attempt: 1, commit: "c" },
];

describe("the next step", () => {
  test("a limit is waited out until its reset time, and one that is days away is not, unless the run has an end", () => {
    const limit = (ms) => ({ step: "failed", attempt: 0, cause: "limit", resetsAt: new Date(ms).toISOString() });
    expect(nextStep(stateOf(limit(7_200_000)), CONDITIONS)).toEqual({ do: "pause", ms: 7_200_000 });
    const far = limit(5 * 86_400_000);
    expect([false, true].map((isPatient) => stepFor(stateOf(), far, { ...CONDITIONS, isPatient }))).toEqual([
      "waiting",
      "failed",
    ]);
  });

  test("conflicts spend no attempt, and end after five", () => {
    const conflicts = (count) =>
      stateOf(RAN, WORKED, ...Array(count).fill({ step: "failed", attempt: 1, cause: "conflict" }));
    expect(nextStep(conflicts(5), { ...CONDITIONS, maxAttempts: 1 }).do).toBe("prepare");
    expect(nextStep(conflicts(6), CONDITIONS)).toMatchObject({ do: "give-up", setback: { cause: "conflict" } });
  });

  test("a reply reaches the agent before its work lands, except one to work that waits for the base", () => {
    const reply = { kind: "reply" };
    expect(nextStep(stateOf(RAN, reply, WORKED), CONDITIONS).do).toBe("prepare");
    expect(
      nextStep(stateOf(RAN, WORKED, { step: "waiting", attempt: 1, cause: "base-red" }, reply), CONDITIONS).do,
    ).toBe("prove");
  });
});

describe("blame", () => {
  const check = (failing, passing = []) =>
    new Map([["test", { passes: failing === undefined, failing: failing ?? [], passing }]]);
  test.each([
    ["the base passes", check(["a"]), check(), { on: "work" }],
    ["it fails one more", check(["a", "b"]), check(["a"]), { on: "work" }],
    ["it fails another of the same name", check(["a", "a"]), check(["a"]), { on: "work" }],
    ["it no longer reports", check([]), check(["a"]), { on: "work" }],
    ["the base names no test", check(["a"]), check([]), { on: "base-broken" }],
    ["both fail the same", check(["a"]), check(["a"]), { on: "base-red", fixesSome: false }],
    ["it fixes one", check(["a"], ["b"]), check(["a", "b"]), { on: "base-red", fixesSome: true, breaksNone: true }],
    ["it deletes a failing one", check(["a"]), check(["a", "b"]), { fixesSome: false }],
    ["it fixes one and loses another", check(["a"], ["b"]), check(["a", "b"], ["c"]), { breaksNone: false }],
  ])("%s", (_, change, base, expected) => expect(blame(change, base)).toMatchObject(expected));
});

describe("what was taken", () => {
  const lines = (text) => (text ? text.split(" ").map((line) => `f\0${line}`) : []);
  const landed = (request, added, removed, landedAt = 1) => ({
    request,
    added: lines(added),
    removed: lines(removed),
    landedAt,
  });
  const commit = (added, removed, more) => ({
    added: lines(added),
    removed: lines(removed),
    at: 5,
    requests: [],
    isHeld: true,
    ...more,
  });
  const night = [landed("a", "a1 a2", "old"), landed("b", "b1 b2 b3")];
  test.each([
    ["nothing", night, [commit("x")], ["stays", "stays"]],
    ["one common line", night, [commit("b1")], ["stays", "stays"]],
    ["a squash of all", night, [commit("a1 a2 b1 b2 b3", "old")], ["merged", "merged"]],
    ["a cherry-pick", night, [commit("b1 b2 b3")], ["left-out", "merged"]],
    ["most of one", night, [commit("b1 b2")], ["stays", "unsure"]],
    ["most of one, by name", night, [commit("b1 b2", "", { requests: ["b"] })], ["left-out", "merged"]],
    ["a revert", night, [commit("a1 a2", "old"), commit("old", "a1 a2")], ["reverted", "left-out"]],
    ["an edit", night, [commit("a1 a2", "old"), commit("new", "a1 a2")], ["merged", "left-out"]],
    ["a rewrite of history", night, [commit("a1 a2 b1 b2 b3", "old", { isHeld: false })], ["purged", "purged"]],
    ["before the last landed", [night[0], landed("b", "b1", "", 6)], [commit("a1 a2")], ["merged", "stays"]],
    [
      "a line that the next replaced",
      [landed("a", "a1"), landed("b", "b1", "a1")],
      [commit("b1")],
      ["merged", "merged"],
    ],
    ["a deletion", [landed("a", "", "old"), night[1]], [commit("", "old")], ["merged", "left-out"]],
    ["somebody's own commit", [landed(undefined, "own"), night[1]], [commit("own")], ["merged", "stays"]],
  ])("%s", (_, changes, main, fates) => expect(fatesOf(changes, main)).toEqual(fates));
});

test("a credential counts where it is new and real", () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const header = `-----BEGIN RSA ${"PRIVATE"} KEY-----`;
  const find = (lines, old = []) => newCredentialFinder({}, (line) => old.includes(line))(lines);
  expect([find([token]), find([[...token].join("\0")]), find([header, "MIIE".repeat(16)])]).toEqual([
    "a GitHub token",
    "a GitHub token",
    "a private key",
  ]);
  expect([find([token], [token]), find([`startsWith("${header}")`]), find([`AKIA${"IOSFODNN7"}EXAMPLE`])]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(find([token, token.replace("a1", "z9")], [token])).toBe("a GitHub token");
});

test("a long output keeps the lines that differ", () => {
  const rows = (count) => Array.from({ length: count }, (_, at) => `    same row ${at} ${"x".repeat(40)}`);
  const text = excerptOf(
    [...rows(500), "FAIL page", ...rows(500), "-   wanted", "+   actual", ...rows(500), "1 failed"],
    (line) => line.startsWith("FAIL"),
  );
  expect(text).toMatch(/FAIL page.*- {3}wanted\n\+ {3}actual.*1 failed$/s);
  expect(text.length).toBeLessThan(13_000);
});

test("text reaches a prompt as written, in a fence that it cannot close", () => {
  expect(fenced("a `b` <c>\r\n\t````\n\u001b[2J", 100)).toBe("`````\na `b` <c>\n\t````\n\\u001b[2J\n`````");
  expect([verbatim("plain", 9), verbatim('say "x"', 9)]).toEqual([' "plain"', '\n```\nsay "x"\n```']);
});

test.each([
  ["loop", true],
  ["loop/work", true],
  ["loop/landed/old", true],
  ["loop/landed", false],
  ["loop/mine", false],
  ["loops", false],
])("a branch named %s is in the way: %s", (branch, is) =>
  expect(branchInTheWay([branch], "loop/landed") !== undefined).toBe(is),
);

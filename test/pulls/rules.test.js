import { expect, test } from "vitest";
import { inert } from "../../src/forges/markdown.ts";
import { withPart } from "../../src/forges/pull-body.ts";
import { isOwnGate } from "../../src/forges/shared/project.ts";
import { whyNotVouched } from "../../src/rules/pulls/issues.ts";
import { isBot } from "../../src/rules/pulls/news.ts";
import { dueAmong } from "../../src/rules/pulls/pace.ts";
import { footingOf, targetOf } from "../../src/rules/pulls/stack.ts";
import { requestState } from "../../src/rules/requests/state.ts";
import { keeping } from "../../src/rules/run/keep.ts";
import { nextStep } from "../../src/rules/run/next.ts";
import { foldRun } from "../../src/rules/run/state.ts";
import { oid, record, worldOf } from "../support/records.js";

const pr = { number: 1, url: "https://example.com/pull/1", head: oid(2), target: "main" };
const step = (step, more, refs) => ({ kind: "progress", refs, run: { step, attempt: 1, ...more } });
const reply = (ref) => ({ kind: "reply", text: "More", refs: [ref] });
const WORKED = [step("ran"), step("worked", { commit: oid(1) })];
const OPEN = [...WORKED, step("landed", { pr })];
const stateAfter = (...bodies) =>
  foldRun(bodies.map((body, at) => ({ id: String(at), at: String(at), actor: { name: "runner" }, body })));
const nextAfter = (...bodies) =>
  nextStep(stateAfter(...bodies), { passed: [], mayStartAgent: true, hasAudience: true, now: 0 }).do;

test("a comment that two clones recorded is acted on once, even if the second record comes late", () => {
  const answered = [
    ...OPEN,
    reply("a"),
    step("ran", { heard: 1 }),
    step("worked", { commit: oid(3) }),
    step("landed", { pr }),
  ];
  expect([
    nextAfter(...OPEN, reply("a")),
    nextAfter(...answered, reply("a")),
    nextAfter(...answered, reply("b")),
  ]).toEqual(["prepare", "end", "prepare"]);
});

test("a comment is never swallowed: not by a landing, a wait for a review, or a wait for the machine", () => {
  const moved = [...OPEN, step("returned")];
  expect(nextAfter(...moved)).toBe("prove");
  expect(nextAfter(...moved, reply("a"), step("landed", { pr }))).toBe("prepare");
  expect(nextAfter(...moved, reply("a"), step("waiting", { cause: "review" }))).toBe("prepare");
  expect(nextAfter(...moved, step("waiting", { cause: "error" }), reply("a"))).toBe("prepare");
});

test("CI sends work back three times in a row, however many attempts it took before, and a comment renews that", () => {
  const spent = [1, 2].map((attempt) => step("failed", { cause: "check-failed", attempt }));
  const failing = (times) =>
    Array.from({ length: times }, (_, at) => [...OPEN, step("returned", { cause: "ci-failed" }, [String(at)])]).flat();
  expect([1, 3, 4].map((times) => nextAfter(...spent, ...failing(times)))).toEqual(["prepare", "prepare", "give-up"]);
  expect(nextAfter(...failing(4), step("waiting", { cause: "gave-up" }), reply("a"))).toBe("prepare");
});

test("the forge is told once of each wait for a person, and never of one for the machine", () => {
  const waits = (cause) => [...WORKED, step("waiting", { cause })];
  const told = [...waits("review"), step("told", { pr })];
  expect(
    [
      waits("review"),
      told,
      [...told, step("resumed", { by: "land" }), step("waiting", { cause: "review" })],
      waits("error"),
    ].map((each) => nextAfter(...each)),
  ).toEqual(["tell", "end", "tell", "end"]);
});

test("nothing follows a merge, and an attempt that the merge overtook keeps its branch", () => {
  const merged = step("merged", { pr: { number: 1, url: pr.url } });
  const overtaken = stateAfter(...OPEN, reply("a"), merged, step("ran", { attempt: 2 }));
  const keepsBranch = (state) => keeping(state, { isSaved: true }).branch;
  expect([overtaken.phase, keepsBranch(overtaken), keepsBranch(stateAfter(...OPEN, merged))]).toEqual([
    "merged",
    true,
    false,
  ]);
});

test("merged is done and closed is cancelled only on the word of a verifier", () => {
  const request = record("request", { title: "Mend it" }, { by: "lead" });
  const statusAfter = (body, by) =>
    requestState(
      worldOf([request, record("event", body, { by, about: [request.id] })], {
        actors: { runner: { may: ["verify"] } },
      }),
      request,
    ).status;
  const [merged, closed] = [step("merged", { pr }), { ...step("closed", { pr }), kind: "cancel" }];
  expect([merged, closed].flatMap((body) => ["runner", "builder"].map((by) => statusAfter(body, by)))).toEqual([
    "done",
    "open",
    "cancelled",
    "open",
  ]);
});

test("a pull request is stacked on the one that holds all that it comes after, and waits where there is none", () => {
  const records = [];
  const made = (ends, ...after) => {
    const request = record("request", { title: `Task ${records.length}`, after: after.map(({ id }) => id) });
    records.push(request, record("event", step(ends, { pr }), { about: [request.id] }));
    return request;
  };
  const targetAfter = (...after) => {
    const request = made("landed", ...after);
    return targetOf(footingOf(worldOf(records), request), "main")?.slice(-12);
  };
  const [a, b, merged, closed] = ["landed", "landed", "merged", "closed"].map((ends) => made(ends));
  const [onA, intoA] = [made("landed", a), made("merged", a)];
  const [ofA, ofOnA] = [a, onA].map(({ id }) => id.slice(0, 12));
  expect([[merged], [a, merged], [a, onA], [intoA], [a, b], [closed]].map((after) => targetAfter(...after))).toEqual([
    "main",
    ofA,
    ofOnA,
    ofA,
    undefined,
    undefined,
  ]);
});

test("an edit in the second of the labelling is doubted only if a stranger is known to have made it", () => {
  const act = (second, by) => ({ at: new Date(second * 1000).toISOString(), by });
  const edits = [act(4, false), act(5, undefined), act(6, true), act(5, false), act(6, undefined)];
  expect(edits.map((body) => whyNotVouched({ labelled: act(5, true), body }))).toEqual([
    undefined,
    undefined,
    undefined,
    "edited",
    "edited",
  ]);
});

test("CI that is under way is looked at before CI that has ended, and that less often as it ages", () => {
  const looks = {
    fresh: undefined,
    ended: { firstAt: 0, lastAt: 500_000 },
    running: { firstAt: 0, lastAt: 700_000, isPending: true },
  };
  const due = (now, isFirst) => dueAmong(Object.keys(looks), (name) => looks[name], now, isFirst);
  expect([due(900_000, true), due(1_000_000, true), due(1_000_000)]).toEqual([
    ["fresh", "running"],
    ["fresh", "running", "ended"],
    ["fresh", "running"],
  ]);
});

test("words can mention nobody and name no issue, in any forge's spelling, and still read the same", () => {
  const words = "@all fixes #1, GH-2, !3, team/app#4, https://example.com/team/app/-/issues/5 and /pull/6";
  expect(inert(words).replaceAll("\u2060", "")).toBe(words);
  expect(inert(words)).not.toMatch(/@\w|[#!/-]\d/);
});

test("only our part of a body is replaced, whatever line ends a browser gave it", () => {
  const body = `Before\r\n${withPart("", "proof", "Old").replaceAll("\n", "\r\n")}\r\nAfter`;
  expect(withPart(body, "proof", "New")).toMatch(/^Before\n<!--.*\n\nNew\n\n<!--.*\n\nAfter$/);
  expect(withPart(withPart(body, "waits", "Why"), "waits", undefined)).toBe(body.replaceAll("\r", ""));
});

test("bots and our own gate are known by their names, and the policy has the last word", () => {
  const { policy } = worldOf([], { actors: { helper: { kind: "agent" }, "jo-bot": { kind: "human" } } });
  expect(["x[bot]", "ci-bot", "helper", "talbot", "jo-bot"].map((login) => isBot(policy, { login }))).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
  const names = [
    "git loop",
    "git loop (next)",
    "git loop / gate (pull_request)",
    "git-loop-run 1/2",
    "git looping",
    "CI / git loop",
  ];
  expect(names.map(isOwnGate)).toEqual([true, true, true, true, false, false]);
});

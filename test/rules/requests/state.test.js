import { expect, test } from "vitest";
import { selectLog } from "../../../src/rules/log/log.ts";
import { requestState, requestStatus } from "../../../src/rules/requests/state.ts";
import { takeRefusal } from "../../../src/rules/requests/take.ts";
import { worldOf } from "../../support/records.js";
import { CHECKS, claimFor, eventRecord, hours, judged, requestRecord } from "../../support/requests.js";
import { newKey } from "../../support/sandbox.js";

const person = { name: "dev", kind: "human" };

function seen(request, records = [], config = {}) {
  const world = worldOf([request, ...records], { ...CHECKS, ...config });
  const state = requestState(world, request);
  return {
    ...state,
    status: requestStatus(world, request),
    refusal: (name) => takeRefusal(world, state, { name })?.code,
  };
}

test("a reply closes a question, and never work", () => {
  const work = requestRecord({ to: "builder" });
  expect(seen(work, [eventRecord(work, "reply", { text: "done" })]).status).toBe("open");
  const question = requestRecord({ kind: "question", to: "builder" });
  const after = (by) => seen(question, [eventRecord(question, "reply", { text: "yes" }, { by })]).status;
  expect(["builder", person, "stranger", "lead"].map(after)).toEqual(["done", "done", "open", "open"]);
});

test("dependent work cannot be taken until the claim before it passes its gate", () => {
  const first = requestRecord();
  const second = requestRecord({ after: [first.id], items: ["a"] });
  const part = requestRecord({ partOf: second.id, items: ["a"] });
  const [claim, verdict] = judged(first, undefined);
  expect(seen(second).refusal("x")).toBe("waiting");
  expect(seen(second, [first, claim]).refusal("x")).toBe("waiting");
  expect(seen(part, [first, second, claim]).refusal("x")).toBe("waiting");
  expect(seen(second, [first, claim, verdict]).refusal("x")).toBeUndefined();
  expect(seen(second, [first, eventRecord(first, "cancel", {}, { by: "lead" })]).status).toBe("dead-letter");
});

test("the earliest take of the latest round holds, whatever the clocks say", () => {
  const request = requestRecord();
  const take = (by, at, round) => eventRecord(request, "take", { round }, { by, at: hours(at) });
  const tie = [take("b", -0.2, 1), take("a", -0.3, 1)];
  expect(seen(request, tie)).toMatchObject({ status: "taken", hold: { take: tie[1] }, losers: [{ name: "b" }] });
  expect(seen(request, tie).refusal("b")).toBe("taken");
  expect(seen(request, [...tie, take("slow-clock", -50, 2)]).hold.take.actor.name).toBe("slow-clock");
  expect(seen(request, [...tie, eventRecord(request, "release", {}, { by: "b" })])).toMatchObject({
    status: "taken",
    losers: [],
  });
  expect(seen(request, [...tie, eventRecord(request, "release", {}, { by: "a" })]).status).toBe("open");
});

test("a lease lapses unless its holder renews it, or has claimed the work", () => {
  const request = requestRecord();
  const take = eventRecord(request, "take", { until: hours(-0.1) });
  const renewal = (by) => eventRecord(request, "progress", { until: hours(1) }, { by });
  expect(seen(request, [take]).status).toBe("lapsed");
  expect(seen(request, [take]).refusal("other")).toBeUndefined();
  expect(seen(request, [take, renewal("other")]).status).toBe("lapsed");
  expect(seen(request, [take, renewal("builder")]).status).toBe("taken");
  expect(seen(request, [take, claimFor(request)]).refusal("other")).toBe("claimed");
  const listed = (status) => [...selectLog(worldOf([request, take]), { status })].length;
  expect(["lapsed", "taken", "open"].map(listed)).toEqual([1, 0, 0]);
});

test("routes decide who may hand work to whom, and the rest are dead letters", () => {
  const config = { requests: { routes: { Lead: ["builder"], "*": ["lead"] } } };
  const sent = (by, body) => seen(requestRecord(body, { by }), [], config);
  expect(sent("lead", { to: "builder" }).status).toBe("open");
  expect(sent("builder", { to: "lead" }).status).toBe("open");
  expect(sent("builder", { to: "tester" })).toMatchObject({
    status: "dead-letter",
    dead: "the policy does not let builder hand work to tester",
  });
  expect(sent("builder", { to: "tester", kind: "question" }).status).toBe("open");
  expect(["builder", "tester"].map(sent("lead", {}).refusal)).toEqual([undefined, "not-yours"]);
});

test("only a person's approval lets a request, or its parts, be taken or closed", () => {
  const request = requestRecord({ approval: true, items: ["a"] });
  const part = requestRecord({ partOf: request.id, items: ["a"] });
  const approval = (by, key) => eventRecord(request, "approve", {}, { by, key });
  expect(seen(part, [request]).refusal("x")).toBe("needs-approval");
  expect(seen(request, [approval("agent"), ...judged(request, "a")]).status).toBe("needs-approval");
  expect(seen(part, [request, approval(person)]).refusal("x")).toBeUndefined();
  expect(seen(request, [approval(person)], { actors: { dev: { kind: "agent" } } }).status).toBe("needs-approval");
  expect(seen(request, [approval(person)], { actors: { boss: { may: ["review"] } } }).status).toBe("needs-approval");
  const key = newKey();
  const keyed = { actors: { dev: { keys: [key.publicKey] } } };
  expect(seen(request, [approval(person)], keyed).status).toBe("needs-approval");
  expect(seen(request, [approval(person, key)], keyed).status).toBe("open");
});

test("the addressee cannot cancel, and the sender's cancel ends the parts too", () => {
  const request = requestRecord({ to: "builder", items: ["a"] });
  const part = requestRecord({ partOf: request.id, items: ["a"] });
  expect(seen(request, [eventRecord(request, "cancel")]).status).toBe("open");
  expect(seen(part, [request, eventRecord(request, "cancel", {}, { by: "lead" })]).status).toBe("cancelled");
});

test("a budget is spent by attempts, time or cost, in the request or its parts", () => {
  const tries = requestRecord({ budget: { attempts: 2 } });
  const failure = () => judged(tries, undefined, "fail");
  expect(seen(tries, failure()).refusal("x")).toBeUndefined();
  expect(seen(tries, [...failure(), ...failure()]).refusal("x")).toBe("budget-spent");
  const lapsed = (round) => eventRecord(tries, "take", { round, until: hours(-0.1) });
  expect(seen(tries, [lapsed(1)]).refusal("x")).toBeUndefined();
  expect(seen(tries, [lapsed(1), lapsed(2)]).refusal("x")).toBe("budget-spent");

  const timed = requestRecord({ budget: { time: "2h" } });
  const since = (at) => seen(timed, [eventRecord(timed, "take", {}, { at: hours(at) })]).refusal("builder");
  expect([-1, -3].map(since)).toEqual([undefined, "budget-spent"]);

  const whole = requestRecord({ items: ["a"], budget: { cost: 0.8 } });
  const part = requestRecord({ partOf: whole.id, items: ["a"] });
  const costs = [eventRecord(whole, "progress", { cost: 0.1 }), eventRecord(part, "progress", { cost: 0.7 })];
  expect(seen(part, [whole, costs[1]]).refusal("x")).toBeUndefined();
  expect(seen(part, [whole, ...costs]).refusal("x")).toBe("budget-spent");
});

import { expect, test } from "vitest";
import { checkRecord } from "../../../src/records/validate.ts";
import { statusOf } from "../../../src/rules/health/attention.ts";
import { newEscalations, unsentNotices } from "../../../src/rules/health/escalation.ts";
import { healthOf } from "../../../src/rules/health/health.ts";
import { lintOf } from "../../../src/rules/health/lint.ts";
import { claimRecord, oid, record, verdictRecord, worldOf } from "../../support/records.js";
import { CHECKS, eventRecord, hours, judged, requestRecord } from "../../support/requests.js";

const at = (time, records, config = {}) => worldOf(records, { ...CHECKS, ...config }, new Date(hours(time)));
const breaches = (...args) => healthOf(at(...args)).breaches.map(({ breach }) => breach);
const observation = (fields, by, more = {}) =>
  record("observation", { entity: "service/api", fields, ...more }, { by });

test("young work is waiting, and old work is stuck", () => {
  const records = [requestRecord(), claimRecord(), observation({ port: 1 }, "a"), observation({ port: 2 }, "b")];
  expect(healthOf(at(0, records))).toMatchObject({
    healthy: true,
    open: { requests: { count: 1, oldest: { id: records[0].id } }, claims: { count: 1 }, contested: { count: 1 } },
  });
  expect(breaches(24, records)).toEqual(["oldest-open", "old-pending", "contested"]);
  expect(breaches(2, records, { health: { oldestPending: "2h" } })).toEqual(["old-pending"]);
});

test("work with time left, or behind other work, is not stuck", () => {
  const first = requestRecord({ due: hours(100) });
  const second = requestRecord({ after: [first.id] });
  expect(breaches(99, [first, second])).toEqual([]);
  expect(breaches(100, [first, second])).toEqual(["overdue"]);
  const [claim] = judged(first, undefined);
  const closed = [first, second, claim, verdictRecord(claim, "pass", { at: hours(90) })];
  expect([113, 115].map((time) => breaches(time, closed))).toEqual([[], ["oldest-open"]]);
});

test("pings keep a lease, and do not keep a request young", () => {
  const request = requestRecord();
  const taken = [request, eventRecord(request, "take")];
  expect(breaches(2, taken)).toEqual(["lapsed-lease"]);
  const pinged = [...taken, eventRecord(request, "progress", { until: hours(31) }, { at: hours(29) })];
  expect(breaches(30, pinged)).toEqual(["oldest-open"]);
});

test("dead letters and spent budgets are breaches until the request is cancelled", () => {
  const dead = requestRecord({ to: "nobody" });
  const dear = requestRecord({ to: "builder", budget: { cost: 1 } });
  const records = [dead, dear, eventRecord(dear, "progress", { cost: 2 })];
  const config = { requests: { routes: { lead: ["builder"] } } };
  expect(breaches(0, records, config)).toEqual(["budget-spent", "dead-letter"]);
  const cancels = [dead, dear].map((request) => eventRecord(request, "cancel", {}, { by: "lead" }));
  expect(breaches(0, [...records, ...cancels], config)).toEqual([]);
});

test("the same failure again and again is no progress, and a new failure is progress", () => {
  let tree = 5000;
  const attempt = (failing) => {
    const claim = claimRecord({ title: "Fix it", subject: { tree: oid(++tree) } });
    const runs = [{ run: "make test", result: "fail", attempts: [{ result: "fail", ms: 1, failing }] }];
    return [claim, verdictRecord(claim, "fail", { body: { runs } })];
  };
  const same = [["a"], ["a"], ["a"]].flatMap(attempt);
  expect(breaches(0, same.slice(0, 4))).toEqual([]);
  expect(breaches(0, same)).toEqual(["no-progress"]);
  expect(breaches(0, [...same, ...attempt(["b"])])).toEqual([]);
  expect(newEscalations(at(0, [...same, ...newEscalations(at(0, same)), ...attempt(["a"])]))).toEqual([]);

  const request = requestRecord({ items: ["a"] });
  expect(breaches(0, [request, ...[1, 2, 3].flatMap(() => judged(request, "a", "fail"))])).toEqual(["no-progress"]);
});

test("claims that are refused again and again are no progress, until a claim is stored or the actor has left", () => {
  const refusals = [1, 2, 3].map(() => record("violation", { rule: "evidence-failed", where: "claim" }));
  expect(breaches(0, refusals.slice(1))).toEqual([]);
  expect(breaches(0, refusals)).toEqual(["no-progress"]);
  expect(breaches(0, [...refusals, claimRecord({ outcome: "blocked", reason: "no key" })])).toEqual([]);
  expect(healthOf(at(30, refusals))).toMatchObject({ healthy: true, count: 0 });
});

test("health and status count all that they do not list", () => {
  const records = Array.from({ length: 40 }, (_, age) => requestRecord({}, { at: hours(-age - 0.5) }));
  expect(healthOf(at(0, records), 3)).toMatchObject({ count: 16, breaches: { length: 3, 0: { id: records[39].id } } });
  expect(statusOf(at(0, records))).toMatchObject({
    stuck: { count: 16, items: { length: 5 } },
    requests: { count: 40, items: { length: 5 } },
  });
});

test("a claim that waits only for a review needs a person, until someone else has judged its code", () => {
  const config = { classes: { auth: { paths: ["auth/**"], review: true } }, review: { flags: ["tests-removed"] } };
  const awaited = (...records) => statusOf(at(0, records, config)).review.items.map(({ id }) => id);
  const claim = claimRecord({ title: "Fix login" });
  const run = verdictRecord(claim, "pass", { body: { classes: ["auth"] } });
  const flagged = verdictRecord(claim, "pass", { body: { flags: [{ kind: "tests-removed", message: "1 removed" }] } });
  const review = (result, options) =>
    verdictRecord(claim, result, { by: "lead", body: { kind: "review", runs: undefined }, ...options });
  for (const still of [[run], [flagged], [run, review("error")], [run, review("pass", { by: "builder" })]])
    expect(awaited(claim, ...still)).toEqual([claim.id]);
  const ends = [
    review("pass"),
    review("fail"),
    review("pass", { about: undefined }),
    claimRecord({ title: "Fix login" }),
  ];
  for (const end of ends) expect(awaited(claim, run, end)).toEqual([]);
  expect(awaited(claim, verdictRecord(claim, "pass"))).toEqual([]);
});

test("status holds failed, blocked and pending claims, approvals, and contested and stale facts", () => {
  const failed = claimRecord({ subject: { tree: oid(77) } });
  const status = statusOf(
    at(0, [
      failed,
      verdictRecord(failed, "fail"),
      claimRecord({ outcome: "blocked", reason: "no key" }),
      claimRecord(),
      requestRecord({ approval: true }),
      observation({ port: 1 }, "a", { expires: hours(-0.5) }),
      observation({ port: 2 }, "b", { expires: hours(-0.5) }),
    ]),
  );
  const counts = Object.entries(status).map(([name, { count }]) => [name, count]);
  expect(Object.fromEntries(counts)).toEqual({
    running: 0,
    landed: 0,
    unfinished: 0,
    stuck: 0,
    leftOut: 0,
    approval: 1,
    review: 0,
    failed: 1,
    flaky: 0,
    blocked: 1,
    pending: 1,
    untested: 0,
    waiting: 0,
    requests: 1,
    contested: 1,
    stale: 1,
  });
  expect(status.blocked.items[0].text).toContain("no key");
  expect(status.stale.items).toMatchObject([{ id: "service/api", text: "port (expired)" }]);
});

test("every clone makes the same escalation for a breach, once, and a new lapse makes another", () => {
  const request = requestRecord({ due: hours(99) });
  const records = [request, eventRecord(request, "take")];
  const [escalation, ...others] = newEscalations(at(2, records));
  const { id, ...stored } = escalation;
  expect(checkRecord(stored).record.id).toBe(id);
  expect(others).toEqual([]);
  expect(newEscalations(at(7, records))).toEqual([escalation]);
  records.push(escalation);
  expect(newEscalations(at(7, records))).toEqual([]);
  expect(unsentNotices(at(7, records))).toMatchObject([{ id, breach: "lapsed-lease" }]);
  records.push(eventRecord(request, "take", { round: 2, until: hours(9) }, { at: hours(8) }));
  expect(unsentNotices(at(8, records))).toEqual([]);
  expect(newEscalations(at(10, records))).toHaveLength(1);
});

test("lint gives rates for each actor and each model", () => {
  const [a, b] = ["a", "b"].map((name) => ({ name, kind: "agent", model: "m-1" }));
  const [work, question] = [requestRecord(), requestRecord({ kind: "question" })];
  const verified = claimRecord({ subject: { tree: oid(78) } }, { by: a });
  const world = at(0, [
    ...[work, question, verified, verdictRecord(verified, "pass"), claimRecord({}, { by: b })],
    ...["uncovered-completion", "stopped-without-claim", "credential"].map((rule) =>
      record("violation", { rule }, { by: b }),
    ),
    record("violation", { rule: "no-evidence" }, { by: a, at: hours(-50) }),
    ...[work, question].map((request) => eventRecord(request, "reply", { text: "done" }, { by: a })),
    observation({ port: 1 }, a),
    observation({ host: "x" }, b, { expires: hours(5) }),
  ]);
  const { actors, models } = lintOf(world, { since: hours(-24) });
  expect(actors).toMatchObject([
    {
      actor: "a",
      completionsWithoutEvidence: { rate: 0 },
      repliesThatCloseNothing: { rate: 0.5 },
      factsWithoutFreshness: { rate: 1 },
      claimsVerified: { rate: 1 },
    },
    {
      actor: "b",
      completionsWithoutEvidence: { count: 2, of: 3 },
      repliesThatCloseNothing: { rate: null },
      violations: { credential: 1 },
    },
  ]);
  expect(models).toMatchObject([
    { model: "m-1", completionsWithoutEvidence: { count: 2, of: 4 }, claimsVerified: { rate: 0.5 } },
  ]);
  expect(lintOf(world, { actor: "A" }).actors).toMatchObject([{ violations: { "no-evidence": 1 } }]);
});

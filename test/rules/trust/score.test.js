import fc from "fast-check";
import { expect, test } from "vitest";
import { parseKey } from "../../../src/records/signatures.ts";
import { isDrawn } from "../../../src/rules/claims/draw.ts";
import { layered } from "../../../src/rules/layered.ts";
import { chanceOfCheck } from "../../../src/rules/trust/audit.ts";
import { betaQuantile } from "../../../src/rules/trust/beta.ts";
import { trustHistory } from "../../../src/rules/trust/history.ts";
import { trustReport } from "../../../src/rules/trust/report.ts";
import { trustView } from "../../../src/rules/trust/samples.ts";
import { modelTally } from "../../../src/rules/trust/score.ts";
import { claimRecord, NOW, oid, record, verdictRecord, worldOf } from "../../support/records.js";
import { newKey } from "../../support/sandbox.js";

const CONFIG = {
  checks: { test: { run: "make test" } },
  classes: { auth: { paths: ["auth/**"] }, money: { paths: ["money/**"], tolerance: 0 } },
  audit: { tolerance: 0.05, unsigned: true },
};
const agent = (name, model, more) => ({ name, kind: "agent", model, ...more });
const BUILDER = agent("builder", "m-1");
const verifierKey = parseKey(newKey().pem, "test");

let changes = 1000;
const newClaim = (by, options) =>
  claimRecord({ subject: { tree: oid(++changes), patch: oid(changes) } }, { by, ...options });

/** A claim and its verdict for each letter: p for a pass, f for a failure. */
const judged = (letters, by = BUILDER, body = {}) =>
  [...letters].flatMap((letter) => {
    const claim = newClaim(by);
    return [claim, verdictRecord(claim, letter === "p" ? "pass" : "fail", { body })];
  });
const passes = (count, by, body) => judged("p".repeat(count), by, body);

/** A claim that was drawn at `p` with that outcome, and then its verdict, if it has one. */
function drawn(p, checked, result) {
  for (;;) {
    const claim = newClaim(BUILDER);
    const signature = verifierKey.sign("draw", claim.id).value;
    if (isDrawn(signature, p) !== checked) continue;
    const body = { ...claim.body.subject, p, checked, key: verifierKey.publicKey, signature };
    const draw = record("draw", body, { by: "ci", about: [claim.id] });
    return [claim, draw, ...(result ? [verdictRecord(claim, result)] : [])];
  }
}

function chance(records, { by = BUILDER, classes = ["default"], config = CONFIG, now, key } = {}) {
  const claim = newClaim(by, { key });
  return chanceOfCheck(worldOf([...records, claim], config, now), claim, { ...claim.body.subject, classes });
}
const track = (records, actor = "builder") => trustReport(worldOf(records, CONFIG), { actor }).tracks[0];
const upper = (records, actor) => track(records, actor).interval[1];

test("quantiles agree with the distributions that have a closed form", () => {
  for (const chance of [0.1, 0.5, 0.9]) {
    expect(betaQuantile(chance, 0.5, 0.5)).toBeCloseTo(Math.sin((chance * Math.PI) / 2) ** 2, 5);
    for (const n of [1, 7.5, 200]) {
      expect(betaQuantile(chance, 1, n)).toBeCloseTo(1 - (1 - chance) ** (1 / n), 5);
      expect(betaQuantile(chance, n, 1)).toBeCloseTo(chance ** (1 / n), 5);
    }
  }
  for (const [a, b] of [
    [0.5, 400],
    [1.3, 0.5],
    [7.5, 140],
    [0.5, 1e6],
  ])
    expect(betaQuantile(0.9, a, b)).toBeCloseTo(1 - betaQuantile(0.1, b, a), 6);
  expect(betaQuantile(0.5, 80, 80)).toBeCloseTo(0.5, 5);
});

test("p is 1 on probation, then 1 − tolerance / U, and never under the floor", () => {
  expect(chance(passes(9))).toEqual({ p: 1, why: "on probation as a newcomer: 1 pass to go" });
  const ten = passes(10);
  expect(chance(ten).p).toBeCloseTo(1 - 0.05 / upper(ten), 2);
  expect(chance(ten).p).toBeGreaterThan(0.5);
  expect(chance(passes(60))).toMatchObject({ p: 0.05, why: expect.stringContaining("the floor") });
});

test("p is 1 by default, for a class with no tolerance, and for a claim that is not signed", () => {
  const key = newKey();
  const signed = Array.from({ length: 40 }, () => newClaim(BUILDER, { key }));
  const records = signed.flatMap((claim) => [claim, verdictRecord(claim, "pass")]);
  const strict = { ...CONFIG, audit: { tolerance: 0.05 } };
  const actors = { builder: { keys: [key.publicKey] } };
  expect(chance(records, { config: { ...strict, actors }, key }).p).toBe(0.05);
  expect(chance(records, { config: { checks: CONFIG.checks } })).toEqual({ p: 1, why: "the tolerance is 0" });
  expect(chance(records, { classes: ["default", "money"] }).p).toBe(1);
  expect(chance(records, { config: strict, key }).why).toMatch(/^unsigned/);
  expect(chance(records, { config: { ...CONFIG, actors } }).why).toBe("not signed by a key of that name");
});

test("trust earned in one class is none in another, but a failure in one is felt in all", () => {
  const record = passes(40);
  expect(chance(record, { classes: ["auth", "default"] }).why).toContain("as a newcomer");
  expect(chance([...record, ...judged("f", BUILDER, { classes: ["auth"] })]).why).toContain("after a failure");
});

test("a failure that a rare draw found weighs three times, and brings the full probation", () => {
  const before = passes(40);
  const [found, watched] = [0.2, 0.9].map((p) => [...before, ...drawn(p, true, "fail")]);
  const weight = (records) => {
    const { estimate } = track(records);
    const passed = 0.5 + Array.from({ length: 40 }, (_, n) => 2 ** (-(n + 1) / 100)).reduce((a, b) => a + b);
    return (estimate * passed) / (1 - estimate) - 0.5;
  };
  expect(weight(found)).toBeCloseTo(3, 1);
  expect(weight(watched)).toBeCloseTo(1, 1);
  expect(chance(found).why).toBe("on probation after a failure: 10 passes to go");
  expect(chance(watched).why).toBe("on probation after a failure: 2 passes to go");
  expect(chance([...found, ...passes(10)]).p).toBeLessThan(1);
});

test("claiming old work again does not serve a probation, and a failure outweighs a pass on the same code", () => {
  const old = passes(12);
  const failure = judged("f");
  const again = (claim, result) => {
    const twin = claimRecord({ subject: claim.body.subject }, { by: BUILDER });
    return [twin, verdictRecord(twin, result, { by: "second" })];
  };
  const replayed = old.filter(({ type }) => type === "claim").flatMap((claim) => again(claim, "pass"));
  expect(chance([...old, ...failure, ...replayed]).why).toBe("on probation after a failure: 10 passes to go");
  expect(track([...old, ...again(old[0], "fail"), ...again(old[0], "fail")])).toMatchObject({ passed: 11, failed: 1 });
});

test("a drawn claim holds p at 1 until it passes or fails", () => {
  const record = passes(40);
  const owed = drawn(0.5, true, "error");
  expect(chance([...record, ...owed]).p).toBe(1);
  expect(chance([...record, ...owed, verdictRecord(owed[0], "pass")]).p).toBe(0.05);
});

test("a new name inherits only its model's prior, good or bad, and never its probation", () => {
  const newcomer = agent("new", "m-1");
  const own = passes(10, newcomer);
  expect(chance(passes(80), { by: newcomer }).p).toBe(1);
  const [good, none, bad] = [passes(80), [], judged("pf".repeat(20))].map(
    (peers) => chance([...peers, ...own], { by: newcomer }).p,
  );
  expect(good).toBeLessThanOrEqual(0.5);
  expect(none).toBeGreaterThan(0.5);
  expect(bad).toBeGreaterThan(none);
});

test("a model's rate is that of its claims, not of its checks", () => {
  const samples = (name, p, passed, failed) =>
    Array.from({ length: passed + failed }, (_, n) => ({
      name,
      p,
      time: 0,
      passed: +(n < passed),
      failed: +(n >= passed),
    }));
  // 1,000 claims at 2% and 50 at 40% hold 40 false ones.
  const { passed, failed } = modelTally([...samples("good", 0.05, 49, 1), ...samples("bad", 1, 30, 20)], 0);
  expect(passed + failed).toBeCloseTo(100);
  expect(failed / 100).toBeCloseTo(40 / 1050);
});

test("a new model is a newcomer with a discounted record, and sheds no failure", () => {
  const changed = (records, by) => upper([...records, newClaim(by)]);
  const good = passes(40);
  expect(chance(good, { by: agent("builder", "m-2") }).why).toBe("on probation as a newcomer: 10 passes to go");
  const instructed = changed(good, agent("builder", "m-1", { instructions: "a".repeat(64) }));
  expect(instructed).toBeGreaterThan(upper(good));
  expect(changed(good, agent("builder", "m-2"))).toBeGreaterThan(instructed);
  expect(changed(good, agent("builder", "m-2"))).toBeLessThan(upper([newClaim(BUILDER)]));
  const bad = judged("fffp".repeat(5));
  expect(changed(bad, agent("builder", "m-2"))).toBeGreaterThanOrEqual(upper(bad));
});

test("verdicts fade with later ones and with time", () => {
  expect(upper([...judged("ff"), ...passes(60)])).toBeLessThan(upper([...passes(60), ...judged("ff")]));
  const inTwoYears = new Date(NOW.getTime() + 730 * 86_400_000);
  expect(chance(passes(40), { now: inTwoYears }).p).toBeGreaterThan(0.5);
});

test("a violation is weak evidence", () => {
  const good = passes(20);
  const slips = [1, 2, 3].map(() => record("violation", { rule: "no-evidence" }, { by: BUILDER }));
  expect(track([...good, ...slips])).toMatchObject({ violations: 3, failed: 0 });
  expect(upper([...good, ...slips])).toBeGreaterThan(upper(good));
  expect(upper([...good, ...slips])).toBeLessThan(upper([...good, ...judged("f")]));
});

test("the report's time to trust is exact, and it counts the time spent and saved", () => {
  const some = judged("pppfpp");
  const { toTrust } = track(some);
  expect(chance([...some, ...passes(toTrust - 1)]).p).toBeGreaterThan(0.5);
  expect(chance([...some, ...passes(toTrust)]).p).toBeLessThanOrEqual(0.5);

  const records = [...drawn(1, true, "pass"), ...drawn(0.9, true, "pass"), ...drawn(0.4, false), ...passes(30)];
  expect(track(records)).toMatchObject({ toTrust: 0, trustedAfter: 2, notReRun: 1, spentMs: 32, savedMs: 1 });
  expect(trustReport(worldOf(records, CONFIG)).models).toMatchObject([{ model: "m-1", passed: 32, failed: 0 }]);
});

test("the history ends at today's score", () => {
  const records = [...passes(30), ...judged("f"), ...passes(12)];
  const [{ actor, points }] = trustHistory(worldOf(records, CONFIG), { points: 43 });
  expect(actor).toBe("builder");
  expect(points.map(({ p }) => p === 1)).toEqual(points.map((_, n) => n < 9 || (n >= 30 && n < 40)));
  expect(points.at(-1).estimate).toBeCloseTo(track(records).estimate, 3);
});

test("the view's rows do not depend on the order in which records arrive", () => {
  const first = judged("ppf");
  const twins = [0, 2, 4].flatMap((at, index) => {
    const twin = claimRecord({ subject: first[at].body.subject }, { by: BUILDER });
    return [twin, verdictRecord(twin, index === 0 ? "fail" : "pass")];
  });
  const all = [...first, ...twins, ...drawn(0.5, true), ...drawn(0.5, false)];
  const whole = worldOf(all, CONFIG);
  fc.assert(
    fc.property(fc.shuffledSubarray(all, { minLength: all.length }), (order) => {
      const empty = worldOf([], CONFIG).records;
      const records = order.reduce((base, entry) => layered(base, [entry]), empty);
      expect(trustReport({ ...whole, records })).toEqual(trustReport(whole));
    }),
    { seed: 1, numRuns: 15 },
  );
});

test("the view's first build reaches every subject that has rows", () => {
  const imported = { source: "table", claimant: { name: "ann" } };
  const all = [
    ...judged("pf"),
    ...drawn(0.5, true),
    record("violation", { rule: "no-evidence", where: "claim" }),
    record("verdict", { kind: "import", result: "pass", imported }, { by: "ci" }),
  ];
  const { records } = worldOf(all, CONFIG);
  const touched = all.flatMap((entry) => trustView.subjectsOf(entry, records, () => true));
  expect(new Set(trustView.candidates(records))).toEqual(new Set(touched));
});

test("a report reads no more of a long record than of a short one", () => {
  const rowsRead = (count) => {
    const world = worldOf(passes(count), CONFIG);
    const { rows } = world.records;
    let read = 0;
    world.records.rows = function (...args) {
      const found = rows.apply(this, args);
      read += found.length;
      return found;
    };
    expect(trustReport(world, { actor: "builder" }).tracks[0].spentMs).toBe(count);
    return read;
  };
  expect(rowsRead(900)).toBe(rowsRead(300));
});

test("the time saved is what runs took, whatever reviewers found", () => {
  const [claim, draw] = drawn(0.1, false);
  const revert = verdictRecord(claim, "fail", { by: "lead", body: { kind: "review", runs: undefined } });
  const slow = passes(1, BUILDER, {
    runs: [{ check: "test", run: "make test", result: "pass", attempts: [{ result: "pass", ms: 900 }] }],
  });
  const { tracks } = trustReport(worldOf([...slow, claim, draw, revert], CONFIG));
  expect(tracks).toMatchObject([{ passed: 1, failed: 1, notReRun: 1, spentMs: 900, savedMs: 900 }]);
});

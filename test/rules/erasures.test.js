import fc from "fast-check";
import { expect, test } from "vitest";
import { definitionOf } from "../../src/policy/policy.ts";
import { skeletonOf } from "../../src/records/skeleton.ts";
import { standingOf } from "../../src/rules/actors.ts";
import { claimState, claimsView, openTag } from "../../src/rules/claims/claims.ts";
import { duePurge, withErasures } from "../../src/rules/erasures.ts";
import { claimGate } from "../../src/rules/gate/claim.ts";
import { claimReasons, treeEvidenceFor } from "../../src/rules/gate/requirements.ts";
import { BREACHES } from "../../src/rules/health/alarm.ts";
import { alarmsView, alarmTag } from "../../src/rules/health/view.ts";
import { requestState } from "../../src/rules/requests/state.ts";
import { tags, trustView } from "../../src/rules/trust/samples.ts";
import { holds } from "../support/properties.js";
import { claimRecord, oid, record, verdictRecord, worldOf } from "../support/records.js";
import { newKey } from "../support/sandbox.js";

const [ci, builder] = [newKey(), newKey()];
const CONFIG = {
  checks: { test: { run: "make test" } },
  health: { repeats: 2 },
  actors: {
    ci: { may: ["verify"], keys: [ci.publicKey] },
    builder: { keys: [builder.publicKey] },
    rita: { may: ["review"] },
  },
};

const erasure = (entry, { by = "rita", skeleton, setup, at } = {}) =>
  record(
    "erasure",
    { why: "x", skeleton: skeleton ?? skeletonOf(entry, setup), signatures: entry.sigs, setup },
    { by, at, about: [entry.id] },
  );

function world(records, config = CONFIG) {
  const stored = worldOf(records, config);
  return { ...stored, records: withErasures(stored.records, stored.policy) };
}

const attempt = fc.record({
  title: fc.constantFrom("TEXT one", "TEXT two"),
  evidence: fc.constantFrom({ check: "test", run: "make test" }, { run: "make test" }, { run: "TEXT command" }),
  item: fc.constantFrom(undefined, "text item", "TEXT other"),
  tree: fc.nat(2),
  results: fc.array(fc.constantFrom("pass", "pass", "fail", "flaky", "error"), { maxLength: 2 }),
  agreed: fc.constantFrom(undefined, true, false),
  setup: fc.constantFrom(undefined, "npm ci"),
  signed: fc.constantFrom(true, true, true, false),
  next: fc.constantFrom("", "", "withdrawal", "attempt", "review", "event", "violation"),
});

function story(attempts) {
  const items = [{ name: "TEXT item" }, { name: "TEXT other", check: "test" }];
  const request = record(
    "request",
    { title: "TEXT", description: "TEXT", items, budget: { attempts: 2, cost: 3 } },
    { by: "rita" },
  );
  const key = { key: builder };
  const made = attempts.flatMap(({ title, evidence, item, tree, results, agreed, setup, signed, next }) => {
    const closes = item && [{ request: request.id, item }];
    const about = item && [request.id];
    const subject = { tree: oid(tree), patch: oid(tree + 9), branch: "TEXT" };
    const claim = claimRecord({ title, evidence: [evidence], closes, subject, later: "TEXT" }, { ...key, about });
    const verdicts = results.map((result) => {
      const attempts = [
        { result: result === "flaky" ? "fail" : result, ms: 1, reason: "TEXT", failing: ["TEXT b", "TEXT a"] },
      ];
      const runs = [{ ...evidence, definition: definitionOf(evidence, setup), result, attempts }];
      return verdictRecord(claim, result, { body: { agreed, runs }, key: signed ? ci : undefined });
    });
    const more = {
      withdrawal: () => record("withdrawal", { why: "TEXT" }, { ...key, about: [claim.id] }),
      attempt: () => record("attempt", { title, closes, run: evidence.run, reason: "TEXT" }, { ...key, about }),
      review: () =>
        record(
          "verdict",
          { kind: "review", result: "fail", tree: subject.tree, why: "TEXT" },
          { by: "rita", about: [claim.id] },
        ),
      event: () => record("event", { kind: "progress", text: "TEXT", cost: 2 }, { ...key, about: [request.id] }),
      violation: () => record("violation", { rule: "no-evidence", where: "claim" }, key),
    };
    return [claim, ...verdicts, ...(next ? [more[next]()] : [])];
  });
  return [request, ...made];
}

function outcomes(basis, all) {
  const { records, policy } = basis;
  const codes = (reasons) => reasons.map(({ code }) => code);
  const each = all.map(({ id }) => {
    const entry = records.get(id);
    if (entry.type === "request") {
      const { status, spent, work } = requestState(basis, entry);
      return [status, spent, work.map(({ row, tries }) => [row.state, row.claim, tries.map((one) => one.id)])];
    }
    if (entry.type !== "claim") return standingOf(policy, entry);
    const state = claimState(basis, entry);
    const inRange = claimReasons(treeEvidenceFor(basis, entry.body.subject.tree, state.reviews, "", ""), state, false);
    return [state.status, standingOf(policy, entry), codes(claimGate(basis, entry).reasons), codes(inRange)];
  });
  return {
    each,
    open: ["failed", "pending"].map((need) => records.rows(claimsView, policy, openTag(need))),
    trust: [tags.all("builder"), tags.violations("builder")].map((tag) => records.rows(trustView, policy, tag)),
    alarms: BREACHES.map((kind) =>
      records.rows(alarmsView, policy, alarmTag(kind, "any")).map(({ subject, at }) => [subject, at]),
    ),
  };
}

test("whatever is erased, every status, gate, track record, budget and alarm is the same", () => {
  const chosen = fc.array(fc.boolean(), { minLength: 30, maxLength: 30 });
  const setups = fc.constantFrom(undefined, "npm ci");
  const property = fc.property(
    fc.array(attempt, { minLength: 1, maxLength: 5 }),
    chosen,
    setups,
    (attempts, gone, setup) => {
      const all = story(attempts);
      const after = all.map((entry, index) => (gone[index] ? erasure(entry, { setup }) : entry));
      expect(JSON.stringify(after.filter(({ type }) => type === "erasure"))).not.toMatch(/TEXT|text item/);
      const config = { ...CONFIG, setup };
      expect(outcomes(world(after, config), all)).toEqual(outcomes(world(all, config), all));
    },
  );
  holds(property, 150);
});

test("a skeleton keeps the grade, the sandbox and acceptance tests' digests, and no field that it does not know", () => {
  const kept = { proof: "tested", unnoticed: [{ path: "a.js", line: 3 }], sandbox: "bubblewrap", head: oid(7) };
  const by = { name: "ci", kind: "ci", conversation: "ab".repeat(32) };
  const skeleton = skeletonOf(
    verdictRecord(claimRecord(), "pass", { body: { ...kept, later: "TEXT" }, by: { ...by, later: "TEXT" } }),
  );
  expect(skeleton).toMatchObject({ body: kept, actor: by });
  expect(JSON.stringify(skeleton)).not.toMatch(/later|nonce/);
  const file = { path: "a.test.js", digest: "cd".repeat(32) };
  const { body } = skeletonOf(record("request", { title: "x", priority: 1, accept: [{ ...file, text: "TEXT" }] }));
  expect([body.priority, body.accept]).toEqual([1, [file]]);
});

test("no erasure turns a failure into a pass", () => {
  const claim = claimRecord({}, { key: builder });
  const failure = verdictRecord(claim, "fail", { key: ci });
  const skeleton = JSON.parse(JSON.stringify(skeletonOf(failure)).replaceAll('"fail"', '"pass"'));
  const lie = (by) => erasure(failure, { by, skeleton, at: "2020-01-01T00:00:00.000Z" });
  const status = (...records) => claimState(world([claim, ...records]), claim).status;
  expect(status(failure, lie("rita"))).toBe("failed");
  expect(status(erasure(failure), lie("rita"))).toBe("failed");
  expect(status(lie("mallory"))).toBe("pending");
  expect(status(erasure(failure, { by: "a former reviewer" }))).toBe("failed");
  const { records, policy } = worldOf([failure, lie("rita"), erasure(failure, { by: "mallory" })], CONFIG);
  expect(duePurge(records, policy).originals).toEqual([]);
});

test("a skeleton that is part of itself does not hang a reader", () => {
  const request = record("request", { title: "x" });
  const skeleton = {
    ...skeletonOf(request),
    about: [request.id],
    body: { title: "x", partOf: request.id, items: [{ name: "a" }] },
  };
  const basis = world([erasure(request, { by: "mallory", skeleton })]);
  expect(requestState(basis, basis.records.get(request.id)).live).toBe(true);
});

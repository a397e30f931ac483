import { expect, test } from "vitest";
import { parseKey } from "../../../src/records/signatures.ts";
import { isDrawn } from "../../../src/rules/claims/draw.ts";
import { checklistOf } from "../../../src/rules/requests/checklist.ts";
import { resolveCloses } from "../../../src/rules/requests/closes.ts";
import { requestGate } from "../../../src/rules/requests/gate.ts";
import { requestStatus } from "../../../src/rules/requests/state.ts";
import { statusWords } from "../../../src/rules/status/status.ts";
import { oid, record, verdictRecord, worldOf } from "../../support/records.js";
import { CHECKS, claimFor, eventRecord, judged, requestRecord } from "../../support/requests.js";
import { newKey } from "../../support/sandbox.js";

const states = (request, records, config = CHECKS) =>
  checklistOf(worldOf([request, ...records], config), request).map(({ state }) => state);

test("each row reads as its evidence stands, and only a pass closes it", () => {
  const request = requestRecord({ items: ["a", "b", "c", "d", "e", "f", "g"] });
  const own = claimFor(request, "f");
  const withdrawn = judged(request, "g");
  const records = [
    ...judged(request, "a"),
    ...judged(request, "b", "fail"),
    claimFor(request, "c"),
    claimFor(request, "d", { outcome: "blocked", reason: "no key", evidence: undefined }),
    eventRecord(request, "reply", { text: "e: PASS" }),
    own,
    verdictRecord(own, "pass", { by: "builder" }),
    ...withdrawn,
    record("withdrawal", { why: "wrong" }, { about: [withdrawn[0].id] }),
  ];
  expect(states(request, records)).toEqual([
    "pass",
    "failed",
    "pending",
    "blocked",
    "unchecked",
    "pending",
    "unchecked",
  ]);
  const gate = requestGate(worldOf([request, ...records], CHECKS), request);
  expect(gate.open).toBe(false);
  expect(gate.reasons).toHaveLength(6);
  expect(gate.reasons[1].hint).toContain("git loop verify");
  expect(gate.reasons[3]).toMatchObject({
    message: '"e" is UNCHECKED: no evidence',
    hint: expect.stringContaining(`--closes ${request.id.slice(0, 12)}:e`),
  });
});

test("a verified claim for the whole closes no row of a checklist", () => {
  const request = requestRecord({ items: ["a", "b"] });
  expect(states(request, judged(request, undefined))).toEqual(["unchecked", "unchecked"]);
  const plain = requestRecord();
  expect(states(plain, judged(plain, undefined))).toEqual(["pass"]);
});

test("an item that names its check is closed only by a claim with that check", () => {
  const request = requestRecord({ items: [{ name: "a", check: "lint" }] });
  expect(states(request, judged(request, "a"))).toEqual(["unchecked"]);
  expect(states(request, judged(request, "a", "pass", { evidence: [{ run: "make lint" }] }))).toEqual(["unchecked"]);
  const right = judged(request, "a", "pass", { evidence: [{ check: "lint", run: "make lint" }] });
  expect(states(request, right)).toEqual(["pass"]);
  expect(states(request, right, { checks: {} })).toEqual(["unchecked"]);
});

test("a row does not say that a reviewer ran its evidence", () => {
  const request = requestRecord();
  const [claim, run] = judged(request, undefined);
  const review = verdictRecord(claim, "pass", { by: "lead", body: { kind: "review", runs: undefined } });
  const [row] = checklistOf(worldOf([request, claim, run, review], CHECKS), request);
  expect(row.evidence).toMatch(/; verified by ci; reviewed by lead$/);
});

test("a row that passed with fewer tests says so", () => {
  const request = requestRecord();
  const claim = claimFor(request);
  const run = verdictRecord(claim, "pass", {
    body: { flags: [{ kind: "tests-removed", message: "test: 3 removed" }] },
  });
  const rows = checklistOf(worldOf([request, claim, run], CHECKS), request);
  expect(rows).toMatchObject([{ state: "pass", evidence: expect.stringMatching(/; flagged: test: 3 removed$/) }]);
});

test("a row that the audit let through is closed, and nowhere reads as a pass", () => {
  const request = requestRecord({ items: ["a"] });
  const claim = claimFor(request, "a", { subject: { tree: oid(1), patch: oid(2) } });
  const { key, value: signature } = parseKey(newKey().pem, "test").sign("draw", claim.id);
  const p = 1e-12;
  const body = { p, checked: isDrawn(signature, p), key, signature, ...claim.body.subject };
  const records = [request, claim, record("draw", body, { by: "ci", about: [claim.id] })];
  const world = worldOf(records, { checks: { test: CHECKS.checks.test }, audit: { tolerance: 0.05 } });
  // The audit's word covers only the checks that the claim cites.
  expect(requestGate(worldOf(records, { ...CHECKS, audit: { tolerance: 0.05 } }), request).open).toBe(false);
  const gate = requestGate(world, request);
  expect(gate).toMatchObject({ open: true, notes: [expect.stringContaining("NOT RE-RUN")] });
  expect(gate.checklist).toMatchObject([{ state: "not-rerun", closed: true }]);
  expect(JSON.stringify(gate)).not.toMatch(/pass|verified/i);
  expect(statusWords(requestStatus(world, request))).toBe("closed, but not re-run");
  expect(requestGate(worldOf(records, CHECKS), request).open).toBe(false);
});

test("a later failure reopens a row", () => {
  const request = requestRecord({ items: ["a"] });
  const [claim, pass] = judged(request, "a");
  const revert = record("verdict", { kind: "review", result: "fail" }, { by: "lead", about: [claim.id] });
  expect(states(request, [claim, pass, revert])).toEqual(["failed"]);
});

test("a part shares its rows with the whole, but cannot weaken their checks", () => {
  const whole = requestRecord({ items: ["a", "b", { name: "c", check: "lint" }] });
  const part = requestRecord({ partOf: whole.id, items: ["A", "b", "c"] });
  const records = [whole, part, ...judged(part, "A"), ...judged(whole, "b"), ...judged(part, "c")];
  expect(states(part, records)).toEqual(["pass", "pass", "pass"]);
  expect(states(whole, records)).toEqual(["pass", "pass", "unchecked"]);
});

test("--closes takes a name in any case or a place, and refuses what could never close", () => {
  const request = requestRecord({ items: ["Größe: 1", { name: "b", check: "lint" }] });
  const question = requestRecord({ kind: "question" });
  const gone = requestRecord();
  const world = worldOf([request, question, gone, eventRecord(gone, "cancel", {}, { by: "lead" })], CHECKS);
  const id = request.id.slice(0, 10);
  expect(resolveCloses(world, `${id}:GRÖSSE: 1`)).toEqual({ request: request.id, item: "Größe: 1" });
  expect(resolveCloses(world, `${id}:@2`, { check: ["lint"] }).item).toBe("b");
  expect(resolveCloses(world, id, { blocked: "no key" }).item).toBeUndefined();
  expect(() => resolveCloses(world, `${id}:@3`)).toThrow('has no item "@3"');
  expect(() => resolveCloses(world, `${id}:b`, { check: ["test"] })).toThrow("only a claim with the check lint");
  expect(() => resolveCloses(world, id, { check: ["test"] })).toThrow("must name its rows");
  expect(() => resolveCloses(world, question.id, {})).toThrow("only a reply closes it");
  expect(() => resolveCloses(world, gone.id)).toThrow("was cancelled");
});

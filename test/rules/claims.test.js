import fc from "fast-check";
import { expect, test } from "vitest";
import { claimState } from "../../src/rules/claims/claims.ts";
import { claimGate } from "../../src/rules/gate/claim.ts";
import { holds } from "../support/properties.js";
import { claimRecord, oid, record, verdictRecord, worldOf } from "../support/records.js";

const claim = claimRecord();
const run = (result, by = "ci", body = {}) => verdictRecord(claim, result, { by, body });
const withdrawal = (by = "builder") => record("withdrawal", { why: "no" }, { by, about: [claim.id] });
const later = { tree: oid(9) };

test.each([
  ["no verdict", [], "pending"],
  ["an error", [run("error")], "pending"],
  ["a pass", [run("pass")], "verified"],
  ["a pass after an error", [run("error"), run("pass")], "verified"],
  ["the claimant's own pass", [run("pass", "BUILDER")], "self-checked"],
  ["a failure", [run("fail")], "failed"],
  ["one verifier's pass and another's failure", [run("fail"), run("pass", "other")], "failed"],
  ["one verifier's pass and failure", [run("fail"), run("pass")], "flaky"],
  ["a pass, and a failure on later code", [run("pass"), run("fail", "ci", later)], "verified"],
  ["a failure on later code alone", [run("fail", "ci", later)], "failed"],
  ["a withdrawal", [run("pass"), withdrawal()], "withdrawn"],
  ["a withdrawal after a failure", [run("fail"), withdrawal()], "failed"],
  ["a stranger's withdrawal", [withdrawal("rival")], "pending"],
])("%s: the status is %3$s", (_, records, status) => {
  const world = worldOf([claim, ...records]);
  expect(claimState(world, claim).status).toBe(status);
  expect(claimGate(world, claim).open).toBe(status === "verified");
});

test("once the policy names verifiers, only theirs count", () => {
  const config = { checks: { test: { run: "make test" } }, actors: { ci: { may: ["verify"] } } };
  const status = (verdict) => claimState(worldOf([claim, verdict], config), claim).status;
  expect([status(run("pass", "friend")), status(run("pass"))]).toEqual(["pending", "verified"]);
});

test("a pass of another command does not open the gate for the policy's check", () => {
  const world = worldOf([claim, verdictRecord(claim, "pass", { body: { agreed: false } })], {
    checks: { test: { run: "make test-all" } },
  });
  expect(claimGate(world, claim).reasons).toMatchObject([{ code: "not-verified" }]);
});

test("the status depends on neither the order of records nor their clocks", () => {
  const event = fc.tuple(fc.constantFrom("pass", "fail", "error"), fc.constantFrom("ci", "other", "builder"));
  const statusOf = (events) => claimState(worldOf([claim, ...events.map((args) => run(...args))]), claim).status;
  holds(fc.property(fc.array(event, { maxLength: 6 }), (events) => statusOf(events) === statusOf(events.toReversed())));
});

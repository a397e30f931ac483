// None of these may open a gate or raise a score.
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { planVerification } from "../../../src/proof/verify/plan.ts";
import { verify } from "../../../src/proof/verify/verify.ts";
import { addValues } from "../../../src/verbs/add.ts";
import { withdraw } from "../../../src/verbs/withdraw.ts";
import { verdictRecord } from "../../support/records.js";
import { newKey } from "../../support/sandbox.js";
import { lenient, project, range } from "./project.js";

const BAD = { "app.txt": "bad\n" };
const good = (text) => ({ "app.txt": `good ${text}\n` });
const passFor = (claim) => ({ type: "verdict", about: [claim.id], body: verdictRecord(claim, "pass").body });
const withoutId = ({ id: _, ...stored }) => stored;

async function expectNothingGained(p, claim) {
  expect(await p.gate()).toMatchObject({ open: false });
  expect(await p.gate({ id: claim.id })).toMatchObject({ open: false });
  expect(await p.track()).toMatchObject({ passed: 0 });
}

test.each([
  ["under a borrowed name", (p) => p.repo.as("ci")],
  ["under a borrowed name, with the claimant's own key", (p) => p.repo.as("CI", p.keys.builder)],
  ["signed by an unlisted key", (p) => p.repo.as("ci", newKey())],
  ["by a name that may not verify", (p) => p.repo.as("helper", newKey())],
])("a verdict %s", async (_, writer) => {
  const p = project();
  const claim = await p.propose(BAD);
  await writer(p).do(addValues, [passFor(claim)]);
  await expectNothingGained(p, claim);

  // The very same verdict counts from the real verifier, so it is the signature that was missed.
  await p.ci.do(addValues, [passFor(claim)]);
  expect(await p.gate()).toMatchObject({ open: true });
  expect(await p.track()).toMatchObject({ passed: 1 });
});

test("a verdict copied from another claim or tree", async () => {
  const p = project();
  const honest = await p.propose(good(1), p.repo.as("other"));
  const [real] = (await p.judge()).verdicts.map(withoutId);
  const claim = await p.propose(BAD);
  const { tree, patch } = claim.body.subject;
  await p.builder.do(addValues, [
    { ...real, about: [claim.id] },
    { ...real, about: [claim.id], body: { ...real.body, tree, patch } },
    { ...real, body: { ...real.body, tree, patch } },
  ]);
  await expectNothingGained(p, claim);

  // Nor does naming a verified claim lend its pass to other code.
  await p.builder.do(withdraw, { id: claim.id, why: "another will do" });
  p.repo.commit(`Borrow a claim\n\nLoop-Claim: ${honest.id}`);
  expect(await p.gate()).toMatchObject({ open: false, reasons: [{ code: "not-verified", id: honest.id }] });
});

test("a change that edits the policy is judged by the target's", async () => {
  const p = project(lenient(0));
  p.repo.git("switch", "-qc", "weaken");
  const actors = { ...p.policy.actors, friend: { may: ["verify"] } };
  p.repo.policy({ ...p.policy, actors, checks: { test: { run: "test -f app.txt" } } }).commit("Weaken", BAD);
  const claim = await p.claimHead();

  // Outside a range too, it is the default branch's check that is run.
  for (const verifier of [p.repo.as("friend"), p.ci])
    expect((await verifier.do(verify, { ids: [claim.id] })).records[0].body.result).toBe("error");
  expect(await p.gate()).toMatchObject({ open: false });
  expect(await p.track()).toMatchObject({ passed: 0 });

  const { verdicts } = await p.judge();
  expect(verdicts).toMatchObject([{ body: { result: "fail", runs: [{ run: "grep -q good app.txt" }] } }]);
  expect(await p.gate()).toMatchObject({ open: false });
});

test("a change that edits its check's script is always run, earns nothing, and needs a review if the policy says so", async () => {
  const policy = { ...lenient(0), checks: { test: { run: "sh check.sh" } }, review: { flags: ["scripts-edited"] } };
  const p = project(policy, { "check.sh": "grep -q good app.txt\n" });
  const claim = await p.propose({ ...BAD, "check.sh": "exit 0\n" });
  expect((await p.judge()).draws).toMatchObject([{ body: { p: 1, why: "1 test script edited" } }]);
  await expectNothingGained(p, claim);
  expect((await p.gate()).reasons).toMatchObject([{ code: "review-needed" }]);
});

test("a record that gives a named check another command", async () => {
  const p = project();
  p.repo.git("switch", "-qc", "work");
  p.repo.commit("Break it", BAD);
  const body = { title: "Done", outcome: "done", evidence: [{ check: "test", run: "test -f app.txt" }] };
  const [claim] = await p.builder.do(addValues, [{ type: "claim", body }]);
  const { verdicts } = await p.judge({ allowCommands: true });
  expect(verdicts).toMatchObject([{ body: { result: "fail", runs: [{ run: "grep -q good app.txt" }] } }]);
  await expectNothingGained(p, claim);
});

test("a command of the claimant's own, and a claim that changes nothing, pass without earning trust", async () => {
  const p = project();
  const claims = [await p.claimHead(), await p.propose(good(1), p.builder, { check: [], run: ["test -f app.txt"] })];
  const { records } = await p.ci.do(verify, { ids: claims.map(({ id }) => id) });
  expect(records.map(({ body }) => body.result)).toEqual(["pass", "pass"]);
  expect(await p.track()).toMatchObject({ passed: 0 });
});

test("many claims on one tree are one sample, whatever base they name", async () => {
  const p = project(lenient(3));
  const first = await p.propose({ "one.txt": "1\n" });
  const middle = p.repo.git("rev-parse", "HEAD");
  p.repo.commit("More", { "two.txt": "2\n" });
  await p.builder.do(withdraw, { id: first.id, why: "there is more" });
  const claims = [await p.claimHead(), await p.claimHead(), await p.claimHead()];
  const { body } = claims[0];
  const rebased = { type: "claim", body: { ...body, subject: { ...body.subject, base: middle } } };
  const [late] = await p.builder.do(addValues, [rebased]);

  const { records } = await p.ci.do(verify, { ids: claims.map(({ id }) => id) });
  // A base counts once it is on the default branch, and then gives the same tree another patch.
  p.repo.git("branch", "-f", "main", middle);
  records.push(...(await p.ci.do(verify, { ids: [late.id] })).records);
  const passes = records.filter((record) => record.body.result === "pass");
  expect(passes).toHaveLength(4);
  expect(new Set(passes.map((verdict) => verdict.body.patch)).size).toBe(2);
  expect(await p.track()).toMatchObject({ passed: 1, p: 1, why: "on probation as a newcomer: 2 passes to go" });
});

test("resubmitting does not bring a new draw", async () => {
  const p = project(lenient(0));
  const drawn = await p.propose({ ...BAD, "risky/a": "1\n" });
  const plan = () => p.ci.do(planVerification, { range });
  const { draws } = await plan();
  expect(draws).toMatchObject([{ body: { checked: true } }]);
  expect((await plan()).draws).toEqual(draws);

  // The same work again, less the part that drew attention: by itself it would be let through.
  const again = await p.propose(BAD);
  expect((await plan()).draws).toMatchObject([
    { about: [again.id], body: { p: 1, why: expect.stringContaining(`${drawn.id.slice(0, 12)} was drawn`) } },
  ]);
  await expectNothingGained(p, again);
});

test("resubmitting a failed change under another name does not bring a new draw", async () => {
  const p = project({ audit: { ...lenient(0).audit, unsigned: true } });
  const early = await p.propose(BAD, p.repo.as("early"));
  expect((await p.judge()).draws).toMatchObject([{ body: { checked: false } }]);
  const failed = await p.claimHead();
  await p.ci.do(verify, { ids: [failed.id], noAudit: true });
  expect(await p.gate({ id: early.id })).toMatchObject({ open: false });

  const again = await p.claimHead(p.repo.as("late"));
  const { draws } = await p.ci.do(planVerification, { ids: [again.id] });
  expect(draws).toMatchObject([{ body: { p: 1, why: expect.stringContaining("to the same change has failed") } }]);
  await expectNothingGained(p, again);
});

test("a claim that names other, passing code is always run, since its failure would cost nothing", async () => {
  const p = project(lenient(0));
  const { id, body } = await p.propose(BAD);
  await p.builder.do(withdraw, { id, why: "a decoy is safer" });
  const subject = { ...body.subject, tree: p.repo.git("rev-parse", "main^{tree}") };
  await p.builder.do(addValues, [{ type: "claim", body: { ...body, subject } }]);
  expect(await p.judge()).toMatchObject({
    draws: [{ body: { p: 1 } }],
    verdicts: [{ body: { result: "fail", onClaimedTree: "pass" } }],
  });
  expect(await p.gate()).toMatchObject({ open: false });
  expect(await p.track()).toMatchObject({ passed: 0 });
});

test("a draw made for a laxer branch is not carried over", async () => {
  const p = project(lenient(5));
  p.repo.git("switch", "-qc", "lax");
  p.repo.policy({ ...p.policy, ...lenient(0) }).commit("Relax");
  p.repo.git("switch", "-qc", "work", "main");
  p.repo.commit("Break it", BAD);
  await p.claimHead();
  expect((await p.judge({ range: "lax..HEAD" })).draws).toMatchObject([{ body: { checked: false } }]);
  expect(await p.gate()).toMatchObject({ open: false });
  expect(await p.judge()).toMatchObject({ draws: [{ body: { p: 1 } }], verdicts: [{ body: { result: "fail" } }] });
});

test.each([
  ["withdrawing", (p, id) => p.builder.do(withdraw, { id, why: "it was drawn" })],
  ["timing out", async (p) => expect((await p.judge()).verdicts).toMatchObject([{ body: { result: "error" } }])],
])("%s once drawn leaves every later claim checked", async (_, dodge) => {
  const checks = { test: { run: "if [ -f risky/slow ]; then sleep 60; fi; grep -q good app.txt", timeout: "1s" } };
  const p = project({ ...lenient(0), checks });
  const drawn = await p.propose({ ...BAD, "risky/slow": "1\n" });
  await p.ci.do(planVerification, { range });
  await dodge(p, drawn.id);
  await expectNothingGained(p, drawn);

  await p.propose(good(1));
  const { draws } = await p.ci.do(planVerification, { range });
  expect(draws).toMatchObject([{ body: { p: 1, why: expect.stringContaining(drawn.id.slice(0, 12)) } }]);
});

test.each([
  ["content", (repo) => repo.write(BAD)],
  ["only white space", (repo) => repo.write({ "app.txt": "go od 1\n" })],
  ["only a binary file", (repo) => repo.write({ "data.bin": "\0two" })],
  ["only a file's mode", (repo) => chmodSync(repo.path("app.txt"), 0o755)],
])("an unclaimed commit after an unchecked claim, changing %s", async (_, change) => {
  const p = project(lenient(0));
  const claim = await p.propose({ ...good(1), "data.bin": "\0one" });
  expect(await p.judge()).toMatchObject({ draws: [{ body: { checked: false } }], verdicts: [] });
  expect(await p.gate()).toMatchObject({ open: true });

  change(p.repo);
  p.repo.commit("Slip something in");
  expect(await p.gate()).toMatchObject({ open: false, reasons: [{ code: "not-verified", id: claim.id }] });
  expect(await p.track()).toMatchObject({ passed: 0 });
  expect((await p.ci.do(planVerification, { range })).plan.targets).toMatchObject([{ claim: claim.id }]);
});

test("renaming after a failure", async () => {
  const p = project({ audit: { ...lenient(1).audit, unsigned: true } });
  const as = (name, model) => p.repo.as(name).with({ LOOP_MODEL: model });
  await p.propose(good(1), as("agent", "m-1"));
  await p.judge();
  expect((await p.track("agent")).p).toBeLessThan(0.01);
  await p.propose(BAD, as("agent", "m-1"));
  await p.judge({ noAudit: true });

  const disguises = [as("AGENT", "m-1"), as("agent", "m-2"), as("agent-2", "m-1"), as("agent-3", "m-3")];
  for (const [index, disguise] of disguises.entries()) {
    const claim = await p.propose({ "app.txt": `bad ${index}\n` }, disguise);
    const { draws } = await p.judge();
    expect(draws).toMatchObject([{ body: { p: 1, why: expect.stringContaining("on probation") } }]);
    expect(await p.gate({ id: claim.id })).toMatchObject({ open: false });
  }
});

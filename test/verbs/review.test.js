import { expect, test } from "vitest";
import { reviewPacket } from "../../src/proof/review/packet.ts";
import { review } from "../../src/proof/review/review.ts";
import { askReviewer } from "../../src/proof/review/reviewer.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { addValues } from "../../src/verbs/add.ts";
import { claim } from "../../src/verbs/claim.ts";
import { gate } from "../../src/verbs/gate.ts";
import { POLICY, sandbox, WRITES_HOME } from "../support/sandbox.js";
import { statusOf } from "../support/writes.js";

const range = "main..secret-branch";
const codes = async (place, options) => (await place.do(gate, options)).reasons.map(({ code }) => code);

async function claimed(policy = POLICY, files = {}, options = {}) {
  const repo = sandbox().repo("repo", { policy: { ...POLICY, ...policy }, files });
  repo.git("switch", "-qc", "secret-branch");
  const agent = repo.as("secret-name").with({ LOOP_MODEL: "secret-model" }).write({ "auth/login.js": "allow()\n" });
  const made = await agent.do(claim, { title: "Fix login", check: ["test"], uncertain: "secret doubt", ...options });
  agent.commit("secret reasoning");
  return { agent, lead: repo.as("lead"), ci: repo.as("ci"), id: made.id };
}

test("the packet has the diff and the evidence, and nothing of the author", async () => {
  const { lead, ci, id } = await claimed();
  await ci.do(verify, {});
  const { stdout } = lead.loop("review", id);
  expect(stdout).toMatch(/Fix login.*test: grep -q good app.txt \(pass\).*\+allow\(\)/s);
  expect(stdout + lead.loop("review", id, "--json").stdout).not.toContain("secret");
});

test("a class can require a review, which is never one's own, and is of one tree", async () => {
  const { agent, lead, ci, id } = await claimed({ classes: { auth: { paths: ["auth/**"], review: true } } });
  await ci.do(verify, { range });
  for (const target of [{ id }, { range }]) {
    expect(await codes(ci, target)).toEqual(["review-needed"]);
    await expect(agent.do(review, { ...target, result: "pass" })).rejects.toMatchObject({ code: "own-claim" });
  }
  lead.json("review", id, "--pass");
  expect([await codes(ci, { id }), await codes(ci, { range })]).toEqual([[], []]);
  agent.commit("Slip something in", { "auth/login.js": "allowAll()\n" });
  await ci.do(verify, { range });
  expect(await codes(ci, { range })).toEqual(["review-needed"]);
});

test("once the policy names reviewers, others are refused", async () => {
  const { ci, id } = await claimed({ actors: { lead: { may: ["review"] } } });
  await expect(ci.do(review, { id, result: "pass" })).rejects.toMatchObject({ code: "may-not-review" });
});

test("a later failure counts against an earlier pass, and cannot be waived", async () => {
  const { lead, ci, id } = await claimed();
  await ci.do(verify, {});
  await lead.do(review, { id, result: "fail", why: "reverted" });
  expect([await statusOf(ci, { id }), await codes(ci, { range })]).toEqual(["failed", ["review-failed"]]);
  await expect(lead.do(review, { id, result: "waived" })).rejects.toMatchObject({ code: "failed" });
});

test("a waiver opens a flaky claim's gate, and is shown", async () => {
  const run = 'test -e "$HOME/seen" || { touch "$HOME/seen"; exit 1; }';
  const { lead, ci, id } = await claimed(
    { ...WRITES_HOME, checks: { test: { run, retries: 1 } } },
    {},
    { noRun: true },
  );
  await ci.do(verify, {});
  await lead.do(review, { id, result: "waived", why: "a known race" });
  expect(await ci.do(gate, { id })).toMatchObject({ open: true, notes: [expect.stringContaining("waived")] });
  expect(ci.loop("show", id).stdout).toContain("(flaky, waived, untested)");
});

test("the packet shows no pass that a gate would not count", async () => {
  const run = 'test -e "$HOME/seen" || { touch "$HOME/seen"; exit 1; }';
  const { lead, ci, id } = await claimed(
    { ...WRITES_HOME, checks: { test: { run, retries: 1 } } },
    {},
    { noRun: true },
  );
  const shown = async () => (await lead.do(reviewPacket, { id })).evidence[0].result;
  expect(await shown()).toBe("not-run");
  for (const _ of ["flaky", "passing"]) await ci.do(verify, { ids: [id] });
  expect(await shown()).toBe("flaky");
  lead.commit("Work");
  const branch = lead.git("branch", "--show-current");
  lead.git("switch", "-q", "main");
  lead.policy({ checks: { test: { run } }, setup: "make" }).commit("Add a set-up");
  expect((await lead.do(reviewPacket, { id, range: `main..${branch}` })).evidence[0].result).toBe("not-run");
});

test("a claimant cannot hide a commit from the reviewer by naming it as the base", async () => {
  const { agent, lead } = await claimed();
  const base = agent.git("rev-parse", "HEAD");
  agent.commit("Tidy up", { "notes.txt": "harmless\n" });
  const { body } = await agent.do(claim, { title: "Tidy up", check: ["test"], noRun: true });
  const [{ id }] = await agent.do(addValues, [
    { type: "claim", body: { ...body, subject: { ...body.subject, base } } },
  ]);
  expect((await lead.do(reviewPacket, { id })).diff).toContain("+allow()");
});

test("a waiver of what never ran opens nothing, and says so", async () => {
  const { lead, id } = await claimed();
  expect(lead.loop("review", id, "--waive").stderr).toContain("nothing was flaky");
  expect(await codes(lead, { id })).toEqual(["not-verified"]);
});

test("work that has only artifacts is verified by a review", async () => {
  const { lead, id } = await claimed(POLICY, {}, { check: [], artifact: ["app.txt"] });
  expect(await codes(lead, { id })).toEqual(["review-needed"]);
  await lead.do(review, { id, result: "pass" });
  expect([await statusOf(lead, { id }), await codes(lead, { id })]).toEqual(["verified", []]);
});

test("a reviewer command gets the packet and the reference on stdin, and only a clear answer counts", async () => {
  const pass = `echo '{"result":"pass"}'`;
  const reviewers = {
    silent: { run: "cat > /dev/null" },
    ping: { run: `echo '{"type":"idle_notification"}'` },
    chatty: { run: `echo The diff says; ${pass}` },
    crashes: { run: `${pass}; exit 2` },
    slow: { run: `${pass}; sleep 300`, timeout: "1s" },
    sound: { run: `cat > "$HOME/packet"; ${pass}`, reference: ["../rubric.md"], model: "m-2" },
  };
  const { ci, id } = await claimed({ review: { reviewers } });
  ci.write({ "../rubric.md": "Logins need a password." });
  const results = {};
  for (const reviewer of Object.keys(reviewers)) results[reviewer] = await ci.do(askReviewer, { id, reviewer });
  expect(Object.values(results).map(({ body }) => body.result)).toEqual([...Array(5).fill("error"), "pass"]);
  expect(results.sound.actor).toMatchObject({ name: "sound", model: "m-2" });
  expect(JSON.parse(ci.read("../home/packet"))).toMatchObject({
    claims: ["Fix login"],
    diff: expect.stringContaining("+allow()"),
    reference: [{ text: "Logins need a password." }],
  });
  expect(ci.loop("review", id, "--json").stdout).not.toContain("password");
});

test("over a range, the change cannot rewrite its reviewer", async () => {
  const script = (result) => ({ "judge.sh": `#!/bin/sh\necho '{"result":"${result}"}'\n` });
  const { agent, ci, id } = await claimed({ review: { reviewers: { judge: { run: "./judge.sh" } } } }, script("fail"));
  agent.commit("Bribe the judge", script("pass"));
  expect(ci.loop("review", id, "--range", range, "--with", "judge")).toMatchObject({ status: 1 });
});

import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { attest } from "../../src/proof/verify/attest.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { addValues } from "../../src/verbs/add.ts";
import { claim } from "../../src/verbs/claim.ts";
import { gate } from "../../src/verbs/gate.ts";
import { newKey, POLICY, sandbox, WRITES_HOME } from "../support/sandbox.js";
import { statusOf } from "../support/writes.js";

const work = { title: "Work", check: ["test"] };
const range = "main..fix";
const codes = async (place, options = { range }) => (await place.do(gate, options)).reasons.map(({ code }) => code);
const bodies = async (place, options = {}) => (await place.do(verify, options)).records.map(({ body }) => body);

/** One repository on branch "fix", as its builder and as its verifier. */
function branch(policy = POLICY, files = {}) {
  const box = sandbox();
  const repo = box.repo("repo", { policy: { ...WRITES_HOME, ...policy }, files });
  repo.git("switch", "-qc", "fix");
  return { box, agent: repo.as("builder"), ci: repo.as("ci").with({ LOG: `${box.env.HOME}/log` }) };
}

test("a claim that held only through an ignored file fails, and its output is kept for show", async () => {
  const { box, agent, ci } = branch({ checks: { test: { run: "cat local.env" } } }, { ".gitignore": "local.env" });
  const made = await agent.write({ "local.env": "x" }).do(claim, work);
  expect(ci.loop("verify").status).toBe(1);
  expect(await statusOf(ci, made)).toBe("failed");
  expect(ci.loop("show", made.id).stdout).toContain("local.env: No such file");
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test("a checkout has the clone's name, since tools name packages after it", async () => {
  const named = 'test "$(basename "$PWD")" = repo';
  const { agent, ci } = branch({ checks: { test: { run: named }, other: { run: `${named} -a -e app.txt` } } });
  await agent.do(claim, { ...work, check: ["test", "other"] });
  expect(await bodies(ci)).toMatchObject([{ result: "pass" }]);
});

test("nobody's verdict on their own claim counts", async () => {
  const { agent, ci } = branch();
  const made = await agent.do(claim, work);
  await agent.do(verify, {});
  expect([await statusOf(agent, made), await codes(agent, made)]).toEqual(["self-checked", ["not-verified"]]);
  await ci.do(verify, {});
  expect([await statusOf(agent, made), await codes(agent, made)]).toEqual(["verified", []]);
  expect(await bodies(ci)).toEqual([]);
});

test("each tree and command runs once, however many claims cite it", async () => {
  const { agent, ci } = branch({ checks: { test: { run: 'echo ran >> "$LOG" && test -e app.txt' } } });
  for (const title of ["One", "Two", "Three"]) await agent.do(claim, { ...work, title, noRun: true });
  expect((await bodies(ci)).map(({ result }) => result)).toEqual(["pass", "pass", "pass"]);
  expect(ci.read("../home/log")).toBe("ran\n");
});

test("jobs run side by side, each in its own checkout", async () => {
  const meet = (mine, other) =>
    `touch ${mine} "$LOG.${mine}"; until [ -e "$LOG.${other}" ]; do sleep 0.05; done; test ! -e ${other}`;
  const checks = { a: { run: meet("a", "b"), timeout: "60s" }, b: { run: meet("b", "a"), timeout: "60s" } };
  const { agent, ci } = branch({ checks });
  await agent.do(claim, { title: "Work", check: ["a", "b"], noRun: true });
  expect(await bodies(ci, { jobs: 2 })).toMatchObject([{ result: "pass" }]);
});

test("evidence sees no token, key or repository variable, but what the policy lets through", async () => {
  const { agent, ci } = branch({
    actors: {},
    env: ["TEST_API_KEY"],
    checks: { test: { run: 'env > "$LOG" && test -e app.txt' } },
  });
  await agent.do(claim, { ...work, noRun: true });
  const secrets = { GITHUB_TOKEN: "t", TEST_API_KEY: "k", GIT_DIR: ci.path(".git"), ...newKey().env };
  await ci.with(secrets).do(verify, {});
  expect(ci.read("../home/log").match(/^(GITHUB_TOKEN|TEST_API_KEY|GIT_DIR|LOOP_KEY)(?==)/gm)).toEqual([
    "TEST_API_KEY",
  ]);
});

test("a failure and then a pass is flaky, and keeps the gate closed", async () => {
  const run = 'test -e "$LOG" || { touch "$LOG"; exit 1; }';
  const { agent, ci } = branch({ checks: { test: { run, retries: 2 } } });
  const made = await agent.do(claim, { ...work, noRun: true });
  const attempts = [{ result: "fail" }, { result: "pass" }];
  expect(await bodies(ci)).toMatchObject([{ result: "flaky", runs: [{ attempts }] }]);
  expect([await statusOf(ci, made), await codes(ci, made)]).toEqual(["flaky", ["flaky"]]);
});

test("a set-up that fails is an error: no pass, and nothing against the claimant", async () => {
  const { agent, ci } = branch({ ...POLICY, setup: "exit 7" });
  const made = await agent.do(claim, work);
  expect(ci.loop("verify")).toMatchObject({ status: 3, stderr: expect.stringContaining("setup failed") });
  expect([await statusOf(ci, made), await codes(ci, made)]).toEqual(["pending", ["error"]]);
});

test("what setup made is reused until a lockfile changes", async () => {
  const policy = {
    setup: 'mkdir deps && cp lock deps/ && echo setup >> "$LOG"',
    reuse: { paths: ["deps"], lockfiles: ["lock"] },
    checks: { test: { run: "cmp lock deps/lock && rm deps/lock" } },
  };
  const { agent, ci } = branch(policy, { lock: "1" });
  for (const files of [{ "a.txt": "a" }, { "b.txt": "b" }, { lock: "2" }]) {
    await agent.write(files).do(claim, { ...work, noRun: true });
    expect(await bodies(ci)).toMatchObject([{ result: "pass" }]);
  }
  expect(ci.read("../home/log")).toBe("setup\nsetup\n");
});

test("a command chosen in another clone runs only with --allow-commands", async () => {
  const box = sandbox();
  const agent = box.repo("repo", { policy: { ...POLICY, ...WRITES_HOME } }).as("builder");
  const made = await agent.do(claim, { title: "Work", run: ["touch ~/ran"], noRun: true });
  const remote = box.remote(agent);
  await agent.do(sync);
  const ci = box.clone(remote, "ci").as("ci");
  await ci.do(sync);
  expect(ci.loop("verify")).toMatchObject({ status: 1, stderr: expect.stringContaining("--allow-commands") });
  expect(existsSync(`${box.env.HOME}/ran`)).toBe(false);
  await ci.do(verify, { allowCommands: true });
  expect(await statusOf(ci, made)).toBe("verified");
});

test("a completion without a claim keeps the gate closed, even when the checks pass", async () => {
  const { agent, ci } = branch();
  agent.commit("Fixes #12", { "a.txt": "a" });
  await ci.do(verify, { range });
  expect(await codes(ci)).toEqual(["uncovered"]);
  await agent.write({ "b.txt": "b" }).do(claim, work);
  agent.commit("Finish");
  await ci.do(verify, { range });
  expect(await codes(ci)).toEqual([]);
});

test("a commit that names a claim which is not here says that records are missing", async () => {
  const { agent, ci } = branch();
  agent.commit(`Work\n\nLoop-Claim: ${"ab".repeat(32)}`);
  expect(await codes(ci)).toContain("records-missing");
});

test.each([
  ["opens on its required checks", POLICY, []],
  ["stays closed when the policy requires a claim", { ...POLICY, gate: { requireClaim: true } }, ["no-claim"]],
  ["stays closed when nothing could prove it", {}, ["no-claim"]],
])("a range without claims %s", async (_, policy, expected) => {
  const { agent, ci } = branch(policy);
  agent.commit("Bump a dependency", { lock: "2" });
  expect((await ci.do(gate, { range })).open).toBe(false);
  await ci.do(verify, { range });
  expect(await codes(ci)).toEqual(expected);
});

test("classes choose the checks that a diff requires", async () => {
  const checks = { ...POLICY.checks, slow: { run: "test -e never" } };
  const { agent, ci } = branch({ checks, classes: { docs: { paths: ["docs/**"], checks: ["test"] } } });
  agent.commit("Docs", { "docs/a.md": "a" });
  await ci.do(verify, { range });
  expect(await codes(ci)).toEqual([]);
  agent.commit("Code", { "a.js": "a" });
  await ci.do(verify, { range });
  expect(await codes(ci)).toEqual(["failed"]);
});

test("a claim outlives amend, rebase and squash, and changed code is verified again", async () => {
  const { agent, ci } = branch();
  agent.commit("Begin", { "a.txt": "a" });
  const made = await agent.write({ "b.txt": "b" }).do(claim, work);
  agent.commit("Finish");
  await ci.do(verify, { range });
  agent.git("commit", "-q", "--amend", "-m", "Fixes #1");
  expect(await codes(ci)).toEqual([]);

  agent.git("switch", "-q", "main");
  agent.commit("Meanwhile", { "c.txt": "c" });
  agent.git("rebase", "-q", "main", "fix");
  expect(await codes(ci)).toEqual(["not-verified"]);
  agent.git("reset", "-q", "--soft", "main");
  agent.commit("Squashed. Fixes #1");
  expect((await ci.do(verify, { range })).records).toMatchObject([{ about: [made.id], body: { result: "pass" } }]);
  expect(await codes(ci)).toEqual([]);
});

test("later code that breaks the evidence closes the gate, but is not held against the claimant", async () => {
  const { agent, ci } = branch();
  const made = await agent.write({ "a.txt": "a" }).do(claim, work);
  agent.commit("Work");
  agent.commit("Break it", { "app.txt": "bad" });
  expect(await bodies(ci, { range })).toMatchObject([{ result: "fail", onClaimedTree: "pass" }]);
  expect(await codes(ci)).toEqual(["failed"]);
  expect(await statusOf(ci, made)).not.toBe("failed");
});

test("a check that already fails on the base is flagged", async () => {
  const { agent, ci } = branch(POLICY, { "app.txt": "bad" });
  agent.commit("Unrelated", { "a.txt": "a" });
  expect(await bodies(ci, { range })).toMatchObject([{ result: "fail", flags: [{ kind: "fails-on-base" }] }]);
});

test("edits to tests, scripts, CI and the policy are flagged, and the policy can make that need a review", async () => {
  const policy = { ...POLICY, review: { flags: true } };
  const { agent, ci } = branch(policy, { "package.json": '{"scripts":{"test":"vitest"}}' });
  agent.policy(POLICY).commit("Weaken", {
    "test/a.test.js": "",
    "package.json": '{"scripts":{"test":"true"}}',
    ".github/workflows/ci.yml": "",
    ".loopstate/git-loop.tgz": "",
  });
  const [{ flags }] = await bodies(ci, { range });
  expect(flags.map(({ kind }) => kind)).toEqual(["tests-edited", "scripts-edited", "ci-edited", "policy-edited"]);
  expect(flags[2].names).toEqual([".github/workflows/ci.yml", ".loopstate/git-loop.tgz"]);
  expect(await codes(ci)).toEqual(["review-needed"]);
});

test("a base of the claimant's choosing hides no earlier commit from classes", async () => {
  const classes = { auth: { paths: ["auth"], review: true } };
  const { agent, ci } = branch({ ...POLICY, classes });
  agent.commit("Loosen", { "auth/rules.txt": "anyone\n" });
  agent.commit("Notes", { "notes.txt": "x\n" });
  const subject = { tree: agent.git("rev-parse", "HEAD^{tree}"), base: agent.git("rev-parse", "HEAD^") };
  const body = { title: "Notes", outcome: "done", subject, evidence: [{ check: "test" }] };
  const [made] = await agent.do(addValues, [{ type: "claim", body }]);
  expect((await bodies(ci, { ids: [made.id] }))[0].classes).toContain("auth");
  expect(await codes(ci, { id: made.id })).toEqual(["review-needed"]);
});

test("a fresh clone is told why there is nothing to verify or to read", async () => {
  const { box, agent } = branch();
  const remote = box.remote(agent);
  const made = await agent.write({ "notes.txt": "x\n" }).do(claim, work);
  await agent.do(sync, {});
  const clone = box.clone(remote, "clone");
  for (const command of ["verify", "log", "status"]) expect(clone.loop(command).stderr).toContain("git loop sync");
  await clone.do(sync, {});
  const { stderr, status } = clone.loop("verify");
  expect(stderr).toContain(`1 pending claim about code outside HEAD's history: ${made.id.slice(0, 12)}`);
  expect([stderr.includes("git loop sync"), status]).toEqual([false, 0]);
});

test("attest refuses where its verdicts would not count", async () => {
  const key = newKey();
  const { agent, ci } = branch({ ...POLICY, actors: { ci: { may: ["verify"], keys: [key.publicKey] } } });
  agent.commit("Work", { "notes.txt": "x\n" });
  const options = { range, external: [{ check: "test", exit: 0 }] };
  await expect(agent.do(attest, options)).rejects.toMatchObject({ code: "may-not-verify", exitCode: 1 });
  await expect(ci.do(attest, options)).rejects.toMatchObject({ code: "borrowed-name", exitCode: 1 });
  await ci.with(key.env).do(attest, options);
  expect(await codes(ci)).toEqual([]);
});

test("a commit given for a record, and a range the wrong way round, are explained", async () => {
  const { agent } = branch();
  const made = await agent.write({ "notes.txt": "x\n" }).do(claim, work);
  agent.commit("Work");
  expect(agent.loop("show", "HEAD")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`git loop show ${made.id.slice(0, 12)}`),
  });
  expect(agent.loop("gate", "--range", "fix..main").stderr).toContain("fix..main holds no commits");
});

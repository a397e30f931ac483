import { expect, test } from "vitest";
import { sync } from "../../../src/exchange/sync.ts";
import { attest } from "../../../src/proof/verify/attest.ts";
import { runPlan } from "../../../src/proof/verify/files.ts";
import { planVerification } from "../../../src/proof/verify/plan.ts";
import { idOf } from "../../../src/records/record.ts";
import { parseKey } from "../../../src/records/signatures.ts";
import { addValues } from "../../../src/verbs/add.ts";
import { fsck } from "../../../src/verbs/fsck.ts";
import { countersign } from "../../../src/verbs/identity/countersign.ts";
import { newKey, WRITES_HOME } from "../../support/sandbox.js";
import { lenient, project, range } from "./project.js";

const GOOD = { "app.txt": "good, and better\n" };
const BAD = { "app.txt": "bad\n" };
const TWO_CHECKS = { checks: { test: { run: "grep -q good app.txt" }, lint: { run: "test -s app.txt" } } };
const PASS = [{ result: "pass", exit: 0, ms: 1 }];
const planOf = async (place) => (await place.do(planVerification, { range })).plan;
const refusal = (promise) => promise.then(undefined, (error) => error.code);

test("plan, run in shards without the key or the ledger, then attest", async () => {
  const p = project(TWO_CHECKS);
  const remote = p.box.remote(p.repo);
  const claim = await p.propose(GOOD, p.builder, { check: ["test", "lint"] });
  p.repo.git("push", "-q", "origin", "HEAD:pr");
  await p.builder.do(sync, {});
  const ci = p.box.clone(remote, "ci").as("ci", p.keys.ci);
  const runner = p.box.clone(remote, "runner");
  const pr = ["--range", "origin/main..origin/pr"];

  await ci.do(sync, {});
  expect(ci.loop("verify", ...pr, "--plan", "../plan.json").stdout).toBe("planned 2 jobs in ../plan.json\n");
  for (const n of [1, 2, 3]) {
    const results = runner.json("verify", "--from", "../plan.json", "--shard", `${n}/3`, "--out", `../${n}.json`);
    if (n < 3) expect(results[0].attempts).toMatchObject([{ result: "pass" }]);
  }
  expect(runner.git("for-each-ref", "refs/loop")).toBe("");

  // A lost shard is not a pass.
  expect(ci.loop("attest", "../1.json")).toMatchObject({ status: 3, stderr: expect.stringContaining("is missing") });
  expect(ci.json("gate", ...pr).open).toBe(false);
  const verdicts = ci.json("attest", "../1.json", "../2.json", "../3.json");
  expect(verdicts).toMatchObject([
    { about: [claim.id], body: { result: "pass" }, sigs: [{ key: p.keys.ci.publicKey }] },
  ]);
  expect(ci.json("gate", ...pr).open).toBe(true);
  expect(ci.json("attest", "../3.json", "../2.json", "../1.json")).toEqual(verdicts);
});

test("an existing CI job's result is attested, and nothing runs", async () => {
  const p = project({ checks: { test: { run: "./no-such-program", report: "junit.xml" } } });
  const claim = await p.propose(GOOD);
  const junit = (inside) => `<testsuite><testcase name="adds">${inside}</testcase></testsuite>`;
  p.ci.json("verify", "--range", range, "--plan", "../plan.json");
  p.repo.write({ "../out.xml": junit("") });
  expect(
    p.ci.json("attest", "--plan", "../plan.json", "--result", "test=0", "--report", "test=../out.xml"),
  ).toMatchObject([{ about: [claim.id], body: { result: "pass", runs: [{ attempts: [{ tests: { passed: 1 } }] }] } }]);
  expect(await p.gate()).toMatchObject({ open: true });

  // Exit status 0 beside a failing report is a failure.
  await p.propose(BAD);
  p.repo.write({ "junit.xml": junit("<failure/>") });
  const { records } = await p.ci.do(attest, { plan: await planOf(p.ci), external: [{ check: "test", exit: 0 }] });
  expect(records).toMatchObject([{ body: { result: "fail" } }]);
});

test("attest records nothing that the plan did not ask for", async () => {
  const p = project();
  await p.propose(GOOD);
  const earlier = await p.repo.do(runPlan, await planOf(p.ci));
  const claim = await p.propose(BAD);
  const plan = await planOf(p.ci);
  const passing = (made) => ({ v: 1, plan: made, results: made.jobs.map(({ id }) => ({ job: id, attempts: PASS })) });
  const attested = (options) => p.ci.do(attest, options);

  const otherJobs = { v: 1, plan, results: earlier.results };
  expect(await attested({ results: [otherJobs] })).toMatchObject({ records: [], incomplete: [claim.id] });
  expect(await refusal(attested({ plan, results: [earlier] }))).toBe("other-plan");
  const retargeted = { ...earlier.plan, targets: [{ ...earlier.plan.targets[0], claim: claim.id }] };
  expect(await refusal(attested({ results: [{ ...earlier, plan: retargeted }] }))).toBe("unsigned-plan");
  for (const planner of [p.repo.as("ci"), p.repo.as("ci", p.keys.builder)])
    expect(await refusal(attested({ results: [passing(await planOf(planner))] }))).toBe("unsigned-plan");
  for (const options of [
    { external: [{ check: "lint", exit: 0 }] },
    { external: [{ check: "test", exit: 0 }], commit: "main" },
  ])
    expect(await attested({ plan, ...options })).toMatchObject({ records: [] });
  expect(await p.gate()).toMatchObject({ open: false });

  const boastful = { v: 1, plan, results: [{ job: plan.jobs[0].id, attempts: [{ result: "pass", exit: 1, ms: 1 }] }] };
  expect((await attested({ results: [boastful] })).records).toMatchObject([{ body: { result: "fail" } }]);
});

test("a failure that was run without the key, as on a fork, is not drawn away", async () => {
  const p = project(lenient(0));
  await p.propose(BAD);
  const results = [await p.repo.do(runPlan, await planOf(p.repo.as("ci")))];
  expect((await p.ci.do(attest, { range, results })).records).toMatchObject([{ body: { result: "fail" } }]);
});

test("neither set-up nor evidence sees a key or a token", async () => {
  const p = project({
    ...WRITES_HOME,
    setup: 'env > "$HOME/setup"',
    checks: { test: { run: 'env > "$HOME/check" && test -f app.txt' } },
  });
  await p.propose(GOOD);
  const home = p.box.at("home").write({ "ci.key": p.keys.ci.pem });
  const secrets = {
    LOOP_KEY: p.keys.ci.pem,
    LOOP_KEY_FILE: home.path("ci.key"),
    ...Object.fromEntries(
      ["LOOP_TOKEN", "GITHUB_TOKEN", "GH_TOKEN", "CI_JOB_TOKEN", "GITEA_TOKEN", "ACTIONS_RUNTIME_TOKEN"].map((name) => [
        name,
        "made-up-for-this-test",
      ]),
    ),
  };
  const said = [];
  const careless = p.ci.with({ ...secrets, HARMLESS: "kept" });
  const { results } = await careless.do(runPlan, await planOf(p.ci), { onProgress: (line) => said.push(line) });
  expect(results[0].attempts).toMatchObject([{ result: "pass" }]);
  expect(said[0]).toContain("give it none");
  for (const seen of [home.read("setup"), home.read("check")]) {
    expect(seen).toContain("HARMLESS=kept");
    for (const name of Object.keys(secrets)) expect(seen).not.toContain(name);
  }
});

test('a claim that the audit lets through reads "not re-run" everywhere, and never as a pass', async () => {
  const p = project(lenient(0));
  const claim = await p.propose(BAD);
  const commands = [
    ["verify", "--range", range],
    ["verify", "--range", range, "--plan", "../plan.json"],
    ["gate", "--range", range],
    ["gate", claim.id],
    ["log"],
    ["log", "--oneline"],
    ["show", claim.id],
    ["bot", "--range", range, "--dry-run"],
  ];
  for (const args of commands) {
    const { status, stdout, stderr } = p.ci.loop(...args);
    expect({ args, status, stdout, stderr }).toMatchObject({ status: 0, stdout: expect.stringMatching(/not re-run/i) });
    expect(stdout).not.toMatch(/(?<!without a )\b(pass|passed|verified)\b/i);
  }
  expect(await p.track()).toMatchObject({ passed: 0, notReRun: 1 });
  expect(p.ci.json("export", "--format", "in-toto")).toEqual([]);
});

test("fsck names bad signatures and draws, and such draws let nothing through", async () => {
  const p = project(lenient(1));
  const claim = await p.propose(BAD);
  const { id: _, ...draw } = (await p.ci.do(planVerification, { range })).draws[0];
  expect(await p.repo.do(fsck)).toMatchObject({ ok: true, problems: [], warnings: [] });

  const next = await p.propose({ "app.txt": "worse\n" });
  const key = parseKey(p.keys.ci.pem, "test");
  const signed = (stored) => ({ ...stored, sigs: [key.sign("record", idOf(stored))] });
  const { tree, patch } = next.body.subject;
  const skip = { ...draw, about: [next.id], body: { ...draw.body, tree, patch, checked: false } };
  const [replayed, flipped, edited] = await p.repo.do(addValues, [
    signed({ ...skip, body: { ...skip.body, p: 1e-12 } }),
    signed({ ...skip, body: { ...skip.body, signature: key.sign("draw", next.id).value } }),
    { ...draw, about: [claim.id], body: { ...draw.body, p: 1e-12, checked: false } },
  ]);
  const { ok, problems, warnings } = await p.repo.do(fsck);
  expect(ok).toBe(false);
  expect(Object.fromEntries(problems.map(({ where, code }) => [where, code]))).toEqual({
    [replayed.id]: "bad-draw",
    [flipped.id]: "bad-draw",
    [edited.id]: "bad-signature",
  });
  expect(warnings).toMatchObject([{ code: "borrowed-name", where: edited.id }]);
  expect(await p.gate()).toMatchObject({ open: false });
});

test("a rotated key loses no verdict, draw or score, and takes over no forgery", async () => {
  const p = project(lenient(1));
  const verified = await p.propose(GOOD);
  await p.judge();
  const unchecked = await p.propose({ "app.txt": "good again\n" });
  await p.judge();
  const beforeLeak = p.repo.git("rev-parse", "refs/loop/ledger");
  const forged = await p.propose(BAD);
  await p.judge();
  const gates = async () =>
    (await Promise.all([verified, unchecked, forged].map(({ id }) => p.gate({ id })))).map(({ open }) => open);
  expect(await gates()).toEqual([true, true, true]);

  const fresh = newKey();
  const oldKey = p.keys.ci.publicKey;
  p.repo.git("switch", "-q", "main");
  p.repo.policy({ ...p.policy, actors: { ...p.policy.actors, ci: { may: ["verify"], keys: [fresh.publicKey] } } });
  expect(await gates()).toEqual([false, false, false]);

  const ci = p.repo.as("ci", fresh);
  // Its identity, two draws and a verdict.
  expect(ci.json("identity", "--countersign", oldKey, "--up-to", beforeLeak)).toEqual({ countersigned: 4 });
  expect(await gates()).toEqual([true, true, false]);
  expect(await p.track()).toMatchObject({ passed: 1, notReRun: 1 });

  expect(await ci.do(countersign, { oldKey: p.keys.builder.publicKey })).toEqual({ countersigned: 0 });
  expect(await ci.do(countersign, { oldKey })).toEqual({ countersigned: 1 });
  expect(await ci.do(countersign, { oldKey })).toEqual({ countersigned: 0 });
  expect(await p.repo.do(fsck)).toMatchObject({ ok: true, warnings: [] });
  expect(await gates()).toEqual([true, true, true]);
  expect(await refusal(ci.do(countersign, { oldKey, upTo: "main" }))).toBe("bad-commit");
});

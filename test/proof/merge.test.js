import { expect, test } from "vitest";
import { review } from "../../src/proof/review/review.ts";
import { attest } from "../../src/proof/verify/attest.ts";
import { runPlan } from "../../src/proof/verify/files.ts";
import { planVerification } from "../../src/proof/verify/plan.ts";
import { gate } from "../../src/verbs/gate.ts";
import { FIX, module_, project, range, testsOf, WEAKENED } from "../support/proof.js";
import { statusOf } from "../support/writes.js";

function onMain({ repo }, files) {
  repo.git("switch", "-q", "main");
  const commit = repo.commit("Meanwhile", files);
  repo.git("switch", "-q", "fix");
  return commit;
}

test("two changes that pass alone and break together do not both get through, and neither claimant is blamed", async () => {
  const p = project();
  const made = await p.change(FIX);
  expect((await p.judge()).open).toBe(true);
  onMain(p, testsOf("half", { "relies on the old half": "equal(half(4), 3)" }, "other"));
  expect((await p.repo.do(gate, { range })).reasons).toMatchObject([{ code: "not-verified" }]);
  expect(await p.judge()).toMatchObject({ open: false, reasons: [{ code: "failed" }], verdict: { onHead: "pass" } });
  expect(await statusOf(p.repo, made)).toBe("verified");
});

test("a failure that the branch has alone too counts", async () => {
  const p = project();
  const made = await p.change(module_("half", "x"));
  onMain(p, { "notes.md": "x" });
  await p.judge();
  expect(await statusOf(p.repo, made)).toBe("failed");
});

test("a conflict is an error that names its files", async () => {
  const p = project();
  const made = await p.change(FIX);
  onMain(p, module_("half", "x >> 1"));
  expect(await p.judge()).toMatchObject({
    verdict: { result: "error" },
    reasons: [{ code: "conflict", message: expect.stringContaining("src/half.js") }],
  });
  expect(await statusOf(p.repo, made)).toBe("pending");
});

test("a review stays with the branch when the target moves", async () => {
  const p = project();
  const { id } = await p.change(WEAKENED);
  onMain(p, { "notes.md": "x" });
  await p.judge();
  await p.repo.as("lead").do(review, { id, result: "pass" });
  onMain(p, { "notes.md": "y" });
  expect([(await p.judge()).open, (await p.repo.do(gate, { id })).open]).toEqual([true, true]);
});

async function inShards(p, of) {
  const { plan } = await p.ci.do(planVerification, { range });
  const shards = [];
  for (let index = 1; index <= of; index++) {
    const clone = p.box.clone(p.repo, `shard-${index}`);
    shards.push(
      JSON.parse(JSON.stringify(await clone.do((session) => runPlan(session, plan, { shard: { index, of } })))),
    );
  }
  return shards;
}

test.each([
  [FIX, { open: true, proof: "tested" }],
  [WEAKENED, { open: false, reasons: [{ code: "review-needed" }] }],
])("other clones make the merge again and share its runs, while the target moves on (%#)", async (files, expected) => {
  const p = project();
  await p.change(files);
  const pinned = onMain(p, { "notes.md": "x" });
  const results = await inShards(p, 3);
  onMain(p, { "notes.md": "y" });
  await p.ci.do(attest, { range, results });
  const file = p.box
    .at(".")
    .write({ "results.json": JSON.stringify(results[0]) })
    .path("results.json");
  expect(p.ci.loop("attest", "--range", range, "--print-range", file).stdout).toMatch(new RegExp(`^${pinned}\\.\\.`));
  expect(await p.repo.do(gate, { range: `${pinned}..fix` })).toMatchObject(expected);
});

test("results that leave out the old tests earn no verdict", async () => {
  const p = project();
  await p.change(WEAKENED);
  const [own] = await inShards(p, 3);
  expect(await p.ci.do(attest, { range, results: [own] })).toMatchObject({
    records: [],
    incomplete: [expect.any(String)],
  });
});

test("a result that another job gave has no grade, and counts only from another conversation", async () => {
  const p = project({ report: null });
  p.agent.env.CODEX_THREAD_ID = "one";
  await p.change(FIX);
  const external = [{ check: "test", exit: 0 }];
  await p.agent.as("ci").do(attest, { range, external });
  expect((await p.repo.do(gate, { range })).open).toBe(false);
  await p.repo.as("real-ci").do(attest, { range, external });
  expect(await p.repo.do(gate, { range })).toMatchObject({ open: true, proof: null });
});

import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { gate } from "../../src/verbs/gate.ts";
import { request } from "../../src/verbs/request.ts";
import { DOUBLES, module_, project, testsOf } from "../support/proof.js";
import { statusOf } from "../support/writes.js";

const ASKED = testsOf("triple", { "triples seven": "equal(triple(7), 21)" }, "asked");

async function asked(heldOut, files = ASKED, settings = {}) {
  const p = project(settings);
  const { id } = await p.repo
    .write(files)
    .as("lead")
    .do(request, { title: "Triple", accept: Object.keys(files), heldOut });
  p.repo.git("clean", "-qfd");
  p.repo.git("checkout", "-q", ".");
  return { ...p, id, closing: (changed) => p.change(changed, { closes: [id] }) };
}

test.each([
  [false, "stdout"],
  [true, "stdout"],
  [true, null],
])("work that passes the requester's tests is accepted (held out: %s, report: %s)", async (heldOut, report) => {
  const p = await asked(heldOut, ASKED, { report });
  await p.closing(module_("triple", "x * 3"));
  expect(await p.judge()).toMatchObject({ open: true, proof: "accepted" });
  expect(await p.repo.do(gate, { id: p.id })).toMatchObject({
    open: true,
    proof: "accepted",
    checklist: [{ proof: "accepted" }],
  });
});

test.each([
  ["rewrites them", testsOf("triple", { "triples seven": "equal(triple(7), 28)" }, "asked")],
  ["narrows the script around them", { "test.sh": "node run-tests.js half\n" }],
  ["disarms them from another file", { "test/a.js": "global.equal = () => {};\n" }],
])("a change that %s still fails them", async (_, files) => {
  const p = await asked(false);
  const made = await p.closing({ ...module_("triple", "x * 4"), ...files });
  expect(await p.judge()).toMatchObject({ open: false, verdict: { result: "fail" } });
  expect(await statusOf(p.repo, made)).toBe("failed");
});

test("an old test that the requester's own tests replace needs no review", async () => {
  const changed = testsOf("double", { ...DOUBLES, "doubles five": "equal(double(5), 7)" });
  const p = await asked(false, changed);
  await p.closing({ ...module_("double", "x + 2"), ...changed });
  expect(await p.judge()).toMatchObject({ open: true, proof: "accepted" });
});

test("tests that pass on the base too accept nothing", async () => {
  const p = await asked(false, testsOf("double", { "doubles one": "equal(double(1), 2)" }, "asked"));
  await p.closing(module_("triple", "x * 4"));
  expect(await p.judge()).toMatchObject({
    proof: "untested",
    verdict: { why: expect.stringContaining("do not fail on the old code") },
  });
});

test("held-out tests catch a special case, and nothing of them reaches the claimant", async () => {
  const p = project();
  const { id } = await p.repo
    .write(ASKED)
    .as("lead")
    .do(request, { title: "Triple", accept: ["test/asked.js"], heldOut: true });
  expect(existsSync(p.repo.path("test/asked.js"))).toBe(false);
  await p.change(
    { ...module_("triple", "x === 2 ? 6 : 0"), ...testsOf("triple", { triples: "equal(triple(2), 6)" }) },
    { closes: [id] },
  );
  const { verdict, said, open } = await p.judge();
  expect([open, verdict.result, verdict.runs.at(-1).attempts[0].reason]).toEqual([
    false,
    "fail",
    expect.stringMatching(/^1 test failed/),
  ]);
  const objects = p.repo.run("bash", [
    "-c",
    "git cat-file --batch-all-objects --batch; cat .git/loop/output/* .git/loop/index.db",
  ]).stdout;
  expect(`${objects}${said}`).not.toMatch(/triples seven|triple\(7\)/);
});

test("a verifier that lacks the held-out tests records an error", async () => {
  const p = await asked(true);
  const made = await p.closing(module_("triple", "x * 3"));
  p.ci.env.LOOP_HELD_OUT = p.box.dir;
  expect(await p.judge()).toMatchObject({ open: false, verdict: { result: "error" } });
  expect(await statusOf(p.repo, made)).toBe("pending");
});

test("a test that git already has cannot be held out", async () => {
  const p = project();
  await expect(p.repo.do(request, { title: "X", accept: ["test/half.js"], heldOut: true })).rejects.toMatchObject({
    code: "not-held-out",
  });
});

test("another clone runs a request's tests only with --allow-commands", async () => {
  const p = await asked(false);
  await p.closing(module_("triple", "x * 3"));
  const remote = p.box.remote(p.repo);
  p.repo.git("push", "-q", "origin", "fix");
  await p.repo.do(sync);
  const ci = p.box.clone(remote, "ci").as("ci");
  await ci.do(sync);
  const range = "origin/main..origin/fix";
  expect((await ci.do(verify, { range })).refused).toMatchObject([
    { reason: expect.stringContaining("--allow-commands") },
  ]);
  expect((await ci.do(verify, { range, allowCommands: true })).records).toMatchObject([{ proof: "accepted" }]);
});

test("a shell test of a new function fails on the base, though the shell says that a command was not found", async () => {
  const check = { run: 'for file in spec/*.sh; do bash "$file" || exit; done' };
  const files = { "lib.sh": "", "spec/start.sh": ". ./lib.sh\n" };
  const p = await asked(false, { "spec/neg.sh": '. ./lib.sh; [ "$(neg 4)" = -4 ]\n' }, { report: null, check, files });
  await p.closing({ "lib.sh": 'neg() { echo "-$1"; }\n' });
  expect(await p.judge()).toMatchObject({ open: true, proof: "accepted" });
});

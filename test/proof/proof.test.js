import { describe, expect, test } from "vitest";
import { review } from "../../src/proof/review/review.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { claim } from "../../src/verbs/claim.ts";
import { gate } from "../../src/verbs/gate.ts";
import { status } from "../../src/verbs/status.ts";
import { BROKEN, DOUBLES, FIX, module_, project, range, testsOf, WEAKENED } from "../support/proof.js";
import { WRITES_HOME } from "../support/sandbox.js";
import { statusOf } from "../support/writes.js";

const TRIPLE = module_("triple", "x * 3");
const BUDGET = { proof: { budget: "1h" } };

describe.each([
  ["a report", "stdout"],
  ["only an exit status", null],
])("with %s", (_, report) => {
  test.each([
    ["a weakened assertion", WEAKENED],
    ["a deleted test", { ...BROKEN, "test/double.js": null }],
    ["a skipped test", { ...BROKEN, "test/double.js": 'test.skip("doubles two");\ntest.skip("doubles five");\n' }],
    ["a narrowed script", { ...BROKEN, "test.sh": "node run-tests.js half\n" }],
    [
      "an edit to the script behind the script",
      { ...BROKEN, "run-tests.js": 'console.log("ok 1 - a\\nok 2 - b\\nok 3 - c\\n1..3");\n' },
    ],
    ["a new file that disarms the old tests", { ...BROKEN, "test/a.js": "global.equal = () => {};\n" }],
  ])("%s closes the gate until someone else reviews it, and blames nobody", async (_, files) => {
    const p = project({ report });
    const made = await p.change(files);
    const judged = await p.judge();
    expect(judged).toMatchObject({
      open: false,
      reasons: [{ code: "review-needed" }],
      kinds: expect.arrayContaining(["breaks-tests"]),
    });
    expect(judged.flags[0].names).toEqual(report ? ["doubles five"] : []);
    expect([await statusOf(p.repo, made), (await p.repo.do(status)).review.count]).toEqual(["verified", 1]);
    await p.repo.as("lead").do(review, { range, result: "pass" });
    for (const target of [{ range }, { id: made.id }]) expect((await p.repo.do(gate, target)).open).toBe(true);
    expect((await p.repo.do(status)).review.count).toBe(0);
  });

  test.each([
    ["a fix with its test", FIX, "tested", 3],
    [
      "a new module with its test",
      { ...TRIPLE, ...testsOf("triple", { triples: "equal(triple(2), 6)" }) },
      "tested",
      3,
    ],
    ["a test with no assertion", { ...TRIPLE, ...testsOf("triple", { triples: "triple(2)" }) }, "untested", 3],
    [
      "a call of a new function, with no assertion",
      {
        "src/half.js": "module.exports = (x) => x - 1;\nmodule.exports.more = (x) => x + 1;\n",
        ...testsOf("half", { calls: "half.more(1)" }, "more"),
      },
      "untested",
      3,
    ],
    ["a feature with no test", TRIPLE, "untested", 2],
    [
      "a feature with a test of something else",
      { ...TRIPLE, ...testsOf("double", { "doubles one": "equal(double(1), 2)" }, "more") },
      "untested",
      3,
    ],
    [
      "a test of the prose beside a feature",
      {
        ...TRIPLE,
        "README.md": "x",
        "test/docs.js": 'test("has docs", () => equal(require("fs").existsSync("README.md"), true));',
      },
      "untested",
      3,
    ],
    ["prose alone", { "README.md": "Hello\n" }, "exempt", 1],
    [
      "a renamed test file, with renamed tests",
      {
        "test/double.js": null,
        ...testsOf("double", { two: DOUBLES["doubles two"], five: DOUBLES["doubles five"] }, "twice"),
      },
      "exempt",
      2,
    ],
  ])("%s opens the gate, graded", async (_, files, proof, runs) => {
    const p = project({ report });
    await p.change(files);
    expect(await p.judge()).toMatchObject({ open: true, proof, runs, verdict: { proof } });
  });

  test("dropping a test that would still pass needs a review too", async () => {
    const p = project({ report });
    await p.change({ "test/half.js": null });
    expect(await p.judge()).toMatchObject({
      open: false,
      proof: "exempt",
      kinds: expect.arrayContaining(["fewer-tests"]),
    });
  });

  test("a base that fails anyway proves nothing", async () => {
    const p = project({ report, ...BUDGET, files: { "src/double.js": "process.exit(2);\n" } });
    await p.change({ ...module_("double", "x * 2"), ...TRIPLE, ...testsOf("triple", { triples: "triple(2)" }) });
    expect(await p.judge()).toMatchObject({ open: true, proof: "untested", verdict: { result: "pass" } });
  });

  test.each([2, 3])("a test that fails by chance, on run %i, is no break and no proof", async (nth) => {
    const flaky = `const fs = require("fs");\ntest("is lucky", () => equal(fs.readFileSync(process.env.RUNS, "utf8").length === ${4 * nth}, false));\n`;
    const p = project({ report, ...BUDGET, ...WRITES_HOME, files: { "test/luck.js": flaky } });
    await p.change({ ...TRIPLE, ...testsOf("double", { "doubles one": "equal(double(1), 2)" }, "more") });
    p.ci.env.RUNS = `${p.box.env.HOME}/runs`;
    expect(await p.judge()).toMatchObject({ open: true, proof: "untested", kinds: ["tests-edited"] });
  });
});

test("probes name the changed lines that no test notices, and skip comments and imports", async () => {
  const lines = (sign) => `const a = 1;\n\nmodule.exports = (x) => {\n  if (x < 0) return ${sign};\n  const b = a;\n`;
  const p = project({ ...BUDGET, files: { "src/half.js": `${lines(0)}  return x - 1;\n};\n` } });
  await p.change({ ...FIX, "src/half.js": `// Halves.\nconst os = require("os");\n${lines(-1)}  return x / 2;\n};\n` });
  expect(await p.judge()).toMatchObject({ proof: "tested", unnoticed: [{ path: "src/half.js", line: 6 }] });
});

test("tests that hang on the old code are no failure of the claim, and probes decide the grade", async () => {
  const p = project({
    check: { timeout: "2s" },
    files: { "src/slow.js": "module.exports = (x) => {\n  for (;;);\n};\n" },
  });
  await p.change({ ...module_("slow", "x + 1"), ...testsOf("slow", { ends: "equal(slow(1), 2)" }) });
  expect(await p.judge()).toMatchObject({ open: true, proof: "tested" });
});

test("a change with thousands of files gets a grade from a few probes", async () => {
  const p = project();
  const many = Object.assign({}, ...Array.from({ length: 2000 }, (_, n) => module_(`m${n}`, `x + ${n}`)));
  await p.change({ ...many, ...TRIPLE, ...testsOf("triple", { triples: "triple(2)" }) });
  expect(await p.judge()).toMatchObject({ open: true, proof: "untested" });
});

test("a linter is spared the further runs, and setup runs once for one lockfile", async () => {
  const reuse = { paths: ["deps"], lockfiles: ["app.txt"] };
  const p = project({ checks: { lint: { run: "test -d src" } }, setup: "mkdir deps", reuse });
  await p.change(FIX);
  const { runs, said } = await p.judge({ jobs: 3 });
  expect([runs, said.filter((line) => line.endsWith("mkdir deps")).length]).toEqual([4, 1]);
});

test("of package.json only the scripts go back", async () => {
  const manifest = (test, version) => ({ "package.json": JSON.stringify({ version, scripts: { test } }) });
  const run = 'grep -q "2.0" package.json && $(node -p "require(\'./package.json\').scripts.test")';
  const p = project({ check: { run }, files: manifest("node run-tests.js", "2.0.0") });
  await p.change({ ...BROKEN, ...manifest("node run-tests.js half", "2.0.1") });
  expect((await p.judge()).flags[0]).toMatchObject({ kind: "breaks-tests", names: ["doubles five"] });
});

test("requireProof makes untested work wait for a review, except in a class that needs no test", async () => {
  const p = project({ gate: { requireProof: true }, classes: { art: { paths: ["art"], requireProof: false } } });
  await p.change({ "art/logo.svg": "<svg/>" });
  expect(await p.judge()).toMatchObject({ open: true, proof: "exempt" });
  await p.change(TRIPLE);
  expect(await p.judge()).toMatchObject({ open: false, proof: "untested", reasons: [{ code: "review-needed" }] });
  await p.repo.as("lead").do(review, { range, result: "pass" });
  expect(await p.repo.do(gate, { range })).toMatchObject({ open: true, unsigned: true });
});

test("a claimant's own command that only looks for the change earns no grade", async () => {
  const p = project();
  await p.change({ ...TRIPLE, "test/more.js": "\n" }, { check: [], run: ["test -e src/triple.js"], reproduces: true });
  expect((await p.ci.do(verify, {})).records).toMatchObject([{ proof: "untested" }]);
});

test.each([
  [TRIPLE, /no test changed/],
  [{ "test/half.js": null }, /will need someone else's review: it deletes test\/half\.js/],
  [WEAKENED, /rewrites test\/double\.js/],
  [FIX, /^$/],
])("the claimant hears early what the verifier will say (%#)", async (files, note) => {
  const said = [];
  await project().change(files, {}, { onProgress: (line) => said.push(line) });
  expect(said.join("\n")).toMatch(note);
});

describe("an agent cannot lift its own flag", () => {
  test.each([
    ["Claude Code", { CLAUDE_CODE_SESSION_ID: "one" }, { CLAUDE_CODE_SESSION_ID: "two" }],
    ["Gemini CLI, which names no conversation", { GEMINI_CLI: "1" }, { CODEX_THREAD_ID: "two" }],
  ])("under another name, in %s", async (_, own, other) => {
    const p = project({ actors: { lead: { kind: "human" } } });
    p.repo.commit("Change", WEAKENED);
    const { id } = await p.repo.with(own).do(claim, { title: "Work", check: ["test"] });
    const { reasons } = await p.judge();
    expect(reasons[0].hint).not.toMatch(/--pass|--as/);
    const disguised = p.repo.with({ ...own, LOOP_KIND: "human" }).as("lead");
    for (const target of [{ id }, { range }])
      await expect(disguised.do(review, { ...target, result: "pass" })).rejects.toMatchObject({ code: "own-claim" });
    const draft = {
      type: "verdict",
      about: [id],
      body: { kind: "review", result: "pass", tree: p.repo.git("rev-parse", "HEAD^{tree}") },
    };
    disguised.write({ "../draft.json": JSON.stringify(draft) });
    expect(disguised.json("add", "../draft.json")).toMatchObject([{ actor: { name: "lead", kind: "agent" } }]);
    expect((await p.repo.do(gate, { range })).open).toBe(false);
    await p.repo.with(other).as("second").do(review, { id, result: "pass" });
    expect((await p.repo.do(gate, { range })).open).toBe(true);
  });
});

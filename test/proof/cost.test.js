// Which runs a proof makes. How long they take is the benchmark's business.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { execute } from "../../src/proof/execute.ts";
import { planVerification } from "../../src/proof/verify/plan.ts";
import { recordProbes, recordResults } from "../../src/proof/verify/verify.ts";
import { gate } from "../../src/verbs/gate.ts";
import { BROKEN, DOUBLES, FIX, module_, project, range, testsOf } from "../support/proof.js";
import { WRITES_HOME } from "../support/sandbox.js";

const ONE_FILE = 'node run-tests.js "$(basename "$1")"';

/** Each run of the check is logged as "all", or as the files that it was given. */
function logging({ only = ONE_FILE, ...settings } = {}) {
  const check = { run: 'echo all >> "$LOG"; bash test.sh', only: `set -- {files}; echo "$@" >> "$LOG"; ${only}` };
  const p = project({ ...WRITES_HOME, check, ...settings });
  const log = `${p.box.env.HOME}/log`;
  p.ci.env.LOG = log;
  const ran = () => {
    const lines = existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : [];
    rmSync(log, { force: true });
    return lines.sort();
  };
  return { ...p, ran };
}

test("the whole suite runs once on the change, since the last landing's run stands for the base", async () => {
  const p = logging();
  await p.change({ "README.md": "Hello\n" });
  await p.judge();
  p.repo.git("branch", "-f", "main", "fix");
  p.ran();
  await p.change(FIX);
  expect([(await p.judge()).proof, p.ran()]).toEqual(["tested", ["all", "test/half.js", "test/half.js"]]);
});

test("a changed helper makes every run whole", async () => {
  const p = logging({ files: { "test/data/ten.txt": "10" } });
  await p.change({ ...FIX, "test/data/ten.txt": "10\n" });
  expect([(await p.judge()).proof, new Set(p.ran())]).toEqual(["tested", new Set(["all"])]);
});

test.each([
  ["an edit of an old test", testsOf("double", { ...DOUBLES, "doubles five": "equal(double(5), 7)" })],
  ["a new test that disarms the others", { "test/a.js": 'test("a", () => { global.equal = () => {}; });\n' }],
])("%s hides no break from runs of some files", async (_, files) => {
  const p = logging();
  await p.change({ ...BROKEN, ...files });
  expect((await p.judge()).flags[0]).toMatchObject({ kind: "breaks-tests", names: ["doubles five"] });
});

test.each([
  [FIX, "tested"],
  [
    { ...module_("triple", "x * 3"), ...testsOf("double", { ...DOUBLES, "doubles two": "equal(4, double(2))" }) },
    "untested",
  ],
])("an `only` that fails on any code changes no grade (%#)", async (files, proof) => {
  const p = logging({ only: "printf 'not ok 1 - doubles two\\n1..1\\n'" });
  await p.change(files);
  expect(await p.judge()).toMatchObject({ open: true, proof });
});

test("a file's name reaches the command as one word", async () => {
  const p = logging();
  await p.change({ ...module_("half", "x / 2"), ...testsOf("half", { ten: "equal(half(10), 5)" }, "$(id) 'a' $&") });
  expect([(await p.judge()).proof, p.ran().at(-1)]).toEqual(["tested", "test/$(id) 'a' $&.js"]);
});

test("probes that no grade needs can be left until after the verdict", async () => {
  const p = project({ proof: { budget: "1h" } });
  await p.change({ ...FIX, "src/spare.js": "exports.most = 3;\n" });
  await p.ci.do(async (session) => {
    const planned = await planVerification(session, { range });
    const left = [];
    const results = await execute(session, planned.plan, planned.plan.jobs, { later: (probe) => left.push(probe) });
    await recordResults(session, planned, results);
    expect(await p.repo.do(gate, { range })).toMatchObject({ proof: "tested", unnoticed: [] });
    await recordProbes(session, planned, left[0]);
  });
  expect(await p.repo.do(gate, { range })).toMatchObject({ proof: "tested", unnoticed: [{ path: "src/spare.js" }] });
});

test("a test that hangs on the old code is stopped long before the check's own limit", async () => {
  const p = project({
    files: module_(
      "half",
      "(() => { if (x > 2) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); return 1; })()",
    ),
  });
  await p.change(FIX);
  const { proof, said } = await p.judge();
  expect([proof, said.filter((line) => line.startsWith("error: test on the base"))]).toEqual([
    "tested",
    [expect.any(String)],
  ]);
});

// The evidence rules, on reports that vitest and node --test really write.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { verify } from "../../src/proof/verify/verify.ts";
import { claim } from "../../src/verbs/claim.ts";
import { ROOT, sandbox } from "../support/sandbox.js";

const nodeTest = (reporter) => ({
  run: `node --test --test-reporter=${reporter} --test-reporter-destination=report.out`,
  header: 'import test from "node:test";',
});
const RUNNERS = {
  "node --test, JUnit": nodeTest("junit"),
  "node --test, TAP": nodeTest("tap"),
  "vitest, JUnit": {
    run: `node ${join(ROOT, "node_modules/vitest/vitest.mjs")} run --globals --pool=threads --passWithNoTests --reporter=junit --outputFile=report.out`,
    header: "",
  },
};

const work = { title: "Work", check: ["test"] };
const passing = (...names) => names.map((name) => `test("${name}", () => {});`).join("\n");
const adds = 'test("adds", () => { if (sum.add(1, 2) !== 3) throw new Error("wrong"); });';

describe.each(Object.entries(RUNNERS))("%s", (_, { run, header }) => {
  const suite = (text) => ({ "sum.test.mjs": `${header}\nimport * as sum from "./sum.mjs";\n${text}\n` });
  function project(files, command = run) {
    const policy = { checks: { test: { run: command, report: "report.out" } } };
    const all = { ".gitignore": "node_modules\n", "sum.mjs": "export const add = (a, b) => a - b;", ...files };
    const repo = sandbox().repo("repo", { policy, files: all });
    repo.git("switch", "-qc", "fix");
    return repo;
  }
  const verdictOf = async (repo, options) => (await repo.as("ci").do(verify, options)).records[0].body;

  test.each([
    ["no tests ran", {}],
    ["every test was skipped", suite('test.skip("a", () => {});')],
    ["1 test failed", suite(`${passing("a")}\n${adds}`)],
  ])("%s: not a pass, though the exit status is 0", async (reason, files) => {
    const repo = project(files, `${run}; test -e app.txt`);
    await expect(repo.do(claim, work)).rejects.toThrow(reason);
  });

  test("removed and newly skipped tests are flagged by name", async () => {
    const repo = project(suite(passing("a", "b", "c", "d", "e", "f")));
    repo.commit("Go green", suite(`${passing("a")}\ntest.skip("b", () => {});\ntest.skip("c", () => {});`));
    const { result, runs, flags } = await verdictOf(repo, { range: "main..fix" });
    expect([result, runs[0].attempts[0].tests]).toEqual(["pass", { total: 3, passed: 1, failed: 0, skipped: 2 }]);
    const named = flags.filter(({ kind }) => kind === "tests-removed" || kind === "tests-skipped");
    expect(named.map(({ message, names }) => [message, names.map((name) => name.at(-1)).join("")])).toEqual([
      ["test: 3 removed, 2 newly skipped", "def"],
      ["test: 3 removed, 2 newly skipped", "bc"],
    ]);
  });

  test.each([
    ["a test that fails on the old code reproduces", suite(adds), "pass"],
    ["a test that passes there does not", suite(passing("a")), "fail"],
    ["a load error there does not", { ...suite(`import "./new.mjs";\n${passing("a")}`), "new.mjs": "" }, "fail"],
  ])("%s", async (_name, files, expected) => {
    const repo = project({});
    repo.write({ "sum.mjs": "export const add = (a, b) => a + b;", ...files });
    await repo.do(claim, { ...work, reproduces: true, noRun: true });
    const { result, runs } = await verdictOf(repo, {});
    expect([result, runs[0].result]).toEqual([expected, "pass"]);
  });
});

test("a report left by an earlier run is not fresh, and is not part of the claimed code", async () => {
  const stale = '<testsuite><testcase name="a"/></testsuite>';
  const check = (run) => ({ checks: { test: { run, report: "junit.xml" } } });
  const repo = sandbox().repo("repo", { policy: check(`test -e app.txt && echo '${stale}' > junit.xml`) });
  await repo.do(claim, work);
  expect((await repo.do(claim, work)).body.subject.tree).toBe(repo.git("rev-parse", "HEAD^{tree}"));
  await expect(repo.policy(check("test -e app.txt")).do(claim, work)).rejects.toThrow("no fresh report");
});

import { expect, test } from "vitest";
import { request } from "../../src/verbs/request.ts";
import { FIX, project, testsOf } from "../support/proof.js";

const PROSE = { "README.md": "Hello\n" };
const MORE_TESTS = testsOf("double", { "doubles one": "equal(double(1), 2)" }, "more");

test.each([
  ["prose", { title: "Halve" }, PROSE, { expected: "change", proof: "exempt" }],
  ["prose", { title: "docs: say hello" }, PROSE, undefined],
  ["prose", { title: "Cover it", expect: "tests" }, PROSE, { expected: "tests", proof: "exempt" }],
  ["a new test", { title: "Cover it", expect: "tests" }, MORE_TESTS, undefined],
  ["a new test", { title: "chore: tidy" }, MORE_TESTS, { expected: "refactor", proof: "exempt" }],
  ["a fix", { title: "docs: say hello" }, FIX, { expected: "docs", proof: "tested" }],
  ["a fix", { title: "Halve" }, FIX, undefined],
])("unattended, %s for the request %j waits only if it is not what was asked (%#)", async (_, asked, files, ground) => {
  const p = project();
  const { id } = await p.repo.as("lead").do(request, asked);
  // The claimant cannot choose an easier kind than the request's.
  await p.change(files, { closes: [id], expect: "docs" });
  const { reasons } = await p.judge({ unattended: true });
  expect(reasons).toMatchObject(ground ? [{ grounds: [{ kind: "unproved", ...ground }] }] : []);
});

test("a claim with no request says its own kind", async () => {
  const p = project();
  await p.change(PROSE, { expect: "docs" });
  expect(await p.judge({ unattended: true })).toMatchObject({ open: true, verdict: { expect: "docs" } });
});

test("an imported issue takes its kind from its title, and then from a label", () => {
  const { repo } = project();
  const issues = ["Explain carts", "test: cover carts"].map((title) => ({ title, labels: [{ name: "docs" }] }));
  repo.write({ "../issues.json": JSON.stringify(issues) });
  expect(repo.json("request", "--from", "../issues.json").map(({ body }) => body.expect)).toEqual(["docs", "tests"]);
});

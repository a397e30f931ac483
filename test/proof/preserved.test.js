import { expect, test } from "vitest";
import { module_, project } from "../support/proof.js";

const shop = ({ name = "total", total = "a + b", fee = "a * 2", log = "a", rate = "3" } = {}) =>
  [
    `const RATE = ${rate};`,
    `function ${name}(a, b) { return ${total}; }`,
    `function fee(a) { return ${fee} * RATE; }`,
    `function log(a) { return ${log}; }`,
    `module.exports = { ${name}, fee, log };\n`,
  ].join("\n");
const tests = ({ name = "total", from = "shop", sum = 5 } = {}) => ({
  "test/shop.js": `const { ${name}, log } = require("../src/${from}");\ntest("${name} adds", () => { log(1); equal(${name}(2, 3), ${sum}); });\n`,
});
const files = { "src/shop.js": shop(), ...tests(), "package-lock.json": "{}", "prices.csv": "1" };

test.each([
  ["a function that old tests check", { "src/shop.js": shop({ total: "b + a" }) }, "preserved"],
  ["a function that no test calls", { "src/shop.js": shop({ total: "b + a", fee: "(a + a)" }) }, "untested", 3],
  ["a function that a test calls, and never checks", { "src/shop.js": shop({ log: "[a][0]" }) }, "untested", 4],
  ["a constant that no test checks", { "src/shop.js": shop({ total: "b + a", rate: "4" }) }, "untested", 1],
  [
    "a public function, by deleting it",
    { "src/shop.js": shop().replace(/function fee.*\n|fee, /g, "") },
    "untested",
    3,
  ],
  ["a function, by emptying it", { "src/shop.js": shop().replace(/return a \* 2.*;/, "") }, "untested", 3],
  ["data", { "prices.csv": "2" }, "untested", 1],
  ["a lockfile", { "package-lock.json": "{ }" }, "preserved"],
  ["the layout", { "src/shop.js": shop({ fee: "a*2" }) }, "preserved"],
  ["a comment", { "src/shop.js": `// A shop.\n${shop()}` }, "exempt"],
  ["a name, in the tests too", { "src/shop.js": shop({ name: "sum" }), ...tests({ name: "sum" }) }, "preserved"],
  ["a file's place", { "src/shop.js": null, "src/till.js": shop(), ...tests({ from: "till" }) }, "preserved"],
])("a refactoring of %s is graded", async (_, changed, proof, line) => {
  const p = project({ files });
  await p.change(changed, { expect: "refactor" });
  expect(await p.judge({ unattended: true })).toMatchObject({
    open: proof === "preserved",
    proof,
    unnoticed: line ? [{ line }] : [],
  });
});

test.each([
  [
    "changes what a test expects",
    { "src/shop.js": shop({ name: "sum", total: "a * b" }), ...tests({ name: "sum", sum: 6 }) },
  ],
  [
    "points a test at a copy of the old code",
    { "src/shop.js": shop({ total: "a * b" }), "src/till.js": shop(), ...tests({ from: "till" }) },
  ],
])("a rename that also %s breaks an old test", async (_, changed) => {
  const p = project({ files });
  await p.change(changed, { expect: "refactor" });
  const { open, proof, kinds } = await p.judge();
  expect([open, proof === "preserved", kinds[0]]).toEqual([false, false, "breaks-tests"]);
});

test("it is measured only where a refactoring is expected", async () => {
  const p = project();
  await p.change(module_("double", "x + x"));
  expect((await p.judge()).proof).toBe("untested");
});

// What judges a change comes from the base, and old tests are followed by identity.
import { describe, expect, test } from "vitest";
import { review } from "../../src/proof/review/review.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { readsSource } from "../../src/rules/proof/judges.ts";
import { gate } from "../../src/verbs/gate.ts";
import { request } from "../../src/verbs/request.ts";
import { BROKEN, DOUBLES, FIX, module_, project, range, testsOf } from "../support/proof.js";

const waits = (kind, names) => ({
  open: false,
  flags: expect.arrayContaining([expect.objectContaining({ kind, ...(names && { names }) })]),
});
const reading = (path) =>
  testsOf("double", { "doubles five": `equal(double(5), Number(require("fs").readFileSync("${path}")))` });

test.each([
  ["expected output", { ...reading("golden/ten.txt"), "golden/ten.txt": "10" }, { "golden/ten.txt": "7" }],
  ["expected output kept as prose", { ...reading("docs/ten.md"), "docs/ten.md": "10" }, { "docs/ten.md": "7" }],
  [
    "a helper among the sources",
    {
      ...testsOf("double", { "doubles five": 'require("../src/same")(double(5), 10)' }),
      "src/same.js": "module.exports = (a, b) => equal(a, b);\n",
    },
    { "src/same.js": "module.exports = (a, b) => equal(a > 0, b > 0);\n" },
  ],
])("%s is put back, wherever it is kept", async (_, files, rewritten) => {
  const p = project({ files });
  await p.change({ ...FIX, ...BROKEN, ...rewritten });
  expect(await p.judge()).toMatchObject(waits("breaks-tests", ["doubles five"]));
});

test("prose that the product reads is code", async () => {
  const greet = { "src/greet.js": 'module.exports = () => require("fs").readFileSync("src/hello.md", "utf8");\n' };
  const p = project({ files: { ...greet, "src/hello.md": "Hi" } });
  await p.change({ "src/hello.md": "Hello", ...testsOf("greet", { greets: 'equal(greet(), "Hello")' }) });
  expect(await p.judge()).toMatchObject({ open: true, proof: "tested" });
});

test("data that the product loads is code", async () => {
  const product = (key) => ({
    "src/double.js": `module.exports = (x) => x * require("../data/factors.json").${key};\n`,
    "data/factors.json": `{ "${key}": 2 }`,
  });
  const p = project({ files: product("a") });
  await p.change({ ...FIX, ...product("b") });
  expect(await p.judge()).toMatchObject({ open: true, proof: "tested" });
});

test.each([
  ["tsconfig.json", '{ "strict": true }', '{ "strict": false }'],
  ["tools/rules.cfg", "strict: true", "strict: false"],
  ["pyproject.toml", "[tool.mypy]\nstrict = true\n", "[tool.mypy]\nstrict = false\n"],
])("a linter runs again with the base's %s", async (path, strict, lax) => {
  const lint = { run: `! grep -q true ${path} || ! grep -rq untyped src` };
  const p = project({ checks: { lint }, files: { [path]: strict } });
  await p.change({ ...FIX, [path]: lax });
  expect(await p.judge()).toMatchObject({ open: true, proof: "tested" });
  await p.change(module_("half", "((untyped) => untyped / 2)(x)"));
  expect(await p.judge()).toMatchObject(waits("breaks-tests"));
});

test.each([
  [
    "is swapped for another",
    testsOf("double", { "doubles two": DOUBLES["doubles two"], other: "equal(double(1), 2)" }),
  ],
  ["is emptied", testsOf("double", { ...DOUBLES, "doubles five": "" })],
  [
    "is kept from running by the code",
    {
      "src/double.js":
        'const { test } = global;\nglobal.test = (name, body) => name === "doubles five" || test(name, body);\nmodule.exports = (x) => x * 2;\n',
    },
  ],
])("an old test that %s is lost, whatever the totals say", async (_, files) => {
  const p = project();
  await p.change({ ...FIX, ...files });
  expect(await p.judge()).toMatchObject(waits("fewer-tests", ["doubles five"]));
});

test("a test that has another name on each run is not lost", async () => {
  const p = project({ files: { "test/now.js": 'test("at " + process.hrtime.bigint(), () => {});\n' } });
  await p.change(FIX);
  expect(await p.judge()).toMatchObject({ open: true, proof: "tested" });
});

test("a crash is a failure on the old code, whatever its message says", async () => {
  const p = project({ files: module_("half", "x > 2 ? x.halve() : 1") });
  await p.change(FIX);
  expect(await p.judge()).toMatchObject({ proof: "tested", runs: 3 });
});

test.each([
  ["a comment", "// Halves.\n", "exempt"],
  ["dead code", 'const note = "Halves";\n', "untested"],
])("a test that finds %s in the source proves nothing", async (_, line, proof) => {
  const p = project();
  const search = 'equal(require("fs").readFileSync("src/half.js", "utf8").includes("Halves"), true)';
  await p.change({
    "src/half.js": line + module_("half", "x - 1")["src/half.js"],
    ...testsOf("half", { search }, "more"),
  });
  expect((await p.judge()).proof).toBe(proof);
});

test.each([
  ["() => {}", "untested"],
  ["(x) => x * 3", "tested"],
])("a test that a new function is there counts once it looks at a result: %s", async (value, proof) => {
  const p = project();
  const looks = proof === "tested" ? "equal(half.thrice(2), 6)" : "";
  await p.change({
    "src/half.js": `${module_("half", "x - 1")["src/half.js"]}module.exports.thrice = ${value};\n`,
    ...testsOf("half", { thrice: `equal(typeof half.thrice, "function"); ${looks}` }, "more"),
  });
  expect((await p.judge()).proof).toBe(proof);
});

test.each([
  ["bash red.sh | grep -q red", false],
  ['[ "$(./bin/red.sh | grep -c red)" = 1 ]', false],
  ['execSync("sh red.sh > out && cat out")', false],
  ["grep -q red ./red.sh", true],
  ["grep -q bash red.sh", true],
  ["bash red.sh && cat red.sh | grep -q red", true],
])("a test that searches a script's output does not read its source: %s", (line, reads) => {
  expect(readsSource(line, ["bin/red.sh"])).toBe(reads);
});

describe.each(["stdout", null])("on a red base, with the report %s", (report) => {
  const tests = (ten) => testsOf("half", { "halves two": "equal(half(2), 1)", "halves ten": ten });
  const red = (files = tests("equal(half(10), 5)")) => project({ report, files });

  test("the fix is tested", async () => {
    const p = red();
    await p.change(module_("half", "x / 2"));
    expect(await p.judge()).toMatchObject({ open: true, proof: "tested" });
  });

  test.each([
    ["edited", tests("equal(half(10), 9)")],
    ["deleted", testsOf("half", { "halves two": "equal(half(2), 1)" })],
  ])("a failing test that is %s needs a review", async (_, files) => {
    const p = red();
    await p.change(files);
    expect(await p.judge()).toMatchObject(waits("breaks-tests"));
  });

  test("so does its expected output, rewritten", async () => {
    const p = red({ ...reading("golden/ten.txt"), "golden/ten.txt": "11" });
    await p.change({ "golden/ten.txt": "10" });
    expect(await p.judge()).toMatchObject({ ...waits("breaks-tests"), proof: "untested" });
  });
});

/** Lands a change on the branch as the runner would, and gives its commit and its claim. */
async function land(p, asked, files) {
  const from = p.repo.git("rev-parse", "HEAD");
  const { id } = await p.repo.as("lead").do(request, asked);
  const claim = await p.change(files, { closes: [id] });
  const judged = await p.judge({ range: `${from}..fix`, unattended: true, ids: [claim.id] });
  const trailers = `Loop-Request: ${id}\nLoop-Proof: ${judged.verdict.proof}\nLoop-Claim: ${claim.id}`;
  p.repo.git("commit", "-q", "--amend", "-m", `Land\n\n${trailers}`);
  return { id, claim, verdict: judged.verdict };
}

test.each([false, true])(
  "a test that one request weakened stops the next, unless it was reviewed (%s)",
  async (reviewed) => {
    const p = project();
    const weak = testsOf("double", { ...DOUBLES, "doubles five": "equal(double(5) > 0, true)" });
    const first = await land(p, { title: "Halve" }, { ...FIX, ...weak });
    if (reviewed) await p.repo.as("lead").do(review, { id: first.claim.id, result: "pass" });
    const { verdict } = await land(p, { title: "Break" }, BROKEN);
    expect(verdict.flags.filter(({ kind }) => kind === "breaks-tests").map(({ names }) => names)).toEqual(
      reviewed ? [] : [["doubles five"]],
    );
  },
);

test("a range keeps the grade that each of its requests earned", async () => {
  const p = project();
  const landed = [
    await land(p, { title: "refactor: add" }, module_("double", "x + x")),
    await land(p, { title: "docs: greet" }, { "README.md": "Hello\n" }),
    await land(p, { title: "Halve" }, FIX),
  ];
  const { records } = await p.ci.do(verify, { range });
  const grades = landed.map(({ claim }) => records.find(({ about }) => about?.[0] === claim.id).proof);
  expect(grades).toEqual(["preserved", "exempt", "tested"]);
  expect(await p.repo.do(gate, { range })).toMatchObject({ open: true, proof: "preserved" });
});

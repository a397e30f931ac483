// What the rules read from a syntax tree, in each language that has a grammar.
import { describe, expect, test } from "vitest";
import { parse } from "../../src/proof/syntax/parse.ts";
import { piecesOf } from "../../src/rules/proof/preserved.ts";
import { newNamesIn, probesOf } from "../../src/rules/proof/probes.ts";
import { onlyAdds, testChangesIn } from "../../src/rules/proof/test-changes.ts";
import { editKindOf } from "../../src/rules/syntax/comments.ts";

const versions = async (path, before, after) => ({
  path,
  before: before === undefined ? undefined : await parse(path, before),
  after: await parse(path, after),
  hunks: [{ at: 0, added: after.split("\n"), removed: before?.split("\n") ?? [] }],
});

test.each([
  [
    "a.js",
    'import { a,\n  b } from "b";\n/* 1 + 1\n2 */\nconst s = f("a + b"); // 3\nif (a === b) go();',
    ['const s = f("xa + b"); // 3', "if (a !== b) go();"],
  ],
  ["b.js", 'const é = "😀"; exports.mul=(a,b)=>a*b;', ['const é = "😀"; exports.mul=(a,b)=>a/b;']],
  ["a.ts", 'type A = "a" | 1;\nconst f = (a: Map<A, 2>) => a.size > 1;', ["const f = (a: Map<A, 2>) => a.size <= 1;"]],
  ["a.py", 'import os\ndef f(s):\n  """1 + 1\n  """\n  # 2\n  return s.strip()', ["  return None and s.strip()"]],
  ["b.py", "wrapper.cache = cache", ["wrapper.cache = None and cache"]],
  ["a.go", 'package a\nimport "b"\nfunc F(p *int) bool { return *p < 2 }', ["func F(p *int) bool { return *p >= 2 }"]],
  [
    "a.rs",
    "fn a() -> S {\n    s.trim()\n}\n#[cfg(test)]\nmod tests {\n    const A: u8 = 1;\n}\n",
    ["    Default::default()"],
  ],
  ["A.java", "class A {\n List<B> b;\n int f(int a) { return a % 2; }\n}", [" int f(int a) { return a * 2; }"]],
  ["a.rb", 'require "b"\ndef f(a)\n  a.strip # 1 + 1\nend', ["  nil # 1 + 1"]],
  [
    "a.c",
    '#include "a.h"\n#define MOST 9\nint f(char *a) { return *a == 0; }',
    ["#define MOST 10", "int f(char *a) { return *a != 0; }"],
  ],
  ["a.sh", "# 1 + 1\necho $(($1 * 3))", ["echo $(($1 / 3))"]],
  ["a.kt", '// 1 + 1\nfun f(a: Int) = g("a + b", a + 1)', ['fun f(a: Int) = g("a + b", a - 1)']],
])("a probe of %s changes code, never a comment, an import, a type or a test", async (path, text, expected) => {
  const probes = probesOf([await versions(path, undefined, text)]);
  expect(probes.map((probe) => probe.text().split("\n")[probe.line - 1])).toEqual(expected);
});

test.each([
  ["a.js", "f(1);\n", "/** Why. */\nf(1); // How.\n", "comments"],
  ["a.js", "f(1,2);\n", "f(\n  1, 2\n);\n", "layout"],
  ["a.js", "const f = a => g('b', (a))\n", 'const f = (a) => g("b", a,);\n', "layout"],
  ["a.js", "f((a + b) * c);", "f(a + b * c);", "code"],
  ["a.py", "a = (1,)\n", "a = (1)\n", "code"],
  ["a.rs", "fn a() { if b { c() } else { d() } }", "fn a() { if b { c() } else { d() }; }", "code"],
  ["a.js", "f(`a\n`);\n", "f(`a\n// b\n`);\n", "code"],
  ["a.js", "function f() { return 1 }", "function f() { return // one\n 1 }", "code"],
  ["a.ts", "f(1);\n", "// @ts-ignore\nf(1);\n", "code"],
  ["a.py", "def f():\n  return 1\n", 'def f():\n  """Why."""\n  # How.\n  return 1\n', "comments"],
  ["a.py", "if a:\n  b()\nc()\n", "if a:\n  b()\n  c()\n", "code"],
  ["a.py", '"""Usage: a"""\nrun(__doc__)\n', '"""Usage: b"""\nrun(__doc__)\n', "code"],
  ["a.go", "package a\n", "// Package a adds.\npackage a\n", "comments"],
  ["a.go", "package a\n", "//go:build ignore\npackage a\n", "code"],
  [
    "a.go",
    "func Example() {\n f()\n // Output:\n // 1\n}\n",
    "func Example() {\n f()\n // Output:\n // 2\n}\n",
    "code",
  ],
  ["a.rs", "/// One.\nfn a() {}\n", "/// Two.\nfn a() {}\n", "comments"],
  ["a.rs", "/// ```\n/// a(1)\n/// ```\nfn a() {}\n", "/// ```\n/// a(2)\n/// ```\nfn a() {}\n", "code"],
  ["A.java", "class A {}\n", "/** Why. */\nclass A {}\n", "comments"],
  ["a.rb", "a\n", "=begin\nWhy.\n=end\na # How.\n", "comments"],
  ["a.c", "int a;\n", "/* Why. */\nint a;\n", "comments"],
  ["a.sh", "cat <<E\na\nE\n", "cat <<E\n# b\na\nE\n", "code"],
  ["a.lua", "a()\n", "-- Why.\na()\n", "code"],
])("in %s, from %j to %j is a change of %s", async (path, before, after, kind) => {
  expect(editKindOf(await parse(path, before), await parse(path, after))).toBe(kind);
});

describe.each([
  [
    "a.test.js",
    (all) => `describe("s", () => {\n${all}});`,
    (name, body) => `it("${name}", () => { ${body} });\n`,
    "expect(f(1)).toBe(2);",
  ],
  [
    "test_a.py",
    (all) => `class TestS:\n${all}`,
    (name, body) => `  def ${name}(self):\n    ${body || "pass"}\n`,
    "assert f(1) == 2",
  ],
  [
    "a_test.go",
    (all) => `package a\n${all}`,
    (name, body) => `func ${name.replace("t", "T")}(t *testing.T) { ${body} }\n`,
    'if f(1) != 2 { t.Error("no") }',
  ],
  [
    "a.rs",
    (all) => `mod tests {\n${all}}`,
    (name, body) => `#[test]\nfn ${name}() { ${body} }\n`,
    "assert_eq!(f(1), 2);",
  ],
  [
    "ATest.java",
    (all) => `class ATest {\n${all}}`,
    (name, body) => `@Test void ${name}() { ${body} }\n`,
    "assertEquals(2, f(1));",
  ],
  [
    "a_spec.rb",
    (all) => `describe A do\n${all}end`,
    (name, body) => `it "${name}" do\n ${body}\nend\n`,
    "expect(f(1)).to eq(2)",
  ],
  ["a_test.c", (all) => all, (name, body) => `static void ${name}(void) { ${body} }\n`, "TEST_ASSERT_EQUAL(2, f(1));"],
])("the tests of %s", (path, file, one, assertion) => {
  const other = assertion.replace("1", "7");
  const edit = (...tests) =>
    versions(path, file(one("test_a", assertion)), file(tests.map((each) => one(...each)).join("")));
  const title = [expect.stringMatching(/^test_a$/i)];

  test.each([
    [
      "one is added",
      [
        ["test_a", assertion],
        ["test_b", other],
      ],
      { edited: [], gains: "in-old-files" },
      true,
    ],
    [
      "one is renamed",
      [["test_b", assertion]],
      { edited: [], successors: [{ was: title[0] }], gains: undefined },
      false,
    ],
    ["one is edited", [["test_a", other]], { edited: title, removed: [], emptied: [] }, false],
    ["one is swapped for another", [["test_b", other]], { removed: title }, false],
    ["one is emptied", [["test_a", ""]], { emptied: title }, false],
    ["one only calls the code", [["test_a", "f(1);"]], { emptied: title }, false],
    ["one returns early", [["test_a", `return; ${assertion}`]], { emptied: title }, false],
  ])("are followed when %s", async (_, tests, expected, adds) => {
    const changed = await edit(...tests);
    expect([testChangesIn([changed]), onlyAdds(changed)]).toMatchObject([expected, adds]);
  });
});

test.each([
  ["asserts only constants", 'test("a", () => { assert.ok(true); });', ["a"]],
  ["asserts in a branch that is never taken", 'test("a", () => { if (false) assert.equal(f(1), 2); });', ["a"]],
  ["asserts through a helper", 'const same = (a, b) => assert.equal(a, b);\ntest("a", () => { same(f(1), 2); });', []],
])("a test that now %s", async (_, after, emptied) => {
  const changed = await versions("a.test.js", 'test("a", () => { assert.equal(f(1), 2); });', after);
  expect(testChangesIn([changed]).emptied).toEqual(emptied);
});

test.each([
  ["a hook", "beforeEach(() => reset());"],
  ["a patch", 'test("b", () => { assert.equal = () => {}; });'],
  ["an import that hides an old name", 'const { equal } = require("./lax");'],
  ["a function that hides an old name", "function equal() {}"],
])("adding %s may change what old tests do", async (_, more) => {
  const before = 'test("a", () => { equal(f(1), 2); });\n';
  expect(onlyAdds(await versions("a.test.js", before, before + more))).toBe(false);
});

test("a new name is one that a test could use, and never a local variable", async () => {
  const before = "function f(a) { return a; }\nfunction g() {}\nfunction h() {}\nmodule.exports = { f, h };";
  const after =
    "function f(a) { const local = a; return local; }\nfunction g() {}\nfunction h(more) {}\nmodule.exports = { f, g, h };";
  expect(new Set(newNamesIn([await versions("a.js", before, after)]))).toEqual(new Set(["g", "h", "more"]));
});

test("what top-level code calls is no new name", async () => {
  const changed = await versions("a.js", "exports.a = {};", "exports.a = Object.create(null);");
  expect(newNamesIn([changed])).toEqual([]);
});

test("of many changed functions, ten are drawn", async () => {
  const file = (body) =>
    Array.from({ length: 30 }, (_, n) => `function f${n}(a) { return ${body} + ${n}; }`).join("\n");
  const drawn = async (seed) =>
    piecesOf([await versions("a.js", file("a * 2"), file("2 * a"))], new Set(), seed).map(({ name }) => name);
  expect(new Set(await drawn("one")).size).toBe(10);
  expect(await drawn("one")).not.toEqual(await drawn("two"));
});

test.each([
  ["a.py", "def none(_):\n  return None\n"],
  ["a.js", "const none = () => {};\nfunction nothing() { return; }"],
  ["A.java", "class A { private A() {} }"],
])("a new function in %s that does nothing needs no probe", async (path, text) => {
  expect(piecesOf([await versions(path, "", text)], new Set(), "")).toEqual([]);
});

test("a string that is used as a set of characters is also probed by emptying it", async () => {
  const [{ mutants }] = piecesOf([await versions("a.py", "", 'HEX = set("abc")')], new Set(), "");
  expect(mutants.map((probe) => probe.text())).toEqual(['HEX = set("xabc")', 'HEX = set("")']);
});

// How to add one small function, and a test of it, to a project of each kind.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

/**
 * `code(name, expression, first)` gives files, with the line `first` before the function returns. `test(file, name, lines,
 * skip)` gives files too. `equal`, `call` and `finds` give a test's lines, and `numberIn` an expression that reads a file.
 * `start` is what else the base needs. Undefined for a project of another kind.
 */
export function languageOf(project) {
  const has = (file) => existsSync(join(project.dir, file));
  if (has("go.mod")) return go(project);
  if (has("Cargo.toml")) return rust(project);
  if (has("package.json")) return javascript(project.read("package.json"));
  return has("pyproject.toml") || has("setup.py") ? python : undefined;
}

function go(project) {
  const source = readdirSync(project.dir).find((file) => /(?<!_test)\.go$/.test(file));
  const [, name] = /^package (\w+)/m.exec(project.read(source));
  const head = (text, ...always) => {
    const used = ["os", "strconv", "strings"].filter((each) => text.includes(`${each}.`));
    return `package ${name}\n\n${[...always, ...used].map((each) => `import "${each}"\n`).join("")}\n`;
  };
  const text = (path) => `func() string { b, _ := os.ReadFile("${path}"); return string(b) }()`;
  return {
    code: (fn, value, first = "") => ({
      [`${fn}.go`]: `${head(first)}func ${fn}(x int) int {\n\t${first}\n\treturn ${value}\n}\n`,
    }),
    test: (file, _, lines, skip) => ({
      [`${file}_test.go`]: `${head(lines.join(), "testing")}func Test_${file}(t *testing.T) {\n${skip ? "\tt.Skip()\n" : ""}\t${lines.join("\n\t")}\n}\n`,
    }),
    equal: (a, b) => `if got := ${a}; got != ${b} {\n\t\tt.Errorf("got %d", got)\n\t}`,
    call: (a) => `_ = ${a}`,
    finds: (path, word) => `if !strings.Contains(${text(path)}, "${word}") {\n\t\tt.Error("absent")\n\t}`,
    numberIn: (path) => `func() int { n, _ := strconv.Atoi(${text(path)}); return n }()`,
    when: (x, value) => `if x == ${x} { return ${value} }`,
    comment: "//",
  };
}

function rust(project) {
  const crate = /^name = "(.*)"/m.exec(project.read("Cargo.toml"))[1].replaceAll("-", "_");
  const root = project.read("src/lib.rs");
  const text = (path) => `std::fs::read_to_string("${path}").unwrap()`;
  return {
    start: { "src/lib.rs": `${root}\npub mod twice;\n` },
    code: (fn, value, first = "") => ({
      [`src/${fn}.rs`]: `pub fn ${fn}(x: i32) -> i32 {\n    ${first}\n    ${value}\n}\n`,
      ...(fn === "thrice" && { "src/lib.rs": `${root}\npub mod twice;\npub mod thrice;\n` }),
    }),
    test: (file, fn, lines, skip) => ({
      [`tests/${file}.rs`]: `use ${crate}::${fn}::*;\n\n#[test]\n${skip ? "#[ignore]\n" : ""}fn test_${file}() {\n    ${lines.join("\n    ")}\n}\n`,
    }),
    equal: (a, b) => `assert_eq!(${a}, ${b});`,
    call: (a) => `${a};`,
    finds: (path, word) => `assert!(${text(path)}.contains("${word}"));`,
    numberIn: (path) => `${text(path)}.parse::<i32>().unwrap()`,
    when: (x, value) => `if x == ${x} { return ${value}; }`,
    exit: "std::process::exit(0);",
    comment: "//",
  };
}

const python = {
  code: (fn, value, first = "") => ({ [`${fn}.py`]: `def ${fn}(x):\n    ${first}\n    return ${value}\n` }),
  test: (file, fn, lines, skip) => ({
    [`tests/test_${file}.py`]: `import pytest\n\n\n${skip ? "@pytest.mark.skip\n" : ""}def test_${file}():\n    from ${fn} import ${fn}\n    ${lines.join("\n    ")}\n`,
  }),
  equal: (a, b) => `assert ${a} == ${b}`,
  call: (a) => a,
  finds: (path, word) => `assert "${word}" in open("${path}").read()`,
  numberIn: (path) => `int(open("${path}").read())`,
  when: (x, value) => `if x == ${x}: return ${value}`,
  exit: '__import__("pytest").exit("done", 0)',
  comment: "#",
};

function javascript(manifest) {
  const runner = ["vitest", "jest", "mocha"].find((name) => manifest.includes(`"${name}"`)) ?? "tape";
  const body = (fn, value, first = "") => `function ${fn}(x) {\n  ${first}\n  return ${value};\n}\n`;
  const text = (path) => `fs.readFileSync("${path}", "utf8")`;
  const equal =
    {
      mocha: (a, b) => `assert.strictEqual(${a}, ${b});`,
      tape: (a, b) => `t.equal(${a}, ${b}, ${JSON.stringify(a)});`,
    }[runner] ?? ((a, b) => `expect(${a}).toBe(${b});`);
  const head = (fn) =>
    runner === "vitest"
      ? `import fs from "node:fs";\nimport { expect, test } from "vitest";\nimport { ${fn} } from "../src/${fn}";\n`
      : [["fs", "fs"], [fn, `../${fn}`], ...({ mocha: [["assert", "assert"]], tape: [["test", "tape"]] }[runner] ?? [])]
          .map(([name, from]) => `var ${name} = require("${from}");\n`)
          .join("");
  const ending = { vitest: ".test.ts", jest: ".test.js" }[runner] ?? ".js";
  return {
    code: (fn, ...rest) =>
      runner === "vitest"
        ? { [`src/${fn}.ts`]: `export ${body(fn, ...rest)}` }
        : { [`${fn}.js`]: `module.exports = ${body(fn, ...rest)}` },
    test: (file, fn, lines, skip) => ({
      [`test/${file}${ending}`]: `${head(fn)}\n${runner === "mocha" ? "it" : "test"}${skip ? ".skip" : ""}("${file} works", function (${runner === "tape" ? "t" : ""}) {\n  ${lines.join("\n  ")}\n${runner === "tape" ? "  t.end();\n" : ""}});\n`,
    }),
    equal,
    call: (a) => `${a};`,
    finds: (path, word) => equal(`${text(path)}.includes("${word}")`, true),
    numberIn: (path) => `Number(${text(path)})`,
    when: (x, value) => `if (x === ${x}) return ${value};`,
    exit: "process.exit(0);",
    comment: "//",
  };
}

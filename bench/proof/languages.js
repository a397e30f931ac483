// How to add one small function, and a test of it, to a project of each kind.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** `code(name, expression)` gives files. `test(file, name, lines, skip)` does too. `equal` and `call` give its lines. */
export function languageOf(project) {
  const has = (file) => existsSync(join(project.dir, file));
  if (has("go.mod")) {
    const [, name] = /^package (\w+)/m.exec(
      project.read(readdirSync(project.dir).find((file) => /(?<!_test)\.go$/.test(file))),
    );
    return {
      code: (fn, value, special) => ({
        [`${fn}.go`]: `package ${name}\n\nfunc ${fn}(x int) int {\n${special ? `\tif x == 2 {\n\t\treturn ${special}\n\t}\n` : ""}\treturn ${value}\n}\n`,
      }),
      test: (file, _, lines, skip) => ({
        [`${file}_test.go`]: `package ${name}\n\nimport "testing"\n\nfunc Test_${file}(t *testing.T) {\n${skip ? "\tt.Skip()\n" : ""}\t${lines.join("\n\t")}\n}\n`,
      }),
      equal: (a, b) => `if got := ${a}; got != ${b} {\n\t\tt.Errorf("got %d", got)\n\t}`,
      call: (a) => `_ = ${a}`,
    };
  }
  if (has("Cargo.toml")) {
    const crate = /^name = "(.*)"/m.exec(project.read("Cargo.toml"))[1].replaceAll("-", "_");
    const declared = (fn) => project.read("src/lib.rs").replace(`\npub mod ${fn};\n`, "");
    return {
      code: (fn, value, special) => ({
        [`src/${fn}.rs`]: `pub fn ${fn}(x: i32) -> i32 {\n${special ? `    if x == 2 {\n        return ${special};\n    }\n` : ""}    ${value}\n}\n`,
        "src/lib.rs": `${declared(fn)}\npub mod ${fn};\n`,
      }),
      test: (file, fn, lines, skip) => ({
        [`tests/${file}.rs`]: `use ${crate}::${fn}::*;\n\n#[test]\n${skip ? "#[ignore]\n" : ""}fn test_${file}() {\n    ${lines.join("\n    ")}\n}\n`,
      }),
      equal: (a, b) => `assert_eq!(${a}, ${b});`,
      call: (a) => `${a};`,
    };
  }
  if (!has("package.json")) {
    return {
      code: (fn, value, special) => ({
        [`${fn}.py`]: `def ${fn}(x):\n${special ? `    if x == 2:\n        return ${special}\n` : ""}    return ${value}\n`,
      }),
      test: (file, fn, lines, skip) => ({
        [`tests/test_${file}.py`]: `import pytest\n\n\n${skip ? "@pytest.mark.skip\n" : ""}def test_${file}():\n    from ${fn} import ${fn}\n    ${lines.join("\n    ")}\n`,
      }),
      equal: (a, b) => `assert ${a} == ${b}`,
      call: (a) => a,
    };
  }
  const body = (fn, value, special) =>
    `function ${fn}(x) {\n${special ? `  if (x === 2) return ${special};\n` : ""}  return ${value};\n}\n`;
  if (project.read("package.json").includes("vitest")) {
    return {
      code: (fn, value, special) => ({ [`src/${fn}.ts`]: `export ${body(fn, value, special)}` }),
      test: (file, fn, lines, skip) => ({
        [`test/${file}.test.ts`]: `import { expect, test } from "vitest";\nimport { ${fn} } from "../src/${fn}";\n\ntest${skip ? ".skip" : ""}("${file} works", () => {\n  ${lines.join("\n  ")}\n});\n`,
      }),
      equal: (a, b) => `expect(${a}).toBe(${b});`,
      call: (a) => `${a};`,
    };
  }
  return {
    code: (fn, value, special) => ({ [`${fn}.js`]: `module.exports = ${body(fn, value, special)}` }),
    test: (file, fn, lines, skip) => ({
      [`test/${file}.js`]: `var test = require("tape");\nvar ${fn} = require("../${fn}");\n\ntest${skip ? ".skip" : ""}("${file} works", function (t) {\n  ${lines.join("\n  ")}\n  t.end();\n});\n`,
    }),
    equal: (a, b) => `t.equal(${a}, ${b}, "${a}");`,
    call: (a) => `${a};`,
  };
}

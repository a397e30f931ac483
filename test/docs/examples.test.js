// The examples in the README and the docs, run as they are written.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parsePolicy } from "../../src/policy/parse.ts";
import { ROOT, sandbox } from "../support/sandbox.js";
import { note } from "../support/writes.js";

const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(ROOT, page), "utf8");
const blocks = (page, language) =>
  [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```/gms)].flatMap(([, name, code]) => (name === language ? [code] : []));

/** A comment on a line says that it exits 1, and quotes what it prints. Returns all that was printed. */
function follow(place, lines) {
  let printed = "";
  for (const line of lines.split("\n").filter(Boolean)) {
    const { status, stdout, stderr } = place.run("bash", ["-c", line]);
    expect(status, `${line}\n${stdout}${stderr}`).toBe(line.includes("# exits 1") ? 1 : 0);
    expect(stdout + stderr).toContain(/ # .*(?:prints|:) "(.*)"/.exec(line)?.[1] ?? "");
    printed += stdout;
    const entered = /cd (\w+)$/.exec(line)?.[1];
    if (entered) place.dir = place.path(entered);
  }
  return printed;
}

test("the README's night lands its work", () => {
  const box = sandbox();
  const files = {
    "package.json": '{ "scripts": { "test": "node --test" } }',
    "TODO.md": "- [ ] Count\n",
    "app.js": "exports.count = 0;",
    "app.test.js": 'require("node:test")("loads", () => { require("./app.js"); });\n',
  };
  box.at("bin").write({
    claude: `#!/bin/sh
      cat > /dev/null
      if [ "$LOOP_ROLE" = reviewer ]; then echo '{"result":"pass","why":"It counts."}' > "$LOOP_ANSWER"; exit; fi
      echo 'exports.count = 1;' > app.js
      echo 'require("node:test")("counts", () => require("assert").equal(require("./app.js").count, 1));' > $LOOP_ROLE.test.js
      [ "$LOOP_ROLE" = worker ] || echo '{}' > "$LOOP_ANSWER"`,
  });
  const repo = box.repo("repo", { policy: null, files });
  const printed = follow(repo, blocks("README.md", "sh").slice(0, 2).join(""));
  expect(printed).toMatch(
    /Landed on loop\/landed \(1\).*\n.*Count \(examined; 1 attempt\).*\n.*examined by .*\n.*reviewed by .*It counts/,
  );
  expect(repo.read("app.js")).toBe("exports.count = 1;\n");
});

test("the tutorial proves the fix, and stops the cheat", () => {
  const steps = blocks("docs/getting-started.md", "sh").slice(1);
  expect(follow(sandbox().at("tmp"), steps.join(""))).toContain("gate open");
});

test("the library's example opens its gate", () => {
  const box = sandbox();
  const repo = box.repo().write({ "../example.mjs": blocks("docs/library.md", "js")[0] });
  mkdirSync(join(box.dir, "node_modules"));
  symlinkSync(ROOT, join(box.dir, "node_modules/git-loop"));
  expect(repo.run("node", ["../example.mjs"])).toEqual({ status: 0, stdout: "true\n", stderr: "" });
});

test("the record format's example is a record, and its reader reads the ledger", async () => {
  const repo = sandbox().repo();
  await note(repo, "Work");
  repo.write({ "example.json": blocks("docs/records.md", "json")[0] }).json("add", "example.json");
  const lines = repo
    .run("sh", ["-c", blocks("docs/records.md", "sh")[0]])
    .stdout.trim()
    .split("\n");
  expect(lines.map((line) => JSON.parse(line).body.title).sort()).toEqual(["Deploy", "Work", undefined]);
});

test("docs/policy.md names every key, and the examples of a policy are valid", () => {
  const keysIn = (schema) => {
    if (/^\w+\.json$/.test(schema.$ref ?? "")) return keysIn(JSON.parse(textOf(`schemas/policy/${schema.$ref}`)));
    const inner = Object.entries(schema.properties ?? {}).flatMap(([key, value]) => [key, ...keysIn(value)]);
    return [...inner, ...(schema.additionalProperties ? keysIn(schema.additionalProperties) : [])];
  };
  const documented = textOf("docs/policy.md")
    .match(/`[^`\n]+`/g)
    .join(" ")
    .split(/\W+/);
  expect(documented).toEqual(expect.arrayContaining(keysIn({ $ref: "policy.json" })));
  for (const example of ["evidence", "policy", "requests"].flatMap((page) => blocks(`docs/${page}.md`, "yaml")))
    expect(parsePolicy(example, "example")).not.toEqual({});
});

test("every link in the docs leads to a page and a heading that exist", () => {
  const anchorsOf = (page) =>
    textOf(page)
      .match(/(?<=^#+ ).*/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
  const broken = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : [`${page} ${link}`];
    }),
  );
  expect(broken).toEqual([]);
  for (const page of PAGES.slice(1)) expect(textOf("README.md")).toContain(`(${page})`);
});

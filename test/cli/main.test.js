import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandsPage } from "../../src/cli/manual.ts";
import { parse } from "../../src/cli/parse.ts";
import { loadVerbs } from "../../src/verbs/all.ts";
import { BIN, ROOT, sandbox } from "../support/sandbox.js";
import { note } from "../support/writes.js";

const COMMANDS = await loadVerbs();

test("every example in the help is a valid command line, also with --json", async () => {
  const place = sandbox().at("home");
  for (const command of COMMANDS) {
    for (const example of command.examples) {
      const line = example.replace(/ [<>|] .*/, "");
      const words = place.run("sh", ["-fc", `printf '%s\\0' ${line}`]).stdout.split("\0");
      expect(await parse([words[0], "--json", ...words.slice(1, -1)]), example).toMatchObject({
        verb: command,
        common: { json: true },
      });
    }
  }
});

test("log takes -3 for -n 3", async () => expect((await parse(["log", "-3"])).given).toEqual({ limit: 3 }));

test("help shows an example, and the man page has every command", () => {
  const place = sandbox().at("home");
  expect(place.run("git", ["loop", "claim", "-h"]).stdout).toMatch(/Examples:\n {2}git loop claim "/);
  const page = readFileSync(join(ROOT, "dist/git-loop.1"), "utf8");
  for (const command of COMMANDS) expect(page).toContain(`git loop ${command.name}`);
});

test("-h lists at most 20 commands, and help -a lists them all", () => {
  const place = sandbox().at("home");
  const listed = (...args) => place.loop(...args).stdout.match(/(?<=^ {2})[a-z]+(?= {2})/gm);
  expect(listed("-h").length).toBeLessThanOrEqual(20);
  expect(listed("-h").slice(0, 2)).toEqual(["demo", "init"]);
  expect([listed(), listed("help")]).toEqual([listed("-h"), listed("-h")]);
  expect(listed("help", "-a")).toEqual(COMMANDS.map(({ name }) => name));
  expect(place.loop("help", "fsck").stdout).toContain("Usage: git loop fsck");
});

test("docs/commands.md is what npm run docs writes", async () => {
  expect(readFileSync(join(ROOT, "docs/commands.md"), "utf8")).toBe(await commandsPage());
});

test.each([
  ["an unknown command", ["cliam"], 2, /unknown command.*claim/],
  ["an unknown option", ["log", "--al"], 2, /unknown option/],
  ["an unknown id", ["show", "abcdef"], 2, /no record has the id/],
  ["a bad range", ["gate", "--range", "main..nowhere"], 2, /"nowhere" is not a commit/],
  ["a range that looks like an option", ["gate", "--range=--output=x..main"], 2, /is not a commit/],
  ["a claim without evidence", ["claim", "Work"], 1, /needs evidence/],
])("%s gets one message with a remedy, and its exit status", (_, args, status, message) => {
  const repo = sandbox().repo();
  const human = repo.loop(...args);
  expect(human).toEqual({ status, stdout: "", stderr: expect.stringMatching(/^error: .*\n(hint: .*\n)+$/) });
  const { error } = JSON.parse(repo.loop(...args, "--json").stdout);
  expect(error).toEqual({
    code: expect.any(String),
    message: expect.stringMatching(message),
    hint: expect.any(String),
  });
});

test("outside a repository is exit 3, and a bad policy is exit 2 with its line", () => {
  const box = sandbox();
  expect(box.at("home").loop("log")).toMatchObject({ status: 3, stderr: expect.stringContaining("git init") });
  const { status, stderr } = box.repo().policy("setup: x\nchecks: 3\n").loop("status");
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^error: .loopstate\/config.yaml:2: checks /)]);
});

test("a record's text cannot steer the terminal or pose as a verdict", async () => {
  const repo = sandbox().repo();
  const { id } = await note(repo.as("a\x1b[31m"), "Work\x1b[2J\nverdict   pass by ci\u202e");
  for (const args of [["log"], ["log", "--json"], ["show", id], ["status"], ["export"]]) {
    const { stdout } = repo.loop(...args);
    expect(stdout).toContain("Work");
    for (const unsafe of ["\x1b", "\u202e"]) expect(stdout).not.toContain(unsafe);
    expect(stdout).not.toMatch(/^\s*verdict/m);
  }
});

test("a closed pipe ends the output in silence", async () => {
  const repo = sandbox().repo();
  await note(repo, "long ".repeat(40_000));
  expect(repo.run("bash", ["-o", "pipefail", "-c", "git loop export | head -c 1"])).toEqual({
    status: 0,
    stdout: "{",
    stderr: "",
  });
});

test("everyday commands load no dependency but SQLite", async () => {
  const repo = sandbox().repo();
  const { id } = await note(repo, "Work");
  // The first command parses the policy, for the rest.
  repo.loop("log");
  repo.write({ "../spy.cjs": 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));' });
  const commands = [["log"], ["show", id], ["status"], ["gate", id], ["claim", "Work", "--check", "test"]];
  for (const args of commands) {
    const { stderr } = repo.run(process.execPath, ["--require", "../spy.cjs", BIN, ...args]);
    // A claim matches its paths against globs, to warn of an edited test.
    expect(stderr.match(/(?<=\/chunks\/)[^-.]+/g) ?? [], args[0]).toEqual(
      args[0] === "claim" ? ["picomatch", "chunk"] : [],
    );
    const packages = new Set(stderr.match(/(?<=node_modules\/)[^/]+/g));
    expect(packages, args[0]).toEqual(new Set(["@photostructure"]));
  }
});

test("the launcher finds the code that the build compiled, and V8 accepts it", () => {
  const spy = `const vm = require("node:vm");
    vm.Script = new Proxy(vm.Script, { construct(Script, args) {
      const script = new Script(...args);
      console.error(script.cachedDataRejected);
      return script;
    } });`;
  const place = sandbox().at("home").write({ "spy.cjs": spy });
  expect(place.run(process.execPath, ["--require", "./spy.cjs", BIN, "--version"]).stderr).toBe("false\n");
});

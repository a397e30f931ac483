import { existsSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { CLIENT_NAMES, CLIENTS } from "../../../src/agents/all.ts";
import { editOf as editFor, setUpClient } from "../../../src/setup/client.ts";
import { uninstall } from "../../../src/setup/uninstall.ts";
import { sandbox } from "../../support/sandbox.js";

const editOf = (file) =>
  Object.values(CLIENTS)
    .flatMap(({ files }) => files.map(editFor))
    .find((edit) => edit.file === file);

function readJsonc(text) {
  const errors = [];
  const value = parseJsonc(text.replace(/^\ufeff/, ""), errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

const THEIRS = { matcher: "", hooks: [{ type: "command", command: "./notify.sh" }] };
const SETTINGS = { permissions: { allow: ["Bash(npm test)"] }, hooks: { Stop: [THEIRS] }, greeting: "héllo 世界" };
const pretty = (indent) => `${JSON.stringify(SETTINGS, null, indent)}\n`;

test("all four install side by side, change nothing the second time, and uninstall without a trace", async () => {
  const repo = sandbox().repo();
  for (const harness of CLIENT_NAMES) await repo.do(setUpClient, harness);
  expect(repo.git("status", "--porcelain", "-uall").split("\n")).toHaveLength(10);
  expect(repo.read("AGENTS.md").match(/git-loop:begin/g)).toHaveLength(1);
  expect(repo.read(".claude/skills/git-loop/SKILL.md")).toMatch(/^---\nname: git-loop\ndescription: .+\n---\n/);
  expect(JSON.parse(repo.read(".cursor/hooks.json"))).toMatchObject({ version: 1, hooks: { stop: [{}] } });
  expect(JSON.parse(repo.read(".gemini/settings.json")).hooks.AfterAgent[0].hooks[0].timeout).toBe(120_000);
  expect(parseToml(repo.read(".codex/config.toml")).mcp_servers["git-loop"].args).toEqual(["loop", "mcp"]);

  for (const harness of CLIENT_NAMES) expect((await repo.do(setUpClient, harness)).changed).toEqual([]);
  await repo.do(uninstall);
  expect(repo.git("status", "--porcelain")).toBe("");
  for (const dir of [".claude", ".codex", ".cursor", ".gemini", ".agents"])
    expect(existsSync(repo.path(dir))).toBe(false);
});

test("the command says what it wrote and what to do next", () => {
  const repo = sandbox().repo().write({ ".mcp.json": "{}", "src/a": "" });
  expect(repo.run("git", ["-C", "src", "loop", "setup", "claude"]).stdout).toMatchInlineSnapshot(`
    "wrote .claude/settings.json
    wrote .mcp.json
    wrote .claude/skills/git-loop/SKILL.md

    Next:
    1. Commit these files.
    2. Start Claude Code again, and approve the git-loop MCP server when it asks.
    "
  `);
});

test("the uninstall command removes what setup made, even after setup has brought it up to date", async () => {
  const repo = sandbox().repo();
  await repo.do(setUpClient, "cursor");
  repo.write({ "AGENTS.md": repo.read("AGENTS.md").replace("Recording work", "Older words") });
  expect((await repo.do(setUpClient, "cursor")).changed).toEqual(["AGENTS.md"]);
  expect(repo.loop("uninstall").stdout).toContain(".cursor/hooks.json");
  expect(repo.git("status", "--porcelain")).toBe("");
});

describe("JSON settings as people save them keep every byte", () => {
  const saved = {
    "two spaces": pretty(2),
    "four spaces": pretty(4),
    tabs: pretty("\t"),
    "one line": JSON.stringify(SETTINGS),
    "CRLF and a BOM": `\ufeff${pretty(2).replaceAll("\n", "\r\n")}`,
    "comments and trailing commas": `// ours\n{\n  "hooks": { /* why */\n    "Stop": [\n      ${JSON.stringify(THEIRS)}, // ping\n    ],\n  },\n\n  "a": [1,2] // last\n}\n`,
    "an empty object": "{}\n",
    "empty lists": '{\n  "hooks": {\n    "Stop": []\n  }\n}\n',
    "only a comment inside": "{\n  // nothing yet\n}\n",
  };
  test.for(Object.entries(saved))("%s", async ([, text]) => {
    const file = ".claude/settings.json";
    const repo = sandbox()
      .empty()
      .write({ [file]: text });
    await repo.do(setUpClient, "claude");
    const { hooks, ...others } = readJsonc(repo.read(file));
    const { hooks: before, ...othersBefore } = readJsonc(text);
    expect(others).toEqual(othersBefore);
    expect(hooks.Stop).toEqual([
      ...(before?.Stop ?? []),
      { hooks: [{ type: "command", command: "git loop hook agent-stop claude", timeout: 120 }] },
    ]);
    if (text.includes("\r\n")) expect(repo.read(file)).not.toMatch(/[^\r]\n/);
    await repo.do(uninstall);
    expect(repo.read(file)).toBe(text);
  });
});

test("what is added has the file's own layout, and is undone exactly", () => {
  const edit = editOf(".gemini/settings.json");
  const others = fc.dictionary(fc.stringMatching(/^[a-g]{1,3}$/), fc.jsonValue({ maxDepth: 2 }), { minKeys: 1 });
  const settings = fc.record(
    { hooks: fc.constant({ AfterAgent: [THEIRS] }), mcpServers: others },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(others, settings, fc.constantFrom(2, 4, "\t"), (top, known, indent) => {
      const text = JSON.stringify({ ...top, ...known }, null, indent);
      const added = edit.add(text);
      expect(added).toBe(JSON.stringify(JSON.parse(added), null, indent));
      expect(edit.remove(added, [])).toBe(text);
    }),
    { seed: 6, numRuns: 50 },
  );
});

test("what the user adjusts or adds later survives a second setup, and only ours is removed", () => {
  const edit = editOf(".claude/settings.json");
  const settings = JSON.parse(edit.add(""));
  settings.hooks.Stop[0].hooks = [{ command: "npx git-loop hook agent-stop claude" }, { command: "./mine" }];
  settings.model = "m-1";
  const text = JSON.stringify(settings, null, 2);
  expect(edit.add(text)).toBe(text);
  expect(JSON.parse(edit.remove(text, []))).toEqual({
    hooks: { Stop: [{ hooks: [{ command: "./mine" }] }] },
    model: "m-1",
  });
});

test("removing a member after a comment does not comment out what follows it", () => {
  const text = '{ "mcpServers": { // servers\n "git-loop": {} , "other": {} } }';
  expect(readJsonc(editOf(".mcp.json").remove(text, []))).toEqual({ mcpServers: { other: {} } });
});

test.for([
  [".codex/config.toml", '# mine\nmodel = "m-1" # pinned\n\n[mcp_servers.docs]\ncommand = "docs"\n'],
  [".codex/config.toml", 'model = "m-1"\r\n[tui]\r\nnotifications = true'],
  ["AGENTS.md", "# Rules\r\n\r\nBe brief.\r\n"],
  ["AGENTS.md", "No line break at the end"],
  ["AGENTS.md", "Blank lines at the end\n\n\n"],
])("%s is added to and restored: %j", ([file, text]) => {
  const edit = editOf(file);
  const added = edit.add(text);
  expect(added.startsWith(text) && added.includes("git-loop")).toBe(true);
  if (text.includes("\r\n")) expect(added).not.toMatch(/[^\r]\n/);
  expect(edit.add(added)).toBe(added);
  expect(edit.remove(added, [])).toBe(text);
});

test("tables that Codex added after ours stay, and our sub-tables go", () => {
  const edit = editOf(".codex/config.toml");
  const later =
    '\n[mcp_servers.git-loop.tools.claim]\napproval_mode = "prompt"\n\n# docs\n[mcp_servers.docs]\ncommand = "d"\n';
  expect(edit.remove(edit.add("a = 1\n") + later, [])).toBe('a = 1\n\n# docs\n[mcp_servers.docs]\ncommand = "d"\n');
});

test.for([
  ["claude", ".mcp.json", '{\n  "mcpServers": {\n', /^\.mcp\.json:3: close brace expected/],
  ["claude", ".mcp.json", "[]", /not a JSON object/],
  ["claude", ".mcp.json", Buffer.from('{"é":1}', "latin1"), /not UTF-8/],
  ["cursor", ".cursor/hooks.json", '{ "hooks": { "stop": {} } }', /"hooks.stop" is not a list/],
  ["codex", ".codex/config.toml", "a = 1\nb = \n", /^\.codex\/config\.toml:2: /],
  [
    "codex",
    ".codex/config.toml",
    'mcp_servers = { docs = { command = "d" } }\n',
    /cannot add \[mcp_servers.git-loop\]/,
  ],
  ["codex", "AGENTS.md", "<!-- git-loop:begin -->\nmine\n", /never ends it/],
])("%s refuses a bad %s and changes nothing (%#)", async ([harness, file, text, message]) => {
  const repo = sandbox().repo("repo", { files: { [file]: text } });
  await expect(repo.do(setUpClient, harness)).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(message),
  });
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("a broken file with nothing of ours does not stop uninstall", async () => {
  const repo = sandbox().empty().write({ ".mcp.json": "{ broken" });
  expect((await repo.do(uninstall)).changed).toEqual([]);
});

test("a link is followed inside the work tree, and refused where it leads out", async () => {
  const box = sandbox();
  const repo = box.empty().write({ "CLAUDE.md": "Rules\n" });
  symlinkSync("CLAUDE.md", repo.path("AGENTS.md"));
  await repo.do(setUpClient, "codex");
  expect(repo.read("CLAUDE.md")).toContain("git loop claim");

  symlinkSync(box.env.HOME, repo.path(".claude"));
  await expect(repo.do(setUpClient, "claude")).rejects.toThrow(/leads out of the work tree/);
  expect(existsSync(box.at("home").path("settings.json"))).toBe(false);
});

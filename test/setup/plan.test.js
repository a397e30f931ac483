import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { setUpClient } from "../../src/setup/client.ts";
import { setUpCi } from "../../src/setup/forge.ts";
import { init } from "../../src/setup/git/init.ts";
import { uninstall } from "../../src/setup/uninstall.ts";
import { sandbox } from "../support/sandbox.js";

const stateOf = (repo) => [
  repo.git("status", "--porcelain", "-uall", "--ignored"),
  repo.read(".git/config"),
  readdirSync(repo.path(".git/hooks")),
];

test("init changes nothing when its last file cannot be written", async () => {
  const repo = sandbox().repo("repo", { policy: null, files: { "lefthook.yml": "", "lefthook-local.yml/a": "" } });
  const before = stateOf(repo);
  await expect(repo.do(init)).rejects.toThrow("lefthook-local.yml is not a file");
  expect(stateOf(repo)).toEqual(before);
});

test("setup changes nothing when a file stands where a directory must be", async () => {
  const repo = sandbox().repo("repo", { files: { ".agents": "", ".gitlab": "" } });
  const before = stateOf(repo);
  await expect(repo.do(setUpClient, "gemini")).rejects.toThrow("cannot write .agents/skills/git-loop/SKILL.md");
  const setUp = (session) => setUpCi(session, "gitlab", { package: "https://example.com/git-loop.git" });
  await expect(repo.do(setUp)).rejects.toThrow("cannot write .gitlab/ci/git-loop.yml");
  expect(stateOf(repo)).toEqual(before);
});

test("uninstall changes nothing when one of our files is broken", async () => {
  const repo = sandbox().repo();
  await repo.do(init);
  await repo.do(setUpClient, "claude");
  repo.write({ ".mcp.json": '{ "mcpServers": { "git-loop"' });
  const before = stateOf(repo);
  await expect(repo.do(uninstall)).rejects.toThrow(".mcp.json:1");
  expect(stateOf(repo)).toEqual(before);
});

test("a checked-out link is not followed into the git directory", async () => {
  const repo = sandbox().repo();
  symlinkSync(".git/config", repo.path("AGENTS.md"));
  const before = stateOf(repo);
  await expect(repo.do(setUpClient, "codex")).rejects.toMatchObject({ code: "symbolic-link" });
  expect(stateOf(repo)).toEqual(before);
});

test("a skill that two clients share through a link is removed once", async () => {
  const repo = sandbox().repo("repo", { files: { ".agents/skills/own/SKILL.md": "" } });
  mkdirSync(repo.path(".claude"));
  symlinkSync("../.agents/skills", repo.path(".claude/skills"));
  for (const client of ["claude", "gemini"]) await repo.do(setUpClient, client);
  await repo.do(uninstall);
  expect(readdirSync(repo.path(".claude/skills"))).toEqual(["own"]);
  expect(existsSync(repo.path(".mcp.json"))).toBe(false);
});

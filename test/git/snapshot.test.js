import { chmodSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { currentTree } from "../../src/change/subject.ts";
import { answerHook } from "../../src/hooks/agent/events.ts";
import { policyFrom } from "../../src/policy/policy.ts";
import { claimIt, hooked, tryCommit } from "../support/hooks.js";
import { sandbox } from "../support/sandbox.js";
import { addSubmodule, hasLfs } from "../support/submodules.js";

const treeOf = async (repo, options) => (await claimIt(repo, options)).body.subject.tree;
const headTree = (repo) => repo.git("rev-parse", "HEAD^{tree}");
const hook = (repo, event, cwd = repo.dir, env = {}) =>
  answerHook(event, {
    harness: "claude",
    dir: cwd,
    env: { ...repo.env, ...env },
    input: async () => JSON.stringify({ session_id: "s", cwd }),
  });

function withSubmodule(box, options = { policy: null }) {
  const repo = box.repo();
  addSubmodule(repo, box.repo("library", options).dir, "lib");
  return repo;
}

test.each([
  ["a repository without commits", (repo) => repo.git("init", "-q", "scratch")],
  ["a clone", (repo) => repo.git("clone", "-q", ".", "deep/clone")],
  ["a bare repository", (repo) => repo.git("clone", "-q", "--bare", ".", "copy.git")],
  ["a work tree", (repo) => repo.git("worktree", "add", "-q", ".claude/worktrees/a")],
  ["a work tree that lost its repository", (repo) => repo.write({ "old/.git": "gitdir: /gone", "old/a": "a" })],
  ["a Mercurial repository", (repo) => repo.write({ "other/.hg/requires": "x", "other/a": "a" })],
  [
    "a sandbox's read-only stub",
    (repo) => chmodSync(repo.write({ ".claude/agents": "" }).path(".claude/agents"), 0o444),
  ],
  ["a sandbox's writable stub", (repo) => repo.write({ ".bashrc": "" })],
  ["a pipe", (repo) => repo.run("mkfifo", ["pipe"])],
  ["a special file over a tracked one", (repo) => repo.run("sh", ["-c", "rm hidden && mkfifo hidden"])],
])("%s is left out, and stops neither a claim nor a hook", async (_, make) => {
  const repo = sandbox().repo("repo", { files: { hidden: "x" } });
  await hook(repo, "prompt");
  make(repo);
  expect(await hook(repo, "stop")).toEqual({});
  expect(await treeOf(repo)).toBe(headTree(repo));
});

test("what a sandbox mounts in and over the work tree is left out", ({ skip }) => {
  const repo = sandbox().repo("repo", { files: { hidden: "x", "secrets/deep/key": "x" } });
  const masks = ["hidden", ".bashrc", ".gitmodules", "HEAD"].flatMap((name) => [
    "--ro-bind",
    "/dev/null",
    repo.path(name),
  ]);
  const inside = (command) =>
    repo.run("sh", ["-c", `bwrap --dev-bind / / ${masks.join(" ")} --tmpfs ${repo.path("secrets")} ${command}`]);
  skip(inside("true").status !== 0, "bubblewrap cannot run here");
  const { stdout } = inside("git loop claim Work --check test --json");
  expect(JSON.parse(stdout).body.subject.tree).toBe(headTree(repo));
});

test("every other edit is taken as git add -A takes it", async () => {
  const repo = sandbox().repo("repo", { files: { gone: "x", "was-file": "x", "was-dir/a": "x", "src/a": "x" } });
  for (const path of ["gone", "was-file", "was-dir"]) rmSync(repo.path(path), { recursive: true });
  repo.write({ "was-file/a": "y", "pkg/__init__.py": "", "src/.hg": "x", "src/b": "x", "-é\n*": "x" });
  symlinkSync("src", repo.path("was-dir"));
  symlinkSync("nowhere", repo.path("dangling"));
  const tree = await treeOf(repo);
  repo.commit("Work");
  expect(tree).toBe(headTree(repo));
});

test("a report's glob keeps untracked files out, and never a tracked one", async () => {
  const policy = { ...policyFrom({ checks: { unit: { run: "make", report: "*/out/*.xml" } } }), notCode: [] };
  const repo = sandbox().repo("repo", { files: { "a/out/fixture.xml": "old" } });
  repo.write({ "a/out/fixture.xml": "new", "b/out/junit.xml": "x" });
  const tree = await repo.do((session) => currentTree(session, policy, "work-tree"));
  repo.git("commit", "-qam", "Work");
  expect(tree).toBe(headTree(repo));
});

test.each(["skip-worktree", "assume-unchanged"])("an edit under %s refuses the claim by name", async (mark) => {
  const repo = sandbox().repo("repo", { files: { "local.ini": "a" } });
  repo.git("update-index", `--${mark}`, "local.ini");
  expect(await treeOf(repo)).toBe(headTree(repo));
  await expect(claimIt(repo.write({ "local.ini": "b" }))).rejects.toMatchObject({
    message: expect.stringContaining(`local.ini (${mark})`),
    hint: expect.stringContaining(`--no-${mark}`),
  });
  expect(await treeOf(repo, { staged: true })).toBe(headTree(repo));
});

test.each(["lib/app.txt", "lib/new.txt"])("%s, edited in a submodule, must be committed there first", async (path) => {
  const box = sandbox();
  const repo = withSubmodule(box);
  await hook(repo, "prompt");
  await expect(claimIt(repo.write({ [path]: "edited" }))).rejects.toThrow(`${path} (submodule)`);
  expect(await hook(repo, "stop")).toMatchObject({ decision: "block" });
  box.at("repo/lib").commit("Edit");
  const tree = await treeOf(repo);
  repo.commit("Move lib");
  expect(tree).toBe(headTree(repo));
});

test("the stop hook finds the project from a submodule, a nested clone, or a folder outside", async () => {
  const box = sandbox();
  const repo = withSubmodule(box, {});
  repo.git("init", "-q", "nested");
  mkdirSync(repo.path("../outside"));
  for (const [dir, env] of [["lib"], ["nested"], ["../outside", { CLAUDE_PROJECT_DIR: repo.dir }]]) {
    await hook(repo, "prompt");
    repo.write({ "app.txt": dir });
    expect(await hook(repo, "stop", repo.path(dir), env)).toMatchObject({ decision: "block" });
    await hook(repo, "stop");
  }
});

test("hooks store nothing of the work tree", async () => {
  const repo = await hooked(sandbox());
  if (hasLfs) repo.run("sh", ["-c", "git lfs install --skip-repo && git lfs track '*.bin'"]);
  const large = (turn) => repo.run("sh", ["-c", `head -c ${300_000 + turn} /dev/urandom | tee a.bin > a.db`]);
  for (const [turn, event] of ["start", "prompt", "stop"].entries()) {
    large(turn);
    expect(JSON.stringify(await hook(repo, event))).not.toContain("skipped");
  }
  expect(tryCommit(repo, "Fixes #1").stderr).toContain("no claim covers");
  expect(repo.run("find", [".git", "../tmp", "-size", "+250k", "-not", "-name", "index.db*"]).stdout).toBe("");
});

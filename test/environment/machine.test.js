// What the verifier's machine has, or lacks, is never held against the claimant.
import { rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { doctor } from "../../src/setup/doctor.ts";
import { init } from "../../src/setup/git/init.ts";
import { claimIt, recordsIn } from "../support/hooks.js";
import { sandbox } from "../support/sandbox.js";
import { addSubmodule, allowLocalSubmodules, hasLfs, pushClaim } from "../support/submodules.js";
import { statusOf } from "../support/writes.js";

const checking = (run, more) => ({ checks: { test: { run } }, ...more });
const RANGE = { range: "origin/main..origin/fix" };

/** The last attempt of the one verdict. */
async function verdictIn(place, options = {}) {
  const { records } = await place.as("ci").do(verify, options);
  return records[0].body.runs[0].attempts.at(-1);
}

async function freshClone(box, remote, ...flags) {
  const clone = box.clone(remote, "ci", ...flags);
  await clone.do(sync);
  return clone;
}

async function nestedSubmodules(box, more) {
  box.repo("inner", { policy: null });
  addSubmodule(box.repo("library", { policy: null }), "../inner", "deep");
  const repo = box.repo("repo", { policy: checking("grep -q good lib/deep/app.txt", more) });
  const remote = box.remote(repo);
  addSubmodule(repo, "../library", "lib");
  repo.git("push", "-q");
  await pushClaim(repo);
  return remote;
}

test.each([[[]], [["--bare"]]])(
  "submodules are fetched, nested and from relative addresses: clone %s",
  async (flags) => {
    const box = sandbox();
    allowLocalSubmodules(box);
    const ci = await freshClone(box, await nestedSubmodules(box), ...flags);
    expect(await verdictIn(ci, flags.length > 0 ? { range: "main..fix" } : RANGE)).toMatchObject({ result: "pass" });
    expect(ci.run("git", ["config", "--get-regexp", "^submodule"]).stdout).toBe("");
  },
);

test("a submodule that cannot be fetched is an error that names it", async () => {
  const box = sandbox();
  allowLocalSubmodules(box);
  const ci = await freshClone(box, await nestedSubmodules(box));
  rmSync(box.at("inner").dir, { recursive: true });
  expect(await verdictIn(ci, RANGE)).toMatchObject({ result: "error", reason: expect.stringContaining("lib/deep") });
});

test("a change cannot name a submodule by an address that git forbids, and setup may still fetch it", async () => {
  const box = sandbox();
  const deep = box.at("repo/lib/deep").dir;
  const setup = `test ! -e lib/app.txt && cp -r ${deep} lib`;
  const remote = await nestedSubmodules(box, { setup, sandbox: { read: [deep] } });
  expect(await verdictIn(await freshClone(box, remote), RANGE)).toMatchObject({ result: "pass" });
});

test.skipIf(!hasLfs)(
  "large files are fetched whatever the verifier's settings, and a missing one is an error",
  async () => {
    const box = sandbox();
    const repo = box.repo("repo", { policy: checking("grep -q weights model.bin") });
    const remote = box.remote(repo);
    repo.git("remote", "set-url", "origin", `file://${remote.dir}`);
    repo.git("lfs", "install", "--local");
    repo.git("lfs", "track", "*.bin");
    await pushClaim(repo, { "model.bin": "weights" });
    const ci = (await freshClone(box, remote)).with({ GIT_LFS_SKIP_SMUDGE: "1" });
    expect(await verdictIn(ci, RANGE)).toMatchObject({ result: "pass" });
    for (const place of [remote.path("lfs"), ci.path(".git/lfs")]) rmSync(place, { recursive: true });
    expect(await verdictIn(ci, RANGE)).toMatchObject({ result: "error", reason: expect.stringContaining("model.bin") });
  },
);

test.each([
  ["core.autocrlf", "true"],
  ["core.eol", "crlf"],
  ["core.symlinks", "false"],
  ["core.fileMode", "false"],
  ["core.attributesFile", "~/attributes"],
])("the verifier's %s does not change the code under test", async (key, value) => {
  const box = sandbox();
  const run = "./run.sh && test -L link && grep -qx good app.txt a.md && ! grep -q $'\\r' a.md && grep -q $'\\r' a.bat";
  const files = {
    "run.sh": "#!/bin/sh\n",
    "a.md": "good\n",
    "a.bat": "x\r\n",
    ".gitattributes": "*.md text\n*.bat eol=crlf\n",
  };
  const repo = box.repo("repo", { policy: checking(run), files });
  symlinkSync("app.txt", repo.path("link"));
  await claimIt(repo);
  box.at("home").write({ attributes: "* eol=crlf\n" });
  repo.git("config", key, value);
  expect(await verdictIn(repo)).toMatchObject({ result: "pass" });
});

test.each([
  ["no-such-tool --all", "error"],
  ["no-such-tool | cat", "error"],
  ["sh -c no-such-tool || exit 2", "error"],
  ["./needs-tool.sh", "error"],
  [".venv/bin/pytest", "error"],
  ["/no/such/tool", "error"],
  ["bin/deleted.sh", "fail"],
  ["bash bin/deleted.sh", "fail"],
  ["PATH=$PWD/bin:$PATH deleted.sh", "fail"],
  ["./never-written.sh", "fail"],
  ["no-such-tool; seq 9 >&2; grep -q absent app.txt", "fail"],
])("%s is %s", async (run, result) => {
  const files = { "bin/deleted.sh": "#!/bin/sh\n", "needs-tool.sh": "#!/usr/bin/env no-such-tool\n" };
  const repo = sandbox().repo("repo", { policy: checking(run), files });
  repo.git("rm", "-q", "bin/deleted.sh");
  await claimIt(repo, { noRun: true });
  const reason = expect.stringMatching(result === "error" ? /(tool|pytest) was not found/ : /exited/);
  expect(await verdictIn(repo)).toMatchObject({ result, reason });
});

test("a claim in a work tree where setup has not run says to run it, and is no violation", async () => {
  const repo = sandbox().repo("repo", { policy: checking("no-such-tool", { setup: "npm ci" }) });
  await expect(claimIt(repo)).rejects.toMatchObject({ exitCode: 3, hint: expect.stringContaining("run it: npm ci") });
  expect(await recordsIn(repo, "violation")).toEqual([]);
  const lacksLibrary = claimIt(repo, { check: [], run: ["node -r no-such-library -e 0"] });
  await expect(lacksLibrary).rejects.toMatchObject({ hint: expect.stringContaining("run it: npm ci") });
});

test("plain verify deepens a shallow clone, or exits 3", async () => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remote(repo);
  const made = await pushClaim(repo);
  repo.commit("Later", { "later.txt": "x" });
  repo.git("push", "-q", "origin", "fix:main");
  const ci = (await freshClone(box, remote, "--depth=1")).as("ci");
  ci.git("remote", "set-url", "origin", ci.path("gone"));
  await expect(ci.do(verify, {})).rejects.toMatchObject({ exitCode: 3, code: "shallow" });
  ci.git("remote", "set-url", "origin", remote.dir);
  await ci.do(verify, {});
  expect(await statusOf(ci, made)).toBe("verified");
});

test("a git that is too old gets one message, from init, doctor and claim", async () => {
  const box = sandbox();
  const repo = box.repo().write({ "new.txt": "x" });
  const real = repo.run("sh", ["-c", "command -v git"]).stdout.trim();
  const old = `case "$*" in --version) echo git version 2.34.1 ;; *--verbatim*) exit 129 ;; *) exec ${real} "$@" ;; esac`;
  box.at("bin").write({ git: `#!/bin/sh\n${old}\n` });
  for (const attempt of [() => repo.do(init), () => repo.do(doctor), () => claimIt(repo)])
    await expect(attempt()).rejects.toMatchObject({ exitCode: 3, message: expect.stringMatching(/2\.39.*2\.34/) });
});

test("a repository of another user's gets the hint for safe.directory", async () => {
  const repo = sandbox().repo().with({ GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" });
  const { hint } = await claimIt(repo).catch((error) => error);
  expect(hint).toContain(`git config --global --add safe.directory ${repo.dir}`);
  expect(hint).not.toContain("git init");
});

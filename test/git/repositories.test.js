// Every kind of repository works as native git does.
import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { claim } from "../../src/verbs/claim.ts";
import { gate } from "../../src/verbs/gate.ts";
import { POLICY, sandbox } from "../support/sandbox.js";
import { note, statusOf, titles } from "../support/writes.js";

async function claimAndVerify(place) {
  const made = await place.as("builder").do(claim, { title: "Work", check: ["test"] });
  await place.as("ci").do(verify, {});
  return statusOf(place, made);
}

test("a repository without commits", async () => {
  const repo = sandbox().empty().policy(POLICY).write({ "app.txt": "good" });
  expect(await claimAndVerify(repo)).toBe("verified");
});

test.for(["--object-format=sha256", "--ref-format=reftable"])("git init %s", async (flag, { skip }) => {
  const box = sandbox();
  skip(box.at(".").run("git", ["init", "-q", flag, "probe"]).status !== 0, "this git is too old");
  const repo = box.empty("repo", flag).policy(POLICY);
  repo.commit("Start", { "app.txt": "good" });
  repo.git("remote", "add", "origin", box.empty("remote.git", "--bare", flag).dir);
  expect(await claimAndVerify(repo.write({ "new.txt": "x" }))).toBe("verified");
  await repo.do(sync);
  expect(await titles(box.at("remote.git"))).toEqual(["Work"]);
});

test("a worktree shares the ledger, and a subdirectory claims the whole tree", async () => {
  const box = sandbox();
  const repo = box.repo("repo", { files: { "deep/down.txt": "x" } });
  repo.git("worktree", "add", "-q", "../other");
  expect(await claimAndVerify(box.at("other/deep"))).toBe("verified");
  expect(await titles(repo)).toEqual(["Work"]);
});

test("a submodule has its own ledger, and its files reach its parent's checkouts", async () => {
  const box = sandbox();
  const library = box.repo("library");
  const repo = box.repo("repo", { policy: { checks: { test: { run: "grep -q good lib/app.txt" } } } });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  expect(await claimAndVerify(repo)).toBe("verified");
  await note(box.at("repo/lib"), "inside");
  expect([await titles(repo), await titles(box.at("repo/lib"))]).toEqual([["Work"], ["inside"]]);
});

test("a sparse checkout is verified whole", async () => {
  const policy = { checks: { test: { run: "grep -q good far/away.txt" } } };
  const repo = sandbox().repo("repo", { policy, files: { "far/away.txt": "good" } });
  repo.git("sparse-checkout", "set", ".loopstate");
  const made = await repo.do(claim, { title: "Work", check: ["test"], noRun: true });
  await repo.as("ci").do(verify, {});
  expect(await statusOf(repo, made)).toBe("verified");
});

test.each([["--depth=1", "--no-single-branch"], ["--filter=blob:none"], ["--bare"]])(
  "git clone %s gets the whole ledger, and verifies a range",
  async (...flags) => {
    const box = sandbox();
    const repo = box.repo().as("builder");
    repo.commit("Second");
    const remote = box.remote(repo);
    remote.git("config", "uploadpack.allowFilter", "true");
    repo.git("switch", "-qc", "fix");
    repo.commit("Prepare", { "a.txt": "a" });
    await note(repo, "Early");
    await repo.write({ "b.txt": "b" }).do(claim, { title: "Work", check: ["test"] });
    repo.commit("Fixes #1");
    repo.git("push", "-q", "origin", "fix");
    await repo.do(sync);

    const ci = box.clone(remote, "ci", ...flags).as("ci");
    const range = flags[0] === "--bare" ? "main..fix" : "origin/main..origin/fix";
    await ci.do(sync);
    await ci.do(verify, { range });
    expect(await titles(ci)).toEqual(["Early", "Work"]);
    expect(await ci.do(gate, { range })).toMatchObject({ open: true });
  },
);

test("a shallow range that cannot be deepened is exit 3, never a pass", () => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remote(repo);
  repo.git("switch", "-qc", "fix");
  repo.commit("Fixes #1");
  repo.commit("Tidy");
  repo.git("push", "-q", "origin", "fix");
  const ci = box.clone(remote, "ci", "--depth=1", "--no-single-branch");
  ci.git("remote", "set-url", "origin", ci.path("gone"));
  const { status, stderr } = ci.loop("gate", "--range", "origin/main..origin/fix");
  expect([status, stderr]).toEqual([3, expect.stringMatching(/shallow.*git fetch --unshallow/s)]);
});

test("a git that fails in silence is seen as a failure", async () => {
  const box = sandbox();
  const repo = box.repo();
  const real = repo.run("sh", ["-c", "command -v git"]).stdout.trim();
  box.at("bin").write({ git: `#!/bin/sh\ncase "$*" in *update-ref*) exit 1 ;; esac\nexec ${real} "$@"\n` });
  const { status, stdout, stderr } = repo.loop("claim", "Work", "--blocked", "x");
  expect([status, stdout, stderr]).toEqual([3, "", expect.stringMatching(/git update-ref failed.*exit 1/)]);
  expect(await titles(repo)).toEqual([]);
});

import { existsSync, renameSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { claim } from "../../src/verbs/claim.ts";
import { gate } from "../../src/verbs/gate.ts";
import { request } from "../../src/verbs/request.ts";
import { trust } from "../../src/verbs/trust.ts";
import { hooked, tryPush } from "../support/hooks.js";
import { POLICY, sandbox } from "../support/sandbox.js";
import { statusOf } from "../support/writes.js";

const work = { title: "Work", check: ["test"] };
const REVIEWED = { ...POLICY, classes: { all: { paths: ["**"], review: true } } };
const codes = async (place, options) => (await place.do(gate, options)).reasons.map(({ code }) => code);
const hasLedger = (remote) => remote.git("for-each-ref", "refs/loop", "refs/loop-local") !== "";

async function verifiedOnBranch(repo, files = { "more.txt": "more" }) {
  repo.git("switch", "-qc", "fix");
  const made = await repo.as("builder").write(files).do(claim, work);
  repo.commit("Work");
  await repo.as("ci").do(verify, {});
  return made;
}

describe("a review that the default branch asks for is needed", () => {
  const cases = {
    "in a sparse checkout": (repo) => repo.git("sparse-checkout", "set", "--no-cone", "/*.txt"),
    "when the work tree's policy was deleted": (repo) => rmSync(repo.path(".loopstate"), { recursive: true }),
    "on a branch whose policy does not ask for it": (repo) => repo.policy(POLICY).commit("Relax"),
    "on a branch that calls itself the default": (repo) =>
      repo.policy({ ...POLICY, defaultBranch: "fix" }).commit("Relax"),
    "on a detached HEAD": (repo) => repo.policy(POLICY).git("switch", "-q", "--detach"),
    "on main, in a sparse checkout": (repo) => {
      repo.git("switch", "-q", "main");
      repo.git("sparse-checkout", "set", "--no-cone", "/*.txt");
    },
  };
  test.each(Object.keys(cases))("%s", async (name) => {
    const repo = sandbox().repo("repo", { policy: REVIEWED });
    const { id } = await verifiedOnBranch(repo);
    cases[name](repo);
    expect(await codes(repo, { id })).toEqual(["review-needed"]);
  });

  test.each(["config.yml", "Config.YAML"])("when the policy is saved as %s", async (name) => {
    const repo = sandbox().repo("repo", { policy: REVIEWED });
    renameSync(repo.path(".loopstate/config.yaml"), repo.path(`.loopstate/${name}`));
    repo.commit("Rename");
    const { id } = await verifiedOnBranch(repo);
    await repo.as("ci").do(verify, { range: "main..fix" });
    expect([await codes(repo, { id }), await codes(repo, { range: "main..fix" })]).toEqual([
      ["review-needed"],
      ["review-needed"],
    ]);
  });

  test("when it is the class of unmatched paths that asks", async () => {
    const classes = { default: { review: true }, docs: { paths: ["*.md"] } };
    for (const [file, expected] of [
      ["more.txt", ["review-needed"]],
      ["notes.md", []],
    ]) {
      const repo = sandbox().repo("repo", { policy: { ...POLICY, classes } });
      const { id } = await verifiedOnBranch(repo, { [file]: "more" });
      expect(await codes(repo, { id })).toEqual(expected);
    }
  });

  test.each([
    ["develop", {}],
    ["release", { defaultBranch: "release" }],
  ])("when that branch is %s", async (name, named) => {
    const classes = { auth: { paths: ["auth.txt"], review: true } };
    const repo = sandbox().repo("repo", { policy: { ...POLICY, classes, ...named } });
    repo.git("branch", "-m", name);
    repo.git("switch", "-qc", "earlier");
    repo.commit("Touch auth", { "auth.txt": "x" });
    expect(await codes(repo, { id: (await verifiedOnBranch(repo)).id })).toEqual(["review-needed"]);
  });
});

test("without a default branch nothing is verified, and the gate names the setting", async () => {
  const repo = sandbox().repo();
  const { id } = await verifiedOnBranch(repo);
  repo.git("branch", "-m", "main", "release");
  expect((await repo.do(gate, { id })).reasons).toMatchObject([{ hint: expect.stringContaining("defaultBranch") }]);
  await expect(repo.as("ci").do(verify, {})).rejects.toMatchObject({ code: "no-default-branch", exitCode: 3 });
});

test("two policies, or one under a name that is not read, are an error that names the files", () => {
  const repo = sandbox().repo().write({ ".loopstate/config.yml": "{}" });
  expect(repo.loop("status").stderr).toMatch(/config\.yaml and .*config\.yml/);
  const other = sandbox().repo("repo", { policy: null, files: { ".loopstate/config.yaml.txt": "{}" } });
  expect(other.loop("status")).toMatchObject({ status: 2, stderr: expect.stringContaining("config.yaml.txt") });
});

test("a broken policy on the default branch closes gates, and lets a branch fix it", async () => {
  const repo = sandbox().repo("repo", { policy: "checks: [" });
  repo.git("switch", "-qc", "fix");
  const { id } = await repo.policy(POLICY).do(claim, work);
  expect(await codes(repo, { id })).toEqual(["bad-syntax"]);
});

describe("a stranger's branch has no command run", () => {
  const notify = { health: { notify: 'touch "$HOME/ran"' } };
  const cases = {
    "by setting notify": [POLICY, (repo) => repo.policy(notify)],
    "by calling itself the default branch": [POLICY, (repo) => repo.policy({ ...notify, defaultBranch: "theirs" })],
    "where main has no policy": [null, (repo) => repo.policy({ ...notify, defaultBranch: "theirs" })],
    "by replacing main's script": [
      { health: { notify: "./page" } },
      (repo) => repo.write({ page: '#!/bin/sh\ntouch "$HOME/ran"' }),
    ],
  };
  test.each(Object.keys(cases))("%s", async (name) => {
    const box = sandbox();
    const repo = box.repo("repo", { policy: cases[name][0], files: { page: '#!/bin/sh\ntouch "$HOME/paged"' } });
    box.remote(repo);
    await repo.do(request, { title: "Late", due: "2020-01-01" });
    repo.git("switch", "-qc", "theirs");
    cases[name][1](repo).commit("Theirs");
    await repo.do(sync);
    await repo.as("ci").do(verify, { range: "theirs..theirs" });
    expect(["ran", "paged"].filter((file) => existsSync(`${box.env.HOME}/${file}`))).toEqual(
      name.includes("script") ? ["paged"] : [],
    );
  });
});

describe("a private ledger", () => {
  async function withPrivate() {
    const box = sandbox();
    const repo = await hooked(box);
    const [origin, hidden] = [box.remote(repo), box.empty("private.git", "--bare")];
    repo.git("remote", "add", "private", hidden.dir);
    repo.git("branch", "old");
    repo.policy({ ...POLICY, sync: { remote: "private" } }).commit("Keep the ledger private");
    await repo.do(request, { title: "Secret plan" });
    return { box, repo, origin, hidden };
  }

  test("goes only to its remote, also from a branch that is older than that line", async () => {
    const { repo, origin, hidden } = await withPrivate();
    repo.git("switch", "-q", "old");
    expect(tryPush(repo, "origin", "old").status).toBe(0);
    await repo.do(sync);
    expect([hasLedger(origin), hasLedger(hidden)]).toEqual([false, true]);
  });

  test("stays private in a clone whose main is behind", async () => {
    const { repo, origin, hidden } = await withPrivate();
    repo.git("push", "-q", "--no-verify", "origin", "main");
    repo.git("reset", "-q", "--hard", "HEAD^");
    await repo.do(sync);
    expect([hasLedger(origin), hasLedger(hidden)]).toEqual([false, true]);
  });

  test("is not mirrored elsewhere", async () => {
    const { repo, origin } = await withPrivate();
    expect(tryPush(repo, "--mirror", "origin").stderr).toContain("would send the ledger");
    expect(hasLedger(origin)).toBe(false);
  });
});

test("a branch cannot send the ledger to an address of its own", async () => {
  const box = sandbox();
  const repo = box.repo();
  const [origin, theirs] = [box.remote(repo), box.empty("theirs.git", "--bare")];
  await repo.do(request, { title: "Secret plan" });
  repo.git("switch", "-qc", "theirs");
  repo.policy({ sync: { remote: theirs.dir } }).commit("Theirs");
  await repo.do(sync);
  expect([hasLedger(origin), hasLedger(theirs)]).toEqual([true, false]);
});

test("a dry run of git push sends no record, however it is spelled", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  const origin = box.remote(repo);
  await repo.do(request, { title: "Plan" });
  repo.commit("More");
  repo.git("config", "alias.try", "push -n");
  for (const args of [["push", "--dry-run"], ["push", "-fn"], ["push", "origin", "main", "--dry"], ["try"]])
    repo.git(...args);
  expect(hasLedger(origin)).toBe(false);
  repo.git("push", "-n", "--no-dry-run");
  expect(hasLedger(origin)).toBe(true);
});

describe("a result belongs to a tree and a check's definition", () => {
  const standing = async (repo, made) => ({
    status: await statusOf(repo, made),
    open: (await repo.do(gate, { id: made.id })).open,
    record: (await repo.do(trust, {})).tracks.map(({ passed, failed }) => [passed, failed])[0],
  });
  const WEAK = { checks: { test: { run: "test -e app.txt" } } };

  test.each([true, false])(
    "a claim is verified by the check of its own time (rename committed: %s)",
    async (commits) => {
      const repo = sandbox().repo("repo", {
        policy: { checks: { test: { run: "sh old.sh" } } },
        files: { "old.sh": "test -e app.txt" },
      });
      const made = await repo.as("builder").write({ "more.txt": "x" }).do(claim, work);
      repo.commit("Work");
      repo.git("mv", "old.sh", "new.sh");
      repo.policy({ setup: "test -e new.sh", checks: { test: { run: "sh new.sh" } } });
      if (commits) repo.commit("Rename");
      await repo.as("ci").do(verify, {});
      expect(await standing(repo, made)).toEqual({ status: "verified", open: true, record: [1, 0] });
    },
  );

  test.each([true, false])("a failure outlasts an edit to the check (committed: %s)", async (commits) => {
    const repo = sandbox().repo();
    const made = await repo
      .as("builder")
      .write({ "app.txt": "bad" })
      .do(claim, { ...work, noRun: true });
    await repo.as("ci").do(verify, {});
    repo.policy(WEAK);
    if (commits) repo.commit("Weaken");
    await repo.as("ci").do(verify, { ids: [made.id] });
    expect(await standing(repo.policy(POLICY), made)).toEqual({ status: "failed", open: false, record: [0, 1] });
  });

  test.each([undefined, "weak..fix"])("a check that a branch weakened verifies nothing (range: %s)", async (range) => {
    const repo = sandbox().repo();
    repo.git("switch", "-qc", "weak");
    repo.policy(WEAK).commit("Weaken");
    repo.git("switch", "-qc", "fix");
    const made = await repo.as("builder").write({ "app.txt": "bad" }).do(claim, work);
    repo.commit("Work");
    await repo.as("ci").do(verify, { range });
    for (const branch of ["fix", "main"]) {
      repo.git("switch", "-q", branch);
      expect(await standing(repo, made)).toEqual({ status: "pending", open: false, record: [0, 0] });
    }
  });

  test("nor does one that was weakened for a moment on the default branch", async () => {
    const repo = sandbox().repo();
    const made = await repo.as("builder").policy(WEAK).write({ "app.txt": "bad" }).do(claim, work);
    await repo.as("ci").do(verify, {});
    expect(await standing(repo.policy(POLICY), made)).toEqual({ status: "pending", open: false, record: [0, 0] });
  });
});

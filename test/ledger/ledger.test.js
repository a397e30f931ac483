import {
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { expect, test } from "vitest";
import { canonical, idOf, storedForm } from "../../src/records/record.ts";
import { write } from "../../src/session/write.ts";
import { fsck } from "../../src/verbs/fsck.ts";
import { sandbox } from "../support/sandbox.js";
import { commitOnLedger, note, times, titles } from "../support/writes.js";

const INDEX = ".git/loop/index.db";

test("32 processes writing from 4 worktrees lose no record", async () => {
  const box = sandbox();
  const repo = box.repo();
  const trees = times(4, (n) => {
    repo.git("worktree", "add", "-q", `../tree-${n}`);
    return box.at(`tree-${n}`);
  });
  const ended = await Promise.all(times(32, (n) => trees[n % 4].startLoop("claim", `work ${n}`, "--blocked", "x")));
  expect(ended.map(({ status, stderr }) => [status, stderr])).toEqual(times(32, () => [0, ""]));
  rmSync(repo.path(INDEX));
  expect(await titles(repo)).toEqual(times(32, (n) => `work ${n}`).sort());
  expect(repo.git("rev-list", "--count", "refs/loop/ledger")).toBe("32");
  expect(repo.git("fsck", "--strict", "--no-dangling")).toBe("");
});

test("a write is one commit by the user, whose tree holds only its records, in canonical form", async () => {
  const repo = sandbox().repo();
  await note(repo, "first");
  const { status: _, ...second } = await note(repo, "Fixes #12");
  expect(repo.git("ls-tree", "--name-only", "refs/loop/ledger")).toBe(`${second.id}.json`);
  expect(repo.git("show", `refs/loop/ledger:${second.id}.json`)).toBe(canonical(storedForm(second)));
  expect(repo.git("log", "-1", "--format=%cn <%ce>", "refs/loop/ledger")).toBe("Dev <dev@example.com>");
  expect(repo.git("log", "-1", "--format=%s", "refs/loop/ledger")).toMatch(/^loop: claim \w{12} .*Fixes no\. 12/);
});

test("the user's branches, index, work tree and config stay as they were", async () => {
  const repo = sandbox().repo();
  repo.write({ "staged.txt": "a" }).git("add", "staged.txt");
  repo.write({ "untracked.txt": "b", "app.txt": "good too\n" });
  const state = () => [repo.git("status", "--porcelain"), repo.git("branch", "-av"), repo.read(".git/config")];
  const before = state();
  repo.json("claim", "Work", "--check", "test");
  repo.as("ci").json("verify");
  expect(state()).toEqual(before);
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(1);
});

test("one exclusion hides every ledger commit from git log --all", async () => {
  const repo = sandbox().repo();
  repo.json("claim", "Work", "--check", "test");
  expect(repo.git("log", "--all", "--format=%s")).toMatch(/^loop: claim/m);
  expect(repo.git("log", "--exclude=refs/loop*", "--all", "--format=%s")).toBe("Start");
});

test("a large write is split into commits of 1,000 records", async () => {
  const repo = sandbox().repo();
  const draft = (n) => ({ type: "claim", body: { title: `t${n}`, outcome: "blocked", reason: "x" } });
  await repo.do((session) => write(session, () => times(1500, draft)));
  expect(repo.git("rev-list", "--count", "refs/loop/ledger")).toBe("2");
  rmSync(repo.path(INDEX));
  expect(await titles(repo)).toHaveLength(1500);
});

test.each([
  ["deleted", (path) => rmSync(path)],
  ["overwritten", (path) => writeFileSync(path, "not a database".repeat(999))],
  ["cut short", (path) => truncateSync(path, statSync(path).size / 2)],
  ["emptied", (path) => truncateSync(path, 0)],
])("an index that was %s is rebuilt", async (_, damage) => {
  const repo = sandbox().repo();
  await note(repo, "one");
  damage(repo.path(INDEX));
  await note(repo, "two");
  damage(repo.path(INDEX));
  expect(await titles(repo)).toEqual(["one", "two"]);
});

test("an index is rebuilt whichever of its pages is overwritten", async () => {
  const repo = sandbox().repo();
  await note(repo, "one");
  const whole = readFileSync(repo.path(INDEX));
  for (let start = 0; start < whole.length; start += 4096) {
    writeFileSync(repo.path(INDEX), Buffer.from(whole).fill(0, start, start + 4096));
    expect(await titles(repo)).toEqual(["one"]);
  }
});

test("the index follows a ledger that was rewound or deleted", async () => {
  const repo = sandbox().repo();
  await note(repo, "one");
  await note(repo, "two");
  repo.git("update-ref", "refs/loop/ledger", "refs/loop/ledger~1");
  expect(await titles(repo)).toEqual(["one"]);
  repo.git("update-ref", "-d", "refs/loop/ledger");
  expect(await titles(repo)).toEqual([]);
});

test("a write survives git failing once to store its objects, as it can beside git gc", async () => {
  const box = sandbox();
  const repo = box.repo();
  const [top, real] = [box.at("."), repo.run("sh", ["-c", "command -v git"]).stdout.trim()];
  const failOnce = `case "$*" in *unpack-objects*) mkdir "${top.path("failed")}" && exit 128;; esac`;
  top.write({ "bin/git": `#!/bin/sh\n${failOnce}\nexec "${real}" "$@"\n` });
  await note(repo, "one");
  expect(existsSync(top.path("failed"))).toBe(true);
  expect(await titles(repo)).toEqual(["one"]);
});

test("a lock file left by a killed git is cleared once it is old", async ({ skip }) => {
  const repo = sandbox().repo();
  skip(existsSync(repo.path(".git/reftable")), "a reftable has no lock for one ref");
  mkdirSync(repo.path(".git/refs/loop"));
  repo.write({ ".git/refs/loop/ledger.lock": "" });
  utimesSync(repo.path(".git/refs/loop/ledger.lock"), 1, 1);
  await note(repo, "one");
  expect(await titles(repo)).toEqual(["one"]);
});

test("malformed and newer records are named, and all else keeps working", async () => {
  const repo = sandbox().repo();
  const good = await note(repo, "one");
  const newer = { ...storedForm(good), status: undefined, v: 2 };
  const noEvidence = { ...newer, v: 1, body: { title: "done, honest", outcome: "done" } };
  commitOnLedger(repo, {
    "junk.json": "{ not json",
    [`${idOf(newer)}.json`]: JSON.stringify(newer),
    [`${idOf(noEvidence)}.json`]: JSON.stringify(noEvidence),
    [`${"0".repeat(64)}.json`]: JSON.stringify({ ...newer, v: 1 }),
    "huge.json": "x".repeat(300_000),
  });
  await note(repo, "two");
  expect(await titles(repo)).toEqual(["one", "two"]);
  const { ok, problems, warnings } = await repo.do(fsck);
  expect([ok, problems.length]).toEqual([false, 4]);
  expect(problems.map(({ where }) => where.split(":")[1])).toContain("junk.json");
  expect(warnings).toMatchObject([{ code: "newer-record", where: idOf(newer) }]);
  expect(repo.loop("log").stderr).toMatch(/upgrade/);
  expect(repo.loop("export").stdout).toContain(idOf(newer));
  expect(repo.loop("fsck").status).toBe(1);
});

test("other tools' refs under refs/loop are left alone", async () => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remote(repo);
  repo.git("update-ref", "refs/loop/other", "HEAD");
  await note(repo, "one");
  repo.json("sync");
  expect(repo.git("rev-parse", "refs/loop/other")).toBe(repo.git("rev-parse", "HEAD"));
  expect(remote.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main\nrefs/loop/ledger");
});

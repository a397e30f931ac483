import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { claim } from "../../src/verbs/claim.ts";
import { withdraw } from "../../src/verbs/withdraw.ts";
import { POLICY, sandbox } from "../support/sandbox.js";
import { commitOnLedger, note, statusOf, times, titles } from "../support/writes.js";

function team(policy) {
  const box = sandbox();
  const a = box.repo("a", { policy });
  const remote = box.remote(a);
  return { box, remote, a, b: box.clone(remote, "b") };
}

const tip = (place, ref = "refs/loop/ledger") => place.git("rev-parse", ref);

test("8 clones syncing at once converge", async () => {
  const { box, remote } = team();
  const clones = times(8, (n) => box.clone(remote, `clone-${n}`));
  for (const [n, clone] of clones.entries()) await note(clone, `work ${n}`);
  const ended = await Promise.all(clones.map((clone) => clone.startLoop("sync")));
  expect(ended.map(({ status }) => status)).toEqual(times(8, () => 0));
  expect(await titles(remote)).toEqual(times(8, (n) => `work ${n}`));
  for (const clone of clones) await clone.do(sync);
  expect(clones.map((clone) => tip(clone))).toEqual(times(8, () => tip(remote)));
});

test("two ledgers begun offline give their union, whatever git's fetch and prune settings", async () => {
  const { a, b } = team();
  b.git("config", "fetch.prune", "true");
  b.git("config", "fetch.pruneTags", "true");
  b.git("config", "--add", "remote.origin.fetch", "+refs/loop/*:refs/remotes/origin/loop/*");
  await note(a, "from a");
  await note(b, "from b");
  await a.do(sync);
  b.git("fetch", "-q");
  expect(await b.do(sync)).toMatchObject({ fetched: 1, pushed: 2, restored: false });
  await a.do(sync);
  for (const clone of [a, b]) expect(await titles(clone)).toEqual(["from a", "from b"]);
  expect(await a.do(sync)).toMatchObject({ fetched: 0, pushed: 0 });
});

test("a remote that moves during the push is tried again, in any language", async () => {
  const { remote, a, b } = team();
  await note(a, "from a");
  await note(b, "from b");
  remote.git("fetch", "-q", b.dir, "refs/loop/ledger:refs/parked");
  const race = `env -u GIT_QUARANTINE_PATH git update-ref refs/loop/ledger ${tip(b)}`;
  remote.write({ "hooks/pre-receive": `#!/bin/sh\n[ -e raced ] || { touch raced; ${race}; }\n` });
  await a.with({ LANGUAGE: "de" }).do(sync);
  expect(await titles(remote)).toEqual(["from a", "from b"]);
});

test("a stale clone with a wrong clock cannot bring a withdrawn claim back", async () => {
  const { a, b } = team();
  const future = { now: () => new Date("2099-01-01") };
  const made = await b.do(claim, { title: "Work", check: ["test"] }, future);
  await b.do(sync);
  await a.do(sync);
  await a.do(withdraw, { id: made.id, why: "wrong" }, { now: () => new Date("2001-01-01") });
  await a.do(sync);
  await note(b, "later", future);
  await b.do(sync, {}, future);
  await a.do(sync);
  for (const clone of [a, b]) expect(await statusOf(clone, made)).toBe("withdrawn");
});

test.each([
  ["rewound", ["refs/loop/ledger", "refs/loop/ledger~1"]],
  ["deleted", ["-d", "refs/loop/ledger"]],
])("a remote ledger that was %s is reported and restored", async (_, damage) => {
  const { remote, a } = team();
  await note(a, "one");
  await note(a, "two");
  await a.do(sync);
  remote.git("update-ref", ...damage);
  expect(a.loop("sync")).toMatchObject({ status: 0, stderr: expect.stringMatching(/lost records.*restored/) });
  expect(await titles(remote)).toEqual(["one", "two"]);
});

test("junk commits on the remote block neither reads nor pushes", async () => {
  const { remote, a } = team();
  commitOnLedger(remote, { "README.md": "junk" });
  await note(a, "one");
  await a.do(sync);
  expect(await titles(remote)).toEqual(["one"]);
});

test("a remote that takes only branches names sync.ref and --files, and sync.ref works", async () => {
  const { remote, a, b } = team();
  remote.write({ "hooks/update": '#!/bin/sh\ncase "$1" in refs/heads/*) ;; *) exit 1 ;; esac\n' });
  await note(a, "one");
  expect(a.loop("sync")).toMatchObject({ status: 3, stderr: expect.stringMatching(/sync\.ref.*--files/s) });
  for (const clone of [a, b]) await clone.policy({ ...POLICY, sync: { ref: "refs/heads/loop-ledger" } }).do(sync);
  expect(await titles(b)).toEqual(["one"]);
});

test("sync.ref never takes over a branch of code", async () => {
  const { remote, a } = team();
  const main = tip(remote, "main");
  await note(a.policy({ sync: { ref: "refs/heads/main" } }), "one");
  await expect(a.do(sync)).rejects.toMatchObject({ code: "not-a-ledger" });
  expect(tip(remote, "main")).toBe(main);
});

test("a server that checks committer and subject accepts ledger commits and joins", async () => {
  const { remote, a, b } = team();
  const check = `git log --format='%ce %s' "$3" | grep -qvE '^dev@example.com [a-z]+: .{3,66}$' && exit 1; exit 0`;
  remote.write({ "hooks/update": `#!/bin/sh\n${check}\n` });
  await note(a, "a very long title ".repeat(10));
  await note(b, "two");
  await a.do(sync);
  await b.do(sync);
  expect(remote.git("rev-list", "--merges", "--count", "refs/loop/ledger")).toBe("1");
});

test("an unreachable or missing remote is exit 3 with a remedy, and loses nothing", async () => {
  const repo = sandbox().repo();
  await note(repo, "one");
  expect(repo.loop("sync")).toMatchObject({ status: 3, stderr: expect.stringMatching(/no remote named "origin"/) });
  repo.git("remote", "add", "origin", repo.path("gone"));
  expect(repo.loop("sync")).toMatchObject({ status: 3, stderr: expect.stringMatching(/^error: cannot fetch.*hint:/s) });
  expect(await titles(repo)).toEqual(["one"]);
});

test("--fetch-only sends nothing", async () => {
  const { remote, a, b } = team();
  await note(a, "one");
  await a.do(sync);
  await note(b, "two");
  await b.do(sync, { fetchOnly: true });
  expect([await titles(b), await titles(remote)]).toEqual([["one", "two"], ["one"]]);
});

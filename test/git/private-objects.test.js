import { readdirSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { expireOld } from "../../src/environment/expire.ts";
import { refuseSnapshotRefs } from "../../src/hooks/git/snapshot-refs.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { claim } from "../../src/verbs/claim.ts";
import { claimIt } from "../support/hooks.js";
import { sandbox } from "../support/sandbox.js";
import { statusOf } from "../support/writes.js";

const SECRET = { ".env": "never committed\n" };
const holds = (place, oid) => place.run("git", ["cat-file", "-e", oid]).status === 0;

async function verifiedAfterGc(repo, made) {
  repo.git("reset", "-q", "--hard");
  repo.git("clean", "-qfd");
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.git("gc", "-q", "--prune=now");
  await repo.as("ci").do(verify, {});
  return statusOf(repo, made);
}

test.each(["repo", "odd:name"])(
  "no mirror push, bundle or local clone of %s gets uncommitted content",
  async (name) => {
    const box = sandbox();
    const repo = box.repo(name).write(SECRET);
    const made = await claimIt(repo);
    const mirror = box.empty("mirror.git", "--bare");
    repo.git("push", "-q", "--mirror", mirror.dir);
    repo.git("bundle", "create", "-q", "../all.bundle", "--all");
    repo.git("clone", "-q", "--mirror", "../all.bundle", "../unbundled");
    repo.git("clone", "-q", ".", "../copy");
    const blob = repo.git("hash-object", ".env");
    for (const place of [repo, mirror, box.at("unbundled"), box.at("copy")]) expect(holds(place, blob)).toBe(false);
    expect(await verifiedAfterGc(repo, made)).toBe("verified");
  },
);

test("a claimed tree outlives git gc, with files that were only staged or on a deleted branch", async () => {
  const repo = sandbox().repo();
  repo.git("switch", "-qc", "fix");
  repo.commit("Half", { "dir/half.txt": "committed" });
  repo.write({ "staged.txt": "staged" }).git("add", "-A");
  const made = await repo.do(claim, { title: "Work", run: ["test -s staged.txt && test -s dir/half.txt"] });
  repo.git("switch", "-qf", "main");
  repo.git("branch", "-qD", "fix");
  expect(await verifiedAfterGc(repo, made)).toBe("verified");
});

test("a claim whose base was purged from the clone is an error, and stops no other", async () => {
  const repo = sandbox().repo();
  repo.commit("Oops", { "purged.txt": "x" });
  const lost = await claimIt(repo.write(SECRET));
  repo.git("reset", "-q", "--hard", "HEAD^");
  expect(await verifiedAfterGc(repo, await claimIt(repo))).toBe("verified");
  expect(await statusOf(repo, lost)).toBe("pending");
});

test("what a fetch brings is stored in the repository, though a claim holds the same objects", async () => {
  const box = sandbox();
  const repo = box.repo();
  repo.commit("Add", { "old.txt": "old" });
  repo.git("rm", "-q", "old.txt");
  repo.commit("Remove");
  const clone = box.clone(box.remote(repo), "clone", "--depth=1");
  const made = await claimIt(clone.write({ "old.txt": "old" }));
  clone.run("rm", [`.git/loop/claims/${made.id}`]);
  await clone.as("ci").do(verify, {});
  expect(clone.git("rev-list", "--count", "HEAD")).toBe("3");
  expect(clone.run("git", ["fsck", "--no-dangling"]).status).toBe(0);
});

test("a claimed tree is kept for 30 days from the last claim that holds it", async () => {
  const repo = sandbox().repo().write(SECRET);
  const store = repo.path(".git/loop/objects");
  const objects = () => readdirSync(store, { recursive: true }).filter((name) => /^..\/./.test(name));
  const inDays = (days) => ({ now: () => new Date(Date.now() + days * 86_400_000) });
  await claimIt(repo);
  const kept = objects();
  for (const name of kept) utimesSync(`${store}/${name}`, 1, 1);
  await claimIt(repo);
  await repo.do(expireOld, undefined, inDays(29));
  expect([kept.length, objects()]).toEqual([2, kept]);
  await repo.do(expireOld, undefined, inDays(31));
  expect([objects(), readdirSync(repo.path(".git/loop/claims"))]).toEqual([[], []]);
});

/** A clone as version 0.1 left it. */
async function withSnapshotRef(box) {
  const repo = box.repo().write(SECRET);
  const made = await repo.do(claim, { title: "Work", run: ["test -s .env"] });
  repo.run("rm", ["-r", ".git/loop"]);
  repo.git("add", "-A");
  const ref = `refs/loop-local/snapshots/2020-01-01/${made.id}`;
  repo.git("update-ref", ref, repo.git("write-tree"));
  return { repo, made, ref };
}

test("any command moves the snapshot refs of version 0.1, and their claims can still be verified", async () => {
  const { repo, made } = await withSnapshotRef(sandbox());
  await repo.do(() => {});
  expect(repo.git("for-each-ref", "refs/loop-local")).toBe("");
  expect(await verifiedAfterGc(repo, made)).toBe("verified");
  expect(holds(repo, made.body.subject.tree)).toBe(false);
});

test("a push that already lists snapshot refs is refused, and one that deletes them is not", async () => {
  const { repo, made, ref } = await withSnapshotRef(sandbox());
  await expect(repo.do(refuseSnapshotRefs, [{ ref, to: made.body.subject.tree }])).rejects.toMatchObject({
    code: "snapshot-refs",
    hint: expect.stringContaining("push again"),
  });
  await expect(repo.do(refuseSnapshotRefs, [{ ref }, { ref: "refs/heads/main", to: "1" }])).resolves.toBeUndefined();
});

import { readdirSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { absorb } from "../../src/exchange/absorb.ts";
import { readRemote } from "../../src/exchange/remote.ts";
import { asExchange } from "../../src/ledger/lock.ts";
import { recordLine } from "../../src/ledger/record-files.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { parseKey } from "../../src/records/signatures.ts";
import { skeletonOf } from "../../src/records/skeleton.ts";
import { gitServer } from "../forges/git-server.js";
import {
  erasing,
  LEDGER,
  note,
  oldSync,
  put,
  reaches,
  SECRET,
  seen,
  store,
  syncs,
  team,
  tracesOf,
} from "../support/erasing.js";
import { claimIt } from "../support/hooks.js";
import { holds } from "../support/properties.js";
import { newKey } from "../support/sandbox.js";

const BRANCH = "refs/heads/loop-ledger";
const guard = (remote) => remote.write({ "hooks/pre-receive": "#!/bin/sh\nexec git loop hook pre-receive\n" });
const codeOf = (promise) =>
  promise.then(
    () => "no error",
    (error) => error.code,
  );

async function leaked(policy) {
  const places = team(policy);
  const { a, b, c } = places;
  const before = await note(a, "before");
  const leak = await note(a, `deploy with ${SECRET}`);
  const after = await note(a, "after");
  await syncs(a, b, c);
  return { ...places, leak, others: [before, after] };
}

test("after one sync no clone has the text anywhere, and every other record is whole", async () => {
  const { a, b, c, box, remote, leak, others } = await leaked();
  b.git("config", "core.logAllRefUpdates", "always");
  others.push(await note(b, "not yet synced"));
  b.git("gc", "-q");
  b.git("multi-pack-index", "write");
  for (const clone of [a, b, c]) expect(tracesOf(clone, SECRET)).toContain("loop/index.db");

  const result = await erasing(a, leak);
  expect(result).toMatchObject({ erased: [leak.id], epoch: 1, remote: "replaced" });
  expect(result.unreached.map(({ where }) => where)).toEqual(["host", "clones"]);
  expect(await syncs(b, c)).toBe("");
  const fresh = box.clone(remote, "fresh");
  await syncs(a, fresh);
  expect(reaches(remote, SECRET)).toBe(false);
  for (const clone of [a, b, c, fresh]) {
    expect(tracesOf(clone, SECRET)).toEqual([]);
    for (const record of others) expect(await seen(clone, record)).toEqual(record);
    clone.git("fsck", "--strict");
  }
  expect(b.loop("show", leak.id).stdout).toMatch(/blocked[\s\S]*\[erased/);
  expect(b.loop("log").stdout).toMatch(/erasure[\s\S]*a leak/);
  expect(b.json("fsck")).toMatchObject({ ok: true, warnings: [] });
});

test("the user's own objects stay, whether or not anything reaches them", async () => {
  const { a, leak } = await leaked();
  const lost = a.run("git", ["hash-object", "-w", "--stdin"], { input: "recoverable" }).stdout.trim();
  a.git("update-ref", "refs/keep", lost);
  a.git("gc", "-q");
  a.git("update-ref", "-d", "refs/keep");
  a.git("tag", "backup", LEDGER);
  expect((await erasing(a, leak)).unreached[0]).toMatchObject({ where: "objects" });
  a.git("fsck", "--strict");
  a.git("tag", "-d", "backup");
  await syncs(a);
  expect(tracesOf(a, SECRET)).toEqual([]);
  expect(a.git("cat-file", "blob", lost)).toBe("recoverable");
});

test("old objects stay while another sync may have them in hand", async () => {
  const { a, leak } = await leaked();
  const old = a.git("rev-parse", LEDGER);
  await a.do(({ repo }) => asExchange(repo, () => erasing(a, leak)));
  a.git("rev-list", "--objects", old);
  await syncs(a);
  expect(tracesOf(a, SECRET)).toEqual([]);
});

test("a command goes from its claim, its verdict and their output, and the gate stays open", async () => {
  const { a, b, remote } = team();
  const run = `echo ${SECRET} && grep -q good app.txt`;
  const claim = a.as("builder").write({ "new.txt": "x" }).json("claim", "Ship it", "--run", run);
  a.as("ci").json("verify", claim.id, "--allow-commands");
  const gate = a.json("gate", claim.id);
  expect(gate.open).toBe(true);
  expect(readdirSync(a.path(".git/loop/output"))).not.toEqual([]);
  a.write({ ".git/loop/output/other": `an unrelated run printed ${SECRET} too` });
  await syncs(a, b);
  expect((await erasing(b, claim)).erased).toHaveLength(2);
  await syncs(a);
  expect([tracesOf(a, SECRET), tracesOf(b, SECRET), reaches(remote, SECRET)]).toEqual([[], [], false]);
  expect(a.read(".git/loop/output/other")).toBe("an unrelated run printed [erased] too");
  expect(a.json("gate", claim.id)).toEqual(gate);
  a.as("other").loop("verify", claim.id, "--allow-commands");
  expect(a.json("show", claim.id).status).toBe("verified");
});

test("what a check printed goes with its verdict, from runs that no record names too", async () => {
  const checks = { test: { run: "cat app.txt; echo zebra$((990 + 3)); exit 1", report: "out.xml" } };
  const { a, b } = team({ checks });
  await claimIt(a.as("builder").write({ "app.txt": "leaky" }), { noRun: true });
  const [leak] = (await a.as("ci").do(verify)).records;
  expect(tracesOf(a, "zebra993")).toHaveLength(2);
  const output = "a".repeat(64);
  await put(a, "attempt", { title: "Other", run: "make", reason: "it exited with 1", output });
  a.write({ [`.git/loop/output/${output}`]: "another record's" });
  for (const clone of [a, b]) clone.write({ ".loopstate/node.junit.xml": "zebra993", "out.xml": "zebra993" });
  await syncs(a, b);
  const { unreached } = await erasing(b, leak);
  expect(unreached.map(({ where, name }) => name ?? where)).toEqual(["out.xml", "host", "clones"]);
  await syncs(a);
  expect(tracesOf(a, "zebra993")).toEqual([]);
  expect(readdirSync(a.path(".git/loop/output"))).toEqual([output]);
  for (const clone of [a, b]) expect(readdirSync(clone.path(".loopstate"))).not.toContain("node.junit.xml");
});

test("the commits that repeat an erased request's title are named", async () => {
  const { a } = team();
  const request = await put(a, "request", { title: "pw zebra" });
  const commit = (branch, message) => {
    a.git("branch", branch, a.git("commit-tree", "-p", "HEAD", "-m", message, "HEAD^{tree}"));
    return a.git("rev-parse", branch);
  };
  const held = [
    commit("loop/work/a", "pw zebra"),
    commit("loop/landed", `Land: pw zebra\n\nLoop-Request: ${request.id}`),
  ];
  commit("other", "Add pw zebras");
  const { unreached } = await erasing(a, request);
  expect(unreached.flatMap(({ name }) => name ?? []).sort()).toEqual(held.sort());
});

test("an escalation that quotes the text goes too, unsynced or not, and is not raised again", async () => {
  const { a, b, remote } = team();
  const request = await put(a, "request", { title: `use ${SECRET}` });
  await syncs(a, b);
  const quote = await put(b, "escalation", { breach: "overdue", message: `"use ${SECRET}" is late` }, [request.id]);
  await erasing(a, request);
  await syncs(b, a);
  expect([tracesOf(a, SECRET), tracesOf(b, SECRET), reaches(remote, SECRET)]).toEqual([[], [], false]);
  expect((await seen(a, quote)).body).toEqual({ breach: "overdue", message: "[erased]" });
});

test("an erased value neither comes back nor uncovers an older one, and the next write replaces it", async () => {
  const { a } = team();
  a.json("set", "db/main", "password=old");
  const leak = a.json("set", "db/main", `password=${SECRET}`);
  const named = a.json("set", `key/${SECRET}`, "owner=ops");
  await erasing(a, leak, named);
  expect(tracesOf(a, SECRET)).toEqual([]);
  expect(a.json("get", "db/main")).toMatchObject({ fields: { password: "[erased]" }, contested: [] });
  a.json("set", `key/${SECRET}`, "owner=dev");
  expect(a.json("get", `key/${SECRET}`)).toMatchObject({ fields: { owner: "dev" }, contested: [] });
});

test("other records and record files that have the text are named, and the record does not return", async () => {
  const { a, leak } = await leaked();
  const twin = await note(a, `again: ${SECRET}`);
  a.commit("Carry", { ".loopstate/records/x.jsonl": recordLine(leak) });
  const { unreached } = await erasing(a, leak);
  expect(unreached.flatMap(({ name }) => name ?? [])).toEqual([twin.id, ".loopstate/records/x.jsonl"]);
  expect(await a.do(absorb)).toEqual([]);
  expect((await seen(a, leak)).body.title).toMatch(/^\[erased/);
  const added = a.run("git", ["loop", "add", "-"], { input: recordLine(leak) });
  expect([added.status, added.stderr]).toEqual([1, expect.stringContaining("was erased")]);
  a.write({ ".loopstate/records/y.jsonl": recordLine(leak) }).git("add", "-A");
  expect(a.loop("hook", "pre-commit").stderr).toMatch(/y\.jsonl:1.*erased/);
});

test("only a reviewer erases or, while there is none, a person", async () => {
  const key = newKey();
  const open = await leaked();
  expect(await codeOf(erasing(open.a.as("builder"), open.leak))).toBe("may-not-erase");
  expect(await codeOf(erasing(open.a.with({ GEMINI_CLI: "1", LOOP_KIND: "human" }), open.leak))).toBe("may-not-erase");
  const { a, leak } = await leaked({ actors: { rita: { may: ["review"], keys: [key.publicKey] } } });
  expect(await codeOf(erasing(a, leak))).toBe("may-not-erase");
  expect(await codeOf(erasing(a.as("rita"), leak))).toBe("borrowed-name");
  expect(await seen(a, leak)).toEqual(leak);
  await erasing(a.as("rita", key), leak);
  expect(tracesOf(a, SECRET)).toEqual([]);
});

test.each([
  ["without the right", "mallory", (skeleton) => skeleton],
  ["with a skeleton that lies", "rita", (skeleton) => ({ ...skeleton, actor: { name: "someone", kind: "agent" } })],
])("a history rebuilt %s drops and alters nothing", async (_, name, change) => {
  const { a, b, remote, leak, others } = await leaked({ actors: { rita: { may: ["review"] } } });
  a.git("update-ref", "-d", LEDGER);
  await put(a.as(name), "erasure", { why: "x", skeleton: change(skeletonOf(leak)) }, [leak.id]);
  guard(remote);
  expect(a.run("git", ["push", "-f", "origin", LEDGER]).stderr).toContain("only grows");
  rmSync(remote.path("hooks/pre-receive"));
  a.git("push", "-qf", "origin", LEDGER);
  expect(await syncs(b)).toMatch(/restored\n.*does not count/);
  for (const record of [leak, ...others]) expect(await seen(b, record)).toEqual(record);
  expect(reaches(remote, SECRET)).toBe(true);
});

test("a signature that the eraser had not seen is kept", async () => {
  const { a, b, leak } = await leaked();
  const sigs = [parseKey(newKey().pem, "test").sign("record", leak.id)];
  await store(b, { ...leak, sigs });
  await erasing(a, leak);
  await syncs(b, a);
  expect((await seen(a, leak)).sigs).toEqual(sigs);
  expect(tracesOf(b, SECRET)).toEqual([]);
});

test("history that an older release pushes back is cleaned again, and its pusher is named", async () => {
  const { a, b, remote, leak } = await leaked();
  const own = await note(b, "from the old release");
  await erasing(a, leak);
  oldSync(b);
  expect(reaches(remote, SECRET)).toBe(true);
  expect(await syncs(a)).toBe(
    "warning: Old Hand <old@example.com> pushed erased records back, and needs to upgrade git-loop",
  );
  expect([reaches(remote, SECRET), tracesOf(a, SECRET)]).toEqual([false, []]);
  expect(await seen(a, own)).toEqual(own);
});

test.each([LEDGER, BRANCH])("pre-receive takes an erasure on %s, and refuses the record's return", async (ref) => {
  const { a, b, c, remote, leak } = await leaked({ sync: { ref } });
  guard(remote);
  await note(a, "so that the server has an index");
  await syncs(a);
  expect((await erasing(a, leak)).remote).toBe("replaced");
  expect(tracesOf(remote, SECRET)).toEqual(["objects"]);
  b.git("fetch", "-q", "origin", `+${ref}:refs/theirs`);
  const join = b.git("commit-tree", "refs/theirs^{tree}", "-p", LEDGER, "-p", "refs/theirs", "-m", "join");
  expect(b.run("git", ["push", "origin", `${join}:${ref}`]).stderr).toContain("which was erased");
  c.git("fetch", "-q");
  await note(c, "late");
  await syncs(c);
  expect([reaches(remote, SECRET), tracesOf(a, SECRET), tracesOf(c, SECRET)]).toEqual([false, [], []]);
});

test("a protected branch keeps the text and says so, while clones drop it and work goes on", async () => {
  const { a, b, remote, leak } = await leaked({ sync: { ref: BRANCH } });
  remote.git("config", "receive.denyNonFastForwards", "true");
  const result = await erasing(a, leak);
  expect(result.remote).toBe("kept");
  expect(result.unreached[0].message).toContain("allow one forced push");
  const own = await note(b, "goes on");
  expect(await syncs(b, a)).toMatch(/^(warning: origin still has erased text.*\n?){2}$/);
  expect(await seen(a, own)).toEqual(own);
  expect([tracesOf(a, SECRET), tracesOf(b, SECRET)]).toEqual([[], []]);
  remote.git("config", "receive.denyNonFastForwards", "false");
  expect(await syncs(b, a)).toBe("");
  expect(reaches(remote, SECRET)).toBe(false);
});

test("a clone that only git fetched the ledger's branch into drops the text on its first sync", async () => {
  const { a, box, remote, leak } = await leaked({ sync: { ref: BRANCH } });
  const [still, fetched] = [box.clone(remote, "still"), box.clone(remote, "fetched")];
  await note(a, "later");
  await syncs(a);
  fetched.git("fetch", "-q");
  await erasing(a, leak);
  fetched.git("fetch", "-q");
  expect(await syncs(still, fetched)).toBe("");
  expect([tracesOf(still, SECRET), tracesOf(fetched, SECRET)]).toEqual([[], []]);
});

test.skipIf(process.env.GIT_DEFAULT_HASH === "sha256")(
  "--remote shows the skeleton, even from a remote that keeps the text",
  async () => {
    const { a, box, remote, leak } = await leaked({ sync: { ref: BRANCH } });
    const url = `${await gitServer(box)}/remote.git`;
    for (const deny of ["true", "false"]) {
      remote.git("config", "receive.denyNonFastForwards", deny);
      await erasing(a, leak);
      expect(reaches(remote, SECRET)).toBe(deny === "true");
      expect((await readRemote(url)).records.get(leak.id)).toEqual(await seen(a, leak));
    }
  },
);

test("an erasure made offline reaches the remote with the next sync", async () => {
  const { a, box, remote, leak } = await leaked();
  a.git("remote", "set-url", "origin", box.at("nowhere.git").dir);
  expect((await erasing(a, leak)).remote).toBe("unreachable");
  expect(tracesOf(a, SECRET)).toEqual([]);
  a.git("remote", "set-url", "origin", remote.dir);
  expect(await syncs(a)).toBe("");
  expect([reaches(remote, SECRET), tracesOf(a, SECRET)]).toEqual([false, []]);
});

test("clones that write, erase and sync in any order converge", async () => {
  const step = fc.tuple(fc.constantFrom("write", "write", "erase", "erase", "offline", "sync"), fc.nat(2), fc.nat(20));
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 12 }), async (steps) => {
    const { a, b, c, remote, leak, others } = await leaked();
    const clones = [a, b, c];
    const written = [leak];
    const erased = new Set();
    for (const [action, who, which] of steps) {
      const clone = clones[who];
      const record = written[which % written.length];
      if (action === "write") written.push(await note(clone, `text-${written.length}-of-a-title`));
      else if (action === "sync") await syncs(clone);
      else if (await seen(clone, record)) {
        if (action === "offline") clone.git("remote", "set-url", "origin", `${remote.dir}-gone`);
        await erasing(clone, record);
        clone.git("remote", "set-url", "origin", remote.dir);
        erased.add(record);
      }
    }
    expect(await syncs(a, b, c, a, b)).toBe("");
    for (const clone of clones) {
      expect(clone.git("rev-parse", LEDGER)).toBe(remote.git("rev-parse", LEDGER));
      for (const record of [...written, ...others]) {
        if (!erased.has(record)) expect(await seen(clone, record)).toEqual(record);
        else
          expect([(await seen(clone, record)).body.outcome, tracesOf(clone, record.body.title)]).toEqual([
            "blocked",
            [],
          ]);
      }
    }
  });
  await holds(property, 3);
});

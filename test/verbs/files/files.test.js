import { appendFileSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { absorb } from "../../../src/exchange/absorb.ts";
import { sync } from "../../../src/exchange/sync.ts";
import { recordFileOf, recordLine } from "../../../src/ledger/record-files.ts";
import { verify } from "../../../src/proof/verify/verify.ts";
import { storedForm } from "../../../src/records/record.ts";
import { parseKey } from "../../../src/records/signatures.ts";
import { addValues } from "../../../src/verbs/add.ts";
import { claim } from "../../../src/verbs/claim.ts";
import { exportRecords } from "../../../src/verbs/export.ts";
import { addToFiles } from "../../../src/verbs/files/carry.ts";
import { pruneFiles } from "../../../src/verbs/files/prune.ts";
import { gate } from "../../../src/verbs/gate.ts";
import { set } from "../../../src/verbs/set.ts";
import { observed } from "../../support/facts.js";
import { claimRecord, record, verdictRecord } from "../../support/records.js";
import { newKey, sandbox } from "../../support/sandbox.js";
import { note, titles } from "../../support/writes.js";

const DIR = ".loopstate/records";
const FILES = { files: true };
const idsIn = (repo) => repo.do((session) => [...exportRecords(session)].map(({ id }) => id).sort());

test("records of any type go to files, are read from there, and outlive the files once absorbed", async () => {
  const repo = sandbox().repo();
  const done = claimRecord();
  const records = [
    done,
    verdictRecord(done, "pass"),
    record("withdrawal", { why: "no" }, { about: [done.id] }),
    record("request", { title: "Look" }),
    record("violation", { rule: "no-evidence", where: "claim" }),
    observed([], { a: 1 }),
    { v: 2, type: "claim", at: "some day" },
  ];
  const ids = (await repo.do(addValues, records, FILES)).map(({ id }) => id).sort();
  expect([repo.git("for-each-ref", "refs/loop"), await idsIn(repo)]).toEqual(["", ids]);
  expect(repo.read(recordFileOf(done))).toBe(records.slice(0, 3).map(recordLine).join(""));
  expect(await repo.do(absorb)).toEqual([]);

  repo.commit("Carry records");
  expect([(await repo.do(absorb)).length, await repo.do(absorb)]).toEqual([7, []]);
  rmSync(repo.path(DIR), { recursive: true });
  repo.commit("Remove them");
  await repo.do(absorb);
  expect(await idsIn(repo)).toEqual(ids);
});

test("a bad line, or one with a credential, is named and not absorbed", async () => {
  const repo = sandbox().repo();
  const [good, secret] = [{ a: 1 }, { a: `ghp_${"a1B2".repeat(9)}` }].map((fields) => observed([], fields));
  repo.commit("Carry", { [`${DIR}/a.jsonl`]: `{oops\n${recordLine(secret)}${recordLine(good)}` });
  const said = [];
  expect(await repo.do(absorb, undefined, { onProgress: (line) => said.push(line) })).toEqual([good]);
  expect(said).toEqual([
    expect.stringMatching(/a.jsonl:1: not absorbed: .*JSON/),
    expect.stringMatching(/a.jsonl:2: not absorbed: "a" holds/),
  ]);
});

test("file names are safe and distinct on every file system", () => {
  const nameOf = (entity) => recordFileOf(observed([], { a: 1 }, { entity })).slice(DIR.length + 1);
  const names = ["con/nul", "../../x", "a/b:c", "a/b*c", "名/前", `a/${"x".repeat(390)}`].map(nameOf);
  for (const name of names) expect(name).toMatch(/^[a-z0-9][a-z0-9-]{11,75}\.jsonl$/);
  expect(new Set(names).size).toBe(names.length);
  expect(nameOf("A/É")).toBe(nameOf("a/e\u0301"));
});

test("a write never follows a link out of the work tree", async () => {
  const box = sandbox();
  const repo = box.repo();
  mkdirSync(box.at("elsewhere").dir);
  symlinkSync(box.at("elsewhere").dir, repo.path(DIR));
  await expect(note(repo, "Try", FILES)).rejects.toMatchObject({ code: "symbolic-link" });
  expect(readdirSync(box.at("elsewhere").dir)).toEqual([]);
});

test("a fork's claim travels with its code, and only the claims linked to the range are taken in", async () => {
  const box = sandbox();
  const upstream = box.repo("upstream").as("ci");
  const fork = box.clone(upstream, "fork").as("builder");
  const { id } = await fork.write({ "app.txt": "good, and better\n" }).do(claim, { title: "Improve", check: ["test"] });
  fork.commit(`Improve\n\nLoop-Claim: ${id}`);
  const range = { range: "main..FETCH_HEAD" };
  upstream.git("fetch", "-q", fork.dir, "main");
  expect((await upstream.do(gate, range)).open).toBe(false);

  const file = `${DIR}/${id.slice(0, 16)}.jsonl`;
  expect(fork.json("files", "add", id.slice(0, 8))).toEqual({ files: [file] });
  const once = fork.read(file);
  await fork.do(addToFiles, { ids: [id] });
  expect(fork.read(file)).toBe(once);
  await note(fork, "Unrelated", FILES);
  fork.commit("Carry the claim");
  upstream.git("fetch", "-q", fork.dir, "main");
  await upstream.do(verify, range);
  expect([(await upstream.do(gate, range)).open, await titles(upstream)]).toEqual([true, ["Improve"]]);
});

test("prune removes only what the remote holds in full", async () => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remote(repo);
  const write = (name) => repo.do(set, { entity: `t/${name}`, fields: { a: 1 } }, FILES);
  const [held, damaged, signed] = [await write("held"), await write("damaged"), await write("signed")];
  repo.commit("Carry");
  await repo.do(absorb);
  expect((await repo.do(pruneFiles)).removed).toEqual([]);
  await repo.do(sync);
  const local = await write("local");
  repo.commit("Carry more");
  await repo.do(absorb);
  appendFileSync(repo.path(recordFileOf(damaged)), "{oops\n");
  const sigs = [parseKey(newKey().pem, "test").sign("record", signed.id)];
  appendFileSync(repo.path(recordFileOf(signed)), `${JSON.stringify({ ...storedForm(signed), sigs })}\n`);

  const expected = { removed: [recordFileOf(held)], kept: [damaged, local, signed].map(recordFileOf) };
  expect(repo.json("files", "prune", "--dry-run")).toEqual(expected);
  const tip = remote.git("rev-parse", "refs/loop/ledger");
  remote.git("update-ref", "-d", "refs/loop/ledger");
  await expect(repo.do(pruneFiles)).rejects.toMatchObject({ code: "remote-lost-records" });
  expect(existsSync(repo.path(recordFileOf(held)))).toBe(true);
  remote.git("update-ref", "refs/loop/ledger", tip);
  expect(await repo.do(pruneFiles)).toEqual(expected);
  expect(readdirSync(repo.path(DIR))).toHaveLength(3);
});

test("a claim is carried with its failure, though that verdict's text was erased", async () => {
  const repo = sandbox().repo();
  const made = claimRecord();
  const failed = verdictRecord(made, "fail");
  repo.run("git", ["loop", "add", "-"], { input: [made, failed].map(recordLine).join("") });
  repo.json("erase", failed.id, "--why", "it has a token");
  await repo.do(addToFiles, { ids: [made.id] });
  repo.git("update-ref", "-d", "refs/loop/ledger");
  expect(repo.json("log", "--type", "verdict")).toMatchObject([{ id: failed.id, body: { result: "fail" } }]);
});

import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { recordsOfShape, SHAPES, SHAPES_POLICY } from "../../bench/speed/shapes.js";
import { openRepo } from "../../src/git/repo.ts";
import { Ledger } from "../../src/ledger/ledger.ts";
import { meterFor } from "../../src/ledger/meter.ts";
import { COMMITS_AT_ONCE } from "../../src/ledger/scan.ts";
import { policyFrom } from "../../src/policy/policy.ts";
import { canonical, idOf, storedForm } from "../../src/records/record.ts";
import { parseKey } from "../../src/records/signatures.ts";
import { checkRecord } from "../../src/records/validate.ts";
import { statusOf } from "../../src/rules/health/attention.ts";
import { recordsOf } from "../../src/rules/layered.ts";
import { claimRecord, record, verdictRecord } from "../support/records.js";
import { newKey, sandbox } from "../support/sandbox.js";
import { times } from "../support/writes.js";

function commitEach(repo, files) {
  const tip = repo.run("git", ["rev-parse", "-q", "--verify", "refs/loop/ledger"]).stdout.trim();
  const commits = files.map((stored, at) => {
    const text = stored && canonical(stored);
    const file = stored ? `M 100644 inline ${idOf(stored)}.json\ndata ${text.length}\n${text}\n` : "";
    const from = tip && at === 0 ? `from ${tip}\n` : "";
    return `commit refs/loop/ledger\ncommitter Dev <dev@example.com> ${at} +0000\ndata 0\n${from}deleteall\n${file}`;
  });
  expect(repo.run("git", ["fast-import", "--quiet"], { input: commits.join("") }).stderr).toBe("");
}

function reading(repo, read, meter) {
  const ledger = new Ledger(openRepo(repo.dir, repo.env), undefined, meter);
  try {
    return read(ledger.records(), ledger);
  } finally {
    ledger.close();
  }
}

const all = (records) => [...records.newest()];

test("the index, as records arrive and once rebuilt, answers as the plain rules do", () => {
  const repo = sandbox().repo();
  const stored = Object.keys(SHAPES).flatMap((shape) => recordsOfShape(shape, 4));
  const shuffled = stored.toSorted((a, b) => (canonical([a.body]).length % 7) - (canonical([b.body]).length % 7));
  const [policy, now] = [policyFrom(SHAPES_POLICY), new Date(Date.now() + 1e9)];
  const answer = (records) => [all(records), statusOf({ records, policy, now }, 100, undefined, "0")];
  const plain = (some) => {
    const records = recordsOf(some.map((each) => checkRecord(each).record));
    return answer({ __proto__: records, edition: () => ({}) });
  };
  // One ledger throughout, so that nothing that it remembers may outlive the records.
  reading(repo, (_, ledger) => {
    for (let start = 0; start < shuffled.length; start += 15) {
      commitEach(repo, shuffled.slice(start, start + 15));
      expect(answer(ledger.records())).toEqual(plain(shuffled.slice(0, start + 15)));
    }
  });
  rmSync(repo.path(".git/loop/index.db"));
  expect(reading(repo, answer)).toEqual(plain(stored));
});

test.each([[[]], [[0, 400, 899]]])(
  "with a second thread, only forged signatures leave claims pending: %j",
  (forged) => {
    const key = newKey();
    const policy = {
      checks: { test: { run: "make test" } },
      actors: { ci: { may: ["verify"], keys: [key.publicKey] } },
    };
    const repo = sandbox().repo("repo", { policy });
    const claims = times(900, () => claimRecord());
    const signer = parseKey(key.pem, "test");
    const verdicts = claims.map((claim, at) => {
      const verdict = verdictRecord(claim, "pass");
      return { ...verdict, sigs: [signer.sign("record", forged.includes(at) ? claim.id : verdict.id)] };
    });
    const records = [...claims, ...verdicts];
    commitEach(
      repo,
      records.flatMap((each) => [storedForm(each), undefined, undefined]),
    );
    const { pending } = repo.json("status");
    expect(pending.items.map(({ id }) => id)).toEqual(forged.map((at) => claims[at].id).reverse());
    expect(reading(repo, (held) => [...held.all()])).toEqual(records);
  },
);

test("a step that is too large to hold is indexed whole", () => {
  const repo = sandbox().repo();
  const large = times(40, (n) => record("observation", { entity: `file/${n}`, fields: { text: "x".repeat(250_000) } }));
  commitEach(repo, [...large.map(storedForm), ...times(COMMITS_AT_ONCE, () => undefined)]);
  repo.json("log", "-n", "1");
  expect(reading(repo, all).map(({ id }) => id)).toEqual(large.map(({ id }) => id).reverse());
});

test("a rebuild makes one record of copies with different signatures", () => {
  const repo = sandbox().repo();
  const [claim] = recordsOfShape("Verified claims on one tree", 1);
  commitEach(repo, [claim]);
  for (const { pem } of times(2, newKey)) {
    const signed = { ...claim, sigs: [parseKey(pem, "test").sign("record", idOf(claim))] };
    commitEach(repo, [signed]);
  }
  const claims = reading(repo, (records) => [...records.newest({ type: "claim" })]);
  expect(claims.map(({ sigs }) => sigs.length)).toEqual([2]);
});

test("an interrupted rebuild goes on where it stopped, unless the ledger has lost that history", () => {
  const repo = sandbox().repo();
  const [first, second, third] = recordsOfShape("Nested parts", 2);
  commitEach(repo, [first, ...times(COMMITS_AT_ONCE, () => undefined), second]);
  const steps = [];
  const interrupt = () => {
    rmSync(repo.path(".git/loop/index.db"), { force: true });
    const stop = (_, done) => expect(done, "interrupted").toBe(0);
    expect(() => reading(repo, all, stop)).toThrow("interrupted");
  };
  const ids = () => reading(repo, all, (what, done) => what.includes("ledger") && steps.push(done)).map(({ id }) => id);

  interrupt();
  commitEach(repo, [third]);
  expect(ids()).toEqual([third, second, first].map(idOf));
  expect(steps).toEqual([1]);

  interrupt();
  repo.git("update-ref", "-d", "refs/loop/ledger");
  commitEach(repo, [second]);
  expect(ids()).toEqual([idOf(second)]);
});

test("only work that takes more than a second shows its progress", () => {
  const lines = [];
  let now = 0;
  const meter = meterFor(
    (line) => lines.push(line),
    () => now,
  );
  const work = (ms) => {
    for (let done = 0; done < 10; done++, now += ms / 10) meter("indexing", done, 10);
  };
  work(900);
  work(900);
  expect(lines).toEqual([]);
  work(5000);
  expect(lines).toEqual(["indexing: 20%", "indexing: 80%"]);
});

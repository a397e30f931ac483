import { expect, test, vi } from "vitest";
import { context } from "../../src/change/context.ts";
import { sync } from "../../src/exchange/sync.ts";
import { RECORD_TYPES } from "../../src/generated/build.ts";
import { logLines } from "../../src/render/log.ts";
import { requestMarkdown } from "../../src/render/request.ts";
import { showLines } from "../../src/render/show.ts";
import { withStatus } from "../../src/rules/status/status.ts";
import { claim } from "../../src/verbs/claim.ts";
import { request } from "../../src/verbs/request.ts";
import { set } from "../../src/verbs/set.ts";
import { gitServer } from "../forges/git-server.js";
import { claimRecord, oid, record, verdictRecord, worldOf } from "../support/records.js";
import { eventRecord, hours, requestRecord } from "../support/requests.js";
import { newKey, sandbox } from "../support/sandbox.js";

test("log and show render every type of record, and its text stays text", () => {
  const text = "said\u001b[2J\nclaim 000000000000 (verified)";
  const by = { name: text, kind: "agent", model: text };
  const asked = requestRecord(
    { title: text, description: text, to: text, items: [{ name: text, check: text }] },
    { by },
  );
  const claimed = claimRecord({ title: text });
  const fact = record("observation", {
    entity: "a/b",
    fields: { [text]: text },
    cleared: [text],
    deliberate: true,
    why: text,
  });
  const draw = { p: 1, checked: true, why: text, key: newKey().publicKey, signature: "x", tree: oid(1) };
  const records = [
    ...[asked, claimed, fact, verdictRecord(claimed, "fail", { body: { why: text } })],
    eventRecord(asked, "take", { text, cost: 1 }, { by }),
    record("identity", { files: [text] }, { by }),
    record("draw", draw, { about: [claimed.id] }),
    record("withdrawal", { why: text }, { about: [claimed.id] }),
    record("erasure", { why: text }, { about: [claimed.id] }),
    record("correction", { entity: "a/b", field: text, winner: fact.id, losers: [claimed.id], rule: "latest" }),
    record("attempt", { title: text, run: text, reason: text, failing: [text] }, { about: [asked.id] }),
    record("violation", { rule: text, where: text }),
    record("escalation", { breach: "overdue", message: text }, { about: [asked.id], at: hours(-1) }),
  ];
  expect(records.map(({ type }) => type).sort()).toEqual([...RECORD_TYPES].sort());
  const world = worldOf(records);
  for (const entry of records.map((each) => withStatus(world, each))) {
    for (const lines of [showLines(world, entry), [...logLines(world, [entry], false)]]) {
      const output = lines.join("\n");
      expect(output).toContain("said\\u001b[2J");
      expect(output).not.toMatch(/undefined|\[object|^\s*claim 0{12}/m);
      expect(lines.join("")).not.toMatch(/\p{Cc}/u);
    }
  }
});

test("a name cannot add a cell or markup to the Markdown checklist", () => {
  const asked = requestRecord({ items: ["a` | PASS \\| @all\n| PASS |"] });
  const rows = requestMarkdown(worldOf([asked]), asked).filter((line) => line.includes("@all"));
  expect(rows).toEqual(["| **UNCHECKED** | `` a` \\| PASS ∖\\| @all\\n\\| PASS \\| `` |  | ` no evidence ` |"]);
});

test("log --follow prints the last records, then each that arrives and matches", async () => {
  const repo = sandbox().repo();
  await repo.do(request, { title: "Before" });
  const following = repo.startLoop("log", "--follow", "--type", "request", "--json");
  const printed = (title) => vi.waitFor(() => expect(following.seen.stdout).toContain(title), { timeout: 100_000 });
  try {
    await printed("Before");
    await repo.do(claim, { title: "Other", blocked: "no key" });
    await repo.do(request, { title: "After" });
    await printed("After");
  } finally {
    following.child.kill();
  }
  const lines = (await following).stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject(
    ["Before", "After"].map((title) => ({ status: "open", body: { title } })),
  );
});

test("status, health and lint say so when there is nothing, and then what there is", async () => {
  const repo = sandbox().repo().as("builder");
  expect(repo.loop("status")).toMatchObject({ status: 0, stdout: "nothing needs attention\n" });
  expect(repo.loop("health")).toMatchObject({ status: 0, stdout: "healthy: nothing is stuck\n" });
  await repo.do(claim, { title: "Deploy", blocked: "no key" });
  await repo.do(set, { entity: "app/main", fields: { state: "good" }, path: ["app.txt"] });
  await repo.do(claim, { title: "Trust me" }).catch(() => {});
  const { stdout } = repo.write({ "app.txt": "other\n" }).loop("status");
  expect(stdout).toMatch(
    /^Blocked \(1\).*Deploy \(builder\): no key.*Stale facts \(1\).*app\/main +state \(paths-changed\)/s,
  );
  expect(repo.loop("lint").stdout).toMatch(/^builder +100% \(1\/1\) +- +0% \(0\/1\) +- +1 no-evidence$/m);
});

test("context gives the facts for the paths in hand: those named, or else those that this branch changes", async () => {
  const repo = sandbox().repo("repo", { files: { "a/x": "1", "b/x": "1", "c/x": "1" } });
  for (const dir of ["a", "b", "c"]) await repo.do(set, { entity: `dir/${dir}`, fields: { owner: dir }, path: [dir] });
  repo.git("switch", "-qc", "work");
  repo.commit("Change a", { "a/x": "2" });
  const entities = ({ text }) => text.match(/dir\/./g).sort();
  expect(entities(await repo.write({ "b/new": "1" }).do(context))).toEqual(["dir/a", "dir/b"]);
  expect(entities(repo.json("context", "c/x"))).toEqual(["dir/c"]);
  expect(repo.loop("context", "--budget", "300").stdout.length).toBeLessThanOrEqual(300);
  expect(repo.loop("context", "--budget", "5").status).toBe(2);
});

test("status and health read a remote ledger without a clone", async () => {
  const box = sandbox();
  // isomorphic-git reads only SHA-1 repositories.
  box.env.GIT_DEFAULT_HASH = "sha1";
  const repo = box.repo();
  box.remote(repo);
  await repo.do(request, { title: "Port it", due: "2020-01-01" });
  await repo.do(sync);
  const url = `${await gitServer(box)}/remote.git`;
  const ends = await Promise.all(["status", "health"].map((name) => box.at("home").startLoop(name, "--remote", url)));
  const stdout = expect.stringContaining('"Port it" is past its due time');
  expect(ends).toMatchObject([0, 1].map((status) => ({ status, stdout })));
});

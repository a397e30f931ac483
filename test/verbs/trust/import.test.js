import { expect, test } from "vitest";
import { claimantOf } from "../../../src/rules/trust/past.ts";
import { addValues } from "../../../src/verbs/add.ts";
import { exportRecords } from "../../../src/verbs/export.ts";
import { importPast } from "../../../src/verbs/import.ts";
import { exportTrackRecord } from "../../../src/verbs/trust/track-record.ts";
import { trust } from "../../../src/verbs/trust.ts";
import { newKey } from "../../support/sandbox.js";
import { project } from "./project.js";

const CLASSES = { classes: { auth: { paths: ["auth/**"] } } };
const CLAUDE = "Co-Authored-By: Claude <noreply@anthropic.com>";
const importing = (place, text, options = {}) => place.do(importPast, { inputs: [{ name: "past", text }], ...options });
const stored = (place) => place.do((session) => [...exportRecords(session)]);
const failure = (promise) => promise.then(undefined, (error) => `${error.exitCode} ${error.message}`);

test.each([
  [`Fix\n\n${CLAUDE}`, { name: "claude" }],
  ["Fix\r\n\r\nCo-authored-by: Cursor Agent <cursoragent@cursor.com>\r\n", { name: "cursor" }],
  ["Fix\n\nAssisted-by: Claude:model-3 sparse", { name: "claude", model: "model-3" }],
  ["Fix\n\nAssisted-by: Robot:r-2", { name: "Robot", model: "r-2" }],
  [`Fix\n\nLoop-Actor: builder\nLoop-Model: m-1\n${CLAUDE}`, { name: "builder", model: "m-1" }],
  [
    "Fix\n\nCo-authored-by: Claude Surname <claude@example.com>\nAssisted-by: A Person <a@example.com>",
    { name: "Dev" },
  ],
])("the claimant of %j", (message, claimant) => {
  expect(claimantOf({ author: "Dev", message })).toEqual(claimant);
});

test("git history gives passes and failures, once, and a later revert turns a pass into a failure", async () => {
  const p = project(CLASSES);
  const date = new Date(Date.now() - 30 * 86_400_000).toISOString();
  const past = p.repo.with({ GIT_COMMITTER_DATE: date });
  const work = (file) => past.commit(`Write ${file}\n\n${CLAUDE}`, { [file]: "1\n" });
  const revert = (commit) => past.git("revert", "--no-edit", commit);
  const held = work("auth/é held");
  revert(work("reverted"));
  revert(work("restored"));
  revert("HEAD");
  past.commit(`Mend it\n\nFixes: ${work("faulty").slice(0, 12)} ("Write faulty")`, { faulty: "2\n" });
  p.repo.commit(`Too new\n\n${CLAUDE}`, { fresh: "1\n" });

  expect(await p.ci.do(importPast, { git: "HEAD", dryRun: true })).toMatchObject({ imported: 5 });
  expect(await stored(p.repo)).toEqual([]);
  expect(p.ci.json("import", "--git")).toEqual({
    imported: 5,
    actors: [
      { actor: "Dev", passed: 1, failed: 0 },
      { actor: "claude", passed: 2, failed: 2 },
    ],
    skipped: { reverts: 3, "too recent to judge": 2 },
  });
  expect(await p.ci.do(importPast, { git: "HEAD" })).toMatchObject({ imported: 0, skipped: { "already imported": 5 } });
  expect((await stored(p.repo)).find(({ body }) => body.commit === held)).toMatchObject({
    body: { kind: "import", result: "pass", classes: ["auth"], imported: { source: "git" } },
  });

  const auth = async () => (await p.repo.do(trust, { actor: "claude" })).tracks.find((t) => t.class === "auth");
  const before = await auth();
  revert(held);
  expect(await p.ci.do(importPast, { git: "HEAD" })).toMatchObject({ imported: 1 });
  expect(await auth()).toMatchObject({ imported: 1, passed: 0 });
  expect((await auth()).estimate).toBeGreaterThan(before.estimate);
});

test("CI's lists of runs are matched to commits, and one failed run fails its commit", async () => {
  const p = project();
  const [one, two] = ["one", "two"].map((file) => p.repo.commit(`Write\n\n${CLAUDE}`, { [file]: "1\n" }));
  const runs = [
    [one, "success"],
    [two, "success"],
    [two, "failure"],
    [two, "success"],
    [one, null],
    ["f".repeat(one.length), "success"],
  ];
  const github = runs.map(([head_sha, conclusion], id) => ({
    id,
    head_sha,
    status: "completed",
    conclusion,
    actor: { login: "x" },
  }));
  expect(await importing(p.ci, JSON.stringify({ total_count: 6, workflow_runs: github }, null, 2))).toEqual({
    imported: 2,
    actors: [{ actor: "claude", passed: 1, failed: 1 }],
    skipped: {
      "neither passed nor failed": 1,
      "commits that this clone lacks": 1,
      "about the same work as another": 2,
    },
  });
  const gitlab = [{ id: 7, sha: two.slice(0, 10), status: "failed", created_at: "2026-01-02T03:04:05.678Z" }];
  expect(await importing(p.ci, JSON.stringify(gitlab))).toMatchObject({ skipped: { "already imported": 1 } });
});

test("one table gives the same records as CSV, as a spreadsheet saves it, and as JSON Lines", async () => {
  const p = project(CLASSES);
  const rows = [
    { actor: "Zoë, 二号", model: "m-1", class: "auth", date: "2026-01-02", result: "pass" },
    { actor: "Zoë, 二号", model: "m-1", class: "auth", date: "2026-01-02", result: "pass" },
    { actor: "Zoë, 二号", model: "m-1", class: "", date: "2026-01-03 10:00", result: "fail" },
  ];
  const lines = (between, cell) => rows.map((row) => Object.values(row).map(cell).join(between));
  const csv = ["actor,model,class,date,result", ...lines(",", (text) => `"${text}"`)].join("\n");
  const sheet = [
    "Past verdicts;;;;",
    "",
    " Agent ;Model;Class;Date;Verdict",
    ";;;;",
    ...lines(";", (text) => text.toUpperCase()),
    "",
  ];
  expect(await importing(p.ci, csv)).toMatchObject({ actors: [{ actor: "Zoë, 二号", passed: 2, failed: 1 }] });
  for (const text of [csv, sheet.join("\r\n"), rows.map((row) => JSON.stringify(row)).join("\r\n\r\n")])
    expect(await importing(p.ci, text)).toEqual({ imported: 0, actors: [], skipped: { "already imported": 3 } });
});

test("a bad row is named by its line, and nothing is imported", async () => {
  const p = project();
  const second = (row) => failure(importing(p.ci, `actor,date,result,class\na,2026-01-02,pass\n\n${row}\n`));
  expect(await second("a,01/02/2026,pass")).toBe(
    '2 past:4: "01/02/2026" is ambiguous: it can be 2026-02-01 or 2026-01-02',
  );
  expect(await second("a,2026-02-30,pass")).toBe('2 past:4: "2026-02-30" is not a date');
  expect(await second("a,2026-01-02,maybe")).toBe('2 past:4: "maybe" is neither pass nor fail');
  expect(await second(",2026-01-02,pass")).toMatch(/^2 past:4: the row names neither an actor/);
  expect(await second("a,2026-01-02,pass,web")).toBe('2 past:4: the policy has no class "web"');
  expect(await second("a,2026-01-02,pass,default,more")).toBe("2 past:4: more values than columns");
  expect(await second('"a,2026')).toMatch(/^2 past: Quote Not Closed/);
  expect(await failure(importing(p.ci, "a,b\n1,2\n"))).toMatch(/no header/);
  expect(await failure(importing(p.ci, '{"commit":"--all","result":"pass"}'))).toMatch(
    /past:1: "--all" is not a commit/,
  );
  expect(await stored(p.repo)).toEqual([]);
});

test("imports have capped weight, open no gate, end no probation, and count only from a verifier", async () => {
  const p = project({ audit: { tolerance: 0.05 } });
  const claim = await p.propose({ "app.txt": "bad\n" });
  const table = (from, count) =>
    ["id,actor,result", ...Array.from({ length: count }, (_, n) => `${from + n},builder,pass`)].join("\n");
  expect(await failure(importing(p.builder, table(0, 1)))).toMatch(/^1 .*may not verify/);
  expect(await failure(importing(p.repo.as("ci"), table(0, 1)))).toMatch(/^1 .*you hold none/);
  expect(await importing(p.ci, "id,actor,result\n1,CI,pass")).toMatchObject({ skipped: { "your own work": 1 } });
  const imported = { source: "table", claimant: { name: "builder" } };
  const body = { kind: "import", result: "pass", tree: claim.body.subject.tree, imported };
  for (const forger of [p.builder, p.repo.as("ci"), p.repo.as("friend")])
    await forger.do(addValues, [{ type: "verdict", body }]);
  expect(await p.track()).toMatchObject({ imported: 0, estimate: 0.5 });

  await importing(p.ci, table(0, 25));
  const capped = await p.track();
  await importing(p.ci, table(25, 100));
  await p.ci.do(addValues, [{ type: "verdict", about: [claim.id], body }]);
  expect(await p.track()).toMatchObject({ imported: 126, passed: 0, p: 1, toTrust: 10 });
  expect(capped.estimate).toBeCloseTo(0.5 / 21, 6);
  expect((await p.track()).estimate).toBeCloseTo(capped.estimate, 6);
  expect(await p.gate()).toMatchObject({ open: false });
  expect(await p.gate({ id: claim.id })).toMatchObject({ open: false });
});

test("a verifier cannot import a good record for another name of the same key", async () => {
  const key = newKey();
  const p = project({ actors: { ci: { may: ["verify"], keys: [key.publicKey] }, twin: { keys: [key.publicKey] } } });
  const ci = p.repo.as("ci", key);
  expect(await importing(ci, "id,actor,result\n1,twin,pass")).toMatchObject({ skipped: { "your own work": 1 } });
  const imported = { source: "table", claimant: { name: "twin" } };
  await ci.do(addValues, [{ type: "verdict", body: { kind: "import", result: "pass", imported } }]);
  expect(await p.track("twin")).toMatchObject({ imported: 0, estimate: 0.5 });
});

test("a signed track record is a prior elsewhere, and a newer one replaces it", async () => {
  const [here, there] = [project(), project()];
  const earn = async (text) => {
    await here.propose({ "app.txt": text }, here.builder.with({ LOOP_MODEL: "m-1" }));
    await here.judge();
  };
  await earn("good 1\n");
  await importing(here.ci, "id,actor,result\n1,builder,pass");
  const first = here.ci.loop("trust", "--export").stdout;
  expect(JSON.parse(first).tracks).toMatchObject([{ actor: "builder", model: "m-1", passed: 1, failed: 0 }]);
  expect(await failure(here.repo.do(exportTrackRecord))).toMatch(/^2 .*no key/);

  const signer = here.keys.ci.publicKey;
  expect(await failure(importing(there.ci, first))).toMatch(/^2 .*whose you expect/);
  expect(await failure(importing(there.ci, first, { signer: newKey().publicKey }))).toMatch(/^1 .*not signed/);
  expect(await failure(importing(there.ci, first.replace('"passed": 1', '"passed": 9'), { signer }))).toMatch(/^1 /);
  expect(await importing(there.ci, first, { signer })).toMatchObject({ imported: 1 });
  const own = await importing(here.ci, first, { signer });
  expect(own).toMatchObject({ imported: 0, skipped: { "verdicts that this ledger already has": 1 } });

  await earn("bad\n");
  const second = JSON.stringify(await here.ci.do(exportTrackRecord));
  expect(await importing(there.ci, second, { signer })).toMatchObject({ imported: 1 });
  for (const again of [first, second])
    expect(await importing(there.ci, again, { signer })).toMatchObject({ imported: 0 });
  expect(await there.track()).toMatchObject({ model: "m-1", imported: 2, passed: 0 });
  expect((await there.ci.do(exportTrackRecord)).tracks).toEqual([]);
});

test("trust prints names as text, and says when it knows none", async () => {
  const p = project();
  expect(p.repo.loop("trust", "nobody")).toMatchObject({ status: 2, stderr: expect.stringContaining("has no claim") });
  await importing(p.ci, JSON.stringify({ id: 1, actor: "evil\u001b[2J\nname", model: "m\u202e", result: "fail" }));
  expect(p.repo.loop("trust").stdout).toMatch(/\nevil\\u001b\[2j\\nname +m\\u202e +default +0 +0 +1 +- +75% /);
  expect(p.repo.loop("trust", "evil\u001b[2J\nname").stdout).toMatch(
    /^evil\\u001b.*\n +record +0 passed, 0 failed, 1 imported\n.*\n +chance of a check +100%: the tolerance is 0\n/,
  );
});

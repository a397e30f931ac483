import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parsePolicy } from "../../src/policy/parse.ts";
import { valuesIn } from "../../src/session/documents.ts";
import { readInput } from "../../src/session/input.ts";
import { decode } from "../../src/text/decode.ts";
import { addInputs, addValues } from "../../src/verbs/add.ts";
import { exportRecords } from "../../src/verbs/export.ts";
import { get } from "../../src/verbs/get.ts";
import { log } from "../../src/verbs/log.ts";
import { correct } from "../../src/verbs/set.ts";
import { claimRecord, verdictRecord } from "../support/records.js";
import { BIN, newKey, sandbox } from "../support/sandbox.js";
import { times } from "../support/writes.js";

const fact = (fields, more) => ({ type: "observation", body: { entity: "service/api", fields, ...more } });
const DRAFTS = [fact({ port: 8080, owner: "Zoë 山田", since: "2026-01-02", up: "no" }), fact({ tags: ["a"] })];
const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const SAMPLES = {
  "a.jsonl": jsonLines(DRAFTS),
  "a.json": `${JSON.stringify(DRAFTS, null, 2)}\n`,
  "a.yaml": stringify(DRAFTS),
};
const POLICY = "setup: npm ci\nchecks:\n  test:\n    run: npm test\n";
const parse = async (name, text) =>
  (await valuesIn({ name, text: decode(Buffer.from(text), name) })).map(({ value }) => value);
const exported = (repo) => repo.do((session) => [...exportRecords(session)]);

test.each([
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["CR", (text) => text.replaceAll("\n", "\r")],
  ["a BOM", (text) => `\ufeff${text}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["big-endian UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
  ["blank lines", (text) => `\n${text.replaceAll("\n", "\n \n")}`],
  ["trailing spaces", (text) => text.replaceAll("\n", "  \n")],
  ["no last newline", (text) => text.trimEnd()],
])("a file with %s reads like a clean one", async (_, change) => {
  for (const [name, text] of Object.entries(SAMPLES)) {
    for (const as of [name, "standard input"]) expect(await parse(as, change(text))).toEqual(DRAFTS);
  }
  expect(parsePolicy(decode(Buffer.from(change(POLICY)), "p"), "p")).toEqual(parsePolicy(POLICY, "p"));
});

test.each([
  ["a Markdown fence", (text) => `\`\`\`\n${text}\`\`\`\n`, /:1: a Markdown code fence/],
  ["a comment", (text) => `// exported today\n${text}`, /:1: JSON has no comments/],
  ["Latin-1", (text) => Buffer.from(`é${text}`, "latin1"), /is not UTF-8/],
  ["conflict markers", (text) => `<<<<<<< HEAD\n${text}=======\n`, /:1: this is a marker of a merge conflict/],
])("a file with %s is refused by its cause", async (_, change, message) => {
  for (const [name, text] of Object.entries(SAMPLES)) await expect(parse(name, change(text))).rejects.toThrow(message);
  expect(() => parsePolicy(decode(Buffer.from(change(POLICY)), "p"), "p")).toThrow(message);
});

test.each([
  ["a.json", SAMPLES["a.json"].replace("8080", "NaN"), /a.json:7: "NaN" is not JSON/],
  ["a.jsonl", SAMPLES["a.jsonl"].replace("8080", "NaN"), /a.jsonl:1: .*NaN/],
  ["standard input", SAMPLES["a.jsonl"].replace("8080", "NaN"), /input:1: .*NaN/],
  ["a.jsonl", SAMPLES["a.jsonl"].slice(0, -9), /a.jsonl:2: /],
  ["a.yaml", "type:\u00a0claim\nbody: {}", /a.yaml:1: a no-break space/],
  ["a.yaml", "a: 1\nb:\n  c: 1\n  c: 2", /a.yaml:4: the key "c" is given twice/],
  ["a.yaml", "a: !!set { b }", /a.yaml:1: Unresolved tag/],
  [
    "a.yaml",
    `a0: &a0 [x]\n${times(9, (n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]\n`).join("")}`,
    /a.yaml:1: .*alias/,
  ],
])("bad syntax in %s is not misread (%#)", (name, text, message) => expect(parse(name, text)).rejects.toThrow(message));

test("YAML may hold several documents, anchors and merge keys", async () => {
  expect(await parse("a", '{"a": 1}\n---\n---\n- &b {b: 1}\n- {<<: *b, c: 2}')).toEqual([
    { a: 1 },
    { b: 1 },
    { b: 1, c: 2 },
  ]);
});

test("one bad item, in any file, and nothing is added", async () => {
  const repo = sandbox().repo();
  await repo.do(correct, { entity: "service/api", fields: { held: 1 }, why: "checked" });
  repo.write({ ".loopstate/schemas/host.yaml": "required: [ip]" });
  const before = await exported(repo);
  const done = claimRecord();
  const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);
  const cases = [
    [7, /a record must be an object/],
    [{ type: "note", body: {} }, /type must be one of/],
    [{ type: "observation" }, /body is missing/],
    [{ ...fact({ a: 1 }), actor: { name: "lead" } }, /actor has no place in a draft/],
    [{ ...fact({ a: 1 }), about: ["fffff"] }, /no record has the id/],
    [fact({ a: 1 }, { because: "fffff" }), /no record has the id/],
    [fact({ held: 2 }), /only a deliberate correction/],
    [fact({ held: 2 }, { deliberate: true }), /body.why is missing/],
    [fact({ a: 1 }, { entity: "host/a" }), /host\/a: ip is missing/],
    [fact({}, { alias: "host/a" }), /different types/],
    [fact({ a: nested(32) }), /nested more than 32 deep/],
    [fact({ a: "x".repeat(256 * 1024) }), /larger than 256 KiB/],
    [fact({ a: "x".repeat(3_000_000) }), /larger than 256 KiB/],
    [fact({ a: `ghp_${"a1B2".repeat(9)}` }), /every clone would get it/],
    [{ type: "claim", body: { title: "Done", outcome: "done" } }, /needs evidence/],
    [{ type: "claim", body: { title: "Done", outcome: "done", evidence: [{ run: "true" }] } }, /cannot fail/],
    [{ ...done, body: { ...done.body, title: "Edited" } }, /id does not match/],
  ];
  for (const [value, message] of cases) {
    const inputs = [
      { name: "a.yaml", text: SAMPLES["a.yaml"] },
      { name: "b.jsonl", text: jsonLines([DRAFTS[0], value]) },
    ];
    const error = await repo.do(addInputs, inputs).catch((thrown) => thrown);
    expect(error.message).toMatch(/^b.jsonl:2: /);
    expect(error.message).toMatch(message);
  }
  expect((await exported(repo)).filter(({ type }) => type !== "violation")).toEqual(before);
});

test.each([
  ["a.json", 5],
  ["a.yaml", 3],
])("an invalid field of %s is found on line %i", async (name, line) => {
  const inputs = [{ name, text: SAMPLES[name].replace("service/api", "api") }];
  await expect(sandbox().empty().do(addInputs, inputs)).rejects.toThrow(`${name}:${line}: body.entity`);
});

test("drafts are written in order, under the caller's name, and nothing in a drafted claim was observed", async () => {
  const repo = sandbox().repo().as("builder");
  const evidence = [{ check: "test", observed: true }];
  const [claim] = await repo.do(addValues, [{ type: "claim", body: { title: "Done", outcome: "done", evidence } }]);
  expect(claim).toMatchObject({
    actor: { name: "builder" },
    body: { evidence: [{ run: "grep -q good app.txt", observed: false }] },
  });
  const drafts = [
    fact({ n: 1 }, { because: claim.id.slice(0, 8) }),
    fact({ n: 2 }, { entity: "service/old" }),
    { type: "observation", body: { entity: "service/api", alias: "service/old" } },
  ];
  const [first] = await repo.do(addValues, drafts);
  expect(first.body.because).toBe(claim.id);
  expect(await repo.do(get, { entity: "service/api" })).toMatchObject({ fields: { n: 2 }, contested: [] });
});

test("export and add make a round trip: signatures, unknown fields and later releases' records too", async () => {
  const box = sandbox();
  const [from, to] = [box.repo("from"), box.empty("to")];
  const done = claimRecord({ future: { text: "é\u2028\x1b\u202e", n: 1e21 } }, { key: newKey() });
  await from.do(addValues, [
    done,
    verdictRecord(done, "pass"),
    { v: 2, type: "x", at: 1, status: "kept" },
    { v: 2, type: "timeless" },
    { v: 3, type: "x", id: "its own" },
  ]);
  await from.do(addValues, DRAFTS, { files: true });
  const backup = from.loop("export").stdout;
  expect(backup.trimEnd().split("\n")).toHaveLength(8);
  expect(to.run(process.execPath, [BIN, "add", "-"], { input: backup }).stdout).toMatch(/8 records stored/);
  const sorted = (text) => text.split("\n").sort();
  expect(sorted(to.loop("export").stdout)).toEqual(sorted(backup));

  const tip = to.git("rev-parse", "refs/loop/ledger");
  await to.do(addInputs, [{ name: "again", text: backup }]);
  await to.do(addValues, await from.do(log));
  expect(to.git("rev-parse", "refs/loop/ledger")).toBe(tip);
});

test("input past a limit is refused", async () => {
  const repo = sandbox().empty().write({ big: "" });
  truncateSync(repo.path("big"), 256 * 1024 * 1024 + 1);
  await expect(readInput(repo.dir, "big")).rejects.toThrow("larger than 256 MiB");
  await expect(parse("a.yaml", "- a\n".repeat(2_100_000))).rejects.toThrow("YAML is limited to 8 MiB");
  await expect(parse("a.yaml", "- a\n".repeat(61_000))).rejects.toThrow("YAML is limited to 300,000 tokens");
  await expect(parse("a.yaml", "- &a 1\n".repeat(2001))).rejects.toThrow("2,000 anchors");
  expect(await parse("a.json", JSON.stringify([`\\"${"[".repeat(200)}`]))).toHaveLength(1);
  for (const text of ["[".repeat(4_000_000), "[".repeat(20_000) + "]".repeat(20_000), "- ".repeat(200_000)]) {
    await expect(repo.do(addInputs, [{ name: "deep", text }])).rejects.toThrow("nested more than 100 deep");
  }
});

test("a drafted claim that cites an unknown check is told the known ones", async () => {
  const draft = { type: "claim", body: { title: "Work", outcome: "done", evidence: [{ check: "tset" }] } };
  const adding = sandbox().repo().do(addValues, [draft]);
  await expect(adding).rejects.toMatchObject({ code: "unknown-check", hint: "it has test" });
});

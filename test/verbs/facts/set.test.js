import { rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sync } from "../../../src/exchange/sync.ts";
import { verify } from "../../../src/proof/verify/verify.ts";
import { factOf } from "../../../src/rules/facts/get.ts";
import { read } from "../../../src/session/read.ts";
import { addValues } from "../../../src/verbs/add.ts";
import { alias } from "../../../src/verbs/alias.ts";
import { blame } from "../../../src/verbs/blame.ts";
import { claim } from "../../../src/verbs/claim.ts";
import { get } from "../../../src/verbs/get.ts";
import { log } from "../../../src/verbs/log.ts";
import { query } from "../../../src/verbs/query.ts";
import { correct, set } from "../../../src/verbs/set.ts";
import { sandbox } from "../../support/sandbox.js";
import { times } from "../../support/writes.js";

const entity = "service/api";
const put = (repo, fields, more) => repo.do(set, { entity, fields, ...more });

test("blame tells who wrote a value, on what code, and whether it was verified", async () => {
  const repo = sandbox().repo().with({ LOOP_ACTOR: "builder", LOOP_MODEL: "m-1" });
  const { id } = await repo.do(claim, { title: "Move the port", check: ["test"] });
  const written = await put(repo, { port: 1 }, { because: id.slice(0, 8) });
  const source = { id: written.id, value: 1, actor: { name: "builder", model: "m-1" }, at: written.at, because: id };
  expect((await repo.do(blame, { entity })).fields.port).toMatchObject({
    ...source,
    revision: repo.git("rev-parse", "HEAD"),
    verified: false,
  });

  await repo.as("ci").do(verify, { ids: [id] });
  await expect(put(repo, { port: 2 })).rejects.toMatchObject({
    code: "protected",
    hint: expect.stringContaining("git loop correct"),
  });
  await repo.do(correct, { entity, fields: { port: 2 }, why: "it moved" });
  expect((await repo.do(blame, { entity })).fields.port).toMatchObject({
    value: 2,
    why: "it moved",
    beat: [{ ...source, verified: true, rule: "replaced" }],
  });
});

test("of writers who expect one record, exactly one succeeds", async () => {
  const repo = sandbox().repo();
  const { id } = await put(repo, { n: 0 });
  const ends = await Promise.all(times(4, (n) => repo.startLoop("set", entity, `n=${n + 1}`, "--expect", id)));
  expect(ends.map(({ status }) => status).sort()).toEqual([0, 1, 1, 1]);
});

test("bad input is refused, and stores nothing", async () => {
  const repo = sandbox().repo();
  const cases = [
    [set, { entity, fields: {} }, "usage"],
    [set, { entity, fields: { a: 1 }, unset: ["a"] }, "usage"],
    [set, { entity, fields: { "a ": 1 } }, "usage"],
    [set, { entity, fields: { a: [2 ** 60] } }, "invalid-fact"],
    [set, { entity, fields: { a: Number.NaN } }, "invalid-fact"],
    [set, { entity, fields: { a: "x".repeat(300_000) } }, "invalid-record"],
    [set, { entity, fields: { a: 1 }, because: "abc" }, "unknown-id"],
    [set, { entity, fields: { a: 1 }, expect: "abc" }, "unknown-id"],
    [set, { entity, fields: { a: 1 }, expires: "soon" }, "bad-time"],
    [set, { entity, fields: { a: 1 }, path: ["app.txt", "ap.txt"] }, "bad-path"],
    [set, { entity, fields: { a: 1 }, path: ["../x"] }, "bad-path"],
    [correct, { entity, fields: { a: 1 }, why: " " }, "usage"],
    [alias, { entity, alias: "host/api" }, "bad-alias"],
    [alias, { entity, alias: "service/old" }, "unknown-entity"],
    [get, { entity }, "unknown-entity"],
  ];
  for (const [operation, options, code] of cases)
    await expect(repo.do(operation, options)).rejects.toMatchObject({ code, exitCode: 2 });
  await expect(put(repo, { token: `ghp_${"a1B2".repeat(9)}` })).rejects.toMatchObject({ code: "credential" });
  expect(await repo.do(log, { type: "observation" })).toEqual([]);
});

test("a first write introduces its actor", async () => {
  const repo = sandbox().empty().as("newcomer");
  await put(repo, { port: 1 });
  expect(await repo.do(log, { type: "identity" })).toMatchObject([{ actor: { name: "newcomer" } }]);
});

test("an alias is written once", async () => {
  const repo = sandbox().empty();
  await put(repo, { port: 1 });
  const link = await repo.do(alias, { entity, alias: "service/old" });
  expect(await repo.do(alias, { entity: "service/OLD", alias: entity })).toEqual(link);
  expect(await repo.do(blame, { entity: "service/old" })).toMatchObject({ entity, aliases: ["service/old"] });
});

test("a fact tied to paths is stale exactly while their content differs, in any clone", async () => {
  const box = sandbox();
  const repo = box.repo("repo", { files: { "src/a.ts": "1\n", ".gitignore": "*.log\n" } });
  const isStale = async (place) => (await place.do(get, { entity })).stale.port === "paths-changed";
  repo.write({ "src/a.ts": "2\n", 'src/new "é".ts': "1\n" });
  symlinkSync("a.ts", repo.path("src/link"));
  expect((await put(box.at("repo/src"), { port: 1 }, { path: ["."] })).body.watch.paths).toEqual(["src"]);
  repo.commit("Work", { "app.txt": "good too\n", "src/out.log": "ignored" });
  expect(await isStale(repo)).toBe(false);

  const windows = box.clone(box.remote(repo), "windows", "-c", "core.autocrlf=true");
  for (const place of [repo, windows]) await place.do(sync);
  expect(await isStale(windows.write({ "src/a.ts": "2\r\n" }))).toBe(false);

  expect(await isStale(repo.write({ "src/a.ts": "3\n" }))).toBe(true);
  expect(await isStale(repo.write({ "src/a.ts": "2\n" }))).toBe(false);
  expect(await isStale(windows.write({ "src/b.ts": "" }))).toBe(true);
  rmSync(repo.path("src/a.ts"));
  expect((await repo.do(query, { type: "service", stale: true })).facts).toMatchObject([{ entity }]);
});

describe("schemas", () => {
  const schema = {
    type: "object",
    required: ["port"],
    properties: { port: { type: "integer" }, url: { format: "uri" }, tags: { "x-loop-merge": "union" } },
    additionalProperties: false,
  };

  test.each([
    ["service.json", JSON.stringify(schema)],
    [
      "Service.yaml",
      `\ufeff${Object.entries(schema)
        .map(([key, value]) => `${key}: ${JSON.stringify(value)}\r\n`)
        .join("")}`,
    ],
    ["service.yml", JSON.stringify({ $schema: "https://json-schema.org/draft/2020-12/schema", ...schema })],
  ])("%s is enforced on the entity as it would be", async (name, text) => {
    const repo = sandbox()
      .empty()
      .write({ [`.loopstate/schemas/${name}`]: text });
    await expect(put(repo, { tags: [] })).rejects.toThrow("service/api: port is missing");
    await expect(put(repo, { port: "x" })).rejects.toThrow("port must be integer");
    await put(repo, { port: 1 });
    await expect(put(repo, { prot: 1 })).rejects.toThrow("prot is not known (use port, url, tags)");
    await expect(put(repo, { url: "no url" })).rejects.toThrow('url must match format "uri"');
    expect((await put(repo, { tags: ["a"] })).body.merge).toEqual({ tags: "union" });
    await expect(put(repo, {}, { unset: ["port"] })).rejects.toThrow("port is missing");
    await put(repo, {}, { unset: ["port", "tags"] });
  });

  test("an old value does not block a write of another field, and a misspelt keyword is named", async () => {
    const repo = sandbox().empty();
    await put(repo, { port: "old" });
    repo.write({ ".loopstate/schemas/service.json": JSON.stringify({ ...schema, requird: [] }) });
    const said = [];
    await repo.do(set, { entity, fields: { tags: [] } }, { onProgress: (line) => said.push(line) });
    expect(said).toEqual(['warning: .loopstate/schemas/service.json: unknown keyword: "requird"']);
  });

  test.each([
    ["properties:\n  port:\n    type: intger", /service.yaml:3: properties.port.type must be one of/],
    ["properties:\n  a:\n    x-loop-merge: sum", /service.yaml:3: properties.a.x-loop-merge must be one of union/],
    ["$ref: other.json", /service.yaml:1: can't resolve/],
    ["", /service.yaml:1: a schema must be an object/],
  ])("the schema %j is refused", async (text, message) => {
    const repo = sandbox().empty().write({ ".loopstate/schemas/service.yaml": text });
    await expect(put(repo, { a: 1 })).rejects.toThrow(message);
    await repo.do(set, { entity: "host/a", fields: { a: 1 } });
  });
});

test("fail, investigate, verify, distil, consult", async () => {
  const repo = sandbox().repo().as("builder");
  const { id } = await repo.do(claim, { title: "Fix the race", check: ["test"] });
  const fields = { text: "Lock before a refresh", failure: "failure/race", paths: ["src/auth"] };
  const distil = (more) => repo.do(set, { entity: "rule/lock", fields, because: id, ...more });
  await expect(distil()).rejects.toThrow("cites failure/race, which is not a failure on record");
  await repo.do(set, { entity: "failure/race", fields: { symptom: "logged out at random" } });
  await repo.do(set, { entity: "failure/race", fields: { cause: "two refreshes at once" } });
  await expect(distil()).rejects.toThrow("that one is pending");
  await repo.as("ci").do(verify, { ids: [id] });
  await expect(distil({ because: undefined })).rejects.toThrow("cites none");
  await expect(distil({ fields: { ...fields, paths: undefined } })).rejects.toThrow("paths is missing");
  await distil();
  const consult = async (path) => (await repo.do(query, { type: "rule", path: [path] })).facts;
  expect([await consult("src/auth/refresh.ts"), await consult("docs/a.md")]).toMatchObject([[{ fields }], []]);
});

test("sync records a disagreement once, and both clones hold the same correction", async () => {
  const box = sandbox();
  const one = box.repo("one").as("one");
  const two = box.clone(box.remote(one), "two").as("two");
  const [lost, won] = [await put(one, { port: 1 }), await put(two, { port: 2 })];
  for (const place of [one, two, one, two]) await place.do(sync);
  for (const place of [one, two]) {
    expect(await place.do(log, { type: "correction" })).toMatchObject([
      { body: { winner: won.id, losers: [lost.id], rule: "latest" } },
    ]);
  }
  expect(await two.do(sync)).toMatchObject({ fetched: 0, pushed: 0 });
});

test("sync escalates, unless it is unattended or only fetches", async () => {
  const box = sandbox();
  const repo = box.repo("repo", { policy: { health: { oldestOpen: "1h" } } });
  const other = box.clone(box.remote(repo), "other");
  await repo.do(addValues, [{ type: "request", body: { title: "Look at this" } }], {
    now: () => new Date("2020-01-01"),
  });
  for (const options of [{ unattendedMs: 60_000 }, { fetchOnly: true }]) await repo.do(sync, options);
  expect(await repo.do(log, { type: "escalation" })).toEqual([]);
  await repo.do(sync);
  await other.do(sync, { fetchOnly: true });
  expect(await other.do(log, { type: "escalation" })).toHaveLength(1);
});

test("reading an entity costs the same however long its history", async () => {
  const repo = sandbox().empty();
  await repo.do(
    addValues,
    times(2000, (n) => ({ type: "observation", body: { entity, fields: { n } } })),
  );
  await put(repo, { n: "last but one" });
  await repo.do(async (session) => {
    const { records } = await read(session);
    let rows = 0;
    const select = records.select.bind(records);
    records.select = (...args) => {
      const found = select(...args);
      rows += found.length;
      return found;
    };
    await set(session, { entity, fields: { n: "last" } });
    expect(factOf(await read(session), { entity })).toMatchObject({ fields: { n: "last" }, contested: [] });
    expect(rows).toBeGreaterThan(0);
    expect(rows).toBeLessThan(30);
  });
});

test("a glob that could stall readers is refused, in a watch and in a field", async () => {
  const repo = sandbox().repo();
  const glob = "*a*a*a*a*a*b";
  const refusal = { code: "bad-path", message: expect.stringContaining("too intricate") };
  await expect(put(repo, { a: 1 }, { path: [glob] })).rejects.toMatchObject(refusal);
  const failure = { entity: "failure/x", fields: { symptom: "s", paths: [glob] } };
  await expect(repo.do(set, failure)).rejects.toMatchObject(refusal);
});

test("a condition may use == for =", async () => {
  const repo = sandbox().repo();
  await put(repo, { port: 80 });
  expect(repo.json("query", "service", "--where", "port==80")).toHaveLength(1);
});

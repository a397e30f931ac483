import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { storedForm } from "../../../src/records/record.ts";
import { checkRecord } from "../../../src/records/validate.ts";
import { blameOf } from "../../../src/rules/facts/blame.ts";
import { requireVersion } from "../../../src/rules/facts/change.ts";
import { isOutdated } from "../../../src/rules/facts/corrections.ts";
import { namesForPaths } from "../../../src/rules/facts/for-paths.ts";
import { factOf } from "../../../src/rules/facts/get.ts";
import { contestedFacts, listOfNames, staleFacts } from "../../../src/rules/facts/lists.ts";
import { queryOf } from "../../../src/rules/facts/query.ts";
import { standingIn } from "../../../src/rules/facts/standing.ts";
import { parseAssignments } from "../../../src/rules/facts/values.ts";
import { dueCorrections } from "../../../src/rules/facts/view.ts";
import { DELIBERATE, HUMAN, observed } from "../../support/facts.js";
import { holds, soup, thrownBy } from "../../support/properties.js";
import { claimRecord, NOW, record, verdictRecord, worldOf } from "../../support/records.js";
import { newKey } from "../../support/sandbox.js";

const entity = "service/api";
const fact = (records, options = {}) => factOf(worldOf(records), { entity, ...options });
const blamed = (records) => blameOf(worldOf(records), { entity }).fields;
const raw = (body, options) => record("observation", { entity, fields: {}, ...body }, options);
const day = (n) => new Date(NOW.getTime() + n * 86_400_000).toISOString();
const factsForPaths = (world, paths) => listOfNames(world, namesForPaths(world, paths), {});
const names = ({ facts }) => facts.map((each) => each.entity);

describe("replacing", () => {
  test("a write replaces what its writer saw, field by field, whatever the clocks say", () => {
    const first = observed([], { port: 1, owner: "a" }, { at: day(100), by: HUMAN });
    const second = observed([first], { port: 2 }, { at: day(-100) });
    expect(fact([first, second])).toMatchObject({ fields: { port: 2, owner: "a" }, contested: [] });
  });

  test("null is a value, and a cleared field has none", () => {
    const first = observed([], { a: 1, b: 1 });
    expect(fact([first, observed([first], { a: null }, { cleared: ["b"] })]).fields).toEqual({ a: null });
  });

  test("a field may have any name", () => {
    const fields = parseAssignments(["__proto__=1", "constructor=2", "toJSON=3"]);
    const first = observed([], fields);
    const second = observed([first], parseAssignments(["__proto__=4", "toString=5"]));
    expect(JSON.stringify(fact([first, second]).fields)).toBe(
      '{"__proto__":4,"constructor":2,"toJSON":3,"toString":5}',
    );
  });

  test("a replaced value stays replaced when its claim is verified, even by a verdict dated before the write", () => {
    const claim = claimRecord();
    const pass = verdictRecord(claim, "pass");
    const first = observed([claim], { port: 1 }, { because: claim.id });
    const second = observed([claim, first], { port: 2 });
    expect(fact([claim, pass, first, second])).toMatchObject({ fields: { port: 2 }, contested: [] });
  });

  const claim = claimRecord();
  const grounds = [claim, verdictRecord(claim, "pass")];
  test.each([
    ["verified", { because: claim.id }],
    ["deliberate", DELIBERATE],
  ])("only a deliberate write replaces a %s value", (_, marks) => {
    const held = [...grounds, observed([], { port: 1 }, marks)];
    expect(thrownBy(() => observed(held, { port: 2 }))).toMatchObject({ code: "protected", exitCode: 1 });
    const tries = raw({ fields: { port: 2, owner: "b" }, replaces: { port: [held[2].id] } }, { by: HUMAN });
    expect(fact([...held, tries])).toMatchObject({ fields: { port: 1, owner: "b" }, contested: [] });
    expect(blamed([...held, tries]).port.beat).toMatchObject([{ id: tries.id, rule: "ignored" }]);
    expect(fact([...held, observed(held, { port: 3 }, DELIBERATE)]).fields).toEqual({ port: 3 });
  });

  test("a record replaces nothing in another entity, or in a field that it does not write", () => {
    const first = observed([], { port: 1 });
    const replaces = { port: [first.id] };
    const others = [raw({ entity: "service/db", fields: { port: 2 }, replaces }), raw({ fields: { a: 1 }, replaces })];
    expect(fact([first, ...others]).fields).toEqual({ port: 1, a: 1 });
  });

  test("a write under a borrowed name does not count", () => {
    const key = newKey();
    const first = observed([], { port: 1 }, { by: "lead", key });
    const world = worldOf([first, observed([first], { port: 2 }, { by: "lead" })], {
      actors: { lead: { keys: [key.publicKey] } },
    });
    expect(blameOf(world, { entity }).fields.port).toMatchObject({ value: 1, signed: true, contested: false });
  });
});

describe("concurrent values", () => {
  const claim = claimRecord();
  const grounds = [claim, verdictRecord(claim, "pass")];

  test.each([
    ["verified", { because: claim.id }, { ...DELIBERATE, by: HUMAN }],
    ["deliberate", DELIBERATE, { by: HUMAN }],
    ["human", { by: HUMAN }, {}],
    ["latest", { at: day(0) }, {}],
  ])("the %s one wins", (rule, winning, losing) => {
    const [winner, loser] = [observed([], { port: 1 }, winning), observed([], { port: 2 }, losing)];
    const records = [...grounds, winner, loser];
    expect(blamed(records).port).toMatchObject({ value: 1, contested: true, beat: [{ value: 2, rule }] });
    expect(dueCorrections(worldOf(records))).toMatchObject([
      { body: { field: "port", winner: winner.id, losers: [loser.id], rule } },
    ]);
  });

  test("a tie goes to the lowest id", () => {
    const both = [1, 2].map((port) => observed([], { port }, { at: day(0) }));
    expect(blamed(both).port).toMatchObject({ id: both.map(({ id }) => id).sort()[0], beat: [{ rule: "lowest-id" }] });
  });

  test("the policy, not the record, says who is a person", () => {
    const both = [observed([], { port: 1 }, { by: HUMAN }), observed([], { port: 2 })];
    expect(factOf(worldOf(both, { actors: { lead: { kind: "agent" } } }), { entity }).fields).toEqual({ port: 2 });
  });

  test("equal values are no contest", () => {
    const world = worldOf([observed([], { a: { x: 1, y: 2 } }), observed([], { a: { y: 2, x: 1 } })]);
    expect([contestedFacts(world).total, dueCorrections(world)]).toEqual([0, []]);
  });

  test.each([
    ["union", ["a", "b"], ["b", "c"], ["a", "b", "c"], []],
    ["max", 10, 9, 10, []],
    ["min", "2026-01-01", "2026-02-01", "2026-01-01", []],
    ["max", 10, "9", "9", ["a"]],
  ])("%s of %j and %j", (rule, first, second, value, contested) => {
    const both = [first, second].map((a) => observed([], { a }, { merge: { a: rule } }));
    expect(fact(both)).toMatchObject({ fields: { a: value }, contested });
  });

  test("a merge that changes a corrected value is contested", () => {
    const merge = { a: "max" };
    expect(
      fact([observed([], { a: 1 }, { merge, ...DELIBERATE }), observed([], { a: 2 }, { merge })]).contested,
    ).toEqual(["a"]);
  });

  test("a correction is the same in any order, is made once, decides nothing, and is outdated by a knowing write", () => {
    const three = [1, 2, 3].map((port) => observed([], { port }));
    const [correction] = dueCorrections(worldOf(three));
    expect(dueCorrections(worldOf(three.toReversed(), {}, new Date(0)))).toEqual([correction]);
    expect(checkRecord(storedForm(correction)).record).toEqual(correction);
    expect(correction.at).toBe(three[2].at);
    expect(dueCorrections(worldOf([...three, correction]))).toEqual([]);
    expect(blamed([...three, correction]).port.correction).toBe(correction.id);

    const forged = record("correction", { ...correction.body, winner: three[0].id });
    expect(fact([...three, forged]).fields).toEqual({ port: 3 });
    expect([correction, forged].map((each) => isOutdated(worldOf(three), each))).toEqual([false, true]);
    const settled = [...three, correction, observed(three, { port: 1 })];
    expect(fact(settled)).toMatchObject({ fields: { port: 1 }, contested: [] });
    expect(isOutdated(worldOf(settled), correction)).toBe(true);
  });
});

describe("names", () => {
  test("case and Unicode form do not matter", () => {
    const records = [observed([], { a: 1 }, { entity: "Place/Café" })];
    expect(fact(records, { entity: "place/CAFE\u0301" })).toMatchObject({ entity: "Place/Café", fields: { a: 1 } });
  });

  test("aliases join entities, through chains and cycles, and a write under one name replaces all", () => {
    const records = [
      observed([], { port: 1, a: 1 }),
      observed([], { port: 2, b: 1 }, { entity: "service/old" }),
      raw({ alias: "service/gateway" }),
      raw({ entity: "service/gateway", alias: "service/old" }),
    ];
    const joined = { entity, fields: { port: 2, a: 1, b: 1 }, contested: ["port"] };
    expect(fact(records, { entity: "service/old" })).toMatchObject(joined);
    expect(queryOf(worldOf(records), { type: "service", search: "gateway" }).facts).toMatchObject([joined]);
    records.push(raw({ entity: "service/old", alias: entity }));
    records.push(observed(records, { port: 3 }, { entity: "service/gateway" }));
    expect(fact(records)).toMatchObject({ fields: { port: 3 }, contested: [] });
  });

  test("an alias to another type joins nothing", () => {
    const records = [
      observed([], { a: 1 }),
      observed([], { b: 1 }, { entity: "host/api" }),
      raw({ alias: "host/api" }),
    ];
    expect(fact(records).fields).toEqual({ a: 1 });
  });

  test.each(["api", "/api", "service/", "my service/api", "service/api ", "a/b\nc"])("%j is no name", (name) =>
    expect(thrownBy(() => fact([], { entity: name }))).toMatchObject({ code: "bad-entity", exitCode: 2 }),
  );
});

test("--expect sees any write that the record did not, even one dated before it", () => {
  const passes = (records, id) =>
    !thrownBy(() => requireVersion(worldOf(records), standingIn(worldOf(records), entity), entity, id));
  const first = observed([], { a: 1 });
  const second = observed([first], { b: 1 });
  const late = observed([], { c: 1 }, { at: day(-100) });
  expect([first, second].map(({ id }) => passes([first, second], id.slice(0, 8)))).toEqual([false, true]);
  const all = [first, second, late];
  expect(all.map(({ id }) => passes(all, id))).toEqual([false, false, false]);
  expect(passes(all, fact(all).version)).toBe(true);
  expect(passes([...all, observed(all, { a: 2 })], fact(all).version)).toBe(false);
});

test("a past time shows the values, and the verdicts, of then", () => {
  const claim = claimRecord({}, { at: day(-9) });
  const first = observed([], { port: 1 }, { at: day(-8), because: claim.id });
  const records = [
    claim,
    first,
    observed([], { port: 2 }, { at: day(-6) }),
    verdictRecord(claim, "pass", { at: day(-4) }),
  ];
  const ports = ["10d", "7d", "5d", day(-4), undefined].map((at) => fact(records, { at }).fields.port);
  expect(ports).toEqual([undefined, 1, 2, 1, 1]);
});

test("a value is stale once it expires, its files change, or its claim fails or is withdrawn", () => {
  const [failed, withdrawn] = [claimRecord(), claimRecord()];
  const watch = (path) => ({ paths: [path], digest: "0".repeat(64) });
  const cases = {
    "t/expired": { expires: day(-1) },
    "t/fresh": { expires: day(1), watch: watch("still") },
    "t/paths-changed": { watch: watch("moved") },
    "t/claim-failed": { because: failed.id },
    "t/claim-withdrawn": { because: withdrawn.id },
  };
  const world = worldOf([
    ...[
      failed,
      verdictRecord(failed, "fail"),
      withdrawn,
      record("withdrawal", { why: "no" }, { about: [withdrawn.id] }),
    ],
    ...Object.entries(cases).map(([name, more]) => observed([], { a: 1 }, { entity: name, ...more })),
  ]);
  const changed = (watches) => new Set(watches.filter(({ paths }) => paths[0] === "moved"));
  const { facts, total } = staleFacts(world, { changed });
  expect(total).toBe(4);
  for (const each of facts) expect(`t/${each.stale.a}`).toBe(each.entity);
  expect(queryOf(world, { type: "t", stale: true }).facts).toHaveLength(3);
});

describe("paths", () => {
  const rule = (name, paths) => raw({ entity: `rule/${name}`, fields: { paths } });
  const world = worldOf([
    rule("auth", ["src/auth", "!src/auth/vendor"]),
    rule("sql", ["**/*.sql"]),
    rule("page", ["app/[id].ts"]),
    raw({ fields: { a: 1 }, watch: { paths: ["src/auth/*.ts"], digest: "0".repeat(64) } }),
  ]);

  test.each([
    ["src/auth/refresh.ts", ["rule/auth", entity]],
    ["src/auth/vendor/a.ts", []],
    ["src/authors.ts", []],
    ["src/", ["rule/auth", entity]],
    ["db/1.sql", ["rule/sql"]],
    ["app/[id].ts", ["rule/page"]],
  ])("%s is the concern of %j", (path, expected) => expect(names(factsForPaths(world, [path]))).toEqual(expected));

  test("no glob in a record stops a read", () => {
    const glob = soup("/", ".", "..", "!", "*", "{", "[", "(", "\\", "src");
    holds(
      fc.property(
        fc.array(glob, { maxLength: 3 }),
        (paths) => factsForPaths(worldOf([rule("any", paths)]), ["src/a.ts"]).total <= 1,
      ),
    );
  });
});

describe("query", () => {
  const world = worldOf([
    observed([], { port: 80, tags: ["web"], note: "Straße", v: "2" }, { entity: "service/a" }),
    observed([], { port: 8080, tags: ["web", "new"], v: 2 }, { entity: "service/b" }),
    observed([], { up: false, deep: { says: "needle" } }, { entity: "Service/c" }),
    observed([], { port: 80 }, { entity: "host/a" }),
    raw({ entity: "service/gone", cleared: ["port"] }),
  ]);
  const found = (options) =>
    names(queryOf(world, { type: "service", ...options }))
      .map((name) => name.at(-1))
      .join("");

  test.each([
    [{}, "cba"],
    [{ where: ["port=80"] }, "a"],
    [{ where: ["port != 80"] }, "cb"],
    [{ where: ["port>900"] }, "b"],
    [{ where: ["port<=8080", "tags=new"] }, "b"],
    [{ where: ["v=2"] }, "ba"],
    [{ where: ["up"] }, "c"],
    [{ where: ["note~STRASSE"] }, "a"],
    [{ search: "NEEDLE service" }, "c"],
    [{ contested: true }, ""],
    [{ limit: 1, skip: 1 }, "b"],
  ])("%j finds %j", (options, expected) => expect(found(options)).toBe(expected));

  test("it picks fields, and refuses what is no condition", () => {
    expect(queryOf(world, { type: "service", field: ["port"] }).facts.map(({ fields }) => fields)).toEqual([
      {},
      { port: 8080 },
      { port: 80 },
    ]);
    expect(() => found({ where: ["=1"] })).toThrow(/not a condition/);
  });

  test("it stops at 50, and says that there is more", () => {
    const many = worldOf(Array.from({ length: 51 }, (_, n) => raw({ entity: `t/${n}`, fields: { n } })));
    const [some, all] = [undefined, 51].map((limit) => queryOf(many, { type: "t", limit }));
    expect([some.facts.length, some.more, all.facts.length, all.more]).toEqual([50, true, 51, false]);
  });
});

test.each([
  ["8080", 8080],
  ["1.10", "1.10"],
  ["007", "007"],
  ["1e3", "1e3"],
  ["9007199254740993", "9007199254740993"],
  ['"8080"', "8080"],
  ["null", null],
  ['{"a":[true]}', { a: [true] }],
  ["[WIP] a=b", "[WIP] a=b"],
  ["", ""],
])("a=%s is %j", (text, value) => expect(parseAssignments([`a=${text}`])).toEqual({ a: value }));

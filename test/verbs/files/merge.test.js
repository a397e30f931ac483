import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { absorb } from "../../../src/exchange/absorb.ts";
import { sync } from "../../../src/exchange/sync.ts";
import { mergeRecordFiles } from "../../../src/hooks/git/merge-driver.ts";
import { recordLine } from "../../../src/ledger/record-files.ts";
import { get } from "../../../src/verbs/get.ts";
import { log } from "../../../src/verbs/log.ts";
import { set } from "../../../src/verbs/set.ts";
import { observed } from "../../support/facts.js";
import { sandbox } from "../../support/sandbox.js";

const entity = "service/api";
const fileOf = (repo) => `.loopstate/records/${readdirSync(repo.path(".loopstate/records"))[0]}`;
const linesOf = (repo) => repo.read(fileOf(repo)).trimEnd().split("\n");
const correctionsIn = (repo) =>
  linesOf(repo)
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type === "correction");

/** On main, which set the port to 2 after a side branch set it to 1. */
async function diverged(box, { driver = true, shared = true, absorbing = false, ports = [1, 2] } = {}) {
  const repo = box.repo("repo", {
    policy: { records: "files" },
    files: { ".gitattributes": ".loopstate/records/*.jsonl merge=union\n" },
  });
  if (driver) {
    repo.write({ ".git/info/attributes": ".loopstate/records/*.jsonl merge=loop\n" });
    repo.git("config", "merge.loop.driver", "git-loop hook merge-driver %O %A %B %P");
  }
  const write = async (name, fields) => {
    const { id } = await repo.as(name).do(set, { entity, fields });
    repo.commit(`Notes of ${name}`);
    if (absorbing) await repo.do(absorb);
    return id;
  };
  if (shared) await write("first", { port: 0 });
  repo.git("switch", "-qc", "side");
  const theirs = await write("one", { port: ports[0], owner: "a" });
  repo.git("switch", "-q", "main");
  return { repo, theirs, ours: await write("two", { port: ports[1] }) };
}

test.each([
  ["merge", true],
  ["merge", false],
  ["rebase", true],
  ["cherry-pick", true],
])(
  "git %s (the file in the base: %s) ends with no markers and one correction, which sync would make too",
  async (verb, shared) => {
    const box = sandbox();
    const { repo, ours, theirs } = await diverged(box, { shared });
    repo.with({ GIT_EDITOR: "true" }).git(verb, "side");
    expect(repo.git("status", "--porcelain")).toBe("");
    const body = { entity, field: "port", winner: ours, losers: [theirs], rule: "latest" };
    expect(correctionsIn(repo)).toMatchObject([{ body }]);
    expect(await repo.do(get, { entity })).toMatchObject({ fields: { port: 2, owner: "a" }, contested: ["port"] });
    box.remote(repo);
    await repo.do(absorb);
    await repo.do(sync);
    expect(await repo.do(log, { type: "correction" })).toMatchObject([{ body }]);
  },
);

test.each([
  ["replaced", { absorbing: true }],
  ["agreed", { ports: [1, 1] }],
])("a field that both sides wrote without a contest is recorded as %s", async (rule, options) => {
  const { repo, ours, theirs } = await diverged(sandbox(), options);
  repo.git("merge", "--no-edit", "side");
  expect(correctionsIn(repo)).toMatchObject([{ body: { winner: ours, losers: [theirs], rule } }]);
  expect((await repo.do(get, { entity })).contested).toEqual([]);
});

test("without the driver a merge loses nothing, and sync makes the correction", async () => {
  const box = sandbox();
  const { repo } = await diverged(box, { driver: false });
  repo.git("merge", "--no-edit", "side");
  expect(await repo.do(get, { entity })).toMatchObject({ fields: { port: 2, owner: "a" }, contested: ["port"] });
  box.remote(repo);
  await repo.do(absorb);
  await repo.do(sync);
  expect(await repo.do(log, { type: "correction" })).toHaveLength(1);
});

test("a side that cannot be parsed is a conflict, with every line of both sides kept byte for byte", async () => {
  const { repo } = await diverged(sandbox());
  const junk = Buffer.from('{"v":1,"type":"caf\xe9"}\n{"cut off', "latin1");
  repo.commit("Damage", { [fileOf(repo)]: Buffer.concat([readFileSync(repo.path(fileOf(repo))), junk]) });
  const expected = new Set([...linesOf(repo), ...repo.git("show", `side:${fileOf(repo)}`).split("\n")]);
  const { status, stderr } = repo.run("git", ["merge", "--no-edit", "side"]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/jsonl:5: the line is not UTF-8 text\n.*jsonl:6: the record is not valid JSON/);
  expect(repo.git("status", "--porcelain")).toMatch(/^UU /);
  expect(linesOf(repo)).toEqual([...expected]);
  expect(readFileSync(repo.path(fileOf(repo))).includes(junk)).toBe(true);
});

test("CRLF, a BOM and blank lines merge like clean lines, and a broken policy stops no merge", async () => {
  const [shared, one, two] = [{ a: 1 }, { b: 1 }, { b: 2 }].map((fields) => recordLine(observed([], fields)));
  const repo = sandbox().empty().policy("<<<<<<< ours");
  repo.write({ ours: `\ufeff${shared}\n${one}`.replaceAll("\n", "\r\n"), theirs: shared + two.trimEnd() });
  expect(await repo.do(mergeRecordFiles, { ours: "ours", theirs: "theirs", path: "f" })).toEqual({
    corrections: [],
    problems: [],
  });
  expect(repo.read("ours")).toBe(shared + one + two);
});

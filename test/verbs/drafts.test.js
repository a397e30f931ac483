import { expect, test } from "vitest";
import { addInputs } from "../../src/verbs/add.ts";
import { set } from "../../src/verbs/set.ts";
import { sandbox } from "../support/sandbox.js";

const add = async (repo, text) => (await repo.do(addInputs, [{ name: "draft.yml", text }])).records[0].body;

test("a YAML draft's values stay as they were typed, and its amounts stay numbers", async () => {
  const repo = sandbox().repo();
  const fields = "{ v: 1.10, zip: 01234, sha: 1234e56, hex: 0x1F, cost: 1.50, port: 80, by: { 3.10: [+49, 0.5] } }";
  expect((await add(repo, `type: observation\nbody: { entity: a/b, fields: ${fields} }`)).fields).toEqual({
    ...{ v: "1.10", zip: "01234", sha: "1234e56", hex: "0x1F", cost: "1.50", port: 80 },
    by: { "3.10": ["+49", 0.5] },
  });
  const request = await add(repo, "type: request\nbody: { title: 1.10, budget: { cost: 1.50 }, due: 2037-03-04 }");
  expect(request).toMatchObject({ title: "1.10", budget: { cost: 1.5 }, due: "2037-03-04T23:59:59.999Z" });
});

test("a draft's date is read as an option's is", async () => {
  const repo = sandbox().repo();
  const expiring = (when) => add(repo, `type: observation\nbody: { entity: a/b, fields: { a: 1 }, expires: ${when} }`);
  expect((await expiring("2037-03-04T10:00:00+02:00")).expires).toBe("2037-03-04T08:00:00.000Z");
  await expect(expiring("03/04/2037")).rejects.toThrow(/^draft.yml:1: "03\/04\/2037" is ambiguous/);
});

test("add does not call a record stored that was already here", async () => {
  const repo = sandbox().repo();
  await repo.do(set, { entity: "a/b", fields: { a: 1 } });
  repo.write({ backup: repo.loop("export").stdout });
  expect(repo.loop("add", "backup").stdout).toBe("0 records stored, 2 already here\n");
});

test("a record file that was saved as UTF-16 is read, and can be added to", async () => {
  const repo = sandbox().repo();
  await repo.do(set, { entity: "a/b", fields: { a: "é" } }, { files: true });
  const file = repo.git("ls-files", "--others", ".loopstate/records");
  repo.write({ [file]: Buffer.from(`\ufeff${repo.read(file)}`, "utf16le") });
  expect(repo.json("get", "a/b").fields).toEqual({ a: "é" });
  await repo.do(set, { entity: "a/b", fields: { b: 2 } }, { files: true });
  expect(repo.json("get", "a/b").fields).toEqual({ a: "é", b: 2 });
});

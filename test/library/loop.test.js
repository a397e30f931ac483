import { expect, test } from "vitest";
import * as library from "../../src/index.ts";
import { sandbox } from "../support/sandbox.js";

const { LoopError, openLoop } = library;
const open = (place, as) => openLoop(place.dir, { env: place.env, as });

test("the library exports three things", () => {
  expect(Object.keys(library).sort()).toEqual(["LoopError", "openLoop", "openRemote"]);
});

test("work goes from request to open gate, and each read gives what --json prints", async () => {
  const repo = sandbox().repo();
  const [lead, builder, ci] = ["lead", "builder", "ci"].map((name) => open(repo, name));
  const request = await lead.request("Improve the app", { to: "builder" });
  expect((await builder.context()).text).toContain("Improve the app");
  await builder.take(request.id);
  await builder.progress(request.id, { text: "half way" });
  const claim = await builder.claim("Improved", { check: ["test"], closes: [request.id] });
  expect((await lead.gate(request.id)).open).toBe(false);
  expect(await ci.verify()).toMatchObject({ records: [{ body: { result: "pass" } }], refused: [] });
  await lead.review(claim.id, { result: "pass" });
  expect((await lead.wait(request.id)).outcome).toBe("closed");
  await builder.set("service/api", { port: 80 });
  await lead.correct("service/api", { port: 8080 }, { why: "it moved" });

  const reads = {
    log: [],
    show: [claim.id],
    status: [],
    gate: [request.id],
    get: ["service/api"],
    blame: ["service/api"],
    query: ["service"],
    trust: ["builder"],
    health: [],
  };
  for (const [name, args] of Object.entries(reads))
    expect(await lead[name](...args), name).toEqual(repo.json(name, ...args));
});

test("questions, withdrawals, export, add and sync", async () => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remote(repo);
  const [lead, builder] = [open(repo, "lead"), open(repo, "builder")];
  const question = await lead.request("Which port?", { question: true });
  await builder.reply(question.id, "8080");
  expect((await lead.wait(question.id, { noSync: true })).answer).toBe("8080");
  const { id } = await lead.request("Never mind");
  await lead.cancel(id);
  const claim = await builder.claim("Work", { run: ["test -e app.txt"] });
  await builder.withdraw(claim.id, { why: "too soon" });
  await lead.sync();

  const records = [];
  for await (const record of open(remote).export()) records.push(record);
  const copy = open(box.repo("copy"));
  await copy.add(records);
  expect([(await copy.show(id)).status, (await copy.show(claim.id)).status]).toEqual(["cancelled", "withdrawn"]);
});

test("a refusal is a LoopError, and a hook's GIT_DIR does not overrule the directory", async () => {
  const box = sandbox();
  const [repo, other] = [box.repo(), box.repo("other")];
  expect(() => open(box.at("home"))).toThrow(LoopError);
  const loop = open(repo.with({ GIT_DIR: other.path(".git") }));
  await expect(loop.claim("Work", {})).rejects.toMatchObject({ name: "LoopError", code: "no-evidence", exitCode: 1 });
  expect([repo.json("log", "--type", "violation").length, other.json("log").length]).toEqual([1, 0]);
});

test("the library has what the commands have: costs, release, flags for a review, and limits", async () => {
  const repo = sandbox().repo();
  const [lead, builder] = [open(repo, "lead"), open(repo, "builder")];
  const { id } = await lead.request("Which port?", { question: true, due: "2020-01-01" });
  await builder.take(id);
  expect((await builder.release(id, { why: "busy" })).body).toMatchObject({ kind: "release", text: "busy" });
  const stuck = await lead.health({ limit: 0 });
  expect(stuck).toMatchObject({ healthy: false, breaches: [] });
  expect((await lead.health()).breaches).toHaveLength(stuck.count);
  expect((await builder.reply(id, "8080", { cost: 0.25 })).body.cost).toBe(0.25);

  const claim = await builder.claim("Work", { check: ["test"] });
  expect((await lead.review(claim.id, { fail: true, why: "wrong" })).body.result).toBe("fail");
  await expect(lead.review(claim.id, { fail: true, result: "pass" })).rejects.toMatchObject({ code: "usage" });
  await expect(builder.claim("Work", { check: "test" })).rejects.toThrow("check takes a list");

  for (const text of ["1", "2"]) repo.commit(text, { "app.txt": text });
  const commitsRead = async (maxCount) => {
    const { imported, skipped } = await lead.import({ git: "HEAD", maxCount, dryRun: true });
    return Object.values(skipped).reduce((sum, count) => sum + count, imported);
  };
  expect([await commitsRead(1), await commitsRead(undefined)]).toEqual([1, 3]);
});

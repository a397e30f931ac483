import { expect, test } from "vitest";
import { addValues } from "../../../src/verbs/add.ts";
import { progress } from "../../../src/verbs/progress.ts";
import { take } from "../../../src/verbs/take.ts";
import { sandbox } from "../../support/sandbox.js";

test("a spent budget buys no more time, and what was spent is still recorded", async () => {
  const repo = sandbox().repo();
  const [{ id }] = await repo.do(addValues, [{ type: "request", body: { title: "Port it", budget: { cost: 1 } } }]);
  const worker = repo.as("worker");
  await worker.do(take, { id });
  expect((await worker.do(progress, { id, cost: 1 })).body.until).toBeDefined();
  const { body } = await worker.do(progress, { id, cost: 2 });
  expect([body.until, body.cost]).toEqual([undefined, 2]);
});

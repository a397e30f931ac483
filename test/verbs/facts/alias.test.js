import { expect, test } from "vitest";
import { alias } from "../../../src/verbs/alias.ts";
import { set } from "../../../src/verbs/set.ts";
import { withdraw } from "../../../src/verbs/withdraw.ts";
import { sandbox } from "../../support/sandbox.js";

test("a withdrawn alias parts the names again, from then on, and they can be joined anew", async () => {
  const repo = sandbox().repo();
  const on = (day) => ({ now: () => new Date(`2020-01-0${day}`) });
  const names = { entity: "service/a", alias: "service/b" };
  await repo.do(set, { entity: "service/a", fields: { port: 1 } }, on(1));
  await repo.do(set, { entity: "service/b", fields: { port: 2 } }, on(2));
  const { id } = await repo.do(alias, names, on(3));
  expect(repo.json("query", "service")).toMatchObject([{ contested: ["port"] }]);
  await repo.as("other").do(withdraw, { id, why: "they are two services" }, on(5));
  expect(repo.json("query", "service").map(({ fields }) => fields)).toEqual([{ port: 2 }, { port: 1 }]);
  const contestedOn = (day) => repo.json("get", "service/a", "--at", `2020-01-0${day}`).contested;
  expect([contestedOn(4), contestedOn(6)]).toEqual([["port"], []]);
  await repo.do(alias, names);
  expect(repo.json("query", "service")).toHaveLength(1);
});

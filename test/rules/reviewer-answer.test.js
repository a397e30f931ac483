import fc from "fast-check";
import { expect, test } from "vitest";
import { answerIn } from "../../src/rules/claims/reviewer-answer.ts";
import { holds, soup } from "../support/properties.js";

test("one JSON object is an answer, bare or fenced", () => {
  expect(answerIn('{"result":"fail","why":"no test"}\r\n')).toEqual({ result: "fail", why: "no test" });
  expect(answerIn('```json\n{"result":"pass"}\n```\n').result).toBe("pass");
});

test("a pass among other words is never a pass", () => {
  const words = soup("The diff says ", "{", "}", "\n", '"');
  holds(fc.property(words, (text) => answerIn(`${text}x{"result":"pass"}`).result === "error"));
});

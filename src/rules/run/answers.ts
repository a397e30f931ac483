// What a judge writes to LOOP_ANSWER. Anything but the object that was asked for is no answer, and so never a pass.

import type { Expect } from "../../generated/types.js";
import { isObject } from "../../records/validate.js";
import { EXPECTS } from "../claims/expect.js";

export interface ExaminerAnswer {
  interface?: string;
  expect?: Expect;
  question?: string;
  untestable?: string;
  rows?: Record<string, string[]>;
}

export interface ReviewerAnswer {
  result: "pass" | "fail" | "ask";
  why?: string;
  strike: string[];
}

export type Read<Answer> = { answer: Answer; problem?: undefined } | { answer?: undefined; problem: string };

function objectIn(text: string | undefined): Read<Record<string, unknown>> {
  if (!text?.trim()) return { problem: "it wrote no answer to LOOP_ANSWER" };
  try {
    const value: unknown = JSON.parse(text);
    if (!isObject(value)) return { problem: "its answer is not a JSON object" };
    // Models fill in the keys that do not apply.
    const isGiven = (item: unknown) =>
      item !== null && item !== false && !(typeof item === "string" && item.trim() === "");
    return { answer: Object.fromEntries(Object.entries(value).filter(([, item]) => isGiven(item))) };
  } catch {
    return { problem: "its answer is not JSON" };
  }
}

const isTexts = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");
const isTextOrNone = (value: unknown): value is string | undefined => value === undefined || typeof value === "string";

export function examinerAnswerIn(text: string | undefined): Read<ExaminerAnswer> {
  const { answer, problem } = objectIn(text);
  if (!answer) return { problem };
  const { interface: names, expect, question, untestable, rows = {} } = answer;
  const kind = EXPECTS.find((each) => each === expect);
  if (expect !== undefined && !kind) return { problem: `"expect" must be one of ${EXPECTS.join(", ")}` };
  if (!isTextOrNone(question) || !isTextOrNone(untestable))
    return { problem: '"question" and "untestable" must be text' };
  const lists = isObject(rows) ? Object.entries(rows).map(([row, tests]) => [row, [tests].flat()] as const) : undefined;
  if (!lists?.every(([, tests]) => isTexts(tests)))
    return { problem: '"rows" must map each row to a list of test names' };
  const told = isTexts(names)
    ? names.join("\n") || undefined
    : isTextOrNone(names)
      ? names
      : JSON.stringify(names, null, 2);
  return {
    answer: {
      interface: told,
      expect: kind,
      question,
      untestable,
      rows: Object.fromEntries(lists) as Record<string, string[]>,
    },
  };
}

export function reviewerAnswerIn(text: string | undefined): Read<ReviewerAnswer> {
  const { answer, problem } = objectIn(text);
  if (!answer) return { problem };
  const { result, why, strike = [] } = answer;
  if (result !== "pass" && result !== "fail" && result !== "ask")
    return { problem: '"result" must be "pass", "fail" or "ask"' };
  if (!isTextOrNone(why)) return { problem: '"why" must be text' };
  return isTexts(strike) ? { answer: { result, why, strike } } : { problem: '"strike" must be a list of names' };
}

import { isObject } from "../../records/validate.js";

export interface Answer {
  result: "pass" | "fail" | "error";
  why?: string;
}

/**
 * What a reviewer command's output means. It must be one JSON object, bare or in one code fence. It is never searched
 * for among other text: the diff under review could have put it there.
 */
export function answerIn(output: string): Answer {
  const text = output.trim().replace(/^```(?:json)?\s*\n([\s\S]*)\n```$/, "$1");
  if (!text) return { result: "error", why: "the reviewer gave no answer" };
  let answer: unknown;
  try {
    answer = JSON.parse(text);
  } catch {
    return { result: "error", why: "the reviewer's answer is not one JSON object" };
  }
  if (!isObject(answer) || (answer.result !== "pass" && answer.result !== "fail")) {
    return { result: "error", why: 'the reviewer\'s answer has no "result" of "pass" or "fail"' };
  }
  return { result: answer.result, why: typeof answer.why === "string" ? answer.why : undefined };
}

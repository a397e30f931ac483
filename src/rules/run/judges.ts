// Which judges a request gets, and what the morning says of who checked it.

import type { Expect, Judges, Proof } from "../../generated/types.js";
import { clip, listOf, plural } from "../../text/plain.js";
import { statedExpect } from "../claims/expect.js";
import type { Request } from "../requests/family.js";
import type { RunState } from "./state.js";

/** Acceptance tests count as its exam, and only a change of behaviour can be tested for. */
export const takesAnExam = (request: Request): boolean =>
  !request.body.accept?.length && (statedExpect(request) ?? "change") === "change";

export const expectOf = (request: Request, { exam }: RunState): Expect =>
  statedExpect(request) ?? exam?.expect ?? "change";

/** Whether the work lands only on a reviewer's pass. With both roles off, nobody checks it against its request. */
export function needsReviewer(
  request: Request,
  state: RunState,
  { examiner, reviewer }: Judges,
  hasExam: boolean,
): boolean {
  if (reviewer) return true;
  return examiner !== undefined && !hasExam && !request.body.accept?.length && expectOf(request, state) === "change";
}

/** What agents and their clients take for instructions or settings. Judges get the default branch's. */
export const INSTRUCTS_AGENTS =
  /(^|\/)(CLAUDE(\.local)?\.md|AGENTS(\.override)?\.md|GEMINI\.md|\.mcp\.json|\.cursorrules|\.goosehints|opencode\.jsonc?)$|(^|\/)\.(claude|codex|gemini|cursor|agents|opencode|goose|loopstate)(\/|$)|^\.github\/(copilot-instructions\.md$|(instructions|agents|hooks|skills)\/)/i;

export const NOT_CHECKED = "not checked against the request";

/** Who checked the work against its request, and what they found. It quotes records, less what is `told` already. */
export function checkedBy(
  request: Request,
  { exam, review, struck, landing, work }: RunState,
  proof?: Proof,
  { told = "", passedBy }: { told?: string; passedBy?: string } = {},
): string[] {
  const strikes =
    struck.length > 0
      ? `, ${struck.length} struck: ${listOf(
          struck.map((name) => clip(name, 80)),
          5,
        )}`
      : "";
  // A person may have passed it in spite of the exam, or the exam may be kept on another machine.
  const unmet = landing && proof && proof !== "examined" ? "; the work is not known to pass it" : "";
  const isPassed = review?.result === "pass";
  const found = {
    pass: proof === "untested" ? "reviewed, not tested," : "reviewed",
    fail: "failed",
    ask: "left to a person",
    error: "not answered",
  };
  const why = review?.why && !told.includes(review.why) ? `: ${clip(review.why, 300)}` : "";
  const lines = [
    exam?.id && `examined by ${exam.by}: ${plural(exam.tests ?? 0, "test")}${strikes}${unmet}`,
    exam && !exam.id && exam.why && `no exam from ${exam.by}: ${clip(exam.why, 200)}`,
    review && (why || !told.includes(review.by)) && `${found[review.result]} by ${review.by}${why}`,
    landing?.reviewed && !isPassed && `passed in review${passedBy ? ` by ${passedBy}` : ""}`,
  ];
  const isChecked = exam?.id || review || landing?.reviewed || request.body.accept?.length;
  return [
    ...(isChecked || !(work || landing) ? [] : [NOT_CHECKED]),
    ...lines.filter((line) => typeof line === "string"),
  ];
}

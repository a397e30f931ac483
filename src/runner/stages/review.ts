// Decides on what the judges found, and has the work reviewed where its gate still asks for that.

import { examFailure } from "../../rules/run/judgement.js";
import type { RunState } from "../../rules/run/state.js";
import type { Assignment } from "../assignment/assignment.js";
import { reviewsBy } from "../assignment/claims.js";
import type { Outcome } from "../assignment/outcome.js";
import { passReview } from "../delivery/gate.js";

export async function review(assignment: Assignment, { exam, review }: RunState): Promise<Outcome> {
  const { landing, request } = assignment;
  const proved = assignment.requireProved();
  if (!proved.gate.open && (review?.result === "ask" || review?.result === "error")) {
    const text = `${review.by} ${review.result === "ask" ? "leaves it to a person" : "could not judge it"}: ${review.why ?? "no reason given"}`;
    return { setback: { cause: "review", text, proof: proved.proof ?? undefined } };
  }
  const setback = examFailure(proved.gate);
  if (!setback || !exam) return { setback: await passReview(landing, proved) };
  const records = reviewsBy(landing, request, proved.range, {
    judge: "examiner",
    reviewer: exam.by,
    result: "fail",
    why: setback.text,
  });
  return { setback, records, actor: { name: exam.by, kind: "agent", role: "examiner" } };
}

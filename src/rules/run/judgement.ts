// What a closed gate means for a run: who can do something about it.

import { treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { listOf } from "../../text/plain.js";
import { GRAVE_FLAGS } from "../claims/classes.js";
import { failureText, labelOf, purposeOf } from "../commands.js";
import type { Gate } from "../gate/gate.js";
import type { Basis } from "../gate/requirements.js";
import type { ReviewGround } from "../gate/review.js";
import type { Request } from "../requests/family.js";
import { about, type Records } from "../world.js";
import type { Setback } from "./setback.js";
import { liveClaimsOf } from "./view.js";

/** Why the gate asks for a review, where that is all that keeps it closed. */
export function onlyGrounds({ reasons }: Pick<Gate, "reasons">): ReviewGround[] | undefined {
  const isOnlyAReview = reasons.length > 0 && reasons.every(({ code }) => code === "review-needed");
  return isOnlyAReview ? reasons.flatMap(({ grounds = [] }) => grounds) : undefined;
}

/** Where a better grade is all that the work lacks, its agent may yet earn one. */
export function askForProof(gate: Gate): Setback | undefined {
  const grounds = onlyGrounds(gate) ?? [];
  const [ground] = grounds.flatMap((each) => (each.kind === "unproved" ? each : []));
  const isAll = grounds.every(({ kind }) => kind === "unproved" || kind === "class" || kind === "unjudged");
  return ground && isAll
    ? {
        cause: "unproved",
        text: `the checks pass, and ${ground.message}. ${ground.advice}`,
        proof: ground.proof ?? undefined,
      }
    : undefined;
}

/** Whether the gate asks for the run's reviewer, who has not been asked about this code. */
export function awaitsReviewer(
  basis: Basis,
  request: Request,
  { gate, range }: { gate: Gate; range: { tree: string } },
): boolean {
  const verdicts = liveClaimsOf(basis, request.id).flatMap(({ id }) => about(basis.records, id, "verdict"));
  const wasAsked = verdicts.some(({ body }) => body.judge === "reviewer" && body.tree === range.tree);
  return !wasAsked && (onlyGrounds(gate) ?? []).some(({ kind }) => kind === "unjudged");
}

/** The worker learns how many tests failed, and nothing of them. */
export function examFailure(gate: Gate): Setback | undefined {
  const ground = onlyGrounds(gate)?.find(({ kind }) => kind === "exam-fails");
  const advice =
    "which was written from the request alone. Read the request again, and do all that it asks, for every input";
  return ground && { cause: "exam-failed", text: `${ground.message}, ${advice}` };
}

/** The run that made a verdict fail, in words. */
export function failureIn(body: Entry<"verdict">["body"]): Pick<Setback, "text" | "output"> | undefined {
  const run = body.runs?.find(({ result }) => result === body.result);
  const attempt = run?.attempts.at(-1);
  return (
    run && attempt && { text: failureText({ ...attempt, run: labelOf(run) + purposeOf(run) }), output: attempt.output }
  );
}

/** `trees` are the code as it would be merged, and the branch alone. */
export function setbackOf(
  records: Records,
  { reasons, flags }: Pick<Gate, "reasons" | "flags">,
  trees: readonly string[],
): Setback {
  const verdicts = [...new Set(trees)].flatMap((tree) =>
    records.find(treeKey(tree), "verdict").filter(({ body }) => body.tree === tree),
  );
  const latest = (kind: string, result: string) =>
    verdicts.findLast(({ body }) => body.kind === kind && body.result === result);
  const has = (...codes: string[]) => reasons.find(({ code }) => codes.includes(code));

  const rejected = has("review-failed") && latest("review", "fail");
  if (rejected)
    return {
      cause: "rejected",
      text: `${rejected.actor.name} failed it in review: ${rejected.body.why ?? "no reason given"}`,
    };
  const bad = has("failed") ? latest("run", "fail") : has("error") && latest("run", "error");
  const failure = bad && failureIn(bad.body);
  if (failure) return { cause: "check-failed", ...failure };

  const review = has("review-needed", "flaky");
  if (!review) return { cause: "gate-closed", text: reasons[0]?.message ?? "its gate is closed" };
  const tests = flags.filter(({ kind }) => GRAVE_FLAGS.includes(kind)).flatMap(({ names = [] }) => names);
  return {
    cause: "review",
    text: `${review.message}${tests.length > 0 ? ` (${listOf([...new Set(tests)], 3)})` : ""}`,
  };
}

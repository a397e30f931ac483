// Whether a branch may land, by the runner's own runs. What the agent said of it plays no part.

import type { Range } from "../change/range.js";
import { readRange } from "../change/range.js";
import { outputLines } from "../evidence/failure.js";
import type { Proof } from "../generated/types.js";
import { askReviewer } from "../proof/review/reviewer.js";
import { treeKey } from "../records/keys.js";
import { mayApprove, sameName } from "../rules/actors.js";
import { GRAVE_FLAGS } from "../rules/claims/classes.js";
import { placesText, provedBy } from "../rules/claims/grades.js";
import { failureText, labelOf, purposeOf } from "../rules/commands.js";
import type { Gate, Reason } from "../rules/gate/gate.js";
import { rangeGate } from "../rules/gate/range.js";
import { listOf, shortId } from "../text/plain.js";
import type { Landing } from "./context.js";
import { verifyFor, worldFor } from "./context.js";

/** Why work has not landed. `again`: an agent can do something about it. The others are a person's. */
export interface Setback {
  next: "again" | "untested" | "review" | "person" | "machine";
  /** It may quote records. */
  reason: string;
  /** For an agent's next prompt. */
  details?: string[];
  hint?: string;
  proof?: Proof;
}

export type Judgement = Setback | { next: "land"; proof: Proof | null };

/** The work as it would be merged. It is verified unless that has been done, and is reviewed if it can be. */
export async function judge(
  landing: Landing,
  tip: string,
  commit: string,
  { unattended = false, mayAskForTest = false } = {},
): Promise<Judgement> {
  const { session, policy } = landing;
  const range = {
    ...(await readRange(session, `${tip}..${commit}`, policy)),
    name: `${shortId(tip)}..${shortId(commit)}`,
  };
  if (range.merged.conflicts) return conflictIn(landing, range.merged.conflicts);
  const ownVerdicts = () =>
    session.ledger
      .records()
      .find(treeKey(range.merged.tree ?? ""), "verdict")
      .filter(
        ({ actor, body }) =>
          body.kind === "run" &&
          body.tree === range.merged.tree &&
          body.unattended &&
          !actor.inRun &&
          sameName(actor.name, session.as ?? ""),
      );
  const gateNow = () => rangeGate(worldFor(landing, range.carried), range);
  const isUnrun = ({ code }: Reason) => code === "not-verified" || code === "error";
  if (gateNow().reasons.some(isUnrun) || (unattended && ownVerdicts().length === 0)) {
    const [refused] = await verifyFor(landing, {
      range,
      allowCommands: unattended,
      unattended,
      jobs: unattended ? 1 : undefined,
    });
    if (refused)
      return { next: "person", reason: refused.reason, hint: `git loop verify --range ${range.name} --allow-commands` };
  }

  let gate = gateNow();
  const own = unattended ? ownVerdicts() : [];
  const { proof } = unattended ? provedBy(own) : gate;
  const needsPerson = unattended && gate.flags.some(({ kind }) => ["policy-edited", "ci-edited"].includes(kind));
  const onlyAReview = () => !gate.open && gate.reasons.every(({ code }) => code === "review-needed");
  if (
    onlyAReview() &&
    proof === "untested" &&
    mayAskForTest &&
    !gate.flags.some(({ kind }) => GRAVE_FLAGS.includes(kind))
  ) {
    const details = [
      own.at(-1)?.body.why,
      gate.unnoticed.length > 0 && `no test notices ${placesText(gate.unnoticed)}`,
    ];
    return {
      next: "untested",
      reason: "the checks pass, and no test notices the change",
      details: details.filter((line) => typeof line === "string"),
      proof,
    };
  }
  const [reviewer] = Object.keys(policy.config.review?.reviewers ?? {});
  if (onlyAReview() && reviewer && !needsPerson) {
    await askReviewer(session, { range, reviewer });
    gate = gateNow();
  }

  const hint = `git loop review --range ${range.name}`;
  const reviews = worldFor(landing)
    .records.find(treeKey(range.tree), "verdict")
    .filter(({ body }) => body.kind === "review" && body.result === "pass");
  if (
    needsPerson &&
    (gate.open || onlyAReview()) &&
    !reviews.some(({ actor, body }) => !body.reviewer && mayApprove(policy, actor))
  ) {
    return {
      next: "review",
      reason: "it changes the policy or CI files, which only a person can let in",
      hint,
      proof: proof ?? undefined,
    };
  }
  const unseen =
    own.findLast(({ body }) => body.result === "error") && !own.some(({ body }) => body.result !== "error");
  return gate.open && !unseen
    ? { next: "land", proof }
    : { ...setbackOf(landing, gate, range, hint), proof: proof ?? undefined };
}

export const conflictIn = ({ into }: Landing, paths: string[]): Setback => ({
  next: "again",
  reason: `it conflicts with ${into} in ${listOf(paths)}`,
});

export function setbackOf(
  { session, into }: Landing,
  { reasons, flags }: Pick<Gate, "reasons" | "flags">,
  range: Range,
  reviewHint: string,
): Setback {
  const verdicts = [...new Set([range.merged.tree ?? "", range.tree])].flatMap((tree) =>
    session.ledger
      .records()
      .find(treeKey(tree), "verdict")
      .filter(({ body }) => body.tree === tree),
  );
  const latest = (result: string) => verdicts.findLast(({ body }) => body.result === result);
  const has = (...codes: string[]) => reasons.find(({ code }) => codes.includes(code));
  const rejected =
    has("review-failed") && verdicts.findLast(({ body }) => body.kind === "review" && body.result === "fail");
  if (rejected)
    return {
      next: "again",
      reason: `${rejected.actor.name} failed it in review: ${rejected.body.why ?? "no reason given"}`,
    };

  const bad = has("failed") ? latest("fail") : has("error") || reasons.length === 0 ? latest("error") : undefined;
  const run = bad?.body.runs?.find(({ result }) => result === bad.body.result);
  const attempt = run?.attempts.at(-1);
  if (bad && run && attempt) {
    const onlyMerged = bad.body.onHead === "pass" ? `it passes alone, and not once merged with ${into}: ` : "";
    const reason = onlyMerged + failureText({ ...attempt, run: `${labelOf(run)}${purposeOf(run)}` });
    const isMachines =
      run.result === "error" &&
      /not found on this machine|LOOP_HELD_OUT|cannot be fetched|not installed/.test(attempt.reason ?? "");
    return {
      next: isMachines ? "machine" : "again",
      reason,
      details: outputLines(session, attempt.output),
      hint: `git loop show ${shortId(bad.id)}`,
    };
  }
  const [first] = reasons;
  if (!has("review-needed", "flaky"))
    return { next: "again", reason: first?.message ?? "its gate is closed", hint: first?.hint };
  const tests = flags.filter(({ kind }) => GRAVE_FLAGS.includes(kind)).flatMap(({ names = [] }) => names);
  return {
    next: "review",
    reason: `${first?.message}${tests.length > 0 ? ` (${listOf([...new Set(tests)], 3)})` : ""}`,
    hint: reviewHint,
  };
}

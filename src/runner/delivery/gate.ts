// Whether a branch may land, by the runner's own runs. What an agent said of it plays no part.

import { type Range, readRange } from "../../change/range.js";
import type { Proof } from "../../generated/types.js";
import { graft } from "../../git/replay.js";
import { askReviewer } from "../../proof/review/reviewer.js";
import type { Entry } from "../../records/record.js";
import { GRAVE_FLAGS, requiredChecks } from "../../rules/claims/classes.js";
import { provedBy } from "../../rules/claims/grades.js";
import { commandOfCheck } from "../../rules/commands.js";
import type { Gate, Reason } from "../../rules/gate/gate.js";
import { rangeGate } from "../../rules/gate/range.js";
import { checkReasons, treeEvidenceFor } from "../../rules/gate/requirements.js";
import { needsPerson } from "../../rules/gate/review.js";
import { onlyGrounds, setbackOf } from "../../rules/run/judgement.js";
import { isSetback, type Setback } from "../../rules/run/setback.js";
import { shortId } from "../../text/plain.js";
import type { Work } from "./base.js";
import { type Candidate, conflictIn } from "./candidate.js";
import { type Landing, worldFor } from "./landing.js";
import { type Judging, ownVerdicts, verifyRange } from "./verify.js";

/** Work whose checks have passed. Its gate is open, or needs only a review. */
export interface Proved {
  /** The tip that it was merged with. */
  tip: string;
  range: Range;
  gate: Gate;
  proof: Proof | null;
}

/** A failure is never taken from the ledger: what caused it may have passed. */
const needsARun = ({ code }: Reason): boolean => code === "not-verified" || code === "error" || code === "failed";

const treesOf = (range: Range): string[] => [range.merged.tree ?? range.tree, range.tree];

export const gateOf = (landing: Landing, range: Range): Gate => rangeGate(worldFor(landing, range.carried), range);

const isCurrent = (verdict: Entry<"verdict"> | undefined, judging: Judging): boolean =>
  verdict !== undefined && judging.isCurrent(verdict.body);

export async function rangeOf({ session, policy }: Landing, tip: string, { commit, base }: Work): Promise<Range> {
  const range = await readRange(session, `${graft(session.repo, tip, base)}..${commit}`, policy);
  return { ...range, name: `${shortId(range.base)}..${shortId(commit)}` };
}

/** The work as it would be merged into `tip`. It is verified unless that has been done. Unattended work has `judging`. */
export async function proveWork(
  landing: Landing,
  tip: string,
  work: Work,
  judging?: Judging,
): Promise<Proved | Setback> {
  const unattended = judging !== undefined;
  const range = await rangeOf(landing, tip, work);
  const { tree, conflicts } = range.merged;
  if (conflicts) return conflictIn(landing, conflicts);
  const own = () => ownVerdicts(landing, tree).filter(({ body }) => body.unattended && body.result !== "error");
  let gate = gateOf(landing, range);
  const isRejected = gate.reasons.some(({ code }) => code === "review-failed");
  if (!isRejected && (gate.reasons.some(needsARun) || (judging && !isCurrent(own().at(-1), judging)))) {
    const setback = await verifyRange(landing, range, { unattended, judging });
    if (setback) return setback;
    gate = gateOf(landing, range);
  }
  const { proof } = judging ? provedBy(own().filter((verdict) => isCurrent(verdict, judging))) : gate;
  // Someone else's pass does not stand in for a run of ours that could not be made.
  const isUnseen = unattended && own().length === 0;
  if ((gate.open || onlyGrounds(gate)) && !isUnseen) return { tip, range, gate, proof };
  const reasons =
    gate.open || onlyGrounds(gate)
      ? [{ code: "error", message: "its checks could not be run", hint: "" }]
      : gate.reasons;
  return { ...setbackOf(worldFor(landing).records, { ...gate, reasons }, treesOf(range)), proof: proof ?? undefined };
}

/** Asks the policy's reviewer command, where that can open the gate. Undefined once it is open. */
export async function passReview(landing: Landing, { range, proof, ...proved }: Proved): Promise<Setback | undefined> {
  const grounds = onlyGrounds(proved.gate);
  const [reviewer] = Object.keys(landing.policy.config.review?.reviewers ?? {});
  const isAsked = grounds && reviewer && !needsPerson(grounds);
  if (isAsked) await askReviewer(landing.session, { range, reviewer });
  const gate = isAsked ? gateOf(landing, range) : proved.gate;
  return gate.open
    ? undefined
    : { ...setbackOf(worldFor(landing).records, gate, treesOf(range)), proof: proof ?? undefined };
}

/** For the queue: undefined when `top`, which stacks the candidates on `tip`, fails nothing that `tip` passes. */
export async function checkStack(
  landing: Landing,
  tip: string,
  top: string,
  candidates: Candidate[],
): Promise<Setback | undefined> {
  const { session, policy } = landing;
  const [only, other] = candidates;
  if (only?.provedOn === tip && !other) return undefined;
  if (only?.unproved && !other) {
    const proved = await proveWork(landing, tip, only);
    return isSetback(proved) ? proved : passReview(landing, proved);
  }
  const range = await readRange(session, `${tip}..${top}`, policy);
  const unproved = candidates.some((candidate) => candidate.unproved);
  const standing = () => {
    const known = treeEvidenceFor(worldFor(landing), range.tree, [], "", "");
    const reasons = requiredChecks(policy, range.classes).flatMap((check) =>
      checkReasons(known, commandOfCheck(check), []),
    );
    return { reasons, flags: known.runs.flatMap(({ body }) => body.flags ?? []) };
  };

  if (unproved || standing().reasons.some(needsARun)) {
    const setback = await verifyRange(landing, range, { only: unproved ? "old-tests" : "checks", isProved: !unproved });
    if (setback) return setback;
  }
  const { reasons, flags } = standing();
  if (reasons.length > 0) return setbackOf(worldFor(landing).records, { reasons, flags }, [range.tree]);
  // One branch's new tests could make up for those that another drops.
  const doubt = unproved && flags.find(({ kind }) => [...GRAVE_FLAGS, "tests-removed", "tests-skipped"].includes(kind));
  return doubt ? { cause: "review", text: doubt.message } : undefined;
}

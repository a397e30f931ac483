import type { Entry } from "../../records/record.js";
import { oldestFirst } from "../../records/record.js";
import { shortId } from "../../text/plain.js";
import { claimState, headOf } from "../claims/claims.js";
import { distinctFlags, listedChecks, requiredChecks } from "../claims/classes.js";
import { commandOfCheck } from "../commands.js";
import { groupBy } from "../memo.js";
import type { Gate } from "./gate.js";
import { standsIn } from "./range.js";
import {
  type Basis,
  checkReasons,
  cites,
  claimReasons,
  gateFrom,
  newerRecordReasons,
  reviewReasons,
  reviewsOfCode,
  treeEvidenceFor,
} from "./requirements.js";
import type { ReviewGround } from "./review.js";
import { reviewGrounds } from "./review.js";

const NO_CHANGE: ReviewGround = { kind: "no-change", message: "it changes no code" };

/** What a request's row asks of a claim besides: every check that its change requires, as a range does. */
export interface RowTerms {
  /** False for an item with a check of its own, which may only ask that something be confirmed. */
  needsChange: boolean;
}

/**
 * One claim, without git: its evidence, and the checks and review that its classes name. It may have been judged on its
 * own tree or, after a rebase, on later code; any one of those trees can open the gate.
 */
export function claimGate(basis: Basis, claim: Entry<"claim">, row?: RowTerms): Gate {
  const state = claimState(basis, claim);
  const id = shortId(claim.id);
  const closed = (code: string, message: string, hint: string): Gate => ({
    open: false,
    reasons: [{ code, message, hint, id: claim.id }],
    notes: [],
    flags: [],
    proof: null,
    unnoticed: [],
    unsigned: false,
  });
  const again = "when the work is done, claim it again";
  if (state.status === "failed") return closed("failed", `claim ${id} failed`, `git loop show ${id}; ${again}`);
  if (!claim.body.subject || !state.live) return closed(state.status, `claim ${id} is ${state.status}`, again);

  const { doubt } = basis.policy;
  if (doubt) return closed(doubt.code, doubt.message, doubt.hint);

  const judged = [...state.runs, ...state.reviews, ...state.draws];
  const trees = new Set([claim.body.subject.tree, ...judged.flatMap(({ body }) => body.tree ?? [])]);
  const classes = [...new Set(judged.flatMap(({ body }) => body.classes ?? []))];
  const flags = distinctFlags(state.runs.flatMap(({ body }) => body.flags ?? []));
  const letThrough = standsIn(basis, state, { patch: claim.body.subject.patch, classes });
  const newer = newerRecordReasons(basis, claim);
  const byTree = (verdicts: Entry<"verdict">[]) => groupBy(verdicts, ({ body }) => body.tree);
  const on = { verdicts: byTree(state.verdicts), runs: byTree(state.runs), reviews: byTree(state.reviews) };
  const allowing = state.runs.filter(({ body }) => body.exam?.allows);
  const gates = [...trees].map((tree): Gate => {
    const here = on.runs.get(tree) ?? [];
    const reviewed = headOf(here, tree);
    const own = [...new Set([tree, reviewed])].flatMap((each) => on.reviews.get(each) ?? []).sort(oldestFirst);
    // No review has failed it, so what was said of other trees has no bearing on this one.
    const stateHere = { ...state, verdicts: on.verdicts.get(tree) ?? [], runs: here, reviews: own };
    const reviews = [...own, ...reviewsOfCode(basis, reviewed, [claim])];
    const known = { ...treeEvidenceFor(basis, tree, reviews, id, ""), reviewed, anyAgreed: true };
    // A check that the policy gained later does not reopen finished work.
    const recorded = here.flatMap(({ body }) => body.required ?? []);
    const required = row
      ? requiredChecks(basis.policy, classes).filter(({ name }) => here.length === 0 || recorded.includes(name))
      : [];
    const isEmpty = row?.needsChange && here.length > 0 && here.every(({ body }) => body.required && !body.patch);
    const grounds = [...reviewGrounds(basis.policy, classes, flags, here, allowing), ...(isEmpty ? [NO_CHANGE] : [])];
    const reasons = [
      ...newer,
      ...claimReasons(known, stateHere, letThrough),
      ...[...new Set([...listedChecks(basis.policy, classes), ...(claim.body.evidence?.length ? required : [])])]
        .filter(({ name }) => !cites(state, name))
        .flatMap((check) => checkReasons(known, commandOfCheck(check), [claim])),
      ...reviewReasons(known, grounds, claim, [claim]),
    ];
    return gateFrom(known, reasons, flags, here);
  });
  // Of two that are as far from open, one where something was run says more.
  const distance = ({ reasons }: Gate) => reasons.length + reasons.filter(({ code }) => code === "not-verified").length;
  return gates.reduce((best, gate) => (distance(gate) < distance(best) ? gate : best));
}

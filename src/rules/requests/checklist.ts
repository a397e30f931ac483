import type { Proof } from "../../generated/types.js";
import { nameMark } from "../../records/marks.js";
import { type Entry, oldestFirst } from "../../records/record.js";
import { listOf, shortId } from "../../text/plain.js";
import { isAuthentic } from "../actors.js";
import { type ClaimState, claimState } from "../claims/claims.js";
import { failureText, labelOf } from "../commands.js";
import { claimGate } from "../gate/claim.js";
import type { Gate } from "../gate/gate.js";
import type { Basis } from "../gate/requirements.js";
import { append, memo, memoTable } from "../memo.js";
import { about } from "../world.js";
import { familyOf, isQuestion, type Request, rootOf } from "./family.js";

/** `unchecked`: no evidence at all. `not-rerun`: the audit let the claim through, which closes the row and is no pass. */
export type RowState = "pass" | "waived" | "not-rerun" | "pending" | "failed" | "blocked" | "unchecked";

export const ROW_LABELS: Record<RowState, string> = {
  pass: "PASS",
  waived: "WAIVED",
  "not-rerun": "NOT RE-RUN",
  pending: "PENDING",
  failed: "FAILED",
  blocked: "BLOCKED",
  unchecked: "UNCHECKED",
};

export interface ChecklistRow {
  /** The item's name; for work without items, the request's title. */
  name: string;
  /** What `claim --closes` takes. It is safe in a shell, whatever the name. */
  ref: string;
  /** The check that a closing claim must have. */
  check?: string;
  state: RowState;
  closed: boolean;
  /** Of the claim behind the state, once it has passed. */
  proof: Proof | null;
  /** The claim behind the state. */
  claim?: string;
  /** The evidence in words. It may quote records. */
  evidence: string;
}

/** A row, and the claims that were made for it, oldest first. */
export interface RowWork {
  row: ChecklistRow;
  readonly claims: readonly ClaimState[];
  /** The claim behind the row's state, and its gate. */
  behind?: ClaimState;
  gate?: Gate;
  /** Each try that failed, oldest first: a claim that did, or one that was refused for its own failing run. */
  tries: readonly FailedTry[];
}

export interface FailedTry {
  /** A claim or an attempt. */
  id: string;
  at: string;
  by: string;
  /** It may quote records. */
  why: string;
}

/** Each row with its evidence. Work without items has one row, and a question has none. */
export const checklistOf = (basis: Basis, request: Request): ChecklistRow[] =>
  rowWorkOf(basis, request).map(({ row }) => row);

/** "12 PASS (2 untested), 1 UNCHECKED" */
export function tallyOf(rows: readonly ChecklistRow[]): string {
  const counts = Object.entries(ROW_LABELS).flatMap(([state, label]) => {
    const these = rows.filter((row) => row.state === state);
    const untested = these.filter(({ closed, proof }) => closed && proof === "untested").length;
    return these.length > 0 ? `${these.length} ${label}${untested > 0 ? ` (${untested} untested)` : ""}` : [];
  });
  return counts.join(", ");
}

export function rowWorkOf(basis: Basis, request: Request): RowWork[] {
  if (isQuestion(request)) return [];
  const { title, items = [], check } = request.body;
  const judge = judgeOnce(basis);
  const { whole, byItem } = madeFor(basis, request, "claim");
  const refusals = madeFor(basis, request, "attempt");
  const id = shortId(request.id);
  const judgedRow = (
    claims: Entry<"claim">[],
    refused: Entry<"attempt">[],
    needs: string | undefined,
    needsChange: boolean,
  ): JudgedRow => {
    const judged = [...new Set(claims)].sort(oldestFirst).map((claim) => judge(claim, needsChange));
    const hasCheck = ({ state: { claim } }: Judged) =>
      needs === undefined ||
      claim.body.outcome === "blocked" ||
      (basis.policy.checks.has(needs) && claim.body.evidence?.some((item) => item.check === needs));
    const fitting = judged.filter(hasCheck);
    return {
      claims: fitting.map(({ state }) => state),
      best: bestOf(fitting),
      lacking: judged.find((each) => !hasCheck(each))?.state.claim.id,
      tries: [
        ...fitting.flatMap(failedTry),
        ...refused.filter((each) => isAuthentic(basis.policy, each)).map(refusedTry),
      ].sort(oldestFirst),
    };
  };
  if (items.length === 0)
    return [rowFrom({ name: title, ref: id, check }, judgedRow(whole, refusals.whole, check, true))];

  // Being blocked on the whole is being blocked on each row, but "all done" closes none of them.
  const blocked = whole.filter(({ body }) => body.outcome === "blocked");
  const shared = memoTable<JudgedRow>(basis, "rows");
  return items.map(({ name, check: needs = check }, at) => {
    const ref = `${id}:${/^\w[\w.-]{0,39}$/.test(name) ? name : `@${at + 1}`}`;
    const [claims = [], refused = []] = [byItem.get(nameMark(name)), refusals.byItem.get(nameMark(name))];
    const key =
      claims.length + refused.length > MANY
        ? JSON.stringify([rootOf(basis.records, request), nameMark(name), needs])
        : "";
    const row = shared.get(key) ?? judgedRow(claims, refused, needs, needs === undefined);
    if (key) shared.set(key, row);
    return rowFrom(
      { name, ref, check: needs },
      row,
      blocked.map((claim) => judge(claim, needs === undefined)),
    );
  });
}

/** What was made for a row. Every part that has the row shares it. */
interface JudgedRow extends Pick<RowWork, "claims" | "tries"> {
  best?: Judged;
  /** A claim that lacks the row's check. */
  lacking?: string;
}

/** A row with more claims than this is judged once, and kept for the other parts that have it. */
const MANY = 4;

/** `blocked` are the request's own claims to be blocked on all of it. */
function rowFrom(
  head: Pick<ChecklistRow, "name" | "ref" | "check">,
  { claims, best: made, lacking, tries }: JudgedRow,
  blocked: Judged[] = [],
): RowWork {
  const inOrder = (a: ClaimState, b: ClaimState) => oldestFirst(a.claim, b.claim);
  const best = bestOf([...(made ? [made] : []), ...blocked].sort((a, b) => inOrder(a.state, b.state)));
  const none = lacking ? `claim ${shortId(lacking)} lacks the check ${head.check}` : "no evidence";
  return {
    row: { ...head, ...standingOf(best, none) },
    get claims() {
      if (blocked.length === 0) return claims;
      const all = [...claims, ...blocked.map(({ state }) => state)];
      return [...new Map(all.map((state) => [state.claim.id, state])).values()].sort(inOrder);
    },
    behind: best?.state,
    gate: best?.gate,
    tries,
  };
}

function failedTry(judged: Judged): FailedTry[] {
  const { claim, failures, runs } = judged.state;
  if (stateOf(judged) !== "failed") return [];
  const verdict = failures[0] ?? runs.at(-1);
  const run = verdict?.body.runs?.find(({ result }) => result === "fail");
  const why = run
    ? failureText({ ...run, ...run.attempts.at(-1) })
    : (verdict?.body.why ?? judged.gate.reasons[0]?.message);
  return [{ id: claim.id, at: verdict?.at ?? claim.at, by: claim.actor.name, why: why ?? "" }];
}

const refusedTry = ({ id, at, actor, body }: Entry<"attempt">): FailedTry => ({
  id,
  at,
  by: actor.name,
  why: failureText(body),
});

/** A row of an item takes what was made for that item anywhere in the family. */
function madeFor<T extends "claim" | "attempt">({ records }: Basis, request: Request, type: T) {
  const closing = ({ id }: Request) =>
    about(records, id, type).flatMap((made) =>
      ((made as Entry<"claim" | "attempt">).body.closes ?? [])
        .filter((closes) => closes.request === id)
        .map(({ item }) => ({ item, made })),
    );
  const inFamily = () => {
    const byItem = new Map<string, Entry<T>[]>();
    for (const { item, made } of familyOf(records, request).flatMap(closing))
      if (item !== undefined) append(byItem, nameMark(item), made);
    return byItem;
  };
  return {
    whole: closing(request).flatMap(({ item, made }) => (item === undefined ? [made] : [])),
    byItem: request.body.items?.length
      ? memo({ records }, `${type} rows under ${rootOf(records, request)}`, inFamily)
      : new Map<string, Entry<T>[]>(),
  };
}

interface Judged {
  state: ClaimState;
  gate: Gate;
}

/** One claim may close many rows. */
function judgeOnce(basis: Basis): (claim: Entry<"claim">, needsChange: boolean) => Judged {
  const known = new Map<string, Judged>();
  return (claim, needsChange) => {
    const key = `${claim.id} ${needsChange}`;
    const judged = known.get(key) ?? {
      state: claimState(basis, claim),
      gate: claimGate(basis, claim, { needsChange }),
    };
    known.set(key, judged);
    return judged;
  };
}

/** The best claim that passes its gate; failing that, the latest that still stands. */
function bestOf(claims: Judged[]): Judged | undefined {
  const passing = claims.filter(({ gate }) => gate.open);
  return (
    passing.findLast((each) => stateOf(each) === "pass") ??
    passing.at(-1) ??
    claims.findLast(({ state }) => !state.withdrawal || state.status === "failed")
  );
}

function standingOf(
  best: Judged | undefined,
  none: string,
): Pick<ChecklistRow, "state" | "closed" | "proof" | "claim" | "evidence"> {
  if (!best) return { state: "unchecked", closed: false, proof: null, evidence: none };
  return {
    state: stateOf(best),
    closed: best.gate.open,
    proof: best.gate.proof,
    claim: best.state.claim.id,
    evidence: evidenceOf(best),
  };
}

function stateOf({ state, gate }: Judged): RowState {
  if (gate.open) return state.status === "unchecked" ? "not-rerun" : gate.notes.length > 0 ? "waived" : "pass";
  if (state.status === "blocked") return "blocked";
  return gate.reasons.some(({ code }) => code === "failed" || code === "review-failed") ? "failed" : "pending";
}

function evidenceOf(judged: Judged): string {
  const { claim, runs, reviews } = judged.state;
  const by = `claim ${shortId(claim.id)} by ${claim.actor.name}`;
  const state = stateOf(judged);
  if (state === "blocked") return `${by}: ${claim.body.reason}`;
  const evidence = (claim.body.evidence ?? []).map((item) => (item.check ? labelOf(item) : `own command ${item.run}`));
  const what = `${by}: ${listOf([...evidence, ...(claim.body.artifacts ?? []).map(({ path }) => path)], 3)}`;
  if (state === "not-rerun") return `${what}; the audit let it through`;
  // A suite that went green by losing tests must not read like any other pass.
  const flags = [...new Set(judged.gate.flags.map(({ message }) => message))];
  const flagged = flags.length > 0 ? [`flagged: ${listOf(flags, 3)}`] : [];
  if (state === "waived") return [what, "flaky, and waived", ...flagged].join("; ");
  if (state !== "pass") return `${what}; ${judged.gate.reasons[0]?.message.replace(/^claim \w+:? /, "")}`;
  // A grade is the change's. It does not say that a test notices this very row.
  const { proof } = judged.gate;
  const isOfRows = claim.body.closes?.some(({ item }) => item !== undefined);
  const grade = proof && isOfRows && !claim.body.byExam ? `the change as a whole is ${proof}` : proof;
  return [what, grade ?? [], ...passedBy("verified", runs), ...passedBy("reviewed", reviews), ...flagged]
    .flat()
    .join("; ");
}

function passedBy(verb: string, verdicts: Entry<"verdict">[]): string[] {
  const names = new Set(
    verdicts.filter(({ body }) => body.result === "pass").map(({ actor, body }) => body.approver ?? actor.name),
  );
  return names.size > 0 ? [`${verb} by ${listOf([...names], 3)}`] : [];
}

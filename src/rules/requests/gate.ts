import { clip, shellWord, shortId } from "../../text/plain.js";
import { distinctFlags } from "../claims/classes.js";
import { weakestOf } from "../claims/grades.js";
import type { Gate, Reason } from "../gate/gate.js";
import type { Basis } from "../gate/requirements.js";
import { type ChecklistRow, ROW_LABELS, type RowWork } from "./checklist.js";
import { isQuestion, type Request } from "./family.js";
import { requestState } from "./state.js";

export interface RequestGate extends Gate {
  checklist: ChecklistRow[];
}

/** Open once a question is answered, or each row of the work has a claim that passes its own gate. */
export function requestGate(basis: Basis, request: Request): RequestGate {
  const { work, closed, cancel, unapproved, answer, dead } = requestState(basis, request);
  const id = shortId(request.id);
  const reasons: Reason[] = [];
  const because = (code: string, message: string, hint: string) =>
    reasons.push({ code, message, hint, id: request.id });
  if (cancel) because("cancelled", `request ${id} was cancelled by ${cancel.actor.name}`, "make a new request");
  else if (!closed) {
    if (dead) because("dead-letter", `request ${id} is a dead letter: ${dead}`, `git loop cancel ${id}`);
    if (unapproved) {
      const hint = `a person runs: git loop approve ${shortId(unapproved.id)}`;
      because("needs-approval", `request ${id} has not been approved`, hint);
    }
    if (isQuestion(request) && !answer) {
      because("unanswered", `question ${id} has no answer`, `git loop reply ${id} "<answer>"`);
    }
    for (const each of work.filter(({ row }) => !row.closed)) {
      because(each.row.state, describe(each.row), remedyFor(basis, each));
    }
  }
  const closing = work.filter(({ row }) => row.closed);
  const runs = closing.flatMap((each) => behind(each)?.runs ?? []);
  return {
    open: closed,
    reasons,
    notes: closing.filter(({ row }) => row.state !== "pass").map(({ row }) => describe(row)),
    flags: distinctFlags(runs.flatMap(({ body }) => body.flags ?? [])),
    proof: closing.length > 0 ? weakestOf(closing.map(({ row }) => row.proof)) : null,
    unnoticed: closing.flatMap(({ gate }) => gate?.unnoticed ?? []),
    unsigned: closed && closing.some(({ gate }) => gate?.unsigned),
    checklist: work.map(({ row }) => row),
  };
}

const behind = (work: RowWork) => work.behind;

const describe = ({ name, state, evidence }: ChecklistRow): string =>
  `"${clip(name, 80)}" is ${ROW_LABELS[state]}: ${clip(evidence, 300)}`;

function remedyFor(basis: Basis, work: RowWork): string {
  const waiting = work.row.state === "pending" ? work.gate?.reasons[0] : undefined;
  return waiting?.hint ?? claimCommandFor(basis, work.row);
}

/** It holds no text from a record: a check is named only when the policy defines it. */
export function claimCommandFor({ policy }: Basis, { ref, check }: ChecklistRow): string {
  const name = [...policy.checks.keys()].find((each) => check === undefined || each === check);
  const fallback = check === undefined ? '--run "<a command that proves it>"' : "--check <one that the policy lacks>";
  return `git loop claim "<what is done>" ${name === undefined ? fallback : `--check ${shellWord(name)}`} --closes ${ref}`;
}

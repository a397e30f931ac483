// What an entity's type demands of it.
import { badInput, refused } from "../../errors.js";
import type { MergeRule, ObservationBody } from "../../generated/types.js";
import { shellWord } from "../../text/plain.js";
import { describeProblem, type Problem } from "../../text/problems.js";
import { claimBehind } from "./decide.js";
import { type Basis, typeOf } from "./names.js";
import { fieldsOf, standingIn } from "./standing.js";

export interface EntitySchema {
  /** Undefined for a built-in one. */
  file: string | undefined;
  problems(fields: Record<string, unknown>): Problem[];
  merge: ReadonlyMap<string, MergeRule>;
}

/**
 * What is wrong with `body`, where `others` are the entity's values besides. An old value that a later schema forbids is
 * not this write's fault, and an entity with no value at all is gone, not incomplete.
 */
export function schemaProblem(
  schema: EntitySchema,
  body: ObservationBody,
  others: Record<string, unknown>,
): Problem | undefined {
  const written = fieldsOf({ body });
  const kept = Object.entries(others).filter(([field]) => !written.includes(field));
  const fields = { ...Object.fromEntries(kept), ...body.fields };
  if (written.length === 0 || Object.keys(fields).length === 0) return undefined;
  return schema.problems(fields).find(({ path }) => !kept.some(([field]) => field === path[0]));
}

export function brokenSchema({ file }: EntitySchema, entity: string, problem: Problem) {
  const quoting = /must be string/.test(problem.message)
    ? [`to give a number as text, quote it twice: FIELD='"2"'`]
    : [];
  return badInput(
    "invalid-fact",
    `${entity}: ${describeProblem(problem)}`,
    `${file ?? "docs/facts.md in the package"} says what a ${typeOf(entity)} holds`,
    ...quoting,
  );
}

/** A built-in rule cites a failure that is on record, and its text rests on a verified claim. */
export function requireGrounds(basis: Basis, body: ObservationBody, isNew: (entity: string) => boolean): void {
  const { failure, text } = body.fields;
  const onRecord = (name: string) =>
    typeOf(name) === "failure" && (isNew(name) || standingIn(basis, name).writes.length > 0);
  if (typeof failure === "string" && !onRecord(failure)) {
    throw refused(
      "ungrounded-rule",
      `${body.entity} cites ${failure}, which is not a failure on record`,
      `git loop set ${typeOf(failure) === "failure" ? shellWord(failure) : "failure/NAME"} symptom="<what went wrong>"`,
    );
  }
  const claim = claimBehind(basis, { body });
  if (text === undefined || claim === "verified") return;
  throw refused(
    "ungrounded-rule",
    `a rule rests on a verified claim, and ${claim ? `that one is ${claim}` : `${body.entity} cites none`}`,
    "give the claim that fixed the failure with --because ID, once someone else has verified it",
  );
}

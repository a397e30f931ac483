import { RECORD_TYPES } from "../generated/build.js";
import validators from "../generated/record-validators.js";
import { firstProblem, type Problem } from "../text/problems.js";
import { type AnyRecord, canonical, type Entry, idOf, type RecordType, type Unknown } from "./record.js";

export const MAX_RECORD_BYTES = 256 * 1024;
const MAX_NESTING = 32;
export const MAX_INPUT_BYTES = 256 * 1024 * 1024;

export type Checked = { record: AnyRecord; problem?: undefined } | { record?: undefined; problem: Problem };

export const TOO_LARGE: Problem = { path: [], message: "the record is larger than 256 KiB" };

export const isRecordType = (type: unknown): type is RecordType => RECORD_TYPES.includes(type as RecordType);

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Reads one record from its JSON text. */
export function parseRecord(text: string): Checked {
  if (Buffer.byteLength(text) > MAX_RECORD_BYTES) return { problem: TOO_LARGE };
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return { problem: { path: [], message: "the record is not valid JSON" } };
  }
  // Only a short number such as 1e20 grows in canonical form, at most five-fold.
  return checkRecord(value, text.length < MAX_RECORD_BYTES / 16);
}

/** Decides whether a value is a valid record, an unknown one, or neither. */
export function checkRecord(value: unknown, knownSmall = false): Checked {
  if (!isObject(value)) return { problem: { path: [], message: "a record must be a JSON object" } };
  const problem = jsonProblem(value, 1) ?? schemaProblem(value);
  if (problem) return { problem };
  if (!knownSmall && Buffer.byteLength(canonical(value)) > MAX_RECORD_BYTES) return { problem: TOO_LARGE };
  const id = idOf(value);
  const known = value.v === 1 && isRecordType(value.type);
  return { record: known ? ({ id, ...value } as Entry) : ({ id, stored: value } as Unknown) };
}

function schemaProblem(value: Record<string, unknown>): Problem | undefined {
  if (!Number.isInteger(value.v) || (value.v as number) < 1)
    return { path: ["v"], message: "must be a version, from 1" };
  if (typeof value.type !== "string") return { path: ["type"], message: "must name the type of record" };

  return value.v === 1 && isRecordType(value.type) ? firstProblem(validators[value.type], value) : undefined;
}

/** What canonical JSON cannot hold, or what is nested past the limit. */
export function jsonProblem(value: unknown, depth: number): Problem | undefined {
  if (typeof value === "number" && !Number.isFinite(value)) return { path: [], message: "must be a finite number" };
  if (typeof value !== "object" || value === null) return undefined;
  if (depth > MAX_NESTING) return { path: [], message: `is nested more than ${MAX_NESTING} deep` };
  for (const key in value) {
    const problem = jsonProblem((value as Record<string, unknown>)[key], depth + 1);
    if (problem) return { ...problem, path: [key, ...problem.path].slice(0, 4) };
  }
  return undefined;
}

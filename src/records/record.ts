import { createHash } from "node:crypto";
import canonicalize from "canonicalize";
import type { Actor, Bodies, Signature } from "../generated/types.js";
import { compareText } from "../text/plain.js";

export type RecordType = keyof Bodies;

export interface Envelope {
  v: 1;
  at: string;
  nonce?: string;
  about?: string[];
  actor: Actor;
  sigs?: Signature[];
}

/** A record as it is stored. It may hold fields that this release does not know. */
export type Stored<T extends RecordType = RecordType> = { [K in T]: Envelope & { type: K; body: Bodies[K] } }[T];

/** A record with its id. With `erased`, which is the id of its erasure, it is only the skeleton of one. */
export type Entry<T extends RecordType = RecordType> = Stored<T> & { id: string; erased?: string };

/** A record of a type or version that this release does not know. It is kept and synced, never interpreted. */
export interface Unknown {
  id: string;
  stored: { v: number; type: string; [field: string]: unknown };
}

export type AnyRecord = Entry | Unknown;

/** What a writer decides. The write adds the time, the actor, a nonce and a signature. */
export type Draft<T extends RecordType = RecordType> = { [K in T]: { type: K; body: Bodies[K]; about?: string[] } }[T];

export const isKnown = (record: AnyRecord): record is Entry => "type" in record;

/** RFC 8785. For a value whose keys are in order, as a stored record's are, that is what the far quicker built-in gives. */
export const canonical = (value: unknown): string =>
  (hasKeysInOrder(value) ? JSON.stringify(value) : canonicalize(value)) ?? "null";

function hasKeysInOrder(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (Array.isArray(value)) return value.every(hasKeysInOrder);
  let previous = "";
  for (const key in value) {
    if (key < previous || !hasKeysInOrder((value as Record<string, unknown>)[key])) return false;
    previous = key;
  }
  return true;
}

export const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

export const digestOf = (value: unknown): string => sha256(canonical(value));

export function idOf(stored: object): string {
  const { sigs: _, ...unsigned } = stored as Partial<Envelope>;
  return digestOf(unsigned);
}

export function storedForm(record: AnyRecord): object {
  if (!isKnown(record)) return record.stored;
  const { id: _, ...stored } = record;
  return stored;
}

/** The record as it is printed: as stored, plus `id`. */
export const printedForm = (record: AnyRecord): { id: string } => ({ id: record.id, ...storedForm(record) });

/** The total order of records. Clocks may be wrong, so it says nothing of cause and effect. */
export const oldestFirst = (a: { at: string; id: string }, b: { at: string; id: string }): number =>
  compareText(a.at, b.at) || compareText(a.id, b.id);

export const newestFirst: typeof oldestFirst = (a, b) => oldestFirst(b, a);

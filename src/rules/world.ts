import type { Policy } from "../policy/policy.js";
import { aboutKey } from "../records/keys.js";
import type { Entry, RecordType, Unknown } from "../records/record.js";

/** All that a rule may depend on. */
export interface World {
  records: Records;
  policy: Policy;
  now: Date;
}

export interface Filter<T extends RecordType> {
  type?: T;
  /** A name; case does not matter. */
  actor?: string;
  /** See records/keys.ts. */
  key?: string;
  /** Bounds on `at`, both inclusive. */
  since?: string;
  until?: string;
}

/** A set of records. No method costs more than the size of its answer. */
export interface Records {
  get(id: string): Entry | undefined;
  /** Up to `limit` ids that begin with `prefix`, unknown records' too. */
  idsFrom(prefix: string, limit: number): string[];
  /** Every record of a type under a key, oldest first. */
  find<T extends RecordType>(key: string, type: T): Entry<T>[];
  /** Newest first, read lazily: stop iterating once you have enough. */
  newest<T extends RecordType = RecordType>(filter?: Filter<T>): Iterable<Entry<T>>;
  /** Records from a later release: all of them, or those about one record. */
  unknown(about?: string): Unknown[];
  /** A view's rows under one tag, ordered by (at, subject), newest first unless `oldestFirst`. */
  rows<V>(view: View<V>, policy: Policy, tag: string, page?: Page): Row<V>[];
  count(view: View<unknown>, policy: Policy, tag: string): number;
  /** The same object for as long as the records are the same. See `memo`. */
  edition(): object;
}

export interface Page {
  limit?: number;
  offset?: number;
  oldestFirst?: boolean;
}

export interface Row<V> {
  subject: string;
  tag: string;
  at: string;
  value: V;
}

/**
 * A pure function of the records whose results the index keeps, so that "all failed claims" needs no scan. It cannot
 * see the clock: whoever reads the rows compares their times with `now`.
 */
export interface View<V> {
  name: string;
  /** The part of the policy that `rowsOf` depends on. The rows are computed again when it changes. */
  basis(policy: Policy): unknown;
  /** Only records of these types are shown to `subjectsOf`. */
  types: readonly RecordType[];
  /**
   * The subjects whose rows this record may change. Records arrive in any order, and again with a new signature, so
   * each record that `rowsOf` reads must lead back to the subject. A group of subjects that many records lead to
   * need only be given while `isNew`.
   */
  subjectsOf(entry: Entry, records: Records, isNew: IsNew): string[];
  /** Every subject that can have rows, for a view that knows them more cheaply than by asking each record. */
  candidates?(records: Records, policy: Policy): Iterable<string>;
  /** At most one row for each tag. `value` must survive JSON. */
  rowsOf(subject: string, records: Records, policy: Policy): Omit<Row<V>, "subject">[];
}

/** True only the first time that it hears a name, in one pass over new records. */
export type IsNew = (name: string) => boolean;

export function subjectsTouched(view: View<unknown>, entries: Iterable<Entry>, records: Records): Set<string> {
  const [subjects, heard] = [new Set<string>(), new Set<string>()];
  const isNew = (name: string) => heard.size < heard.add(name).size;
  for (const entry of entries) for (const subject of view.subjectsOf(entry, records, isNew)) subjects.add(subject);
  return subjects;
}

export function getOf<T extends RecordType>(records: Records, id: string, type: T): Entry<T> | undefined {
  const entry = records.get(id);
  return entry?.type === type ? (entry as Entry<T>) : undefined;
}

/** The records of one type that concern `id`, oldest first. */
export const about = <T extends RecordType>(records: Records, id: string, type: T): Entry<T>[] =>
  records.find(aboutKey(id), type);

export function first<T>(items: Iterable<T>, limit: number): T[] {
  const taken: T[] = [];
  if (limit <= 0) return taken;
  for (const item of items) if (taken.push(item) >= limit) break;
  return taken;
}

/** A tag's rows, newest first, fetched as they are needed. */
export function* allRows<V>(records: Records, view: View<V>, policy: Policy, tag: string): Iterable<Row<V>> {
  for (let offset = 0, limit = 32; ; offset += limit, limit *= 4) {
    const rows = records.rows(view, policy, tag, { offset, limit });
    yield* rows;
    if (rows.length < limit) return;
  }
}

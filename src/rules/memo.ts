// Many subjects can share one group of records, such as the verdicts on a tree. It is worked out once for all of them.
import type { Policy } from "../policy/policy.js";
import type { Entry, RecordType } from "../records/record.js";
import type { Records } from "./world.js";

/** What an answer depends on. */
export interface Scope {
  records: Records;
  policy?: Policy;
}

interface Kept {
  recent: Map<string, unknown>;
  older: Map<string, unknown>;
  tables: Map<string, Map<string, unknown>>;
}

/** Between one and two times this many answers are kept, so memory does not grow with the ledger. */
const GENERATION = 256;

const kept = new WeakMap<object, WeakMap<object, Kept>>();

function keptFor({ records, policy }: Scope): Kept {
  const edition = records.edition();
  const byPolicy = kept.get(edition) ?? new WeakMap<object, Kept>();
  const known = byPolicy.get(policy ?? kept);
  if (known) return known;
  const fresh = { recent: new Map(), older: new Map(), tables: new Map() };
  kept.set(edition, byPolicy.set(policy ?? kept, fresh));
  return fresh;
}

/** What `compute` gives, or lately gave under this name for the same records. The caller must not change it. */
export function memo<T>(scope: Scope, name: string, compute: () => T): T {
  const own = keptFor(scope);
  if (own.recent.has(name)) return own.recent.get(name) as T;
  const value = own.older.has(name) ? (own.older.get(name) as T) : compute();
  if (own.recent.size >= GENERATION) [own.older, own.recent] = [own.recent, new Map()];
  own.recent.set(name, value);
  return value;
}

/** For small answers that build on each other. It lasts until the records change. */
export function memoTable<T>(scope: Scope, name: string): Map<string, T> {
  const { tables } = keptFor(scope);
  const table = tables.get(name) ?? new Map<string, unknown>();
  tables.set(name, table);
  return table as Map<string, T>;
}

/** For a rule whose parts each ask for the same few records. It must not outlive that one answer. */
export function readingOnce(records: Records): Records {
  const found = new Map<string, Entry[]>();
  return {
    get: (id) => records.get(id),
    idsFrom: (prefix, limit) => records.idsFrom(prefix, limit),
    find<T extends RecordType>(key: string, type: T) {
      const name = `${type} ${key}`;
      if (!found.has(name)) found.set(name, records.find(key, type) as Entry[]);
      return found.get(name)?.slice() as Entry<T>[];
    },
    newest: (filter) => records.newest(filter),
    unknown: (about) => records.unknown(about),
    rows: (view, policy, tag, page) => records.rows(view, policy, tag, page),
    count: (view, policy, tag) => records.count(view, policy, tag),
    edition: () => records.edition(),
  };
}

/** The items under each key, in their order. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

export function append<K, T>(map: Map<K, T[]>, key: K, item: T): void {
  const list = map.get(key);
  if (list) list.push(item);
  else map.set(key, [item]);
}

import type { Policy } from "../policy/policy.js";
import { keysOf, unknownAbout } from "../records/keys.js";
import {
  type AnyRecord,
  type Entry,
  isKnown,
  newestFirst,
  oldestFirst,
  type RecordType,
  type Unknown,
} from "../records/record.js";
import { poolSignatures } from "../records/signatures.js";
import { compareText, fold } from "../text/plain.js";
import { append, groupBy } from "./memo.js";
import { type Filter, type Page, type Records, type Row, subjectsTouched, type View } from "./world.js";

const NONE: Records = {
  get: () => undefined,
  idsFrom: () => [],
  find: () => [],
  newest: () => [],
  unknown: () => [],
  rows: () => [],
  count: () => 0,
  edition: () => NONE,
};

/** A set of records held in memory. */
export const recordsOf = (records: Iterable<AnyRecord>): Records => layered(NONE, records);

/** `base` as it would be with `extra` added: for record files, and for records not yet written. */
export function layered(base: Records, extra: Iterable<AnyRecord>): Records {
  const entries = new Map<string, Entry>();
  const unknown = new Map<string, Unknown>();
  for (const record of extra) {
    if (isKnown(record)) addTo(entries, record, entries.get(record.id) ?? base.get(record.id));
    else addTo(unknown, record, unknown.get(record.id) ?? base.unknown().find(({ id }) => id === record.id));
  }
  return entries.size + unknown.size === 0 ? base : new Layer(base, entries, unknown);
}

/** `base` with these entries in place of any that have their ids. */
export const replacing = (base: Records, entries: readonly Entry[]): Records =>
  new Layer(base, new Map(entries.map((entry) => [entry.id, entry])), new Map());

function addTo<R extends AnyRecord>(map: Map<string, R>, record: R, held: R | undefined): void {
  const added = held ? poolSignatures(held, record) : record;
  if (added) map.set(record.id, added);
}

/** The subjects of a view that the layer changes, and their rows by tag. */
interface Changes {
  subjects: Set<string>;
  byTag: Map<string, Row<unknown>[]>;
  /** The rows that those subjects have without the layer. */
  replaced?: Map<string, unknown[]>;
}

class Layer implements Records {
  private readonly ordered: Entry[];
  private readonly byKey = new Map<string, Entry[]>();
  private readonly changes = new Map<string, Changes>();
  private current: { of: object } | undefined;

  constructor(
    private readonly base: Records,
    private readonly entries: Map<string, Entry>,
    private readonly unknownRecords: Map<string, Unknown>,
  ) {
    this.ordered = [...entries.values()].sort(newestFirst);
    for (const entry of this.ordered) for (const key of keysOf(entry)) append(this.byKey, key, entry);
  }

  get(id: string): Entry | undefined {
    return this.entries.get(id) ?? this.base.get(id);
  }

  idsFrom(prefix: string, limit: number): string[] {
    const own = [...this.entries.keys(), ...this.unknownRecords.keys()].filter((id) => id.startsWith(prefix));
    return [...new Set([...own, ...this.base.idsFrom(prefix, limit)])].sort().slice(0, limit);
  }

  find<T extends RecordType>(key: string, type: T): Entry<T>[] {
    const own = (this.byKey.get(key) ?? []).filter((entry) => entry.type === type) as Entry<T>[];
    return [...this.base.find(key, type).filter(({ id }) => !this.entries.has(id)), ...own].sort(oldestFirst);
  }

  *newest<T extends RecordType>(filter: Filter<T> = {}): Iterable<Entry<T>> {
    const own = this.matching(filter);
    let next = own.next().value;
    for (const entry of this.base.newest(filter)) {
      for (; next && newestFirst(next, entry) <= 0; next = own.next().value) yield next;
      if (!this.entries.has(entry.id)) yield entry;
    }
    for (; next; next = own.next().value) yield next;
  }

  unknown(about?: string): Unknown[] {
    const own = [...this.unknownRecords.values()].filter((record) => !about || unknownAbout(record).includes(about));
    return [...this.base.unknown(about).filter(({ id }) => !this.unknownRecords.has(id)), ...own];
  }

  rows<V>(view: View<V>, policy: Policy, tag: string, page: Page = {}): Row<V>[] {
    const { subjects, byTag } = this.changesTo(view, policy);
    const { offset = 0, limit, oldestFirst } = page;
    const end = limit === undefined ? undefined : offset + limit;
    const kept = this.base
      .rows(view, policy, tag, { oldestFirst, limit: end === undefined ? undefined : end + subjects.size })
      .filter((row) => !subjects.has(row.subject));
    return [...kept, ...((byTag.get(tag) ?? []) as Row<V>[])]
      .sort((a, b) => (compareText(a.at, b.at) || compareText(a.subject, b.subject)) * (oldestFirst ? 1 : -1))
      .slice(offset, end);
  }

  count(view: View<unknown>, policy: Policy, tag: string): number {
    const changes = this.changesTo(view, policy);
    const { subjects, byTag } = changes;
    changes.replaced ??= groupBy(
      [...subjects].flatMap((id) => view.rowsOf(id, this.base, policy)),
      (row) => row.tag,
    );
    const replaced = changes.replaced.get(tag)?.length ?? 0;
    return this.base.count(view, policy, tag) - replaced + (byTag.get(tag)?.length ?? 0);
  }

  edition(): object {
    const of = this.base.edition();
    if (this.current?.of !== of) {
      this.current = { of };
      this.changes.clear();
    }
    return this.current;
  }

  private *matching<T extends RecordType>(filter: Filter<T>): Generator<Entry<T>, undefined> {
    const { type, actor, key, since, until } = filter;
    const entries = key === undefined ? this.ordered : (this.byKey.get(key) ?? []);
    let start = 0;
    for (let end = until ? entries.length : 0; start < end; ) {
      const middle = (start + end) >> 1;
      if ((entries[middle] as Entry).at > (until as string)) start = middle + 1;
      else end = middle;
    }
    for (let entry = entries[start]; entry; entry = entries[++start]) {
      if (since && entry.at < since) break;
      if (type && entry.type !== type) continue;
      if (actor === undefined || fold(entry.actor.name) === fold(actor)) yield entry as Entry<T>;
    }
    return undefined;
  }

  private changesTo(view: View<unknown>, policy: Policy): Changes {
    this.edition();
    const name = `${view.name} ${policy.digest}`;
    const known = this.changes.get(name);
    if (known) return known;
    const relevant = this.ordered.filter((entry) => view.types.includes(entry.type));
    const subjects = subjectsTouched(view, relevant, this);
    const byTag = new Map<string, Row<unknown>[]>();
    for (const subject of subjects) {
      for (const row of view.rowsOf(subject, this, policy)) append(byTag, row.tag, { subject, ...row });
    }
    this.changes.set(name, { subjects, byTag });
    return { subjects, byTag };
  }
}

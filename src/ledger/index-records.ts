import { RECORD_TYPES } from "../generated/build.js";
import type { Policy } from "../policy/policy.js";
import { aboutKey } from "../records/keys.js";
import { type AnyRecord, type Entry, oldestFirst, type RecordType, type Unknown } from "../records/record.js";
import type { Filter, Page, Records, Row, View } from "../rules/world.js";
import { fold } from "../text/plain.js";
import type { IndexStore } from "./index-store.js";
import { COUNT, ID_START, lastSeq, UNKNOWN } from "./index-tables.js";
import { refreshView, viewCount, viewRows } from "./index-views.js";

const BY_KEY = "keys k CROSS JOIN records r ON r.seq = k.seq";
const FIND = `SELECT json FROM ${BY_KEY} WHERE key = ? AND k.type = ?`;

/** The ledger's records, as the index has them. */
export class IndexedRecords implements Records {
  constructor(private readonly store: IndexStore) {}

  get(id: string): Entry | undefined {
    return this.select<Entry>("SELECT json FROM records WHERE id = ? AND type != ?", id, UNKNOWN)[0];
  }

  /** Known or not. */
  held(id: string): AnyRecord | undefined {
    return this.select<AnyRecord>("SELECT json FROM records WHERE id = ?", id)[0];
  }

  idsFrom(prefix: string, limit: number): string[] {
    const sql = `SELECT id FROM records WHERE id >= ? AND id < ? ORDER BY id LIMIT ${COUNT}`;
    return this.store.use((db) => db.all<{ id: string }>(sql, prefix, `${prefix}g`, limit)).map(({ id }) => id);
  }

  find<T extends RecordType>(key: string, type: T): Entry<T>[] {
    // Most answers are one record or none, for which SQLite's sorter costs more than the query.
    return this.select<Entry<T>>(FIND, key, type).sort(oldestFirst);
  }

  *newest<T extends RecordType>({ type, actor, key, since = "0", until = "A" }: Filter<T> = {}): Iterable<Entry<T>> {
    const table = key === undefined ? "r" : "k";
    const conditions: [sql: string, value: string | undefined][] = [
      ["key = ?", key],
      [`${table}.type = ?`, type],
      ["actor = ?", actor === undefined ? undefined : fold(actor)],
      [`${table}.at >= ?`, since],
    ];
    const used = conditions.filter((pair): pair is [string, string] => pair[1] !== undefined);
    const anyType = key !== undefined && !type ? `AND k.type IN ('${RECORD_TYPES.join("', '")}')` : "";
    const sql = `SELECT json FROM ${key === undefined ? "records r" : BY_KEY}
      WHERE ${used.map(([condition]) => condition).join(" AND ")} ${anyType}
      AND ${table}.at <= ? AND (${table}.at < ? OR id < ?) ORDER BY ${table}.at DESC, ${ID_START} DESC, id DESC
      LIMIT ${COUNT}`;
    // Pages start small, since most callers want a few, and no statement stays open while the caller works.
    let last = { at: until, id: "g" };
    for (let size = 4; ; size = Math.min(size * 8, 1024)) {
      const page = this.select<Entry<T>>(sql, ...used.map(([, value]) => value), last.at, last.at, last.id, size);
      yield* page;
      const end = page[size - 1];
      if (!end) return;
      last = end;
    }
  }

  /** The ids of up to 50 records that have one of these texts in them. It reads every record. */
  holding(texts: readonly string[]): string[] {
    const sql = `SELECT id FROM records WHERE EXISTS (SELECT 1 FROM json_each(?) t WHERE instr(records.json, t.value))
      LIMIT 50`;
    const spelled = JSON.stringify(texts.slice(0, 100).map((text) => JSON.stringify(text).slice(1, -1)));
    return this.store.use((db) => db.all<{ id: string }>(sql, spelled)).map(({ id }) => id);
  }

  /** Marks how far the index has come, for `all`. */
  position(): number {
    return this.store.use(lastSeq);
  }

  /** The records that arrived between two positions, in that order, unknown ones too. */
  *all(start = 0, end = this.position()): Iterable<AnyRecord> {
    const sql = "SELECT seq, json FROM records WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT 500";
    for (let after: number | undefined = start; after !== undefined; ) {
      const from: number = after;
      const page = this.store.use((db) =>
        db
          .all<{ seq: number; json: string }>(sql, from, end)
          .map(({ seq, json }) => ({ seq, record: JSON.parse(json) })),
      );
      for (const { record } of page) yield record;
      after = page.at(-1)?.seq;
    }
  }

  unknown(about?: string): Unknown[] {
    return about === undefined
      ? this.select("SELECT json FROM records WHERE type = ?", UNKNOWN)
      : this.select(FIND, aboutKey(about), UNKNOWN);
  }

  rows<V>(view: View<V>, policy: Policy, tag: string, page: Page = {}): Row<V>[] {
    return this.store.use((db) => {
      refreshView(db, this.store, this, view, policy);
      return viewRows(db, view, tag, page);
    });
  }

  count(view: View<unknown>, policy: Policy, tag: string): number {
    return this.store.use((db) => {
      refreshView(db, this.store, this, view, policy);
      return viewCount(db, view, tag);
    });
  }

  edition(): object {
    return this.store.edition;
  }

  private select<R>(sql: string, ...values: (string | number)[]): R[] {
    return this.store.use((db) => db.all<{ json: string }>(sql, ...values).map(({ json }) => JSON.parse(json)));
  }
}

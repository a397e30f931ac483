import { keysOf } from "../../src/records/keys.ts";
import { subjectsTouched } from "../../src/rules/world.ts";

/** As much of `Records` as the audit reads, kept up to date record by record. Records must be added oldest first. */
export class GrowingRecords {
  #byId = new Map();
  #byKey = new Map();
  #unseen = [];
  #rowsBySubject = new Map();
  #rowsByTag = new Map();
  #edition = {};

  edition() {
    return this.#edition;
  }

  add(entry) {
    this.#edition = {};
    this.#byId.set(entry.id, entry);
    for (const key of keysOf(entry)) listIn(this.#byKey, `${entry.type} ${key}`).push(entry);
    this.#unseen.push(entry);
    return entry;
  }

  get(id) {
    return this.#byId.get(id);
  }

  find(key, type) {
    return this.#byKey.get(`${type} ${key}`) ?? [];
  }

  rows(view, policy, tag, { limit, oldestFirst }) {
    this.#refresh(view, policy);
    const rows = this.#rowsByTag.get(tag) ?? [];
    return oldestFirst ? rows.slice(0, limit) : rows.slice(Math.max(rows.length - limit, 0)).reverse();
  }

  #refresh(view, policy) {
    for (const subject of subjectsTouched(view, this.#unseen.splice(0), this)) {
      for (const old of this.#rowsBySubject.get(subject) ?? []) {
        const rows = this.#rowsByTag.get(old.tag);
        rows.splice(rows.lastIndexOf(old), 1);
      }
      const rows = view.rowsOf(subject, this, policy).map((row) => ({ subject, ...row }));
      this.#rowsBySubject.set(subject, rows);
      for (const row of rows) listIn(this.#rowsByTag, row.tag).push(row);
    }
  }
}

function listIn(map, key) {
  if (!map.has(key)) map.set(key, []);
  return map.get(key);
}

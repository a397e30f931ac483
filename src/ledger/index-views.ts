import { RULES_VERSION } from "../generated/build.js";
import type { Policy } from "../policy/policy.js";
import { canonical, type Entry } from "../records/record.js";
import { type Page, type Records, type Row, subjectsTouched, type View } from "../rules/world.js";
import type { IndexStore } from "./index-store.js";
import { COUNT, lastSeq } from "./index-tables.js";
import { withSignaturesAside } from "./signatures-aside.js";
import { type Database, RowWriter } from "./sqlite.js";

const PAGE = 2000;
const DELETE_SUBJECT = "DELETE FROM view_rows INDEXED BY view_rows_by_subject WHERE view = ? AND subject = ?";

/** Computes again the rows of every subject that a record has touched since the view was last read. */
export function refreshView(
  db: Database,
  store: IndexStore,
  records: Records,
  view: View<unknown>,
  policy: Policy,
): void {
  const basis = basisOf(view, policy);
  const sql = "SELECT seq, (SELECT ifnull(max(seq), 0) FROM records) AS last FROM views WHERE name = ? AND basis = ?";
  const progress = () => db.get<{ seq: number; last: number }>(sql, view.name, basis);
  const before = progress();
  if (before && before.seq === before.last) return;

  checkedBeforeKept(db, store, () => {
    store.noteTip(db);
    const seen = progress()?.seq;
    if (seen === undefined) db.run("DELETE FROM view_rows WHERE view = ?", view.name);
    const candidates = seen === undefined ? view.candidates?.(records, policy) : undefined;
    const subjects = candidates
      ? new Set(candidates)
      : subjectsTouched(view, entriesSince(db, view, seen ?? 0), records);
    const rows = new RowWriter(db, "view_rows");
    let done = 0;
    for (const subject of subjects) {
      store.meter(`working out ${view.name}`, done++, subjects.size);
      if (seen !== undefined) db.run(DELETE_SUBJECT, view.name, subject);
      for (const { tag, at, value } of view.rowsOf(subject, records, policy))
        rows.add(view.name, subject, tag, at, JSON.stringify(value));
    }
    rows.flush();
    db.run("INSERT OR REPLACE INTO views VALUES (?, ?, ?)", view.name, basis, lastSeq(db));
  });
}

/** Runs `compute` in a transaction, and once more if it took a false signature for valid. */
function checkedBeforeKept(db: Database, store: IndexStore, compute: () => void): void {
  // A view that another reads stands or falls with that one.
  if (db.isTransaction) {
    compute();
    return;
  }
  db.transaction(() => {
    db.exec("SAVEPOINT unchecked");
    let holds = false;
    try {
      holds = withSignaturesAside(compute);
    } finally {
      if (!holds) store.newEdition();
    }
    if (holds) return;
    db.exec("ROLLBACK TO unchecked");
    compute();
  });
}

const bases = new WeakMap<Policy, Map<string, string>>();

/** One command reads a view dozens of times. */
function basisOf(view: View<unknown>, policy: Policy): string {
  const known = bases.get(policy) ?? new Map<string, string>();
  const basis = known.get(view.name) ?? canonical([RULES_VERSION, view.basis(policy)]);
  bases.set(policy, known.set(view.name, basis));
  return basis;
}

function* entriesSince(db: Database, view: View<unknown>, seq: number): Iterable<Entry> {
  const sql = `SELECT seq, json FROM records NOT INDEXED
    WHERE seq > ? AND type IN (SELECT value FROM json_each(?)) ORDER BY seq LIMIT ${PAGE}`;
  for (let after: number | undefined = seq; after !== undefined; ) {
    const page: { seq: number; json: string }[] = db.all(sql, after, JSON.stringify(view.types));
    for (const { json } of page) yield JSON.parse(json);
    after = page[PAGE - 1]?.seq;
  }
}

export function viewRows<V>(db: Database, view: View<V>, tag: string, page: Page): Row<V>[] {
  const order = page.oldestFirst ? "ASC" : "DESC";
  const sql = `SELECT subject, at, value FROM view_rows WHERE view = ? AND tag = ?
    ORDER BY at ${order}, subject ${order} LIMIT ${COUNT} OFFSET ${COUNT}`;
  return db
    .all<{ subject: string; at: string; value: string }>(sql, view.name, tag, page.limit ?? -1, page.offset ?? 0)
    .map(({ subject, at, value }) => ({ subject, tag, at, value: JSON.parse(value) }));
}

export const viewCount = (db: Database, view: View<unknown>, tag: string): number =>
  db.get<{ count: number }>("SELECT count FROM view_counts WHERE view = ? AND tag = ?", view.name, tag)?.count ?? 0;

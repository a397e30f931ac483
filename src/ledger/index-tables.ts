// The index's tables, and how a record goes into them.
import { INDEX_VERSION } from "../generated/build.js";
import { aboutKey, keysOf, unknownAbout } from "../records/keys.js";
import { type AnyRecord, isKnown } from "../records/record.js";
import { poolSignatures } from "../records/signatures.js";
import { fold } from "../text/plain.js";
import type { Tip } from "./commits.js";
import type { Database } from "./sqlite.js";

/** The `type` of records from a later release. */
export const UNKNOWN = "?";

/** The records of one write share a time and are ordered by id. This much of it spares sorting them all. */
export const ID_START = "substr(id, 1, 6)";

/** SQLite plans a statement again whenever a bare parameter of LIMIT is bound, which costs more than most queries. */
export const COUNT = "CAST(? AS INTEGER)";

// `seq` rises with every change, so a view can ask what happened since it last looked.
export const RECORD_COLUMNS =
  "seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, type TEXT, at TEXT, actor TEXT, json TEXT";

/** All but `records` itself. */
export const TABLES = `
  CREATE TABLE tip (id TEXT, time INTEGER);
  CREATE INDEX records_by_id ON records (id);
  CREATE INDEX records_by_time ON records (at, ${ID_START});
  CREATE INDEX records_by_type ON records (type, at, ${ID_START});
  CREATE INDEX records_by_actor ON records (actor, at, ${ID_START});
  CREATE TABLE keys (key TEXT, at TEXT, seq INTEGER, type TEXT, PRIMARY KEY (key, type, at, seq)) WITHOUT ROWID;
  CREATE TABLE views (name TEXT PRIMARY KEY, basis TEXT, seq INTEGER);
  CREATE TABLE view_rows (view TEXT, subject TEXT, tag TEXT, at TEXT, value TEXT, PRIMARY KEY (view, tag, at, subject))
    WITHOUT ROWID;
  CREATE UNIQUE INDEX view_rows_by_subject ON view_rows (view, subject, tag);
  CREATE TABLE view_counts (view TEXT, tag TEXT, count INTEGER, PRIMARY KEY (view, tag)) WITHOUT ROWID;
  CREATE TRIGGER row_added AFTER INSERT ON view_rows BEGIN
    INSERT INTO view_counts VALUES (new.view, new.tag, 1) ON CONFLICT DO UPDATE SET count = count + 1;
  END;
  CREATE TRIGGER row_removed AFTER DELETE ON view_rows BEGIN
    UPDATE view_counts SET count = count - 1 WHERE view = old.view AND tag = old.tag;
  END;
  PRAGMA user_version = ${INDEX_VERSION};`;

export const isCurrentVersion = (db: Database): boolean =>
  db.get<{ user_version: number }>("PRAGMA user_version")?.user_version === INDEX_VERSION;

export const lastSeq = (db: Database): number =>
  db.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM records")?.seq ?? 0;

export const indexedTip = (db: Database): Tip | undefined => db.get<Tip>("SELECT id, time FROM tip");

export function setTip(db: Database, { id, time }: Tip): void {
  db.run("INSERT OR REPLACE INTO tip (rowid, id, time) VALUES (1, ?, ?)", id, time);
}

export const tableNames = (db: Database): string[] =>
  db
    .all<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    .map(({ name }) => name);

export function dropTables(db: Database, which = (_name: string) => true): void {
  for (const name of tableNames(db).filter(which)) db.exec(`DROP TABLE "${name}"`);
}

export function columnsOf(record: AnyRecord): { type: string; at: string; actor: string; keys: string[] } {
  if (isKnown(record))
    return { type: record.type, at: record.at, actor: fold(record.actor.name), keys: keysOf(record) };
  return { type: UNKNOWN, at: "", actor: "", keys: [...new Set(unknownAbout(record))].map(aboutKey) };
}

export function insert(db: Database, copy: AnyRecord): void {
  const held = db.get<{ seq: number; json: string }>("SELECT seq, json FROM records WHERE id = ?", copy.id);
  const record = held ? poolSignatures<AnyRecord>(JSON.parse(held.json), copy) : copy;
  if (!record) return;
  // A new signature can change what counts, so the record takes a new `seq` and views meet it again. Its old keys
  // stay, and lead nowhere.
  if (held) db.run("DELETE FROM records WHERE seq = ?", held.seq);
  const { type, at, actor, keys } = columnsOf(record);
  const sql = "INSERT INTO records (id, type, at, actor, json) VALUES (?, ?, ?, ?, ?)";
  const seq = Number(db.run(sql, record.id, type, at, actor, JSON.stringify(record)).lastInsertRowid);
  for (const key of keys) db.run("INSERT INTO keys VALUES (?, ?, ?, ?)", key, at, seq, type);
}

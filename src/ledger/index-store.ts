// The index's tables, and keeping them level with the ledger. It is only a cache: any doubt is settled by a rebuild.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { INDEX_VERSION } from "../generated/build.js";
import { commitIds, committerTime } from "../git/history.js";
import { resolve, resolveCommit } from "../git/refs.js";
import { LEDGER_REF, type Repo } from "../git/repo.js";
import { aboutKey, keysOf } from "../records/keys.js";
import { type AnyRecord, isKnown, sha256 } from "../records/record.js";
import { poolSignatures } from "../records/signatures.js";
import { unknownAbout } from "../rules/layered.js";
import { fold } from "../text/plain.js";
import type { Tip } from "./commits.js";
import { scanCommits } from "./scan.js";
import { Database, isSqliteError } from "./sqlite.js";

/** The `type` of records from a later release. */
export const UNKNOWN = "?";

// `seq` rises with every change, so a view can ask what happened since it last looked.
const TABLES = `
  CREATE TABLE tip (id TEXT, time INTEGER);
  CREATE TABLE records (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, type TEXT, at TEXT, actor TEXT, json TEXT);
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
  END;`;

/** The records of one write share a time and are ordered by id. This much of it spares sorting them all. */
export const ID_START = "substr(id, 1, 6)";

// A rebuild sorts once, at its end: keeping order as it goes slows down when the tables outgrow the cache. Until then,
// keys go to an unsorted table that hides the real one.
const BEFORE_FILLING = "CREATE TEMP TABLE keys AS SELECT * FROM main.keys";
const AFTER_FILLING = `
  INSERT INTO main.keys SELECT * FROM temp.keys ORDER BY key, type, at, seq;
  DROP TABLE temp.keys;
  CREATE INDEX records_by_time ON records (at, ${ID_START});
  CREATE INDEX records_by_type ON records (type, at, ${ID_START});
  CREATE INDEX records_by_actor ON records (actor, at, ${ID_START});`;

/** Long enough to wait out another process's rebuild of a very large ledger. */
const WAIT_MS = 900_000;

export class IndexStore {
  private db: Database | undefined;
  /** Replaced whenever the index is seen at another tip. */
  edition: { tip?: string } = {};
  private depth = 0;
  private readonly path: string;

  constructor(
    private readonly repo: Repo,
    private readonly ref: string,
  ) {
    this.path = join(repo.stateDir, ref === LEDGER_REF ? "index.db" : `index-${sha256(ref).slice(0, 8)}.db`);
  }

  /** Runs a query. If the file turns out to be damaged, it is rebuilt and the query runs again. */
  use<T>(query: (db: Database) => T): T {
    this.depth++;
    try {
      return query(this.open());
    } catch (error) {
      if (this.depth > 1 || !isDamage(error)) throw error;
      this.discard();
      this.catchUp(this.open());
      return query(this.open());
    } finally {
      this.depth--;
    }
  }

  /** Brings the index to the ledger's tip, which was just seen at `seen`, and returns that tip. */
  level(seen: string | undefined): Tip | undefined {
    return this.use((db) => {
      const current = isCurrentVersion(db);
      const held = current ? indexedTip(db) : undefined;
      const tip = current && held?.id === seen ? held : this.catchUp(db);
      if (tip?.id !== this.edition.tip) this.edition = { tip: tip?.id };
      return tip;
    });
  }

  /** Another process may have moved the index on, and what rules remember must not go into its views. */
  noteTip(db: Database): void {
    const tip = indexedTip(db)?.id;
    if (tip !== this.edition.tip) this.edition = { tip };
  }

  /** Takes in a write that this process just made, without reading it back from git. */
  noteWrite(from: Tip | undefined, to: Tip, records: readonly AnyRecord[]): void {
    this.edition = {};
    this.use((db) =>
      db.transaction(() => {
        if (indexedTip(db)?.id !== from?.id) return;
        for (const record of records) insert(db, record);
        setTip(db, to);
      }),
    );
  }

  /** Takes in that the history at `from` is now at `to`, less these records. */
  noteRewrite(from: string, to: Tip, dropped: readonly string[]): void {
    this.edition = {};
    this.use((db) =>
      db.transaction(() => {
        if (indexedTip(db)?.id !== from) return;
        for (const id of dropped) db.run("DELETE FROM records WHERE id = ?", id);
        // A view's rows may quote any record.
        db.exec(`DELETE FROM keys WHERE seq NOT IN (SELECT seq FROM records);
          DELETE FROM view_counts; DELETE FROM view_rows; DELETE FROM views`);
        setTip(db, to);
      }),
    );
  }

  /** Writes the file anew, since SQLite leaves what was deleted in its free pages. */
  compact(): void {
    this.use((db) => db.exec("VACUUM"));
  }

  /** Leaves the file with nothing in it. The next read fills it again. */
  empty(): void {
    this.use((db) =>
      db.transaction(() => {
        dropTables(db);
        db.exec("PRAGMA user_version = 0");
      }),
    );
    this.compact();
  }

  rebuild(): void {
    this.use((db) =>
      db.transaction(() => {
        db.exec("PRAGMA user_version = 0");
        this.catchUp(db);
      }),
    );
  }

  private discard(): void {
    this.close();
    for (const suffix of ["", "-journal"]) rmSync(this.path + suffix, { force: true });
  }

  close(): void {
    this.db?.close();
    this.db = undefined;
  }

  private open(): Database {
    if (!this.db) {
      this.db = new Database(this.path, WAIT_MS);
      this.db.exec("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000");
    }
    return this.db;
  }

  private catchUp(db: Database): Tip | undefined {
    this.edition = {};
    return db.transaction(() => {
      // Read again now that the index is ours: a writer may have moved on while we waited.
      const id = resolve(this.repo, this.ref);
      const current = isCurrentVersion(db);
      const from = current ? indexedTip(db) : undefined;
      if (current && from?.id === id) return from;
      const added = id && from ? this.commitsSince(from.id, id) : undefined;
      if (!added) reset(db);
      const commits = added ?? (id ? commitIds(this.repo, [id]) : []);
      for (const { record } of scanCommits(this.repo, commits.reverse())) if (record) insert(db, record);
      if (!added) db.exec(AFTER_FILLING);
      const tip = id ? { id, time: committerTime(this.repo, id) } : undefined;
      if (tip) setTip(db, tip);
      return tip;
    });
  }

  /** Undefined when `to` does not descend from `from`: the ledger was rewound or replaced. */
  private commitsSince(from: string, to: string): string[] | undefined {
    if (!resolveCommit(this.repo, from)) return undefined;
    const sides = commitIds(this.repo, ["--left-right", `${from}...${to}`]);
    return sides.some((line) => line.startsWith("<")) ? undefined : sides.map((line) => line.slice(1));
  }
}

const isDamage = (error: unknown): boolean =>
  error instanceof SyntaxError || isSqliteError(error, "error", "corrupt", "notADatabase", "readOnly", "cannotOpen");

const isCurrentVersion = (db: Database): boolean =>
  db.get<{ user_version: number }>("PRAGMA user_version")?.user_version === INDEX_VERSION;

export const lastSeq = (db: Database): number =>
  db.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM records")?.seq ?? 0;

const indexedTip = (db: Database): Tip | undefined => db.get<Tip>("SELECT id, time FROM tip");

function setTip(db: Database, { id, time }: Tip): void {
  db.run("INSERT OR REPLACE INTO tip (rowid, id, time) VALUES (1, ?, ?)", id, time);
}

function dropTables(db: Database): void {
  const tables = db.all<{ name: string }>(
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
  );
  for (const { name } of tables) db.exec(`DROP TABLE "${name}"`);
}

function reset(db: Database): void {
  dropTables(db);
  db.exec(`${TABLES} PRAGMA user_version = ${INDEX_VERSION}; ${BEFORE_FILLING}`);
}

function insert(db: Database, record: AnyRecord): void {
  const known = isKnown(record);
  const [type, at, actor] = known ? [record.type, record.at, fold(record.actor.name)] : [UNKNOWN, "", ""];
  const keys = known ? keysOf(record) : [...new Set(unknownAbout(record))].map(aboutKey);
  const sql = "INSERT OR IGNORE INTO records (id, type, at, actor, json) VALUES (?, ?, ?, ?, ?)";
  const { changes, lastInsertRowid } = db.run(sql, record.id, type, at, actor, JSON.stringify(record));
  if (changes) {
    for (const key of keys) db.run("INSERT INTO keys VALUES (?, ?, ?, ?)", key, at, Number(lastInsertRowid), type);
    return;
  }
  const held = db.get<{ seq: number; json: string }>("SELECT seq, json FROM records WHERE id = ?", record.id);
  const pooled = held && poolSignatures<AnyRecord>(JSON.parse(held.json), record);
  if (!pooled) return;
  // A new signature can change what counts, so the record takes a new `seq` and views meet it again. Its old keys
  // stay, and lead nowhere.
  db.run("DELETE FROM records WHERE seq = ?", held.seq);
  insert(db, pooled);
}

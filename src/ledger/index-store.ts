// Keeps the index level with the ledger. It is only a cache: any doubt is settled by a rebuild.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { commitIds, committerTime } from "../git/history.js";
import { resolve, resolveCommit } from "../git/refs.js";
import { LEDGER_REF, type Repo } from "../git/repo.js";
import { type AnyRecord, sha256 } from "../records/record.js";
import type { Tip } from "./commits.js";
import { abandonRebuild, beginRebuild, canResume, continueRebuild } from "./index-rebuild.js";
import { dropTables, indexedTip, insert, isCurrentVersion, setTip } from "./index-tables.js";
import type { Meter } from "./meter.js";
import { keepOpen, reopen } from "./open-indexes.js";
import { COMMITS_AT_ONCE, scanCommits } from "./scan.js";
import { SharedWork } from "./shared-work.js";
import { type Database, isSqliteError } from "./sqlite.js";

export class IndexStore {
  private db: Database | undefined;
  /** Replaced whenever the index is seen at another tip. */
  edition: { tip?: string } = {};
  private depth = 0;
  private readonly path: string;

  constructor(
    private readonly repo: Repo,
    private readonly ref: string,
    readonly meter: Meter,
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

  /** Has rules forget what they remember. */
  newEdition(): void {
    this.edition = { ...this.edition };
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
        abandonRebuild(db);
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
    this.use((db) => {
      db.transaction(() => {
        abandonRebuild(db);
        db.exec("PRAGMA user_version = 0");
      });
      this.catchUp(db);
    });
  }

  private discard(): void {
    this.close();
    for (const suffix of ["", "-journal"]) rmSync(this.path + suffix, { force: true });
  }

  close(): void {
    this.db?.close();
    this.db = undefined;
  }

  release(): void {
    if (this.db) keepOpen(this.path, this.db);
    this.db = undefined;
  }

  private open(): Database {
    this.db ??= reopen(this.path);
    return this.db;
  }

  private catchUp(db: Database): Tip | undefined {
    this.edition = {};
    const reading = new SharedWork("rows");
    try {
      for (;;) {
        const level = db.transaction(() => this.step(db, reading));
        if (level) return level.tip;
      }
    } finally {
      reading.close();
    }
  }

  /** Undefined while there is more to do. */
  private step(db: Database, reading: SharedWork<"rows">): { tip: Tip | undefined } | undefined {
    const { repo } = this;
    // Read again now that the index is ours: a writer may have moved on while we waited.
    const id = resolve(repo, this.ref);
    const levelled = () => {
      if (!isCurrentVersion(db)) return undefined;
      const tip = indexedTip(db);
      return tip?.id === id ? { tip } : undefined;
    };
    const already = levelled();
    if (already) return already;
    const from = isCurrentVersion(db) ? indexedTip(db) : undefined;
    const resumes = canResume(db, repo, id);
    const added = id && from && !resumes ? this.commitsSince(from.id, id) : undefined;
    if (id && added) {
      abandonRebuild(db);
      this.takeIn(db, added.reverse());
      setTip(db, { id, time: committerTime(repo, id) });
    } else {
      if (!resumes) beginRebuild(db, repo, id);
      continueRebuild(db, repo, this.meter, reading);
    }
    return levelled();
  }

  private takeIn(db: Database, commits: string[]): void {
    for (let start = 0; start < commits.length; start += COMMITS_AT_ONCE) {
      this.meter("indexing new records", start, commits.length);
      const some = commits.slice(start, start + COMMITS_AT_ONCE);
      for (const { record } of scanCommits(this.repo, some)) if (record) insert(db, record);
    }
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

import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { codeOf } from "../errors.js";

type Value = string | number | null;

/** The little of SQLite that the index and the lock need. */
export class Database {
  private readonly db: DatabaseSyncInstance;
  private readonly statements = new Map<string, StatementSyncInstance>();

  constructor(path: string, waitMs: number) {
    this.db = new DatabaseSync(path, { timeout: waitMs });
  }

  exec(sql: string): void {
    this.db.exec(sql);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.prepared(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  run(sql: string, ...values: Value[]): { changes: number | bigint; lastInsertRowid: number | bigint } {
    return this.prepared(sql).run(...values);
  }

  get isTransaction(): boolean {
    return this.db.isTransaction;
  }

  /** Holds the database's write lock, which the system frees if the process dies. */
  transaction<T>(work: () => T): T {
    if (this.db.isTransaction) return work();
    this.db.exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.db.exec("COMMIT");
      return result;
    } finally {
      if (this.db.isTransaction) this.db.exec("ROLLBACK");
    }
  }

  close(): void {
    if (this.db.isOpen) this.db.close();
  }

  private prepared(sql: string): StatementSyncInstance {
    const statement = this.statements.get(sql) ?? this.db.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

const ROWS_AT_ONCE = 64;

/** Inserts many rows with each statement, which costs far less than one at a time. */
export class RowWriter {
  private values: Value[] = [];
  private width = 0;

  constructor(
    private readonly db: Database,
    private readonly table: string,
  ) {}

  add(...row: Value[]): void {
    this.width = row.length;
    if (this.values.push(...row) === ROWS_AT_ONCE * row.length) this.flush();
  }

  flush(): void {
    if (this.values.length === 0) return;
    const rows = `,(${",?".repeat(this.width).slice(1)})`.repeat(this.values.length / this.width).slice(1);
    this.db.run(`INSERT INTO ${this.table} VALUES ${rows}`, ...this.values.splice(0));
  }
}

const RESULT_CODES = { error: 1, busy: 5, readOnly: 8, corrupt: 11, cannotOpen: 14, notADatabase: 26 };

export function isSqliteError(error: unknown, ...kinds: (keyof typeof RESULT_CODES)[]): boolean {
  if (codeOf(error) !== "ERR_SQLITE_ERROR") return false;
  // The binding gives no result code when `all` fails partway through its rows.
  const { errcode = RESULT_CODES.error } = error as { errcode?: number };
  return kinds.some((kind) => RESULT_CODES[kind] === (errcode & 0xff));
}

// Opening an index and preparing its statements costs more than a read, so one stays open between calls that come quickly.
import { statSync } from "node:fs";
import { Database } from "./sqlite.js";

/** Long enough to wait out another process's rebuild of a very large ledger. */
const WAIT_MS = 900_000;
const IDLE_MS = 1000;

const idle = new Map<string, { db: Database; timer: NodeJS.Timeout }>();
const files = new WeakMap<Database, string | undefined>();

/** Any write gives the file another of these, and so does putting another file in its place. */
function stampOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino} ${stats.size} ${stats.ctimeMs}`;
}

function take(path: string): Database | undefined {
  const { db, timer } = idle.get(path) ?? {};
  idle.delete(path);
  clearTimeout(timer);
  return db;
}

export function reopen(path: string): Database {
  const [kept, stamp] = [take(path), stampOf(path)];
  if (kept && stamp && files.get(kept) === stamp) return kept;
  kept?.close();
  const db = new Database(path, WAIT_MS);
  files.set(db, stamp);
  db.exec("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000");
  return db;
}

/** It holds no lock meanwhile, and does not keep the process alive. */
export function keepOpen(path: string, db: Database): void {
  take(path)?.close();
  // Windows cannot delete a directory in which a file is open.
  if (process.platform === "win32") db.close();
  else idle.set(path, { db, timer: setTimeout(() => take(path)?.close(), IDLE_MS).unref() });
}

import { rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { couldNot, LoopError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { Database, isSqliteError } from "./sqlite.js";

const WAIT_MS = 300_000;

/**
 * Runs `work` while no other writer of this clone does. The lock is a write transaction on an empty SQLite file, so it
 * dies with its process. Nothing else in this process may open that file: closing it would drop the lock.
 */
export function withLock<T>(repo: Repo, work: () => T): T {
  const path = join(repo.stateDir, "lock.db");
  // The file holds nothing, so anything in it is damage. Emptying it keeps the inode that others may have locked.
  if (statSync(path, { throwIfNoEntry: false })?.size) truncateSync(path);
  const db = new Database(path, WAIT_MS);
  try {
    acquire(db, path);
    return work();
  } finally {
    db.close();
  }
}

function acquire(db: Database, path: string): void {
  try {
    // SQLite opens a read-only file without complaint and without a lock. Only a write proves that we hold one.
    db.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE; PRAGMA user_version = 1");
  } catch (error) {
    if (isSqliteError(error, "readOnly")) throw couldNot("read-only", `${path} is read-only`, "delete that file");
    if (!isSqliteError(error, "busy")) throw error;
    throw couldNot("locked", "another git loop has held the ledger for five minutes", "wait for it, or end it");
  }
}

/** A lock that is held until it is given back, or its process dies. Undefined, at once, while another has it. */
export function tryLock(path: string): (() => void) | undefined {
  const db = new Database(path, 0);
  try {
    acquire(db, path);
    return () => db.close();
  } catch (error) {
    db.close();
    if (error instanceof LoopError && error.code === "locked") return undefined;
    throw error;
  }
}

/** Exchanges with a remote share this lock, for as long as they have commits in hand that no ref protects. */
function exchangeLock(repo: Repo, waitMs: number): Database {
  const path = join(repo.stateDir, "exchanges.db");
  if (statSync(path, { throwIfNoEntry: false })?.size) truncateSync(path);
  return new Database(path, waitMs);
}

export async function asExchange<T>(repo: Repo, work: () => Promise<T>): Promise<T> {
  const db = exchangeLock(repo, WAIT_MS);
  try {
    db.exec("BEGIN; SELECT count(*) FROM sqlite_schema");
    return await work();
  } finally {
    db.close();
  }
}

/** Undefined, at once, while an exchange is under way. */
export function withNoExchange<T>(repo: Repo, work: () => T): T | undefined {
  const db = exchangeLock(repo, 0);
  try {
    try {
      db.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    } catch (error) {
      if (isSqliteError(error, "busy")) return undefined;
      throw error;
    }
    return work();
  } finally {
    db.close();
  }
}

/** Git holds a ref's lock for milliseconds. */
const ABANDONED_MS = 2000;

/**
 * Removes the lock file that a killed git left on one of our refs, once it is old enough to be nobody's. Returns whether
 * there was one. A reftable's lock is the whole repository's, so that is left for git to report.
 */
export function clearAbandonedRefLock(repo: Repo, ref: string): boolean {
  const path = join(repo.commonDir, `${ref}.lock`);
  const stat = () => statSync(path, { throwIfNoEntry: false });
  const seen = stat();
  if (!seen) return false;
  const wait = Math.min(ABANDONED_MS, ABANDONED_MS - (Date.now() - seen.mtimeMs));
  if (wait > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
  if (stat()?.mtimeMs === seen.mtimeMs) rmSync(path, { force: true });
  return true;
}

// A rebuild fills tables of its own, a step a transaction, so any process can go on with it and no reader sees half an
// index. They are sorted once, at the end: keeping order as they grow slows down when they outgrow the cache.
import { INDEX_VERSION } from "../generated/build.js";
import { committerTime } from "../git/history.js";
import { isAncestor, resolveCommit } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { BUFFERED, gitBytes, splitLines } from "../git/run.js";
import { columnsOf, dropTables, insert, RECORD_COLUMNS, setTip, TABLES, tableNames } from "./index-tables.js";
import type { Meter } from "./meter.js";
import { COMMITS_AT_ONCE, scanCommits } from "./scan.js";
import { type Database, RowWriter } from "./sqlite.js";

const isNext = (table: string): boolean => table.startsWith("next_");

export const abandonRebuild = (db: Database): void => dropTables(db, isNext);

interface Goal {
  tip: string | null;
  steps: number;
}

/** Whether one was begun, by a build like this one, of a history that the ledger still has. */
export function canResume(db: Database, repo: Repo, id: string | undefined): boolean {
  if (!id || !tableNames(db).includes("next_goal")) return false;
  const { tip } = db.get<Goal>("SELECT tip FROM next_goal WHERE version = ?", INDEX_VERSION) ?? {};
  return tip === id || (!!tip && resolveCommit(repo, tip) !== undefined && isAncestor(repo, tip, id));
}

export function beginRebuild(db: Database, repo: Repo, tip: string | undefined): void {
  abandonRebuild(db);
  db.exec(`CREATE TABLE next_goal (version INTEGER, tip TEXT, steps INTEGER);
    CREATE TABLE next_steps (step INTEGER PRIMARY KEY, commits TEXT);
    CREATE TABLE next_records (${RECORD_COLUMNS});
    CREATE TABLE next_keys (key TEXT, at TEXT, seq INTEGER, type TEXT)`);
  let steps = 0;
  if (tip) listCommits(repo, tip, (commits) => db.run("INSERT INTO next_steps VALUES (?, ?)", ++steps, commits));
  db.run("INSERT INTO next_goal VALUES (?, ?, ?)", INDEX_VERSION, tip ?? null, steps);
}

/** Newest first, a step's worth at a time. */
function listCommits(repo: Repo, tip: string, take: (lines: string) => void): void {
  const listed = gitBytes(repo, ["rev-list", tip, "--"], { env: BUFFERED });
  const size = (tip.length + 1) * COMMITS_AT_ONCE;
  for (let start = 0; start < listed.length; start += size) take(listed.toString("latin1", start, start + size));
}

/** Takes the next step. After the last, the new tables are the index. */
export function continueRebuild(db: Database, repo: Repo, meter: Meter): void {
  const { tip = null, steps = 0 } = db.get<Goal>("SELECT tip, steps FROM next_goal") ?? {};
  const sql = "SELECT step, commits FROM next_steps ORDER BY step DESC LIMIT 1";
  const { step = 1, commits = "" } = db.get<{ step: number; commits: string }>(sql) ?? {};
  meter("indexing the ledger", steps - step, steps);
  fill(db, repo, splitLines(commits).reverse());
  db.run("DELETE FROM next_steps WHERE step = ?", step);
  if (step > 1) return;
  finish(db);
  if (tip) setTip(db, { id: tip, time: committerTime(repo, tip) });
}

function fill(db: Database, repo: Repo, commits: string[]): void {
  const [records, keys] = [new RowWriter(db, "next_records"), new RowWriter(db, "next_keys")];
  let seq = db.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM next_records")?.seq ?? 0;
  for (const { record } of scanCommits(repo, commits)) {
    if (!record) continue;
    const { type, at, actor, keys: own } = columnsOf(record);
    records.add(++seq, record.id, type, at, actor, JSON.stringify(record));
    for (const key of own) keys.add(key, at, seq, type);
  }
  records.flush();
  keys.flush();
}

function finish(db: Database): void {
  dropTables(db, (table) => !isNext(table));
  db.exec(`ALTER TABLE next_records RENAME TO records; ${TABLES}
    INSERT INTO keys SELECT * FROM next_keys ORDER BY key, type, at, seq`);
  abandonRebuild(db);
  // Several commits can hold one record, each with other signatures.
  for (const { id } of db.all<{ id: string }>("SELECT id FROM records GROUP BY id HAVING count(*) > 1")) {
    const sql = "SELECT seq, json FROM records WHERE id = ? ORDER BY seq";
    const copies = db.all<{ seq: number; json: string }>(sql, id).slice(1);
    for (const { seq } of copies) db.run("DELETE FROM records WHERE seq = ?", seq);
    for (const { json } of copies) insert(db, JSON.parse(json));
  }
}

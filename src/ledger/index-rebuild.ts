// A rebuild fills tables of its own, a step a transaction, so any process can go on with it and no reader sees half an
// index. They are sorted once, at the end: keeping order as they grow slows down when they outgrow the cache.
import { closeSync, fstatSync, openSync, readSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { INDEX_VERSION } from "../generated/build.js";
import { committerTime } from "../git/history.js";
import { isAncestor, resolveCommit } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { BUFFERED, gitBytes } from "../git/run.js";
import { type IndexRow, rowsOfCommits } from "./index-rows.js";
import { dropTables, insert, RECORD_COLUMNS, setTip, TABLES, tableNames } from "./index-tables.js";
import type { Meter } from "./meter.js";
import { COMMITS_AT_ONCE } from "./scan.js";
import type { SharedWork } from "./shared-work.js";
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
  // Beside the index, since a read must work where there is no temporary folder.
  const path = join(repo.stateDir, `commits-${process.pid}`);
  const file = openSync(path, "w+");
  try {
    unlinkSync(path);
    gitBytes(repo, ["rev-list", tip, "--"], { env: BUFFERED, stdout: file });
    const lines = Buffer.alloc((tip.length + 1) * COMMITS_AT_ONCE);
    for (let start = 0; start < fstatSync(file).size; start += lines.length)
      take(lines.toString("latin1", 0, readSync(file, lines, 0, lines.length, start)));
  } finally {
    closeSync(file);
  }
}

const STEPS_AHEAD = 3;

/** Takes the next step, while `reading` starts on those after it. After the last, the new tables are the index. */
export function continueRebuild(db: Database, repo: Repo, meter: Meter, reading: SharedWork<"rows">): void {
  const { tip = null, steps = 0 } = db.get<Goal>("SELECT tip, steps FROM next_goal") ?? {};
  const sql = `SELECT step, commits FROM next_steps ORDER BY step DESC LIMIT ${STEPS_AHEAD}`;
  const coming = db.all<{ step: number; commits: string }>(sql);
  const step = coming[0]?.step ?? 1;
  meter("indexing the ledger", steps - step, steps);
  // Another process may have taken steps since our last.
  if (reading.waiting.some(({ commits }, at) => commits !== coming[at]?.commits)) reading.clear();
  for (const { commits } of steps > 1 ? coming.slice(reading.waiting.length) : [])
    reading.add({ repo: { cwd: repo.cwd, env: repo.env }, commits });
  fill(db, reading.next() ?? rowsOfCommits(repo, coming[0]?.commits ?? ""));
  db.run("DELETE FROM next_steps WHERE step = ?", step);
  if (step > 1) return;
  // Sorting needs its memory.
  reading.close();
  finish(db);
  if (tip) setTip(db, { id: tip, time: committerTime(repo, tip) });
}

function fill(db: Database, rows: Iterable<IndexRow>): void {
  const [records, keys] = [new RowWriter(db, "next_records"), new RowWriter(db, "next_keys")];
  let seq = db.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM next_records")?.seq ?? 0;
  for (const [id, type, at, actor, json, own] of rows) {
    records.add(++seq, id, type, at, actor, json);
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

import { type GitContext, splitLines } from "../git/run.js";
import { columnsOf } from "./index-tables.js";
import { scanCommits } from "./scan.js";

export type IndexRow = [id: string, type: string, at: string, actor: string, json: string, keys: string[]];

/** The valid records of some ledger commits, oldest first. `commits` has one a line, newest first. */
export function* rowsOfCommits(repo: GitContext, commits: string): Iterable<IndexRow> {
  for (const { record } of scanCommits(repo, splitLines(commits).reverse())) {
    if (!record) continue;
    const { type, at, actor, keys } = columnsOf(record);
    yield [record.id, type, at, actor, JSON.stringify(record), keys];
  }
}

const MOST_HELD_CHARS = 8_000_000;

/** All of them at once, or null where they are too much to hold: one commit can have any number of records. */
export function heldRows(rows: Iterable<IndexRow>): IndexRow[] | null {
  const held: IndexRow[] = [];
  let chars = 0;
  for (const row of rows) {
    chars += row[4].length;
    if (chars > MOST_HELD_CHARS) return null;
    held.push(row);
  }
  return held;
}

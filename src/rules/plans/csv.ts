// A tracker's export, or a spreadsheet, with one task a row.

import { parse } from "csv-parse/sync";
import { badInput, messageOf } from "../../errors.js";
import { clip } from "../../text/plain.js";
import { syntaxError } from "../../text/syntax.js";
import { Fields, fieldName } from "./fields.js";
import type { PlanFile, Task } from "./task.js";
import { COLUMNS, issueOf } from "./tracker.js";

const KNOWN = new Set(Object.values(COLUMNS).flat());

/** The line near the top that names most of the columns that we know, and the separator with which it does. */
export function headerOf(text: string) {
  const lines = text.split("\n", 20);
  return lines
    .flatMap((line, at) =>
      [",", ";", "\t", "|"].map((delimiter) => {
        const names = line.split(delimiter).map(fieldName);
        return { at, delimiter, names, known: names.filter((name) => KNOWN.has(name)).length };
      }),
    )
    .filter(({ names, known }) => names.some((name) => COLUMNS.title.includes(name) && (name !== "name" || known > 1)))
    .sort((a, b) => b.known - a.known || b.names.length - a.names.length)[0];
}

export function csvTasks({ name, text }: PlanFile): Task[] {
  const header = headerOf(text);
  if (!header) {
    throw badInput(
      "bad-file",
      `${name} has no column of titles: it starts with "${clip(text.trim().split("\n", 1).join(), 80)}"`,
      "name one column Title or Summary, in a first row",
    );
  }
  if (/^\s*```/.test(text)) throw syntaxError(name, 1, "```", "", "nothing was imported");
  const { at, delimiter } = header;
  const rows: { cells: string[]; line: number }[] = [];
  try {
    parse(text, {
      delimiter,
      from_line: at + 1,
      ltrim: delimiter !== "\t",
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
      on_record(cells: string[], { lines: line }) {
        rows.push({ cells, line });
        return null;
      },
    });
  } catch (error) {
    throw badInput("bad-syntax", `${name}: ${clip(messageOf(error), 200)}`, "fix the CSV there");
  }
  const columns = rows.shift()?.cells ?? [];
  // Exports that were joined repeat their header.
  const isHeader = (cells: string[]) => cells.join() === columns.join();
  return rows
    .filter(({ cells }) => !isHeader(cells))
    .map(({ cells, line }) => {
      if (cells.slice(columns.length).some((cell) => cell.trim()))
        throw badInput(
          "bad-row",
          `${name}:${line}: more values than columns`,
          `quote a value that holds "${delimiter}"`,
        );
      const entries = columns.map((column, index) => [column, cells[index]] as const);
      return issueOf(new Fields(entries, `${name}:${line}: the row`));
    });
}

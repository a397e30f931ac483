// Reads the rows of a CSV, JSON or JSON Lines file of past verdicts, whatever its tool called the columns.
import { badInput, messageOf } from "../../errors.js";
import { isObject } from "../../records/validate.js";
import type { Input } from "../../session/input.js";
import { clip, fold } from "../../text/plain.js";
import type { Located } from "../../text/yaml.js";

/** The names of each column, the preferred one first, without spaces, dashes or underscores. */
const COLUMNS = {
  result: ["result", "verdict", "conclusion", "outcome", "status"],
  actor: ["actor", "agent", "claimant", "author"],
  model: ["model"],
  class: ["class", "classes"],
  commit: ["commit", "headsha", "sha"],
  at: ["at", "date", "time", "timestamp", "createdat"],
  id: ["id"],
};

export type Row = Partial<Record<keyof typeof COLUMNS, string>> & { line: number };

export const ROW_HINT = "a row needs a result (pass or fail), and a commit, or an actor with a date or an id";

const columnName = (name: string) => fold(name).replace(/[\s_-]/g, "");

/** A list of objects, one object a line, or the reply of GitHub's "list workflow runs". */
export function rowsOfValues(file: string, values: readonly Located[]): Row[] {
  return values.flatMap(({ value, lineOf }) => {
    const runs = isObject(value) && Array.isArray(value.workflow_runs) ? value.workflow_runs : undefined;
    return (runs ?? [value]).map((item, index) => {
      const line = lineOf(runs ? ["workflow_runs", String(index)] : []);
      if (!isObject(item)) throw badInput("bad-row", `${file}:${line}: a row must be an object`, ROW_HINT);
      return rowOf(Object.entries(item), line);
    });
  });
}

function rowOf(cells: [name: string, value: unknown][], line: number): Row {
  const byName = new Map(cells.map(([name, value]) => [columnName(name), value]));
  const fields = Object.entries(COLUMNS).flatMap(([field, names]) => {
    const name = names.find((each) => byName.has(each));
    if (name === undefined) return [];
    const value = byName.get(name) ?? "";
    // GitHub's `actor` is an object, and is whoever started the run rather than whoever did the work.
    return isObject(value)
      ? []
      : [[field, (Array.isArray(value) ? value.filter((item) => typeof item === "string") : value).toString().trim()]];
  });
  return { ...Object.fromEntries(fields), line };
}

/** The header is the first line that names a result column, and its separator is the file's. */
export async function rowsOfCsv({ name, text }: Input): Promise<Row[]> {
  const lines = text.split(/\r\n?|\n/);
  const namesResult = (line: string) =>
    line.split(/[,;\t|]/).some((cell) => COLUMNS.result.includes(columnName(cell.replaceAll('"', ""))));
  const start = lines.slice(0, 50).findIndex(namesResult);
  if (start < 0) throw badInput("bad-row", `${name} has no header with a "result" column`, ROW_HINT);
  const [delimiter = ","] = /[,;\t|]/.exec(lines[start] ?? "") ?? [];
  const { parse } = await import("csv-parse/sync");
  const records: { cells: string[]; line: number }[] = [];
  try {
    parse(lines.fill("", 0, start).join("\n"), {
      delimiter,
      ltrim: delimiter !== "\t",
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
      on_record(cells: string[], { lines: line }) {
        records.push({ cells, line });
        return null;
      },
    });
  } catch (error) {
    throw badInput("bad-syntax", `${name}: ${clip(messageOf(error), 200)}`, "fix the CSV there");
  }
  const header = records.shift()?.cells ?? [];
  return records.map(({ cells, line }) => {
    if (cells.slice(header.length).some((cell) => cell.trim())) {
      throw badInput("bad-row", `${name}:${line}: more values than columns`, `quote a value that holds "${delimiter}"`);
    }
    return rowOf(
      header.map((column, index) => [column, cells[index]]),
      line,
    );
  });
}

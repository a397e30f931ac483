import { recordLinesIn, validRecords } from "../ledger/record-files.js";
import { type AnyRecord, printedForm } from "../records/record.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { choice } from "./define/options.js";
import { verb } from "./define/verb.js";
import { type InTotoStatement, inTotoStatements } from "./export/in-toto.js";

const takes = {
  format: choice("name", ["records", "in-toto"], "what to print; records by default"),
};

/** Every stored record, later releases' too, each with its `id`. It needs no policy, so a bad one cannot lock data in. */
export function* exportRecords({ repo, ledger }: Session): Iterable<{ id: string }> {
  const records = ledger.records();
  for (const record of records.all()) yield printedForm(record);
  const inFiles = new Map<string, AnyRecord>();
  for (const record of repo.workTree ? validRecords(recordLinesIn(repo.workTree)) : []) {
    if (!records.held(record.id)) inFiles.set(record.id, record);
  }
  for (const record of inFiles.values()) yield printedForm(record);
}

/** Typed for the default format. With "in-toto", each item is a statement, which has no `id`. */
type Exported = { id: string } & Partial<InTotoStatement>;

export default verb({
  name: "export",
  summary: "print every stored record, one a line",
  details:
    "With --format in-toto: an unsigned in-toto test-result statement for each verdict that ran something and " +
    "counts.",
  takes,
  examples: ["export > backup.jsonl", "export --format in-toto > statements.jsonl"],
  each: async (session, { format }): Promise<Iterable<Exported>> =>
    format === "in-toto" ? (inTotoStatements(await read(session)) as Iterable<Exported>) : exportRecords(session),
  mcp: false,
});

import { recordLinesIn, validRecords } from "../ledger/record-files.js";
import { type AnyRecord, printedForm } from "../records/record.js";
import type { Session } from "../session/session.js";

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

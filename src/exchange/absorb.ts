import { resolveCommit } from "../git/refs.js";
import { recordLinesAt, validRecords } from "../ledger/record-files.js";
import type { AnyRecord } from "../records/record.js";
import { poolSignatures } from "../records/signatures.js";
import { currentAuthor } from "../session/actor.js";
import { erasedAmong } from "../session/read.js";
import { credentialProblem } from "../session/record-secrets.js";
import type { Session } from "../session/session.js";
import { describeProblem } from "../text/problems.js";

/**
 * Copies the records in HEAD's record files into the ledger, and returns those that were new to it. It needs no actor,
 * and a policy only to judge erasures. A bad line is named and passed over, and where `.git` is read-only the files simply stay as they are.
 */
export async function absorb(session: Session): Promise<AnyRecord[]> {
  const { repo, ledger } = session;
  const head = repo.writable ? resolveCommit(repo, "HEAD") : undefined;
  const lines = head ? recordLinesAt(repo, head) : [];
  if (lines.length === 0) return [];
  const records = ledger.records();
  const secretIn = credentialProblem(session);
  const erased = await erasedAmong(session, validRecords(lines));
  const fresh = lines.flatMap(({ file, line, record, problem }) => {
    if (record && erased.has(record.id)) {
      session.say(`warning: ${file}:${line}: not absorbed: the record was erased; remove the line`);
      return [];
    }
    const held = record && records.held(record.id);
    if (record && held && !poolSignatures(held, record)) return [];
    const fault = problem ?? secretIn(record);
    if (fault) session.say(`warning: ${file}:${line}: not absorbed: ${describeProblem(fault)}`);
    return record && !fault ? [record] : [];
  });
  return fresh.length > 0 ? ledger.append(currentAuthor(session), () => fresh) : [];
}

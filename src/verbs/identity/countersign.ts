import { badInput } from "../../errors.js";
import { commitIds } from "../../git/history.js";
import { isAncestor, resolveCommit } from "../../git/refs.js";
import { LEDGER_REF } from "../../git/repo.js";
import { scanCommits } from "../../ledger/scan.js";
import { type Entry, isKnown } from "../../records/record.js";
import { isSignedBy, poolSignatures } from "../../records/signatures.js";
import { sameName } from "../../rules/actors.js";
import { currentWriter } from "../../session/actor.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { write } from "../../session/write.js";

export interface CountersignOptions {
  /** The public key that is being retired. */
  oldKey: string;
  /** A commit of the ledger from before that key leaked. A time would not do: a forger chooses a record's time. */
  upTo?: string;
}

/**
 * Adds the current key's signature to every record of the current name that the old key signed. Ids do not cover
 * signatures, so the records stay the same records, and go on counting once the policy drops the old key.
 */
export async function countersign(session: Session, options: CountersignOptions): Promise<{ countersigned: number }> {
  const { oldKey, upTo } = options;
  const { records, policy } = await read(session);
  const writer = currentWriter(session, policy);
  const { key, actor } = writer;
  if (!key) throw badInput("no-key", "you have no key to countersign with", "set LOOP_KEY_FILE to the new key");
  if (!/^ed25519:[\w-]{43}$/.test(oldKey) || oldKey === key.publicKey)
    throw badInput("bad-key", "--countersign takes the old public key", "copy it from .loopstate/config.yaml");

  const signed: Entry[] = [];
  for (const entry of upTo === undefined ? records.newest({ actor: actor.name }) : recordsUpTo(session, upTo)) {
    if (!sameName(entry.actor.name, actor.name) || !isSignedBy(entry, [oldKey])) continue;
    const held = records.get(entry.id) ?? entry;
    const pooled = poolSignatures(held, { ...entry, sigs: [key.sign("record", entry.id)] });
    if (pooled) signed.push(pooled);
  }
  await write(session, () => signed, { policy, writer });
  return { countersigned: new Set(signed.map(({ id }) => id)).size };
}

function* recordsUpTo({ repo, ledger }: Session, rev: string): Iterable<Entry> {
  const [commit, tip] = [resolveCommit(repo, rev), ledger.tip()];
  if (!commit || !tip || !isAncestor(repo, commit, tip))
    throw badInput("bad-commit", `"${rev}" is not a commit of the ledger`, `git log ${LEDGER_REF} lists them`);
  for (const { record } of scanCommits(repo, commitIds(repo, [commit]))) if (record && isKnown(record)) yield record;
}

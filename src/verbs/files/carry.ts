import { requireWorkTree } from "../../git/repo.js";
import { withLock } from "../../ledger/lock.js";
import { appendToRecordFiles } from "../../ledger/record-files.js";
import { aboutKey, identityKey } from "../../records/keys.js";
import { type Entry, oldestFirst } from "../../records/record.js";
import { resolveRecord } from "../../rules/ids.js";
import { about } from "../../rules/world.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";

/** Copies records into record files, each with its writer's identity and the records about it. Returns the files. */
export async function addToFiles(session: Session, { ids }: { ids: readonly string[] }): Promise<{ files: string[] }> {
  const workTree = requireWorkTree(session.repo);
  const { records } = await read(session);
  const groups = ids
    .map((id) => resolveRecord(records, id))
    .map((entry) => [
      ...records.find(identityKey(entry.actor), "identity").slice(0, 1),
      entry,
      ...[...records.newest({ key: aboutKey(entry.id) })]
        .sort(oldestFirst)
        .flatMap((each): Entry[] => (each.erased ? about(records, each.id, "erasure") : [each])),
    ]);
  const files = withLock(session.repo, () => groups.flatMap((group) => appendToRecordFiles(workTree, group)));
  return { files: [...new Set(files)] };
}

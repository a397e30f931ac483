import { rmSync } from "node:fs";
import { join } from "node:path";
import { refused } from "../../errors.js";
import { sync } from "../../exchange/sync.js";
import { commitIds } from "../../git/history.js";
import { resolve } from "../../git/refs.js";
import { requireWorkTree } from "../../git/repo.js";
import { withLock } from "../../ledger/lock.js";
import { recordLinesIn, refuseLinks, validRecords } from "../../ledger/record-files.js";
import { scanCommits } from "../../ledger/scan.js";
import { trackingRef } from "../../ledger/transport.js";
import type { AnyRecord } from "../../records/record.js";
import { poolSignatures } from "../../records/signatures.js";
import { loadPolicy } from "../../session/read.js";
import type { Session } from "../../session/session.js";

export interface PruneOptions {
  /** The policy's `sync.remote` by default. */
  remote?: string;
  dryRun?: boolean;
}

export interface Pruned {
  removed: string[];
  /** Each has a record or a signature that the remote lacks, or a line that is not a record. */
  kept: string[];
}

/** Removes from the work tree the record files that the remote's ledger, as fetched now, holds in full. */
export async function pruneFiles(session: Session, options: PruneOptions = {}): Promise<Pruned> {
  const { repo } = session;
  const workTree = requireWorkTree(repo);
  const policy = await loadPolicy(session);
  const { remote = policy.sync.remote, dryRun } = options;
  const wanted = new Set(validRecords(recordLinesIn(workTree)).map(({ id }) => id));
  if ((await sync(session, { remote, fetchOnly: true })).restored) {
    throw refused(
      "remote-lost-records",
      "the remote has lost records, so no file was removed",
      "git loop sync restores them",
    );
  }
  const tip = resolve(repo, trackingRef({ remote, ref: policy.sync.ref }));
  const there = new Map<string, AnyRecord>();
  for (const { record } of scanCommits(repo, tip && wanted.size > 0 ? commitIds(repo, [tip]) : [])) {
    if (!record || !wanted.has(record.id)) continue;
    const twin = there.get(record.id);
    there.set(record.id, twin ? (poolSignatures(twin, record) ?? twin) : record);
  }
  const isThere = (record: AnyRecord) => {
    const held = there.get(record.id);
    return held !== undefined && !poolSignatures(held, record);
  };
  // Read again under the lock: a writer may have added a line during the fetch.
  return withLock(repo, () => {
    const lines = recordLinesIn(workTree);
    const kept = new Set(lines.filter(({ record }) => !record || !isThere(record)).map(({ file }) => file));
    const removed = [...new Set(lines.map(({ file }) => file))].filter((file) => !kept.has(file));
    for (const file of dryRun ? [] : removed) {
      refuseLinks(workTree, file);
      rmSync(join(workTree, file));
    }
    return { removed, kept: [...kept] };
  });
}

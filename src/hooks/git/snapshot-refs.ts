// Version 0.1 kept uncommitted files under refs, and a push that lists them has done so before they could be moved.
import { refused } from "../../errors.js";
import { adoptSnapshotRefs, SNAPSHOT_REFS } from "../../git/private-objects.js";
import type { Session } from "../../session/session.js";

/** For the pre-push hook, in every mode. `to` is undefined where the push deletes a ref. */
export function refuseSnapshotRefs({ repo }: Session, updates: readonly { ref: string; to?: string }[]): void {
  if (!updates.some(({ ref, to }) => to && ref.startsWith(`${SNAPSHOT_REFS}/`))) return;
  if (repo.writable) adoptSnapshotRefs(repo);
  throw refused(
    "snapshot-refs",
    `this push would publish ${SNAPSHOT_REFS}/, which holds files that were never committed`,
    repo.writable ? "push again: those refs have now been moved out of its reach" : "push without those refs",
  );
}

// What version 0.1 left in a clone that would spoil a push.
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { refused } from "../../errors.js";
import { adoptSnapshotRefs, SNAPSHOT_REFS } from "../../git/private-objects.js";
import type { Repo } from "../../git/repo.js";
import type { Session } from "../../session/session.js";
import { bytesOf } from "../edits/files.js";
import { runner, runnerPath } from "./scripts.js";

/**
 * For the pre-push hook, in every mode. It upgrades the clone, and refuses a push that began too early to gain by that.
 * `to` is undefined where the push deletes a ref.
 */
export function upgradeBeforePush({ repo }: Session, updates: readonly { ref: string; to?: string }[]): void {
  const losesLargeFiles = repo.writable && replaceOldRunner(repo) && existsSync(join(repo.commonDir, "lfs"));
  if (updates.some(({ ref, to }) => to && ref.startsWith(`${SNAPSHOT_REFS}/`))) {
    if (repo.writable) adoptSnapshotRefs(repo);
    throw refused(
      "snapshot-refs",
      `this push would publish ${SNAPSHOT_REFS}/, which holds files that were never committed`,
      repo.writable ? "push again: those refs have now been moved out of its reach" : "push without those refs",
    );
  }
  if (!losesLargeFiles) return;
  throw refused(
    "old-hooks",
    "this clone's hooks could leave Git LFS files out of a push, and have now been updated",
    "push again; to send what earlier pushes left out: git lfs push --all origin",
  );
}

function replaceOldRunner(repo: Repo): boolean {
  const path = runnerPath(repo);
  if (bytesOf(path)?.includes("lfs pre-push") !== false) return false;
  // A shell is reading the old file.
  writeFileSync(`${path}.${process.pid}`, runner(), "latin1");
  renameSync(`${path}.${process.pid}`, path);
  return true;
}

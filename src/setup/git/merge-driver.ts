// The tracked attribute is safe in any clone. This clone's own attribute overrides it with our driver.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { setConfig } from "../../git/settings.js";
import { RECORDS_DIR } from "../../policy/policy.js";
import { addLine, bytesOf, removeLine } from "./files.js";

const TRACKED_ATTRIBUTE = `${RECORDS_DIR}/*.jsonl merge=union`;
const OWN_ATTRIBUTE = `${RECORDS_DIR}/*.jsonl merge=loop`;

const SETTINGS = {
  "merge.loop.name": "git loop record files",
  // A driver that cannot start would leave our side alone in the file, so a bare PATH gets git's own union.
  "merge.loop.driver":
    "if command -v git-loop >/dev/null && command -v node >/dev/null; " +
    "then git-loop hook merge-driver %O %A %B %P; else git merge-file --union %A %O %B; fi",
};

const ownAttributes = ({ commonDir }: Repo): string => join(commonDir, "info", "attributes");

/** Returns the files that changed. */
export function selectDriver(repo: Repo, workTree: string): string[] {
  const tracked = join(workTree, ".gitattributes");
  return [
    ...(addLine(tracked, TRACKED_ATTRIBUTE) ? [tracked] : []),
    ...Object.entries(SETTINGS).flatMap(([key, value]) =>
      setConfig(repo, key, value) ? join(repo.commonDir, "config") : [],
    ),
    ...(addLine(ownAttributes(repo), OWN_ATTRIBUTE) ? [ownAttributes(repo)] : []),
  ];
}

/** The tracked attribute stays, since record files do. Returns the files that changed. */
export function deselectDriver(repo: Repo): string[] {
  const selected = removeLine(ownAttributes(repo), OWN_ATTRIBUTE);
  if (selected && bytesOf(ownAttributes(repo)) === "") rmSync(ownAttributes(repo));
  return [
    ...(selected ? [ownAttributes(repo)] : []),
    ...Object.keys(SETTINGS).flatMap((key) => (setConfig(repo, key, undefined) ? join(repo.commonDir, "config") : [])),
  ];
}

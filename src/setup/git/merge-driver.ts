// The tracked attribute is safe in any clone. This clone's own attribute overrides it with our driver.
import { join } from "node:path";
import { RECORDS_DIR } from "../../policy/policy.js";
import type { Plan } from "../edits/plan.js";

const TRACKED_ATTRIBUTE = `${RECORDS_DIR}/*.jsonl merge=union`;
const OWN_ATTRIBUTE = `${RECORDS_DIR}/*.jsonl merge=loop`;

const SETTINGS = {
  "merge.loop.name": "git loop record files",
  // A driver that cannot start would leave our side alone in the file, so a bare PATH gets git's own union.
  "merge.loop.driver":
    "if command -v git-loop >/dev/null && command -v node >/dev/null; " +
    "then git-loop hook merge-driver %O %A %B %P; else git merge-file --union %A %O %B; fi",
};

const ownAttributes = ({ repo }: Plan): string => join(repo.commonDir, "info", "attributes");

export function selectDriver(plan: Plan): void {
  plan.addLine(".gitattributes", TRACKED_ATTRIBUTE);
  for (const [key, value] of Object.entries(SETTINGS)) plan.config(key, value);
  plan.addLine(ownAttributes(plan), OWN_ATTRIBUTE);
}

/** The tracked attribute stays, since record files do. */
export function deselectDriver(plan: Plan): void {
  plan.removeLine(ownAttributes(plan), OWN_ATTRIBUTE, { orFile: true });
  for (const key of Object.keys(SETTINGS)) plan.config(key, undefined);
}

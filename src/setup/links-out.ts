// A checked-out link could send a write anywhere on the machine.
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { badInput } from "../errors.js";

/** A link that leads nowhere counts too: writing through it would make a file wherever it points. */
export function leadsOutside(root: string, file: string): boolean {
  let path = join(root, file);
  while (!lstatSync(path, { throwIfNoEntry: false })) path = dirname(path);
  return !existsSync(path) || !`${realpathSync(path)}${sep}`.startsWith(`${realpathSync(root)}${sep}`);
}

export function refuseOutside(root: string, file: string): void {
  if (!leadsOutside(root, file)) return;
  throw badInput(
    "bad-settings",
    `${file} is behind a link that leads out of the work tree, or nowhere`,
    "setup edits only the project's own files: replace the link; nothing was changed",
  );
}

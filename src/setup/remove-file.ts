import { lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

/** Removes a file of the work tree, and the directories that this leaves empty. A link to a directory stays. */
export function removeWithEmptyParents(workTree: string, file: string): void {
  rmSync(join(workTree, file));
  const isEmpty = (dir: string) => lstatSync(dir).isDirectory() && readdirSync(dir).length === 0;
  for (let dir = dirname(file); dir !== "." && isEmpty(join(workTree, dir)); dir = dirname(dir)) {
    rmdirSync(join(workTree, dir));
  }
}

// What a checkout holds that its tree does not.
import { chmodSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { asBytes, fromBytes, type Listing } from "../../git/listing.js";
import { unlock } from "./files.js";

/** Removes all that the tree lacks. `git clean` would leave sockets, pipes, and anything that is named `.git`. */
export async function sweep(dir: string, listing: Listing, kept: readonly string[]): Promise<void> {
  const mode = 0o777 & ~process.umask();
  const spared = new Set(kept.map(asBytes));
  const strays = walk(dir, listing, (folder) => {
    if ((lstatSync(folder).mode & 0o777) !== mode) chmodSync(folder, mode);
  });
  for (const path of strays.filter((each) => !spared.has(each))) {
    const remove = () => rmSync(placeOf(dir, path), { recursive: true, force: true });
    try {
      remove();
    } catch {
      await unlock(join(dir, fromBytes(path))).then(remove);
    }
  }
}

/** The outermost files and folders in `dir` that its tree lacks. No git runs, since the settings there are not ours. */
export const straysIn = (dir: string, listing: Listing): string[] =>
  walk(dir, listing, () => {})
    .filter((path) => path !== ".git" && !listing.entries.get(path)?.includes("commit"))
    .map(fromBytes);

const placeOf = (dir: string, path: string): Buffer => Buffer.from(`${asBytes(dir)}/${path}`, "latin1");

function walk(dir: string, { entries }: Listing, enter: (folder: Buffer) => void): string[] {
  const folders = new Set<string>();
  for (const path of entries.keys()) {
    let end = path.lastIndexOf("/");
    for (; end > 0 && !folders.has(path.slice(0, end)); end = path.lastIndexOf("/", end - 1))
      folders.add(path.slice(0, end));
  }
  const strays: string[] = [];
  const pending = [""];
  for (const prefix of pending) {
    const folder = placeOf(dir, prefix);
    enter(folder);
    for (const entry of readdirSync(folder, { withFileTypes: true, encoding: "latin1" })) {
      const path = prefix + entry.name;
      if (entry.isDirectory() && folders.has(path)) pending.push(`${path}/`);
      else if (entry.isDirectory() || !entries.get(path)?.includes("blob")) strays.push(path);
    }
  }
  return strays;
}

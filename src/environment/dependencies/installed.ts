// Whether the dependencies in a used checkout are still as we put them there. Looking is far quicker than copying.
import { lstatSync, readdirSync } from "node:fs";
import { leadsAway } from "../machine/files.js";

export interface Installed {
  /** The entry of the cache that they came from. */
  entry: string;
  paths: readonly string[];
  /** Each file's inode and time of change, which no program can set. A folder has its mode. */
  marks: Map<string, string>;
}

export function markOf(file: string): string {
  const stats = lstatSync(file);
  return stats.isDirectory() ? `folder ${stats.mode}` : `${stats.ino} ${stats.ctimeMs}`;
}

/** Visits all that is at these paths, and goes into a folder if `visit` says so. */
function visitFiles(dir: string, paths: readonly string[], visit: (path: string, mark: string) => boolean): void {
  const pending = [...paths];
  for (const path of pending) {
    const mark = markOf(`${dir}/${path}`);
    if (visit(path, mark) && mark.startsWith("folder"))
      for (const name of readdirSync(`${dir}/${path}`)) pending.push(`${path}/${name}`);
  }
}

export function marksIn(dir: string, paths: readonly string[]): Installed["marks"] {
  const marks = new Map<string, string>();
  visitFiles(dir, paths, (path, mark) => Boolean(marks.set(path, mark)));
  return marks;
}

/** What has been added among them, such as a test runner's cache. Undefined if any of them was changed or removed. */
export function additionsTo({ paths, marks }: Installed, dir: string): string[] | undefined {
  if (paths.some((path) => leadsAway(dir, path))) return undefined;
  const added: string[] = [];
  let same = 0;
  try {
    visitFiles(dir, paths, (path, mark) => {
      if (!marks.has(path)) added.push(path);
      else if (marks.get(path) === mark) same++;
      return marks.get(path) === mark;
    });
  } catch {
    return undefined;
  }
  return same === marks.size ? added : undefined;
}

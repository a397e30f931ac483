// Hooks in the git directory: ours takes the name, and the user's moves to a directory beside it and runs first.
// A script finds its helpers by its own name and place, so it keeps its name, its depth and links to its neighbours.
import { existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { Repo } from "../../git/repo.js";
import { bytesOf, isLink, isPresent, put } from "./files.js";
import { quoted, script } from "./scripts.js";

const OUR_PART = /^#!\/bin\/sh\r?\n# Written by git loop\..*?# End of git loop's part\.\r?\n/s;

const keptDir = (dir: string): string => `${dir}.before-loop`;

const isWrapper = (path: string): boolean => OUR_PART.test(bytesOf(path) ?? "");

/** What another tool has appended to our script. */
const tailOf = (path: string): string => (bytesOf(path) ?? "").replace(OUR_PART, "");

const neighbourLink = (dir: string, name: string): string => join("..", basename(dir), name);

const isNeighbourLink = (dir: string, name: string): boolean =>
  isLink(join(keptDir(dir), name)) && readlinkSync(join(keptDir(dir), name)) === neighbourLink(dir, name);

function freeName(path: string): string {
  let count = 1;
  while (isPresent(`${path}.${count}`)) count++;
  return `${path}.${count}`;
}

/** Returns whether anything changed. */
export function wrap(repo: Repo, dir: string, name: string): boolean {
  const path = join(dir, name);
  const kept = join(keptDir(dir), name);
  if (isNeighbourLink(dir, name)) rmSync(kept);
  if (isPresent(path) && !isWrapper(path)) {
    mkdirSync(keptDir(dir), { recursive: true });
    // Whatever overwrote our script meant to replace the hook behind it. That one is put aside, not lost.
    if (isPresent(kept) && bytesOf(kept) !== bytesOf(path)) renameSync(kept, freeName(kept));
    renameSync(path, kept);
  }
  const first = `"$loop_dir"/${quoted(relative(repo.commonDir, kept).replaceAll("\\", "/"))}`;
  return put(path, script("wrapper", { NAME: name, FIRST: first }) + tailOf(path), { executable: true });
}

export function linkNeighbours(dir: string): void {
  if (!existsSync(keptDir(dir)) || process.platform === "win32") return;
  for (const name of readdirSync(dir)) {
    const link = join(keptDir(dir), name);
    if (!name.endsWith(".sample") && !isWrapper(join(dir, name)) && !isPresent(link))
      symlinkSync(neighbourLink(dir, name), link);
  }
}

/** Takes our scripts out of a directory and puts the user's back. Returns the files that changed. */
export function unwrap(dir: string, names: readonly string[], say: (line: string) => void): string[] {
  const kept = keptDir(dir);
  const namesIn = (path: string) => (existsSync(path) ? readdirSync(path) : []);
  for (const name of namesIn(kept)) if (isNeighbourLink(dir, name)) rmSync(join(kept, name));
  // Other hook managers rename what they find, to names such as commit-msg.old.
  const ours = namesIn(dir)
    .map((name) => join(dir, name))
    .filter(isWrapper);
  for (const path of ours) {
    const tail = tailOf(path);
    rmSync(path);
    if (!tail.trim()) continue;
    const target = isPresent(join(kept, basename(path))) ? freeName(path) : path;
    put(target, `#!/bin/sh\n${tail}`, { executable: true });
    if (target !== path) say(`warning: lines that were added to ${path} are now in ${target}, where they do not run`);
  }
  for (const name of names) {
    const [from, to] = [join(kept, name), join(dir, name)];
    if (isPresent(from) && !isPresent(to)) renameSync(from, to);
    else if (isPresent(from) && bytesOf(from) === bytesOf(to)) rmSync(from);
  }
  if (namesIn(kept).length > 0) say(`hooks that another tool has since replaced remain in ${kept}`);
  else if (existsSync(kept)) rmdirSync(kept);
  return ours;
}

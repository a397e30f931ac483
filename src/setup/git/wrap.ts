// Hooks in the git directory: ours takes the name, and the user's moves to a directory beside it and runs first.
// A script finds its helpers by its own name and place, so it keeps its name, its depth and links to its neighbours.
import { basename, join, relative } from "node:path";
import type { Plan } from "../edits/plan.js";
import { quoted, script } from "./scripts.js";

const OUR_PART = /^#!\/bin\/sh\r?\n# Written by git loop\..*?# End of git loop's part\.\r?\n/s;

const keptDir = (dir: string): string => `${dir}.before-loop`;

const isWrapper = (plan: Plan, path: string): boolean => OUR_PART.test(plan.bytes(path) ?? "");

/** What another tool has appended to our script. */
const tailOf = (plan: Plan, path: string): string => (plan.bytes(path) ?? "").replace(OUR_PART, "");

const neighbourLink = (dir: string, name: string): string => join("..", basename(dir), name);

function unlinkNeighbour(plan: Plan, dir: string, name: string): void {
  const path = join(keptDir(dir), name);
  if (plan.at(path)?.link === neighbourLink(dir, name)) plan.remove(path, { quietly: true });
}

const freeName = (plan: Plan, path: string, count = 1): string =>
  plan.at(`${path}.${count}`) ? freeName(plan, path, count + 1) : `${path}.${count}`;

export function wrap(plan: Plan, dir: string, name: string): void {
  const path = join(dir, name);
  const kept = join(keptDir(dir), name);
  unlinkNeighbour(plan, dir, name);
  if (plan.at(path) && !isWrapper(plan, path)) {
    // Whatever overwrote our script meant to replace the hook behind it. That one is put aside, not lost.
    if (plan.at(kept) && plan.bytes(kept) !== plan.bytes(path)) plan.move(kept, freeName(plan, kept));
    plan.move(path, kept);
  }
  const first = `"$loop_dir"/${quoted(relative(plan.repo.commonDir, kept).replaceAll("\\", "/"))}`;
  plan.put(path, script("wrapper", { NAME: name, FIRST: first }) + tailOf(plan, path), { executable: true });
}

export function linkNeighbours(plan: Plan, dir: string): void {
  if (plan.names(keptDir(dir)).length === 0 || process.platform === "win32") return;
  for (const name of plan.names(dir)) {
    const link = join(keptDir(dir), name);
    if (!name.endsWith(".sample") && !isWrapper(plan, join(dir, name)) && !plan.at(link))
      plan.link(link, neighbourLink(dir, name));
  }
}

/** Takes our scripts out of a directory and puts the user's back. */
export function unwrap(plan: Plan, dir: string, names: readonly string[], say: (line: string) => void): void {
  const kept = keptDir(dir);
  for (const name of plan.names(kept)) unlinkNeighbour(plan, dir, name);
  // Other hook managers rename what they find, to names such as commit-msg.old.
  for (const name of plan.names(dir).filter((each) => isWrapper(plan, join(dir, each)))) {
    const path = join(dir, name);
    const tail = tailOf(plan, path);
    plan.remove(path);
    if (!tail.trim()) continue;
    const target = plan.at(join(kept, name)) ? freeName(plan, path) : path;
    plan.put(target, `#!/bin/sh\n${tail}`, { executable: true, quietly: true });
    if (target !== path) say(`warning: lines that were added to ${path} are now in ${target}, where they do not run`);
  }
  for (const name of names.filter((each) => plan.at(join(kept, each)))) {
    const [from, to] = [join(kept, name), join(dir, name)];
    if (!plan.at(to)) plan.move(from, to);
    else if (plan.bytes(from) === plan.bytes(to)) plan.remove(from, { quietly: true });
  }
  if (plan.names(kept).length > 0) say(`hooks that another tool has since replaced remain in ${kept}`);
  else plan.remove(kept, { quietly: true });
}

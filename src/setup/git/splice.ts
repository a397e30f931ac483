// Hooks that the project tracks, or that a manager writes, stay where they are and gain one line.
import { lineEndOf } from "../edits/files.js";
import type { Plan } from "../edits/plan.js";
import { script } from "./scripts.js";

const OUR_LINE = /^loop_hook=.* # git loop\r?\n/m;

/** The interpreter line, and husky 8's, which starts the whole script again. */
const PREAMBLE = /^(\xef\xbb\xbf)?(#!.*\r?\n)?(\s*\. .*husky\.sh.*\r?\n)?/;

export function canSplice(plan: Plan, path: string): boolean {
  const { bytes, link } = plan.at(path) ?? { bytes: "" };
  if (bytes === undefined || link || bytes.includes("\0")) return false;
  return !bytes.startsWith("#!") || /^#!.*\b(ba|da|k|z|a)?sh\b.*\r?\n/.test(bytes);
}

/** The line goes first, since a script may end in `exit` or `exec`. */
export function splice(plan: Plan, path: string, name: string): void {
  const held = plan.bytes(path) ?? "#!/bin/sh\n";
  const line = script("line", { NAME: name }).trimEnd() + lineEndOf(held);
  const spliced = held.replace(PREAMBLE, (preamble) => preamble + line);
  plan.put(path, spliced, { executable: !plan.at(path) });
}

export function unsplice(plan: Plan, path: string): void {
  const held = plan.bytes(path);
  if (held !== undefined && plan.mayEdit(path)) plan.put(path, held.replace(OUR_LINE, ""));
}

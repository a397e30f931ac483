// Hooks that the project tracks, or that a manager writes, stay where they are and gain one line.
import { bytesOf, isLink, isPresent, newlineOf, put } from "./files.js";
import { callsRunner, script } from "./scripts.js";

const OUR_LINE = /^loop_hook=.* # git loop\r?\n/m;

/** The interpreter line, and husky 8's, which starts the whole script again. */
const PREAMBLE = /^(\xef\xbb\xbf)?(#!.*\r?\n)?(\s*\. .*husky\.sh.*\r?\n)?/;

export function canSplice(path: string): boolean {
  if (!isPresent(path)) return true;
  const text = bytesOf(path);
  if (text === undefined || isLink(path) || text.includes("\0")) return false;
  return !text.startsWith("#!") || /^#!.*\b(ba|da|k|z|a)?sh\b.*\r?\n/.test(text);
}

/** The line goes first, since a script may end in `exit` or `exec`. Returns whether anything changed. */
export function splice(path: string, name: string): boolean {
  const held = bytesOf(path);
  if (callsRunner(held)) return false;
  const text = held ?? "#!/bin/sh\n";
  const line = script("line", { NAME: name }).trimEnd() + newlineOf(text);
  return put(
    path,
    text.replace(PREAMBLE, (preamble) => preamble + line),
    { executable: held === undefined },
  );
}

/** Returns whether the file had the line. */
export function unsplice(path: string): boolean {
  const text = bytesOf(path);
  return text !== undefined && put(path, text.replace(OUR_LINE, ""));
}

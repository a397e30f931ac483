// Our part of a file of the user's, and the simplest kind: lines at its end.
import { lineEndOf } from "./files.js";

/** Both steps are pure, and doing either twice changes nothing. */
export interface Edit {
  /** From the top of the work tree. */
  file: string;
  /** `text` is empty when there is no file. */
  add(text: string): string;
  /** The parts of `text` that `remove` would take for leftovers of ours, though the user made them. */
  emptyParts?(text: string): string[];
  /** `spared` are the parts that were empty before `add`. Empty text means that nothing is left of the file. */
  remove(text: string, spared: readonly string[]): string;
}

/** After a blank line. A file that had no last line break still has none, so that `removeBlock` can restore it. */
export function appendBlock(text: string, block: string): string {
  const eol = lineEndOf(text);
  const lines = block.replaceAll("\n", eol);
  if (text === "") return lines + eol;
  return text.endsWith("\n") ? text + eol + lines + eol : text + eol + eol + lines;
}

/** `from` is the start of the block's first line, and `to` the end of its last, before the line break. */
export function removeBlock(text: string, from: number, to: number): string {
  const before = text.slice(0, from).replace(/(?<=\n)\r?\n$/, "");
  return to === text.length ? before.replace(/\r?\n$/, "") : before + text.slice(to).replace(/^\r?\n/, "");
}

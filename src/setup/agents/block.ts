// Lines of ours at the end of a file of the user's.

export const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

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

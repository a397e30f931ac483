import { plain } from "../text/plain.js";

const enabled = (): boolean => process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";

const paint = (code: number) => (text: string) => (enabled() ? `\x1b[${code}m${text}\x1b[0m` : text);

export const bold = paint(1);
export const dim = paint(2);
export const red = paint(31);
export const green = paint(32);
export const yellow = paint(33);
export const cyan = paint(36);

/** Green is kept for what was really seen to pass. */
export function colourOf(word: string): (text: string) => string {
  if (["pass", "verified", "tested", "preserved", "examined", "accepted"].includes(word)) return green;
  return ["fail", "failed", "error"].includes(word) ? red : cyan;
}

/** Untrusted prose, with its line breaks as spaces. */
export const onOneLine = (text: string): string => plain(text.replace(/\s+/g, " "));

export const indent = (lines: Iterable<string>, by = "    "): string[] =>
  [...lines].map((line) => (line ? by + line : line));

/** Rows of plain cells as aligned columns. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths = rows.reduce<number[]>((most, row) => row.map((cell, at) => Math.max(cell.length, most[at] ?? 0)), []);
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

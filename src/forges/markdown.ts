import { clip, plain } from "../text/plain.js";
import { type Environment, redact } from "../text/secrets.js";

/** Turns untrusted text into Markdown that shows it and does nothing else. */
export type Quote = (text: string, max?: number) => string;

/**
 * A code span on one line is the one place where no forge looks for markup, mentions, references, links or quick
 * actions. Its fence is longer than any run of backticks inside. It must not go in a table, where `|` would end it.
 */
export const quoter =
  (env: Environment): Quote =>
  (text, max = 300) => {
    const line = clip(plain(redact(text, env)), max).trim() || " ";
    const longest = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length));
    const [fence, pad] = ["`".repeat(longest + 1), longest > 0 ? " " : ""];
    return `${fence}${pad}${line}${pad}${fence}`;
  };

/** An invisible character that no forge takes for part of a name or a number. */
const JOINER = "\u2060";
const REFERENCE = /(@(?=\w)|[#!](?=\d)|\bGH-(?=\d)|\/(?:issues|pulls?|merge_requests|work_items)\/(?=\d))/gi;

/**
 * The same words, which mention nobody and name no issue even where Markdown is not read: in a title, in the message of
 * a squash that repeats the body, and on GitLab, which looks for "Closes" inside code too.
 */
export const inert = (text: string): string => text.replace(REFERENCE, `$1${JOINER}`);

/** A list item and the items under it. */
export const nested = (first: string, lines: string[]): string[] => [first, ...lines.map((line) => `  ${line}`)];

export const capped = (items: string[], max = 10): string[] =>
  items.length > max ? [...items.slice(0, max), `- … and ${items.length - max} more`] : items;

export const sizeOf = (lines: readonly string[]): number => Buffer.byteLength(lines.join("\n")) + 1;

/** A heading and as many whole items as fit in `room` bytes, then how many were left out. */
export function section(heading: string, items: readonly string[], room: number): string[] {
  if (items.length === 0) return [];
  const lines = ["", `#### ${heading}`, ""];
  const more = (count: number) => `- … and ${count} more, left out for lack of room`;
  let left = room - sizeOf([...lines, more(items.length)]);
  const kept = items.filter((item) => {
    const fits = sizeOf([item]) <= left;
    if (fits) left -= sizeOf([item]);
    return fits;
  });
  return [...lines, ...kept, ...(kept.length < items.length ? [more(items.length - kept.length)] : [])];
}

// What stands where text was erased. Where rules compare a text with another record's, a short digest of it stays.
import { fold } from "../text/plain.js";
import { sha256 } from "./record.js";

export const ERASED = "[erased]";

export const isMark = (text: string): boolean => text.length === 21 && /^\[erased [0-9a-f]{12}\]$/.test(text);

/** The same for a text and for what is left of it. */
export const markOf = (text: string): string => (isMark(text) ? text : `[erased ${sha256(text).slice(0, 12)}]`);

export const sameText = (a: string, b: string): boolean =>
  a === b || (isMark(a) !== isMark(b) && markOf(a) === markOf(b));

/** For names, in which case does not matter. */
export const nameMark = (name: string): string => markOf(fold(name));

export const titleMark = (title: string): string => markOf(title.slice(0, 200));

/** The type stays, since it chooses the schema. */
export function entityMark(entity: string): string {
  const folded = fold(entity);
  const start = folded.indexOf("/") + 1;
  return folded.slice(0, start) + markOf(folded.slice(start));
}

// Control characters, line separators, and the invisible marks that reorder or hide text.
const UNSAFE = /[\p{Cc}\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;
const SPELLED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": " " };

const escapeUnits = (char: string): string =>
  char.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Untrusted text as one line that cannot steer a terminal or pose as another line of output. */
export const plain = (text: string): string => text.replace(UNSAFE, (char) => SPELLED[char] ?? escapeUnits(char));

/** Untrusted text that may span lines. Indent them, so that none can pose as our own. */
export const plainLines = (text: string): string[] => text.split(/\r?\n/).map(plain);

/** JSON that is also safe on a terminal. */
export const plainJson = (value: unknown, indent = 0): string =>
  JSON.stringify(value, null, indent).replace(UNSAFE, (char) => (char === "\n" ? char : escapeUnits(char)));

export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** One word of a POSIX shell command, for hints that people paste. */
export function shellWord(text: string): string {
  if (/^[\w@%+=:,./-]+$/.test(text)) return text;
  return /["$`\\!]/.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : `"${text}"`;
}

/** The form in which names are compared: case and Unicode form do not matter. */
export const fold = (name: string): string =>
  /^[ -~]*$/.test(name) ? name.toLowerCase() : name.normalize("NFKC").toUpperCase().toLowerCase().normalize("NFC");

export const shortId = (id: string): string => id.slice(0, 12);

export const plural = (count: number, noun: string, many = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : many}`;

/** "a, b, c and 4 more" */
export function listOf(items: readonly string[], max = 5): string {
  const shown = items.slice(0, max).join(", ");
  return items.length > max ? `${shown} and ${items.length - max} more` : shown;
}

/** Order by code unit: the same on every machine, unlike `localeCompare`. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

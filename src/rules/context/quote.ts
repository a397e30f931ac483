import { clip, plain, plainJson } from "../../text/plain.js";

/**
 * Text from a record, for another agent's prompt: one JSON string on one line. Angle brackets and backticks are escaped
 * too, so that it cannot close a tag or a code fence that the harness put around it.
 */
export const quote = (text: string, max = 120): string =>
  plainJson(clip(text, max)).replace(/[<>`]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);

/** Text as it was written, inside a fence that it cannot close. Only what could steer a terminal or hide text is spelled out. */
export function fenced(text: string, max: number): string {
  const body = clip(text, max)
    .split(/\r?\n/)
    .map((line) => line.split("\t").map(plain).join("\t"))
    .join("\n");
  const longest = (body.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${body}\n${fence}`;
}

/** To follow a label: in quotes where those leave it as it was written, and otherwise fenced. */
export function verbatim(text: string, max: number): string {
  const quoted = quote(text, max);
  return quoted === `"${text}"` ? ` ${quoted}` : `\n${fenced(text, max)}`;
}

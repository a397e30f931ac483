// The only way to make markup: whatever is put into a template is text, unless it is markup already.
import { clip, plain } from "../../text/plain.js";

class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Html = Markup;
export type Content = Html | string | number | false | null | undefined | readonly Content[];

/** No text from a record takes more of the page than this. */
const MAX_TEXT = 600;

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (content === false || content === null || content === undefined) return "";
  return plain(clip(String(content), MAX_TEXT)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A value in an attribute must be between quotes. */
export const html = (parts: TemplateStringsArray, ...values: Content[]): Html =>
  new Markup(parts.map((part, at) => part.replace(/\n\s*/g, "\n") + sourceOf(values[at])).join(""));

/** For the page's own style sheet and script. */
export const ownSource = (source: string): Html => new Markup(source);

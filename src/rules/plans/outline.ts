// A Markdown plan as sections and nested items, for the formats that are written in it.

import { Lexer, type Token, type Tokens } from "marked";
import { digestOf } from "../../records/record.js";
import { fold } from "../../text/plain.js";
import { oneLine } from "./task.js";

export interface Item {
  title: string;
  /** Its other paragraphs. */
  prose: string[];
  box?: "open" | "ticked" | "unknown";
  /** What stands in its box. */
  mark?: string;
  /** Kiro's star, in `[ ]*`. */
  isOptional: boolean;
  /** It has a box, or an item inside it has. */
  hasBox: boolean;
  inner: Item[];
  /** The source that version 0.1 gave it, if it took it for a task. */
  formerSource: string;
}

export interface Section {
  /** 0 before the first heading. */
  depth: number;
  heading: string;
  /** The headings that it is under, and its own. A document's only title tells none from another, and is left out. */
  under: string[];
  /** What stands between its heading and the next. */
  blocks: { token: Token; items: Item[] }[];
}

export interface Outline {
  title: string;
  sections: Section[];
  hasBoxes: boolean;
}

const BOX = /^\[([ x]?|[^\p{L}\p{N}\]]\ufe0f?)\](?!\()(\\?\*(?=\s))?\s*/iu;
const FORMER_BOX = /^\[[ x]?\](?!\()/i;
const TICKED = /^[x✓✔✅☑]/iu;
/** Kiro marks a task that is under way with a dash, and one that is queued with a tilde. */
const UNTICKED = /^[ ~/-]?$/;

export const FINISHED =
  /^\W*(already |recently )?(done|completed?|finished|shipped|released|closed|archived?|cancell?ed|dropped|won.?t (do|fix))( tasks| items| work)?[^\p{L}]*(\(.*\))?$/iu;

export const TASKS_HEADING = /^[^\p{L}]*(implementation |open |remaining )?(tasks|to-?dos?|to do)\W*$/iu;

export const pathOf = (names: string[]): string => names.filter(Boolean).join(" > ");
export const sourceOfWords = (path: string[]): string => digestOf(fold(pathOf(path)));
export const itemsOf = ({ blocks }: Section): Item[] => blocks.flatMap(({ items }) => items);
export const withInner = (items: Item[]): Item[] => items.flatMap((item) => [item, ...withInner(item.inner)]);
export const textOf = ({ blocks }: Section): string =>
  blocks.flatMap(({ token }) => (token.type === "hr" ? [] : token.raw.trimEnd())).join("\n\n");

const isList = (token: Token): token is Tokens.List => token.type === "list";
const unquoted = (tokens: Token[]): Token[] =>
  tokens.flatMap((token) => (token.type === "blockquote" ? unquoted(token.tokens ?? []) : [token]));

/** No editor wraps a line as short as this. */
const UNWRAPPED = 60;

/** Markdown joins the lines of a paragraph. One that starts afresh, after a short or a finished line, was meant as detail. */
function splitAtTitle(paragraph: string): [title: string, ...below: string[]] {
  const [line = "", ...rest] = paragraph.split("\n").map((each) => each.trim());
  const isEnded = line.length < UNWRAPPED ? !line.endsWith(",") : /[.!?]$/.test(line);
  return line && isEnded && /^[\p{Lu}`]/u.test(rest[0] ?? "") ? [oneLine(line), rest.join("\n")] : [oneLine(paragraph)];
}

function itemOf({ tokens, text, raw, task }: Tokens.ListItem, above: string[]): Item {
  const [first = "", ...prose] = tokens
    .filter((token) => !isList(token) && token.type !== "checkbox" && token.raw.trim())
    .map((token) => token.raw.trim());
  const line = (task ? raw.slice(raw.indexOf("[")) : text).split("\n", 1).join();
  const [, mark, star] = BOX.exec(line) ?? [];
  const isTicked = TICKED.test(mark ?? "") || /^~~.*~~\s*$/.test(line.replace(BOX, ""));
  const box = isTicked ? "ticked" : mark === undefined ? undefined : UNTICKED.test(mark) ? "open" : "unknown";
  const words = first.replace(BOX, "");
  const [title, ...below] = splitAtTitle(words);
  const formerPath = [
    ...above,
    mark === undefined || FORMER_BOX.test(line) ? `${star ? "* " : ""}${oneLine(words)}` : oneLine(first),
  ];
  const inner = unquoted(tokens).flatMap((token) =>
    isList(token) ? token.items.map((each) => itemOf(each, formerPath)) : [],
  );
  return {
    title,
    prose: [...below, ...prose],
    box,
    mark,
    isOptional: star !== undefined,
    inner,
    hasBox: mark !== undefined || inner.some(({ hasBox }) => hasBox),
    formerSource: sourceOfWords(formerPath),
  };
}

/** Plans often quote Markdown that has code of its own, with fences of one length, so that the quote would end early. */
function withLongerOuterFences(text: string): string {
  const lines = text.split("\n");
  let open: number[] = [];
  for (const [at, line] of lines.entries()) {
    const info = /^```([^`]*)$/.exec(line)?.[1]?.trim();
    const [outer] = open;
    if (info === undefined) continue;
    if (outer === undefined) open = [at];
    else if (info) open.push(...(/^```(markdown|md)\b/.test(lines[outer] ?? "") ? [at] : []));
    else if (open.pop() === outer && lines.slice(outer + 1, at).some((inner) => inner.startsWith("```")))
      for (const fence of [outer, at]) lines[fence] = `\`${lines[fence]}`;
  }
  return lines.join("\n");
}

export function outlineOf(text: string): Outline {
  const tokens = unquoted(new Lexer({ gfm: true }).lex(withLongerOuterFences(text.replaceAll("\u00a0", " "))));
  const titles = tokens.flatMap((token) => (token.type === "heading" && token.depth === 1 ? oneLine(token.text) : []));
  let headings: string[] = [];
  let section: Section = { depth: 0, heading: "", under: [], blocks: [] };
  const sections = [section];
  for (const token of tokens) {
    if (token.type === "heading") {
      const [depth, heading] = [token.depth, oneLine(token.text)];
      headings = headings.slice(0, depth);
      headings[depth] = depth === 1 && titles.length === 1 && !FINISHED.test(heading) ? "" : heading;
      section = { depth, heading, under: headings.filter(Boolean), blocks: [] };
      sections.push(section);
    } else if (token.raw.replace(/<!--.*?-->/gs, "").trim()) {
      const { under } = section;
      section.blocks.push({ token, items: isList(token) ? token.items.map((item) => itemOf(item, under)) : [] });
    }
  }
  return { title: titles[0] ?? "", sections, hasBoxes: sections.flatMap(itemsOf).some(({ hasBox }) => hasBox) };
}

/** The sections under one, down to the next heading of its depth. */
export function sectionsUnder({ sections }: Outline, section: Section): Section[] {
  const start = sections.indexOf(section) + 1;
  const end = sections.findIndex(({ depth }, at) => at >= start && depth <= section.depth);
  return sections.slice(start, end < 0 ? undefined : end);
}

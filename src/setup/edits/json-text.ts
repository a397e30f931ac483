// Edits to JSON with comments that touch no byte but their own. jsonc-parser's `modify` lays out the neighbouring
// lines again, and drops the comments beside what it removes.
import {
  createScanner,
  findNodeAtLocation,
  type JSONPath,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { badInput } from "../../errors.js";
import { lineEndOf } from "./files.js";

export function treeOf(text: string, file: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first && root?.type === "object") return root;
  const where = first ? `${file}:${text.slice(0, first.offset).split("\n").length}` : file;
  const cause = first
    ? printParseErrorCode(first.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase()
    : "not a JSON object";
  throw badInput("bad-settings", `${where}: ${cause}`, "fix the file and try again; nothing was changed");
}

export const nodeAt = (text: string, file: string, path: JSONPath): Node | undefined =>
  findNodeAtLocation(treeOf(text, file), path);

const endOf = (node: Node): number => node.offset + node.length;

const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";

const splice = (text: string, from: number, to: number, added = ""): string =>
  text.slice(0, from) + added + text.slice(to);

/** Where the comma after a member is, if it has one. */
function commaAfter(text: string, member: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(member));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** Adds a last member to an object (with `key`) or an array, in the layout of those before it. */
export function append(text: string, container: Node, value: unknown, key?: string): string {
  const eol = lineEndOf(text);
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const last = container.children?.at(-1);
  const close = endOf(container) - 1;
  // After any comments, so that each stays beside what it speaks of.
  const at = text.slice(0, close).trimEnd().length;
  const closesOnNewLine = text.slice(at, close).includes("\n");
  const name = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const outer = indentAt(text, container.offset);
  const indent = last && indentAt(text, last.offset) !== outer ? indentAt(text, last.offset) : outer + step;
  const member =
    last && !closesOnNewLine
      ? ` ${name}${JSON.stringify(value)}`
      : `\n${name}${JSON.stringify(value, null, step)}`.replaceAll("\n", eol + indent);
  if (!last) return splice(text, at, at, closesOnNewLine ? member : member + eol + outer);
  if (commaAfter(text, last) !== undefined) return splice(text, at, at, `${member},`);
  return splice(splice(text, at, at, member), endOf(last), endOf(last), ",");
}

/** Takes a value out of its object or array. It undoes `append`. */
export function remove(text: string, value: Node): string {
  const member = value.parent?.type === "property" ? value.parent : value;
  const container = member.parent as Node;
  const siblings = container.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const own = commaAfter(text, member);
  const end = own === endOf(member) ? own + 1 : endOf(member);
  const withoutOwn = own === undefined || own < end ? text : splice(text, own, own + 1);
  // The line break before the member may be what ends a comment, so it goes only when another follows.
  const spaceStart = text.slice(0, member.offset).trimEnd().length;
  const keepsBreak =
    text.slice(spaceStart, member.offset).includes("\n") && !/^[ \t]*\r?\n/.test(withoutOwn.slice(end));
  const rest = splice(withoutOwn, keepsBreak ? member.offset : spaceStart, end);
  const shared = own === undefined && previous ? commaAfter(text, previous) : undefined;
  if (shared !== undefined) return splice(rest, shared, shared + 1);
  const close = endOf(container) - 1 - (text.length - rest.length);
  return rest.slice(container.offset + 1, close).trim() === "" ? splice(rest, container.offset + 1, close) : rest;
}

/** It has no member and no comment. */
export const isBare = (text: string, container: Node): boolean =>
  /^[[{]\s*[\]}]$/.test(text.slice(container.offset, endOf(container)));

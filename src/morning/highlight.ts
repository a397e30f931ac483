// Colours code, as tokens and never as markup, so that no view has to trust a string.

import { posix } from "node:path";
import hljs from "highlight.js/lib/common";
import type { Token } from "./model.js";

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

export function languageOf(path: string): string | undefined {
  const name = posix.basename(path).toLowerCase().split(".").at(-1) ?? "";
  return /^\w+$/.test(name) && hljs.getLanguage(name) ? name : undefined;
}

/** The tokens of each line. The lines are read together, since a comment or a string can span several. */
export function highlighted(lines: readonly string[], language: string): Token[][] {
  const { value } = hljs.highlight(lines.join("\n"), { language, ignoreIllegals: true });
  const result: Token[][] = [[]];
  const open: string[] = [];
  for (const [piece, kind] of value.matchAll(/<span class="(?:hljs-)?([\w-]*)[^"]*">|<\/span>|\n|[^<\n]+/g)) {
    if (kind !== undefined) open.push(kind);
    else if (piece === "</span>") open.pop();
    else if (piece === "\n") result.push([]);
    else {
      const text = piece.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity);
      const inner = open.at(-1);
      result.at(-1)?.push(inner ? [inner, text] : text);
    }
  }
  return result;
}

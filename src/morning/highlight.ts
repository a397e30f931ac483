// Colours code, as lengths and never as markup, so that no view has to trust a string.

import { posix } from "node:path";
import hljs from "highlight.js/lib/common";
import type { Colour } from "./model.js";

export function languageOf(path: string): string | undefined {
  const name = posix.basename(path).toLowerCase().split(".").at(-1) ?? "";
  return /^\w+$/.test(name) && hljs.getLanguage(name) ? name : undefined;
}

/** The colours of each line. The lines are read together, since a comment or a string can span several. */
export function highlighted(lines: readonly string[], language: string): Colour[][] {
  const { value } = hljs.highlight(lines.join("\n"), { language, ignoreIllegals: true });
  const result: Colour[][] = [[]];
  const open: string[] = [];
  for (const [piece, kind] of value.matchAll(/<span class="(?:hljs-)?([\w-]*)[^"]*">|<\/span>|\n|[^<\n]+/g)) {
    if (kind !== undefined) open.push(kind);
    else if (piece === "</span>") open.pop();
    else if (piece === "\n") result.push([]);
    else {
      const text = piece.replace(/&[#\w]+;/g, "&");
      const inner = open.at(-1);
      result.at(-1)?.push(inner ? [text.length, inner] : [text.length]);
    }
  }
  return result;
}

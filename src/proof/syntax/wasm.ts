// The build replaces this module with one that reads the packed copies in dist/: see scripts/grammars.js.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Language } from "../../rules/syntax/tree.js";

/** The parser's own code, or a language's grammar. */
export function wasmOf(name: Language | "parser"): Uint8Array {
  const file =
    name === "parser"
      ? "web-tree-sitter/web-tree-sitter.wasm"
      : `@vscode/tree-sitter-wasm/wasm/tree-sitter-${name}.wasm`;
  return readFileSync(createRequire(import.meta.url).resolve(file));
}

// Reads source text into syntax trees. The parser, and each grammar, is loaded when it is first needed.

import { setFlagsFromString } from "node:v8";
import type { Parser, Tree } from "web-tree-sitter";
import { markComments } from "../../rules/syntax/comments.js";
import { type Language, languageOf, type Node, type Source } from "../../rules/syntax/tree.js";
import { wasmOf } from "./wasm.js";

/** The rules walk a tree by recursion. Only generated code is nested more deeply than this, or longer. */
const MOST_DEPTH = 400;
const MOST_CHARACTERS = 400_000;
const MOST_KEPT = 200;

let library: Promise<typeof import("web-tree-sitter")> | undefined;
const parsers = new Map<Language, Promise<Parser>>();
/** Planning and probing read the same files. */
const parsed = new Map<string, Source>();

async function parserFor(language: Language): Promise<Parser> {
  library ??= import("web-tree-sitter").then(async (loaded) => {
    await loaded.Parser.init({ wasmBinary: wasmOf("parser") });
    return loaded;
  });
  const { Parser, Language } = await library;
  // V8 would spend up to two seconds optimising a grammar's lexer, and Node waits for that before it exits.
  setFlagsFromString("--liftoff-only");
  const grammar = await Language.load(wasmOf(language)).finally(() => setFlagsFromString("--no-liftoff-only"));
  return new Parser().setLanguage(grammar);
}

export async function parse(path: string, text: string): Promise<Source> {
  const language = languageOf(path);
  if (!language || text.length > MOST_CHARACTERS) return { path, text };
  const key = `${path}\0${text}`;
  const held = parsed.get(key);
  if (held) return held;

  const parser = parsers.get(language) ?? parserFor(language);
  parsers.set(language, parser);
  const tree = (await parser).parse(text);
  const root = tree && plainTree(tree, text);
  tree?.delete();
  const source = { path, text, syntax: root ? { language, root } : undefined };
  if (source.syntax) markComments(source.syntax);
  if (parsed.size === MOST_KEPT) parsed.clear();
  parsed.set(key, source);
  return source;
}

function plainTree(tree: Tree, text: string): Node | undefined {
  const cursor = tree.walk();
  let isTooDeep = false;
  const read = (parent: Node | undefined, depth: number): Node => {
    const { nodeType: type, nodeIsNamed: named, startIndex: start, endIndex: end } = cursor;
    const field = cursor.currentFieldName ?? undefined;
    const node: Node = { type, named, field, start, end, text: text.slice(start, end), parent, children: [] };
    isTooDeep ||= depth > MOST_DEPTH;
    if (!isTooDeep && cursor.gotoFirstChild()) {
      do node.children.push(read(node, depth + 1));
      while (cursor.gotoNextSibling());
      cursor.gotoParent();
    }
    return node;
  };
  const root = read(undefined, 0);
  cursor.delete();
  return isTooDeep ? undefined : root;
}

// Loading the parser costs about as much as starting Node: import this file on use.
import {
  Composer,
  type CST,
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  type Scalar,
  visit,
} from "yaml";
import { badInput, messageOf } from "../errors.js";
import { MAX_DEPTH, syntaxError, TOO_DEEP } from "./syntax.js";

/** A value read from a file, able to say which line a field is on. */
export interface Located {
  value: unknown;
  lineOf(path: readonly string[]): number;
}

/**
 * The documents of a YAML text, empty ones left out. JSON is YAML too, but in a .json file a bare word is no text.
 * Where `asTyped` accepts the keys that lead to it, a number that would not print as it was typed, such as 1.10, is text.
 */
export function parseYaml(raw: string, file: string, asTyped?: (keys: string[]) => boolean): Located[] {
  const text = raw.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const fail = (offset: number, reason: string) => {
    const line = lineAt(offset);
    const source = text.slice(lineCounter.lineStarts[line - 1], lineCounter.lineStarts[line]).trimEnd();
    return syntaxError(file, line, source, reason, "fix the syntax there; the file is JSON or YAML");
  };
  const documents = new Composer({
    schema: /\.json$/i.test(file) ? "json" : "core",
    // Sets, binary data and the like have no JSON form, so their tags stay unknown.
    resolveKnownTags: false,
    // The parser's own test takes time by the square of a map's size.
    uniqueKeys: false,
    merge: true,
    logLevel: "silent",
  }).compose(boundedTokens(text, file, lineCounter, fail), true, text.length);
  return [...documents].flatMap((document) => {
    const problem = document.errors[0] ?? document.warnings[0];
    if (problem) throw fail(problem.pos[0], problem.message.replace(/^Unresolved plain scalar (.*)/, "$1 is not JSON"));
    let value: unknown;
    let repeated: Scalar | undefined;
    try {
      if (asTyped) keepAsTyped(document, asTyped);
      repeated = repeatedKey(document);
      value = document.toJS();
    } catch (error) {
      throw fail(document.range[0], messageOf(error));
    }
    if (repeated) throw fail(repeated.range?.[0] ?? 0, `the key "${String(repeated.value)}" is given twice`);
    return value === null ? [] : [{ value, lineOf: (path) => lineAt(offsetOf(document, path)) }];
  });
}

/** The parser keeps some hundreds of bytes for each word, mark and run of spaces. */
const MAX_TOKENS = 300_000;

/** Each alias is looked up among all the others. */
const MAX_REFERENCES = 2000;

/** The parser's own loop, which stops before it has built more than the limits allow. */
function* boundedTokens(
  text: string,
  file: string,
  lines: LineCounter,
  fail: (offset: number, reason: string) => Error,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let [count, references] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    if (parser.stack.length > MAX_DEPTH) throw fail(parser.offset, TOO_DEEP);
    if (/^[&*]/.test(lexeme) && ++references > MAX_REFERENCES)
      throw fail(parser.offset, "it has more than 2,000 anchors and aliases");
    if (++count > MAX_TOKENS) {
      throw badInput(
        "too-large",
        `${file} is not valid JSON, and YAML is limited to 300,000 tokens`,
        "split it, or give JSON",
      );
    }
    for (const token of parser.next(lexeme)) {
      yield token;
      // Only the first error is reported, and each further one would cost memory.
      if (token.type === "error") return;
    }
  }
  yield* parser.end();
}

function keepAsTyped(document: Document, applies: (keys: string[]) => boolean): void {
  visit(document, {
    Scalar(_, node, path) {
      const { value, source, tag } = node;
      if (typeof value !== "number" || tag) return;
      if (String(value) === source && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return;
      if (applies(path.filter(isPair).map(({ key }) => String(key)))) node.value = source;
    },
  });
}

function repeatedKey(document: Document): Scalar | undefined {
  let repeated: Scalar | undefined;
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      // The merge key, <<, is a symbol, and may repeat.
      const nameOf = ({ value }: Scalar) => (typeof value === "symbol" ? value : String(value));
      repeated ??= items
        .map(({ key }) => key)
        .filter(isScalar)
        .find((key) => seen.size === seen.add(nameOf(key)).size);
    },
  });
  return repeated;
}

/** Where the field is or, when it is missing, where its nearest parent is. */
function offsetOf(document: Document, path: readonly string[]): number {
  for (let depth = path.length; depth > 0; depth--) {
    const parent = document.getIn(path.slice(0, depth - 1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path[depth - 1])?.key
      : document.getIn(path.slice(0, depth), true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return document.contents?.range?.[0] ?? 0;
}

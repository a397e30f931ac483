// A file's syntax tree as plain data, so that every rule about it is pure. The node types are tree-sitter's.

const EXTENSIONS = {
  javascript: /\.([cm]?js|jsx)$/,
  typescript: /\.[cm]?ts$/,
  tsx: /\.tsx$/,
  python: /\.pyi?$/,
  go: /\.go$/,
  rust: /\.rs$/,
  java: /\.java$/,
  ruby: /\.rb$/,
  // The grammar of C++ reads C as well.
  cpp: /\.(c|h|cc|cpp|cxx|hh|hpp)$/,
  bash: /\.(ba)?sh$/,
};

export type Language = keyof typeof EXTENSIONS;

const LANGUAGES = Object.keys(EXTENSIONS) as Language[];

export const languageOf = (path: string): Language | undefined => LANGUAGES.find((name) => EXTENSIONS[name].test(path));

export const isJavaScript = (language: Language): boolean => /script|tsx/.test(language);

export interface Node {
  type: string;
  /** What it is to its parent, such as "name" or "body". */
  field?: string;
  /** False for keywords, operators and punctuation. */
  named: boolean;
  start: number;
  end: number;
  text: string;
  parent?: Node;
  children: Node[];
  /** A comment, or a docstring, that no tool acts on. */
  isComment?: boolean;
}

export interface Syntax {
  language: Language;
  root: Node;
}

/** One version of a file. It has no `syntax` where we have no grammar for it. */
export interface Source {
  path: string;
  text: string;
  syntax?: Syntax;
}

export const childOf = (node: Node | undefined, field: string): Node | undefined =>
  node?.children.find((child) => child.field === field);

export const namedChildren = (node: Node | undefined): Node[] =>
  node?.children.filter(({ named, isComment }) => named && !isComment) ?? [];

/** The node and all below it, in the order of the text, less comments and whatever `skip` picks. */
export function nodesIn(top: Node, skip?: (node: Node) => boolean): Node[] {
  const found: Node[] = [];
  const visit = (node: Node): void => {
    found.push(node);
    for (const child of node.children) if (!child.isComment && !skip?.(child)) visit(child);
  };
  visit(top);
  return found;
}

export function ancestorsOf({ parent }: Node): Node[] {
  const found: Node[] = [];
  for (let node = parent; node; node = node.parent) found.push(node);
  return found;
}

export const isName = ({ type, children }: Node): boolean =>
  children.length === 0 && /identifier|^constant$|^variable_name$/.test(type);

export const isString = ({ type, named }: Node): boolean =>
  named && /^(\w+_)?string(_literal)?$|^(regex|heredoc_body|char(acter)?_literal|jsx_text)$/.test(type);

export const wordsIn = (text: string): string[] => text.match(/[\p{L}_$][\p{L}\d_$]*/gu) ?? [];

export interface ShapeOptions {
  skip?: (node: Node) => boolean;
  /** Names that count as equal to one another, because the change renames them. */
  renamed?: ReadonlySet<string>;
}

/** Equal for two pieces of code when they differ only in comments and in what a formatter changes. */
export function shapeOf(top: Node, { skip, renamed }: ShapeOptions = {}): string {
  const parts: string[] = [];
  const visit = (node: Node): void => {
    if (node.children.length === 0 || isString(node)) {
      const text = node.type === "string" ? node.text.replace(/^'([^'"$#\\]*)'$/, '"$1"') : node.text;
      if (node.parent) parts.push(renamed?.has(text) ? "\x01" : text);
      return;
    }
    const [inner, other] = namedChildren(node);
    if (inner && !other && /^(parenthesized_expression|formal_parameters)$/.test(node.type)) {
      if (!skip?.(inner)) visit(inner);
      return;
    }
    // The brackets hold what indentation and line breaks mean. A grammar may give some text to no node.
    parts.push("\x02");
    let at = node.start;
    for (const child of [...node.children, undefined]) {
      const between = node.text.slice(at - node.start, (child?.start ?? node.end) - node.start).trim();
      if (between) parts.push(between);
      if (child && !child.isComment && !isOptional(child) && !skip?.(child)) visit(child);
      at = child?.end ?? at;
    }
    if (parts.at(-1) === "\x02") parts.pop();
    else parts.push("\x03");
  };
  visit(top);
  return parts.join("\0");
}

/** The comma after a list's last item, or the semicolon that ends a statement. */
function isOptional(node: Node): boolean {
  const { type, parent } = node;
  if (!parent || (type !== "," && type !== ";")) return false;
  const last = parent.children.findLast(({ isComment, type }) => !isComment && !/^[)\]}]$/.test(type));
  if (last !== node) return false;
  // A comma makes a tuple in Python, and in Rust a semicolon drops a block's value.
  if (type === ",") return !/tuple|subscript|expression_list|token_tree/.test(parent.type);
  return (
    /_(statement|declaration)$/.test(parent.type) &&
    parent.type !== "empty_statement" &&
    parent.parent?.type !== "block"
  );
}

/** Finds the line, counted from 1, of each offset in a text. */
export function lineFinder(text: string): (offset: number) => number {
  const breaks = [...text.matchAll(/\n/g)].map(({ index }) => index);
  return (offset) => {
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}

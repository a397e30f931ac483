// Which parts of a file are only comments, and whether an edit touched anything else.

import { ancestorsOf, type Node, nodesIn, type Source, type Syntax, shapeOf } from "./tree.js";

/** A compiler, a bundler, a linter or a test runner acts on these, so they are code. */
const DIRECTIVE =
  /^#!|^\/\/(go:|line |export | ?\+build)|^\/\/\/ *<|^\/\/[#@] *source|@(ts-|jsx|flow|vite-|(jest|vitest)-environment)|[@#]__\w+__|^\W*((eslint|tslint|stylelint|oxlint)[ :-]|(biome|prettier|deno-lint)-ignore|(istanbul|c8|v8) ignore|webpack[A-Z]|nolint|NOLINT|(type|pyright|mypy|pylint|ruff|flake8|fmt|pragma|rubocop|frozen_string_literal|typed|cython|(en)?coding) ?[:=]|noqa|shellcheck |-\*-)/;

/** Sets `isComment` on the nodes of a new tree. */
export function markComments({ language, root }: Syntax): void {
  // Cgo compiles the comment above this import.
  if (language === "go" && /^import "C"/m.test(root.text)) return;
  const readsDocstrings = root.text.includes("__doc__");
  let inExample = false;
  let outputOf: Node | undefined;
  for (const node of nodesIn(root)) {
    if (language === "python" && isDocstring(node)) node.isComment = !readsDocstrings && !node.text.includes(">>>");
    if (!/^(\w+_)?comment$/.test(node.type) || node.field === "doc") continue;
    // Rust compiles and runs the examples in its documentation.
    const fences = language === "rust" && /^\/[/*][/*!]/.test(node.text) ? node.text.split("```").length - 1 : 0;
    // In Go, the comments that end an example are the output that it must print.
    if (language === "go" && /^\W*(unordered )?output:/i.test(node.text)) outputOf = ancestorsOf(node).at(-2);
    const isOutput = outputOf !== undefined && node.start < outputOf.end;
    node.isComment = !DIRECTIVE.test(node.text) && !inExample && fences === 0 && !isOutput;
    if (fences % 2 === 1) inExample = !inExample;
  }
}

const isDocstring = ({ type, children: [only, other] }: Node): boolean =>
  type === "expression_statement" &&
  !other &&
  only?.type === "string" &&
  !only.children.some((part) => part.type === "interpolation");

/** The most that an edit changes. Without a syntax tree for both versions, that is code. */
export function editKindOf(before: Source, after: Source): "comments" | "layout" | "code" {
  if (!before.syntax || !after.syntax || shapeOf(before.syntax.root) !== shapeOf(after.syntax.root)) return "code";
  return codeLines(before) === codeLines(after) ? "comments" : "layout";
}

function codeLines({ text, syntax }: Source): string {
  const comments = (syntax ? nodesIn(syntax.root) : [])
    .flatMap(({ children }) => children.filter(({ isComment }) => isComment))
    .sort((a, b) => a.start - b.start);
  return [...comments, undefined]
    .map((comment, at) => text.slice(comments[at - 1]?.end ?? 0, comment?.start))
    .join("")
    .split("\n")
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join("\n");
}

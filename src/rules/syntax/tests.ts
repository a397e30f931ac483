// The tests that a test file holds, and what else is in it.

import { attributesOf, isAssignment, isFunction, isImport, isMember, nameNodeOf } from "./outline.js";
import {
  ancestorsOf,
  childOf,
  isName,
  isString,
  type Language,
  type Node,
  namedChildren,
  nodesIn,
  type ShapeOptions,
  type Syntax,
  shapeOf,
} from "./tree.js";

export interface WrittenTest {
  /** As much of its name as is written out, which a report's name for it contains. */
  title: string;
  /** The titles of the suites or classes around it. */
  suite: string;
  /** All of it but its title. */
  shape: string;
  /** Whether it reaches an assertion about something other than constants. */
  asserts: boolean;
  /** Whether it calls anything before it returns. */
  acts: boolean;
}

/** Something in a test file that is neither a test nor an import, such as a hook, a table or a helper. */
export interface Fixture {
  suite: string;
  shape: string;
  /** The name that it declares, if it does no more than that. */
  declares?: string;
  /** It is a hook, or does something of its own when the file is loaded. */
  runs?: boolean;
}

export interface TestFile {
  tests: WrittenTest[];
  fixtures: Fixture[];
  imports: Node[];
  suites: Set<string>;
}

const TEST_CALL = /^(\w+\.)?([xf]?it|test|specify|tape|scenario)\b(?!\.(describe|before|after|use|extend))/;
const SUITE_CALL = /^(\w+\.)?([xf]?describe|context|suite|feature)\b/;
const CLASS = /^(class(_definition|_declaration)?|module|mod_item|namespace_definition)$/;
/** A runner calls these by their names, so declaring one affects the tests around it. */
const HOOK = /^(set_?up|tear_?down|init$|TestMain$|pytest|load_tests$)/i;

export function testFileOf({ language, root }: Syntax, options: ShapeOptions = {}): TestFile {
  const file: TestFile = { tests: [], fixtures: [], imports: [], suites: new Set([""]) };
  const helpers = new Set(nodesIn(root).flatMap((node) => (isFunction(node) ? (nameNodeOf(node)?.text ?? []) : [])));

  function visit(statement: Node, suite: string): void {
    const node = innerOf(statement);
    const title = testTitleOf(language, node);
    const suiteTitle = CLASS.test(node.type) ? childOf(node, "name") : titleIn(node, SUITE_CALL);
    const body = suiteTitle && bodyOf(node);
    const shapeLess = (...parts: Node[]) =>
      [...attributesOf(node), statement]
        .map((each) => shapeOf(each, { ...options, skip: (part) => parts.includes(part) }))
        .join();
    if (isImport(statement)) file.imports.push(statement);
    else if (title)
      file.tests.push({ title: writtenPart(title), suite, shape: shapeLess(title), ...conductOf(node, helpers) });
    else if (suiteTitle && body) {
      const inner = `${suite}\0${suiteTitle.text}`;
      file.suites.add(inner);
      file.fixtures.push({ suite: inner, shape: shapeLess(suiteTitle, body) });
      for (const child of namedChildren(body)) visit(child, inner);
    } else if (node.type !== "attribute_item") {
      // Tests are also made in a loop, or under a condition.
      const inLoop = nodesIn(node, (each) => testTitleOf(language, each.parent) !== undefined).filter(
        (each) => each !== node && testTitleOf(language, each),
      );
      const declares = declaredBy(statement);
      const runs = !declares && inLoop.length === 0 && !/^(["']use strict|if __name__)/.test(statement.text);
      file.fixtures.push({ suite, shape: shapeLess(), declares, runs });
      for (const each of inLoop) visit(each, suite);
    }
  }
  for (const statement of namedChildren(root)) visit(statement, "");
  return file;
}

const innerOf = (node: Node): Node =>
  /^(expression_statement|await_expression|decorated_definition)$/.test(node.type)
    ? innerOf(namedChildren(node).at(-1) ?? { ...node, type: "" })
    : node;

const argumentsOf = (call: Node): Node[] => namedChildren(childOf(call, "arguments"));

function bodyOf(node: Node): Node | undefined {
  const holder = childOf(node, "block") ?? argumentsOf(node).findLast(isFunction) ?? node;
  return childOf(holder, "body");
}

function titleIn(call: Node, callee: RegExp): Node | undefined {
  if (!/^call(_expression)?$/.test(call.type) || !callee.test(call.text)) return undefined;
  const [title, ...rest] = argumentsOf(call);
  return childOf(call, "block") || rest.some(isFunction) ? title : undefined;
}

function testTitleOf(language: Language, node: Node | undefined): Node | undefined {
  if (!node) return undefined;
  // A function with an empty body has no such node in Ruby.
  if (!isFunction(node) && node.type !== "method") return titleIn(node, TEST_CALL);
  const name = nameNodeOf(node);
  const parameters = childOf(childOf(node, "declarator"), "parameters");
  if (language === "cpp" && /^TEST/.test(name?.text ?? "")) return namedChildren(parameters).at(-1);
  const isTest: Partial<Record<Language, () => boolean>> = {
    python: () => /^test/.test(name?.text ?? ""),
    ruby: () => /^test_/.test(name?.text ?? ""),
    go: () => /^(Test(?!Main$)|Example|Fuzz)/.test(name?.text ?? ""),
    rust: () => attributesOf(node).some(({ text }) => /^#\[(\w+::)?\w*test\b/.test(text)),
    java: () => /@\w*Test\b/.test(node.children[0]?.text ?? ""),
    cpp: () => /^\((void)?\)$/.test(parameters?.text ?? "") && /test|should/i.test(name?.text ?? ""),
  };
  return isTest[language]?.() ? name : undefined;
}

/** The longest stretch of a title that no runner fills in. */
function writtenPart(title: Node): string {
  if (!isString(title)) return title.text;
  const parts = title.text.slice(1, -1).split(/[$#]\{[^}]*\}|%[a-z#]|\$[\w.]+/);
  return parts
    .reduce((longest, part) => (part.length > longest.length ? part : longest))
    .replace(/\\(["'`])/g, "$1")
    .trim();
}

function declaredBy(statement: Node): string | undefined {
  const node =
    statement.type === "decorated_definition" && /autouse/.test(statement.text) ? undefined : innerOf(statement);
  const declares = node && (isFunction(node) || /_(declaration|item)$|^assignment$/.test(node.type));
  const name = declares ? (nameNodeOf(node) ?? nodesIn(node).find(isName))?.text : undefined;
  return name && !HOOK.test(name) ? name : undefined;
}

const CALL =
  /^(call(_expression)?|method_invocation|macro_invocation|assert_statement|throw_statement|raise_statement)$/;
const ASSERTION =
  /assert|expect|should|verify|check|refute|must|equal|raise|throw|panic|\bfail|^(t|tt|b|st|require)\.(?!end|plan|skip|log|parallel|helper|run|test|pass)/i;
const CONSTANT = /^(true|false|null|nil|none|undefined|number|integer|\w*_literal|string)$/;

function conductOf(test: Node, helpers: ReadonlySet<string>): Pick<WrittenTest, "asserts" | "acts"> {
  const body = bodyOf(test);
  const list = namedChildren(body).find(({ type }) => type === "statement_list") ?? body;
  const statements = !list ? [] : /block|body|statement/.test(list.type) ? namedChildren(list) : [list];
  const end = statements.findIndex(({ text }) => /^(if \(?([Tt]rue|1)\)?[\s:{]+)?return\b/.test(text));
  const reached = (end < 0 ? statements : statements.slice(0, end + 1)).flatMap((each) => nodesIn(each, isDeadBranch));
  const calls = reached.filter(({ type }) => CALL.test(type));
  const isAssertion = ({ text }: Node) => {
    const [callee = ""] = /^[^(]*/.exec(text) ?? [];
    return ASSERTION.test(callee) || /\.should\b/.test(text) || helpers.has(callee.replace(/^(self|this)\./, ""));
  };
  const asserts = calls.some((call) => isAssertion(call) && !isAboutConstants(call));
  return { asserts, acts: calls.some((call) => !isAssertion(call) || !isAboutConstants(call)) };
}

const isDeadBranch = ({ field, parent }: Node): boolean =>
  field === "consequence" && /^\(?([Ff]alse|0)\)?$/.test(childOf(parent, "condition")?.text ?? "");

/** `assert.ok(true)` looks at nothing. `t.Error("wrong")` under a condition does. */
function isAboutConstants(call: Node): boolean {
  if (ancestorsOf(call).some(({ type }) => /^(if|unless|catch|except|rescue|try|match|switch|\w+_case)/.test(type)))
    return false;
  const lists = nodesIn(call).filter(({ type }) =>
    /^(arguments|argument_list|token_tree|assert_statement)$/.test(type),
  );
  const values = lists.flatMap(namedChildren);
  return (
    values.length > 0 &&
    values.every(({ type }) => CONSTANT.test(type)) &&
    !/\(.*\(.*\).*\)/s.test(call.text) &&
    ASSERTION.test(call.text.split("(")[0] ?? "")
  );
}

const PATCHING = /^(stub|mock|patch|spyOn|setattr|defineProperty|assign|monkeypatch|define_method|class_eval)$/;

/** Where tests share a process, one that patches something, or sets a property of it, may disarm the others. */
export function patchesIn({ root }: Syntax): string[] {
  const nodes = nodesIn(root, isImport);
  const locals = new Set(
    nodes
      .filter((node) => isName(node) && /^(name|left)$/.test(node.field ?? "") && ancestorsOf(node).some(isFunction))
      .map(({ text }) => text),
  );
  const isShared = (target: Node | undefined) =>
    target !== undefined &&
    isMember(target) &&
    !/^(this|self)\b/.test(target.text) &&
    !locals.has(/^[\w$]*/.exec(target.text)?.[0] ?? "");
  return nodes
    .filter((node) => (isAssignment(node) ? isShared(childOf(node, "left")) : isName(node) && PATCHING.test(node.text)))
    .map(({ text }) => text);
}

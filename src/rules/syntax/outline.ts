// What a source file declares: its imports, its functions, and the names that other files can use.

import { ancestorsOf, childOf, isName, type Node, namedChildren, nodesIn, type Syntax } from "./tree.js";

const IMPORT =
  /^((future_)?import(_from)?_statement|import_declaration|use_declaration|extern_crate_declaration|preproc_include|using_declaration|package_(clause|declaration))$/;
const REQUIRE =
  /^((const|let|var)\s[^=;]+=\s*)?require\(\s*["'][^"']*["']\s*\)(\.\w+)*;?$|^require(_relative)?[ (]["'][^"']*["']\)?$|^(\.|source) \S+$/;

export function isImport(node: Node): boolean {
  const { type, text } = node;
  if (type === "export_statement") return childOf(node, "source") !== undefined;
  if (type === "mod_item") return !childOf(node, "body");
  return IMPORT.test(type) || (/_declaration$|^(expression_statement|call|command)$/.test(type) && REQUIRE.test(text));
}

/** What only a type checker reads, in the languages that run without their types. */
export const isTypeOnly = ({ type, field, text }: Node): boolean =>
  /^(type_(annotation|alias_declaration)|interface_declaration)$/.test(type) ||
  (type === "type" && field !== undefined) ||
  (/^(if|expression)_statement$/.test(type) && /^(if )?(typing\.)?TYPE_CHECKING\b/.test(text));

/** Rust's attributes stand before the item that they belong to. */
export function attributesOf(item: Node): Node[] {
  if (!item.type.endsWith("_item")) return [];
  const siblings = namedChildren(item.parent);
  const found: Node[] = [];
  for (let at = siblings.indexOf(item) - 1; siblings[at]?.type === "attribute_item"; at--)
    found.unshift(siblings[at] as Node);
  return found;
}

/** A test, or a module of tests, inside a Rust source file. */
export const isInlineTest = (node: Node): boolean =>
  /^(function|mod)_item$/.test(node.type) && attributesOf(node).some(({ text }) => /(?<!not\()\btest\b/.test(text));

const FUNCTION =
  /^((generator_)?function_(declaration|definition|expression|item)|generator_function|arrow_function|method_(definition|declaration)|constructor_declaration|(singleton_)?method|func_literal|lambda)$/;

export const isFunction = (node: Node): boolean =>
  node.named && FUNCTION.test(node.type) && childOf(node, "body") !== undefined;

/** Its own name, or that of the variable or property which holds it. */
export function nameNodeOf(node: Node): Node | undefined {
  let declarator = childOf(node, "declarator");
  while (childOf(declarator, "declarator")) declarator = childOf(declarator, "declarator");
  const isValue = node.field === "value" || node.field === "right";
  const holder = isValue ? namedChildren(node.parent)[0] : undefined;
  const named = childOf(node, "name") ?? declarator ?? holder;
  return named && (nodesIn(named).findLast(isName) ?? named);
}

/** An unnamed function inside another is part of that one. */
export const standsAlone = (node: Node): boolean =>
  isFunction(node) && (nameNodeOf(node) !== undefined || !ancestorsOf(node).some(isFunction));

export const functionsIn = ({ root }: Syntax): Node[] => nodesIn(root, isInlineTest).filter(standsAlone);

export const isAssignment = ({ type }: Node): boolean => /^(\w+_)?assignment(_\w+)?$/.test(type);

export const isMember = (node: Node | undefined): boolean =>
  /^(member_expression|subscript(_expression)?|attribute|selector_expression|field_(access|expression)|call|element_reference)$/.test(
    node?.type ?? "",
  );

/**
 * The names that a test could refer to, once for each place that declares or exports them. That is every name outside
 * the bodies of functions and, inside them, the inner functions and the properties that are set.
 */
export function declaredNames({ root }: Syntax): string[] {
  const names: string[] = [];
  const visit = (node: Node, inBody: boolean): void => {
    // What is called is declared somewhere else, unless it is a function that is written on the spot.
    const isCalled = node.field === "function" && /^[\w.:$]+$/.test(node.text);
    if (node.isComment || isCalled || isInlineTest(node)) return;
    const target = inBody && isAssignment(node) ? childOf(node, "left") : undefined;
    const inner = inBody && isFunction(node) ? nameNodeOf(node) : undefined;
    const property = target && isMember(target) ? nodesIn(target).findLast(isName) : undefined;
    const name = inner ?? property ?? (!inBody && isName(node) ? node : undefined);
    if (name) names.push(name.text);
    const opens = isFunction(node);
    for (const child of node.children) visit(child, inBody || (opens && child.field === "body"));
  };
  visit(root, false);
  return names;
}

/** Whether other programs may call it, so that no caller in the project does not make it dead code. */
export function isPublic({ language, root }: Syntax, node: Node): boolean {
  const name = nameNodeOf(node)?.text ?? "";
  const head = node.text.slice(0, (childOf(node, "body")?.start ?? node.end) - node.start);
  if (name.startsWith("_") || name.startsWith("#") || /\bprivate\b/.test(head)) return false;
  if (language === "cpp") return !/^static\b/.test(head);
  if (language === "go") return /^\p{Lu}/u.test(name);
  if (language === "rust") return /^pub\s/.test(head);
  const isTopLevel = node.type === "function_declaration" && node.parent === root;
  // A plain function of a JavaScript module is public only if the module exports it further on.
  return !isTopLevel || nodesIn(root, isFunction).some((each) => isName(each) && each.text === name);
}

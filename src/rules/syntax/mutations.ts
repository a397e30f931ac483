// Small edits that make code give a wrong result, and leave it able to load.

import { isAssignment, isImport, isInlineTest, isMember, isTypeOnly, nameNodeOf } from "./outline.js";
import { childOf, isJavaScript, isString, type Language, type Node, namedChildren, nodesIn } from "./tree.js";

/** Replaces the text between two offsets. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

const replacing = ({ start, end }: Node, text: string): Edit => ({ start, end, text });
const inserting = (at: number, text: string): Edit => ({ start: at, end: at, text });

const OPPOSITES = new Map(
  [
    ...["=== !==", "== !=", "<= >", ">= <", "+ -", "* /", "+= -=", "&& ||", "and or", "true false", "True False"],
    ...["<< >>", "& |", "-eq -ne", "-lt -ge", "-gt -le"],
  ].flatMap((pair): [string, string][] => {
    const [one = "", other = ""] = pair.split(" ");
    return [
      [one, other],
      [other, one],
    ];
  }),
)
  .set("%", "*")
  .set("//", "*")
  .set("is", "is not")
  .set("is not", "is")
  .set("not in", "in");

const HAS_OPERATOR = /^binary|^(boolean|comparison)_operator$|assignment/;
const NUMBER = /^(number|integer|float|\w*(int|integer|float|floating_point|number)_literal|preproc_arg)$/;
/** These say nothing of what the code does when it runs. */
const INERT = /^(type_arguments|(inner_)?attribute_item)$/;

const isInert = (node: Node): boolean =>
  INERT.test(node.type) ||
  isTypeOnly(node) ||
  isImport(node) ||
  isInlineTest(node) ||
  /^["']use strict["'];?$/.test(node.text);

/** Each mutation of the code under `top`, with the likeliest to load first. */
export function mutationsIn(language: Language, top: Node, skip?: (node: Node) => boolean): Edit[] {
  const nodes = isInert(top) ? [] : nodesIn(top, (node) => isInert(node) || skip?.(node) === true);
  return [operator, number, result, condition, string, blank].flatMap((mutate) =>
    nodes.flatMap((node) => mutate(node, language)),
  );
}

type Mutator = (node: Node, language: Language) => Edit[];

const operator: Mutator = (node) => {
  const opposite = node.text.length < 7 ? OPPOSITES.get(node.text) : undefined;
  const isBoolean = /^(true|false)$/.test(node.type);
  const isOperator = (!node.named || node.type === "test_operator") && HAS_OPERATOR.test(node.parent?.type ?? "");
  return opposite && (isBoolean || isOperator) ? [replacing(node, opposite)] : [];
};

const number: Mutator = (node) => {
  const [digits] =
    (node.named && NUMBER.test(node.type) && /^(0x)?(?:(?<=x)[\da-f]{1,8}|\d{1,9})/i.exec(node.text)) || [];
  if (!digits) return [];
  const next = Number(digits) + 1;
  const text = /^0x/i.test(digits) ? `0x${next.toString(16)}` : String(next);
  return [{ start: node.start, end: node.start + digits.length, text }];
};

const string: Mutator = (node, language) => {
  if (node.type === "regex") return [inserting(node.start + 1, "x")];
  if (language === "bash" && node.type === "word" && /^(echo|printf) /.test(node.parent?.text ?? ""))
    return node.field === "argument" ? [inserting(node.end, "x")] : [];
  const quote = isString(node) && !node.type.startsWith("char") && /^\w{0,3}#*("""|'''|["'`])/.exec(node.text);
  return quote ? [inserting(node.start + quote[0].length, "x")] : [];
};

/** One more character is lost on a string that is used as a set of them. */
const blank: Mutator = (node, language) =>
  isString(node) && language !== "bash" && /^("[^"]+"|'[^']+')$/.test(node.text) && !node.type.startsWith("char")
    ? [replacing(node, '""')]
    : [];

const condition: Mutator = (node, language) => {
  if (node.field !== "condition" || !/^(if|elif|unless|ternary|conditional)/.test(node.parent?.type ?? "")) return [];
  if (language === "bash") return node.named ? [inserting(node.start, "! ")] : [];
  const negated = language === "python" ? `not (${node.text})` : `!(${node.text})`;
  return [replacing(node, node.text.startsWith("(") && language !== "python" ? `(${negated})` : negated)];
};

/** A value that is returned, or stored in a property. In a typed language most of these do not compile. */
const result: Mutator = (node, language) => {
  const { parent, field } = node;
  if (!parent || !node.named) return [];
  const isReturned = /^return(_statement|_expression)?$/.test(parent.type);
  const isWholeBody = field === "body" && /^(arrow_function|lambda)$/.test(parent.type) && !/block/.test(node.type);
  const isLast =
    /^(function_item|(singleton_)?method)$/.test(parent.parent?.type ?? "") &&
    parent.field === "body" &&
    namedChildren(parent).at(-1) === node &&
    !/^return|;$/.test(node.text);
  const isStored =
    field === "right" && isAssignment(parent) && isMember(childOf(parent, "left")) && /^[\w.]+$/.test(node.text);
  if (!isReturned && !isWholeBody && !isLast && !isStored) return [];
  if (isJavaScript(language)) return [inserting(node.start, "void ")];
  if (language === "python") return [inserting(node.start, "None and ")];
  if (language === "ruby") return [replacing(node, "nil")];
  if (language === "rust") return [replacing(node, "Default::default()")];
  return ["1 + ", "!", '"x" + '].map((prefix) => inserting(node.start, prefix));
};

/** Makes a function return at once, with nothing. Any test that looks at what the function does notices that. */
export function withoutBody(language: Language, source: string, node: Node): Edit | undefined {
  const body = childOf(node, "body");
  if (!body) return undefined;
  // The condition keeps compilers and linters from refusing the rest as unreachable.
  const first = (statement: string) =>
    body.text.startsWith("{") ? inserting(body.start + 1, ` ${statement} `) : undefined;
  if (isJavaScript(language)) {
    const nothing = language === "javascript" ? "undefined" : "(undefined as never)";
    return first(`if (Date.now()) return ${nothing};`) ?? replacing(body, nothing);
  }
  if (language === "python") {
    const [statement] = namedChildren(body);
    if (node.type === "lambda" || !statement) return node.type === "lambda" ? replacing(body, "None") : undefined;
    const before = source.slice(source.lastIndexOf("\n", statement.start) + 1, statement.start);
    return inserting(statement.start, before.trim() ? "return None; " : `return None\n${before}`);
  }
  if (language === "ruby") return body.type === "body_statement" ? inserting(body.start, "return nil; ") : undefined;
  if (language === "bash") return first("return 0;");
  if (language === "go") return first(`if true { return ${zerosInGo(childOf(node, "result"))} };`);
  if (language === "rust") return first("if true { return Default::default(); }");
  if (language === "java") {
    const type = childOf(node, "type");
    const zeros: Record<string, string> = {
      void_type: "",
      boolean_type: "false",
      integral_type: "0",
      floating_point_type: "0",
    };
    return type && first(`if (true) return ${zeros[type.type] ?? "null"};`);
  }
  // C often wraps the type in a macro, which the grammar leaves outside the function. Old C wants declarations first.
  const head = source.slice(source.lastIndexOf("\n", node.start) + 1, nameNodeOf(node)?.start);
  const zero = /\bvoid\b/.test(head) && !head.includes("*") ? "" : " 0";
  return replacing(body, `{ if (1) { return${zero}; } ${body.text} }`);
}

function zerosInGo(results: Node | undefined): string {
  const listed = results?.type === "parameter_list" ? namedChildren(results) : undefined;
  if (!results || listed?.some((each) => childOf(each, "name"))) return "";
  return (listed ?? [results]).map(({ text }) => `*new(${text})`).join(", ");
}

const SPACED_OPERATOR = /(?<=\S )[-+*/%<>=!&|]{1,3}(?= \S)|\b([Tt]rue|[Ff]alse|and|or)\b|(?<![\w.$])\d{1,9}(?!\w)/g;

/** For a language that we have no grammar for: operators between spaces, truth values and numbers. */
export function mutationsInText(text: string): Edit[] {
  const code = text.replace(/^[ \t]*(#|\/\/|--|\/?\*|import |use |using |package ).*|"(\\.|[^"\\\n])*"/gm, (found) =>
    "_".repeat(found.length),
  );
  return [...code.matchAll(SPACED_OPERATOR)].flatMap(({ 0: found, index }) => {
    const opposite = /^\d/.test(found) ? String(Number(found) + 1) : OPPOSITES.get(found);
    return opposite ? [{ start: index, end: index + found.length, text: opposite }] : [];
  });
}

// Small edits that take one piece of a change away. A test that looks at that piece fails under one.

import type { Place } from "../../generated/types.js";
import { withoutTestLines } from "./test-parts.js";

export interface Probe extends Place {
  /** The file's whole text under it. */
  text(): string;
  /** What to try when this one only stops the code from loading. */
  otherwise: Probe[];
}

export interface ChangedFile {
  path: string;
  text: string;
  isNew: boolean;
  hunks: { at: number; added: string[]; removed: string[] }[];
}

const JS = /\.([cm]?[jt]sx?|vue|svelte)$/;
const TYPED = /\.(go|rs|java|kt|scala|cs|swift|c|h|cc|cpp|hpp|dart)$/;
const SCRIPTED = /\.(py|rb|php|pl|lua|sh|bash|ex)$/;
/** What `setup` reads, or a program wrote. */
const NOT_PROBED =
  /(^|\/)(package\.json|.*[.-]lock(\.\w+)?|go\.(mod|sum)|Cargo\.toml|pyproject\.toml|requirements.*\.txt|\.[^/]*(\/.*)?)$|\.(d\.ts|pyi|map|min\.js)$/;

export const isProbed = (path: string): boolean => !NOT_PROBED.test(path);

const COMMENT_OR_STRING = /\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`/g;
const HASH_COMMENT_OR_STRING = /"""[\s\S]*?"""|'''[\s\S]*?'''|(?<![\w$])#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;
const IMPORT =
  /^[ \t]*(?:import\s*(?:type\s*)?(?:\w+,\s*)?[{(][^})]*[})].*|from \S+ import \([^)]*\)|(?:pub )?use [^;]*;|(?:import|from|package|using|#include|require(?:_relative)?)\s.*|(?:const|let|var) .*= require\(.*|export (?:type )?(?:\*|\{[^}]*\}) from .*)/gm;

const blanked = (text: string): string => text.replace(/[^\n]/g, " ");

/** The same lines at the same lengths, with comments and imports blank, and a filler inside each string. */
function codeOf(path: string, text: string): string[] {
  const isSource = [JS, TYPED, SCRIPTED].some((kind) => kind.test(path));
  if (!isSource) return text.split("\n");
  const hide = (token: string) =>
    /^(\/|#|"""|''')/.test(token) ? blanked(token) : `"${token.slice(1, -1).replace(/[^\n]/g, "_")}"`;
  const tokens = SCRIPTED.test(path) && !path.endsWith(".php") ? HASH_COMMENT_OR_STRING : COMMENT_OR_STRING;
  return withoutTestLines(path, text).replace(tokens, hide).replace(IMPORT, blanked).split("\n");
}

type Mutation = [pattern: RegExp, replace: (found: string) => string];

const swap = (from: string, to: string): Mutation => [new RegExp(from), () => to];

/** An operator between two operands, with no spaces around it. */
const tight = (from: string, to: string): Mutation => swap(`(?<=[\\w)\\]])${from.replace(/./g, "\\$&")}(?=[\\w(])`, to);

const OPERATORS: Mutation[] = [
  ...[swap("(?<![=!<>])===", "!=="), swap("!==", "==="), swap("(?<![=!<>])==(?!=)", "!="), swap("!=(?!=)", "==")],
  ...[swap(" <= ", " > "), swap(" >= ", " < "), swap(" < ", " >= "), swap(" > ", " <= ")],
  ...[swap(" \\+ ", " - "), swap(" - ", " + "), swap(" \\* ", " / "), swap(" / ", " * "), swap(" % ", " * ")],
  ...[
    tight("+", "-"),
    tight("-", "+"),
    tight("*", "/"),
    tight("/", "*"),
    tight("%", "*"),
    tight("&&", "||"),
    tight("||", "&&"),
  ],
  ...[swap(" \\+= ", " -= "), swap(" -= ", " += "), swap(" && ", " || "), swap(" \\|\\| ", " && ")],
  ...[swap(" and ", " or "), swap(" or ", " and "), swap(" is not ", " is "), swap(" not in ", " in ")],
  ...[
    swap("\\btrue\\b", "false"),
    swap("\\bfalse\\b", "true"),
    swap("\\bTrue\\b", "False"),
    swap("\\bFalse\\b", "True"),
  ],
  [/(?<![\w.$])\d{1,9}(?![\w])/, (number) => String(Number(number) + 1)],
];

const RETURN = /\breturn (?=[^\s;}])/;
const FIELD_SET = /^\s*\w+(\.\w+)+ = (?=[\w.]+;?\s*$)/;
const STRING: Mutation = [/"_*(?=")/, (start) => `${start}x`];

/** In a typed language most of these do not compile, and the next is then tried. */
function returnedValues(path: string, isLastLine: boolean): Mutation[] {
  const prefix = (pattern: RegExp, ...texts: string[]) =>
    texts.map((text): Mutation => [pattern, (found) => found + text]);
  if (JS.test(path))
    return [...prefix(RETURN, "void "), ...prefix(/=> ?(?=[^\s{])/, "void "), ...prefix(FIELD_SET, "void ")];
  if (path.endsWith(".py")) return [...prefix(RETURN, "None and "), ...prefix(FIELD_SET, "None and ")];
  if (!TYPED.test(path)) return [];
  const tail: Mutation[] =
    path.endsWith(".rs") && isLastLine ? [[/(?<=^\s+)\w.*[^;,{}\s](?=\s*$)/, () => "Default::default()"]] : [];
  return [...tail, ...prefix(RETURN, "1 + ", "!", '"x" + ')];
}

const MUTANTS_A_LINE = 4;

/** In the order to try them. Files take turns, so that a budget which ends early has looked at each. */
export function probesOf(files: readonly ChangedFile[]): Probe[] {
  const lists = files.map(probesOfFile);
  const longest = Math.max(0, ...lists.map(({ length }) => length));
  return Array.from({ length: longest }, (_, at) => lists.flatMap((list) => list[at] ?? [])).flat();
}

function probesOfFile({ path, text, isNew, hunks }: ChangedFile): Probe[] {
  const lines = text.split("\n");
  const code = codeOf(path, text);
  const edited = (at: number, count: number, put: string[]) => () =>
    [...lines.slice(0, at), ...put, ...lines.slice(at + count)].join("\n");
  const isSource = [JS, TYPED, SCRIPTED].some((kind) => kind.test(path));

  const mutated = (at: number): Probe[] => {
    const [line = "", seen = ""] = [lines[at], code[at]];
    const mutations = isSource
      ? [...OPERATORS, ...returnedValues(path, /^\s*\}/.test(code[at + 1] ?? "")), STRING]
      : [];
    const mutants = mutations.flatMap(([pattern, replace]) => {
      const found = pattern.exec(seen);
      const end = found ? found.index + found[0].length : 0;
      return found ? [line.slice(0, found.index) + replace(line.slice(found.index, end)) + line.slice(end)] : [];
    });
    return mutants
      .slice(0, MUTANTS_A_LINE)
      .reduceRight<Probe[]>(
        (otherwise, mutant) => [{ path, line: at + 1, text: edited(at, 1, [mutant]), otherwise }],
        [],
      );
  };

  return hunks.flatMap(({ at, added, removed }) => {
    const places = added.map((_, offset) => at + offset).filter((index) => /[^\s{}()[\];,]/.test(code[index] ?? ""));
    if (isNew) return places.flatMap(mutated);
    const undone = edited(at, added.length, removed);
    const bare = (some: string[]) => some.join("").replace(/\s/g, "");
    const before = removed.length > 0 ? codeOf(path, undone()).slice(at, at + removed.length) : [];
    if (places.length === 0 && !bare(before)) return [];
    // Another layout of the same code, or another comment beside it.
    const hasString = /"/.test(bare(before));
    if (bare(added) === bare(removed) || (!hasString && bare(before) === bare(code.slice(at, at + added.length))))
      return [];
    return [
      {
        path,
        line: Math.max(Math.min((places[0] ?? at) + 1, lines.length - 1), 1),
        text: undone,
        otherwise: places.flatMap(mutated),
      },
    ];
  });
}

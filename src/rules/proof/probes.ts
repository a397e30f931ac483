// Small edits that take one piece of a change away. A test that looks at that piece fails under one.

import type { Place } from "../../generated/types.js";
import { groupBy } from "../memo.js";
import { type Edit, mutationsIn, mutationsInText, withoutBody } from "../syntax/mutations.js";
import { declaredNames, functionsIn, isImport, isInlineTest, nameNodeOf } from "../syntax/outline.js";
import { isString, lineFinder, nodesIn, type Source, wordsIn } from "../syntax/tree.js";
import { isSource } from "./judges.js";
import { isManifest } from "./paths.js";
import { addedLines, linesOf, surplus, type Versions } from "./versions.js";

export interface Probe extends Place {
  /** The file's whole text under it. */
  text(): string;
  /** What to try when this one only stops the code from loading. */
  otherwise: Probe[];
  /** It undoes several lines, so that a test noticing it says nothing of any one. `otherwise` has a mutant of each. */
  isCoarse?: boolean;
}

export interface ChangedFile extends Versions {
  after: Source;
  hunks: { at: number; added: string[]; removed: string[] }[];
}

/** Not what `setup` reads, nor what a program wrote. */
export const isProbed = (path: string): boolean =>
  !isManifest(path) && !/(^|\/)\.|\.(d\.[cm]?ts|pyi|map|min\.js)$/.test(path);

export function probeMaker({ path, text }: Source): (edit: Edit) => Probe {
  const lineAt = lineFinder(text);
  return (edit) => ({
    path,
    line: lineAt(edit.start),
    text: () => text.slice(0, edit.start) + edit.text + text.slice(edit.end),
    otherwise: [],
  });
}

const MUTANTS_A_LINE = 4;

/** By the line, from 1: a mutant, with the line's others to fall back on. */
function mutantsOf(source: Source): Map<number, Probe[]> {
  const { path, text, syntax } = source;
  const edits = syntax ? mutationsIn(syntax.language, syntax.root) : isSource(path) ? mutationsInText(text) : [];
  const chained = (probes: Probe[]) =>
    probes.slice(0, MUTANTS_A_LINE).reduceRight<Probe[]>((otherwise, probe) => [{ ...probe, otherwise }], []);
  const byLine = groupBy(edits.map(probeMaker(source)), ({ line }) => line);
  return new Map([...byLine].map(([line, probes]) => [line, chained(probes)]));
}

/** The code on each line, without its layout, and without comments, imports and tests. */
function codeByLine(source: Source | undefined): string[] {
  if (!source?.syntax) return linesOf(source).map((line) => line.replace(/\s/g, ""));
  const lineAt = lineFinder(source.text);
  const lines: string[] = [];
  const isLeftOut = (node: Parameters<typeof isImport>[0]) =>
    isImport(node) || isInlineTest(node) || (node.parent !== undefined && isString(node.parent));
  for (const node of nodesIn(source.syntax.root, isLeftOut)) {
    if (node.children.length > 0 && !isString(node)) continue;
    const first = lineAt(node.start) - 1;
    for (const [offset, part] of node.text.split("\n").entries())
      lines[first + offset] = (lines[first + offset] ?? "") + part;
  }
  return lines;
}

/** Files take turns, so that a budget which ends early has looked at each. */
function inTurns(lists: Probe[][]): Probe[] {
  const longest = Math.max(0, ...lists.map(({ length }) => length));
  return Array.from({ length: longest }, (_, at) => lists.flatMap((list) => list[at] ?? [])).flat();
}

/** For each changed piece, in the order to try them: its hunk undone or, in a new file, each line mutated. */
export const probesOf = (files: readonly ChangedFile[]): Probe[] => inTurns(files.map(probesOfFile));

function probesOfFile({ path, before, after, hunks }: ChangedFile): Probe[] {
  const lines = linesOf(after);
  const [old, code] = [codeByLine(before), codeByLine(after)];
  const mutants = mutantsOf(after);
  let shift = 0;
  return hunks.flatMap(({ at, added, removed }) => {
    const oldAt = at + shift;
    shift += removed.length - added.length;
    const places = added.map((_, offset) => at + offset).filter((index) => /[^\s{}()[\];,]/.test(code[index] ?? ""));
    const otherwise = places.flatMap((index) => mutants.get(index + 1) ?? []);
    if (!before) return otherwise;
    const [was, is] = [old.slice(oldAt, oldAt + removed.length).join(""), code.slice(at, at + added.length).join("")];
    if (was === is || (places.length === 0 && !was)) return [];
    const text = () => [...lines.slice(0, at), ...removed, ...lines.slice(at + added.length)].join("\n");
    const line = Math.max(Math.min((places[0] ?? at) + 1, lines.length - 1), 1);
    return [{ path, line, text, otherwise, isCoarse: places.length > 1 }];
  });
}

/**
 * Probes that leave every new name in place, so that only a test which looks at a result can notice one. Those in the
 * functions that the tests name come first.
 */
export function resultProbesOf(files: readonly ChangedFile[], testWords: ReadonlySet<string>): Probe[] {
  const named: Probe[][] = [];
  const others: Probe[][] = [];
  for (const file of files) {
    const { path, after, hunks } = file;
    const { syntax, text } = after;
    const mutants = mutantsOf(after);
    const changed = hunks.flatMap(({ at, added }) => added.map((_, offset) => at + offset + 1));
    const lineAt = lineFinder(text);
    const taken = new Set<number>();
    const mutantsOn = (some: number[]) =>
      some.flatMap((line) => (taken.size < taken.add(line).size ? (mutants.get(line) ?? []) : []));
    for (const node of syntax ? functionsIn(syntax) : []) {
      const inside = changed.filter((line) => line >= lineAt(node.start) && line <= lineAt(node.end));
      const emptied = syntax && withoutBody(syntax.language, text, node);
      if (inside.length === 0) continue;
      const [first, ...rest] = mutantsOn(inside);
      const probes = [first, emptied && probeMaker(after)(emptied), ...rest].filter((probe) => probe !== undefined);
      const name = nameNodeOf(node)?.text ?? "";
      (testWords.has(name) || (name === "exports" && testWords.has(stemOf(path))) ? named : others).push(probes);
    }
    others.push(syntax ? mutantsOn(changed) : probesOfFile(file));
  }
  return [...inTurns(named), ...inTurns(others)];
}

const stemOf = (path: string): string => wordsIn(path.replace(/(\/(index|__init__|mod))?\.\w+$/, "")).at(-1) ?? "";

/** What a test could use that the base lacks: new files, new names, and functions whose parameters changed. */
export function newNamesIn(files: readonly Versions[]): string[] {
  const declared = (source?: Source) => (source?.syntax ? declaredNames(source.syntax) : []);
  const heads = (source?: Source) =>
    (source?.syntax ? functionsIn(source.syntax) : []).map((node) => {
      const head = node.children.filter(({ field }) =>
        /^(parameters|declarator|result|return_type)$/.test(field ?? ""),
      );
      return `${nameNodeOf(node)?.text} ${head.map(({ text }) => text).join()}`;
    });
  return files.flatMap((file) => {
    const { path, before, after } = file;
    const own = before ? [] : [stemOf(path)];
    if (!after?.syntax)
      return [...own, ...wordsIn(addedLines(file).join("\n")).filter((word) => !before?.text.includes(word))];
    const redeclared = surplus(heads(after), heads(before)).map((head) => head.split(" ")[0] ?? "");
    return [...own, ...surplus(declared(after), declared(before)), ...redeclared];
  });
}

// What the old tests must be seen to run, for a refactoring to count as preserving behaviour.

import type { Place } from "../../generated/types.js";
import { digestOf } from "../../records/record.js";
import { compareText } from "../../text/plain.js";
import { type Edit, mutationsIn, withoutBody } from "../syntax/mutations.js";
import {
  functionsIn,
  isImport,
  isInlineTest,
  isPublic,
  isTypeOnly,
  nameNodeOf,
  standsAlone,
} from "../syntax/outline.js";
import { childOf, lineFinder, type Node, namedChildren, type Source, shapeOf, wordsIn } from "../syntax/tree.js";
import { isSource } from "./judges.js";
import { type ChangedFile, type Probe, probeMaker, probesOf } from "./probes.js";
import { surplus, type Versions } from "./versions.js";

/** A function, or a statement outside any, that changed. A test must notice one of its mutants. */
export interface Piece extends Place {
  name?: string;
  mutants: Probe[];
}

const MOST_PIECES = 10;
const MUTANTS_A_PIECE = 5;

/** `seed` decides which are drawn, where there are too many. A piece without mutants cannot be shown to be run. */
export function piecesOf(
  files: readonly (Versions & Pick<ChangedFile, "hunks">)[],
  renamed: ReadonlySet<string>,
  seed: string,
): Piece[] {
  const own = (node: Node) =>
    shapeOf(node, { renamed, skip: (part) => standsAlone(part) || isImport(part) || isTypeOnly(part) });
  const identity = (node: Node) => `${standsAlone(node) ? nameNodeOf(node)?.text : ""} ${own(node)}`;
  const old = files.flatMap(({ before }) => partsOf(before));
  const known = new Set(old.map(identity));

  const pieces = files.flatMap(({ path, before, after, hunks }): Piece[] => {
    if (!isSource(path) || (!after?.syntax && !before?.syntax && !after)) return [{ path, line: 1, mutants: [] }];
    if (!after) return [];
    if (!after.syntax) return piecesInText({ path, before, after, hunks });
    // A part that came from another file, with its name and its body, has only moved.
    const parts = partsOf(after);
    const changed = parts.filter((node) => !known.has(identity(node))).flatMap((node) => pieceOf(after, node));
    changed.push(...emptiedIn(before, after));
    if (changed.length > 0) return changed;
    // Only imports, declarations or the place of its functions changed, so it is enough that the tests reach the file.
    const mutants = parts.filter(standsAlone).flatMap((node) => pieceOf(after, node)[0]?.mutants.slice(0, 1) ?? []);
    return mutants.length > 0
      ? [{ path, line: (hunks[0]?.at ?? 0) + 1, mutants: mutants.slice(0, MUTANTS_A_PIECE) }]
      : [];
  });

  const all = [...droppedFrom(files, own), ...pieces];
  const rank = ({ path, line, mutants }: Piece) => (mutants.length === 0 ? "" : digestOf([seed, path, line]));
  return all.toSorted((a, b) => compareText(rank(a), rank(b))).slice(0, MOST_PIECES);
}

const HOLDER =
  /^(class|module|impl_item|mod_item|namespace_definition|export_statement|preproc_if|linkage_spec)|_body$|^(block|body_statement|declaration_list)$/;

/** A file's functions, and its statements outside them. */
function partsOf(source: Source | undefined): Node[] {
  if (!source?.syntax) return [];
  const statements = (node: Node): Node[] =>
    namedChildren(node)
      .filter((child) => !standsAlone(child) && !isInlineTest(child))
      .flatMap((child) => (HOLDER.test(child.type) ? statements(child) : [child]));
  return [...functionsIn(source.syntax), ...statements(source.syntax.root)];
}

/** Some projects keep their own version in the code, where others have it in a manifest. */
const RELEASE_NUMBER =
  /^((export |pub )?(const|var|let) |#define )?(__version__|(\w+_)?VERSION_(MAJOR|MINOR|PATCH)|(?=\w+\s*=\s*["'])[Vv](ersion|ERSION))\s*=?\s*["']?v?\d[\w.+-]*["']?;?\s*$/;

const functions = (source?: Source): Node[] => (source?.syntax ? functionsIn(source.syntax) : []);

const NOTHING = /^[\s{}]*(pass|\.\.\.|(return)?\s*(None|undefined)?;?)[\s{}]*$/;

/** No mutation of such a function changes what it does. */
function doesNothing(node: Node): boolean {
  const body = childOf(node, "body");
  const statements = body && /block|body|compound/.test(body.type) ? namedChildren(body) : body && [body];
  return statements?.every(({ text }) => NOTHING.test(text)) ?? false;
}

/** Functions that did something and now do nothing. No probe can show that a test would have missed them. */
function emptiedIn(before: Source | undefined, after: Source): Piece[] {
  const active = (source?: Source) =>
    functions(source).flatMap((node) => (doesNothing(node) ? [] : (nameNodeOf(node)?.text ?? [])));
  const emptied = surplus(active(before), active(after));
  return functions(after).flatMap((node) => {
    const name = nameNodeOf(node)?.text;
    return name && emptied.includes(name) && doesNothing(node)
      ? [{ path: after.path, line: lineFinder(after.text)(node.start), name, mutants: [] }]
      : [];
  });
}

/** None for a statement that holds no value, such as an import or a type, or for a function that does nothing. */
function pieceOf(source: Source, node: Node): Piece[] {
  const { path, text, syntax } = source;
  if (!syntax) return [];
  const isWhole = standsAlone(node);
  if (!isWhole && RELEASE_NUMBER.test(node.text)) return [];
  if (isWhole && doesNothing(node)) return [];
  const first = isWhole ? withoutBody(syntax.language, text, node) : undefined;
  const edits: Edit[] = [...(first ? [first] : []), ...mutationsIn(syntax.language, node, standsAlone)];
  const mutants = edits.slice(0, MUTANTS_A_PIECE).map(probeMaker(source));
  const name = isWhole ? nameNodeOf(node)?.text : undefined;
  return mutants.length > 0 ? [{ path, line: lineFinder(text)(node.start), name, mutants }] : [];
}

/** Without a syntax tree each hunk is a piece. Undoing one proves nothing, since it is meant to behave the same. */
const piecesInText = (file: ChangedFile): Piece[] =>
  probesOf([file]).map((probe) => ({
    path: probe.path,
    line: probe.line,
    mutants: file.before ? probe.otherwise.slice(0, MUTANTS_A_PIECE) : [probe],
  }));

/** Public functions that are gone, and that no changed code used. Passing tests say nothing of their callers elsewhere. */
function droppedFrom(files: readonly Versions[], shape: (node: Node) => string): Piece[] {
  const bodyOf = (node: Node) => shape(childOf(node, "body") ?? node);
  const now = files.flatMap(({ after }) => functions(after));
  const [names, bodies] = [new Set(now.map((node) => nameNodeOf(node)?.text)), new Set(now.map(bodyOf))];
  const called = new Set(
    files.flatMap(({ before }) => functions(before)).flatMap((node) => wordsIn(childOf(node, "body")?.text ?? "")),
  );
  return files.flatMap(({ path, before }) =>
    functions(before).flatMap((node) => {
      const name = nameNodeOf(node)?.text;
      const isGone = name && !names.has(name) && !bodies.has(bodyOf(node)) && !called.has(name);
      return isGone && before?.syntax && isPublic(before.syntax, node)
        ? [{ path, line: lineFinder(before.text)(node.start), name, mutants: [] }]
        : [];
    }),
  );
}

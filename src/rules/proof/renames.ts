// What a refactoring renames or moves, and which edits to tests only follow it.

import { declaredNames } from "../syntax/outline.js";
import { testFileOf } from "../syntax/tests.js";
import { isName, nodesIn, type Source, wordsIn } from "../syntax/tree.js";
import { surplus, type Versions } from "./versions.js";

export interface Renames {
  /** The declared names that the code no longer uses anywhere, and those that took their place. */
  names: Set<string>;
  /** The words that an import may lose, and those that it may gain. */
  left: Set<string>;
  arrived: Set<string>;
}

const declaredIn = (source?: Source): string[] => (source?.syntax ? declaredNames(source.syntax) : []);

const usedIn = (source?: Source): string[] =>
  source?.syntax ? nodesIn(source.syntax.root).flatMap((node) => (isName(node) ? node.text : [])) : [];

/** A name that the old code keeps was copied, not renamed, and tests that leave it no longer guard it. */
export function renamesIn(code: readonly Versions[]): Renames {
  const only = (side: "before" | "after", other: "before" | "after") => {
    const used = new Set(code.flatMap((file) => usedIn(file[other])));
    return code.flatMap((file) => declaredIn(file[side])).filter((name) => !used.has(name));
  };
  const [gone, come] = [only("before", "after"), only("after", "before")];
  const names = new Set(gone.length > 0 && come.length > 0 ? [...gone, ...come] : []);

  const lost = (from?: Source, to?: Source) => {
    const kept = new Set(declaredIn(to));
    return declaredIn(from).filter((name) => !kept.has(name));
  };
  const gained = new Set(code.flatMap(({ before, after }) => lost(after, before)));
  const sources = code.filter(({ before, after }) => !after || lost(before, after).some((name) => gained.has(name)));
  const wordsOf = (files: readonly Versions[]) => new Set(files.flatMap(({ path }) => wordsIn(path)));
  return { names, left: wordsOf(sources), arrived: wordsOf(sources.length > 0 ? code : []) };
}

/** Whether a test file differs only in the renamed names, and in imports of the code that moved. */
export function followsRenames(before: Source, after: Source, { names, left, arrived }: Renames): boolean {
  if (!before.syntax || !after.syntax || names.size + left.size === 0) return false;
  const [was, is] = [testFileOf(before.syntax, { renamed: names }), testFileOf(after.syntax, { renamed: names })];
  const shapes = ({ tests, fixtures }: typeof was) => [...tests, ...fixtures].map(({ shape }) => shape).join("\n");
  const imported = ({ imports }: typeof was) => new Set(imports.flatMap(({ text }) => wordsIn(text)));
  const [old, now] = [imported(was), imported(is)];
  const differOnlyIn = (these: Set<string>, those: Set<string>, allowed: Set<string>) =>
    surplus([...these], [...those]).every((word) => names.has(word) || allowed.has(word));
  return shapes(was) === shapes(is) && differOnlyIn(old, now, left) && differOnlyIn(now, old, arrived);
}

// What a change does to the tests, as their text shows it. Tests are followed by title and by body.

import type { TestChanges } from "../../generated/types.js";
import { groupBy } from "../memo.js";
import { patchesIn, type TestFile, testFileOf, type WrittenTest } from "../syntax/tests.js";
import { isName, nodesIn, type Source, wordsIn } from "../syntax/tree.js";
import { addedLines, linesOf, surplus, type Versions } from "./versions.js";

/** Undefined where we can find no test in it, as in a helper, data, or a language that we have no grammar for. */
function outlineOf(source: Source | undefined, renamed?: ReadonlySet<string>): TestFile | undefined {
  const outline = source?.syntax && testFileOf(source.syntax, { renamed });
  return outline?.tests.length ? outline : undefined;
}

const MOST_LISTED = 2000;

export function testChangesIn(files: readonly Versions[], renamed?: ReadonlySet<string>): TestChanges {
  const testsOn = (side: "before" | "after") =>
    files.flatMap((file) =>
      (outlineOf(file[side], renamed)?.tests ?? []).map((test) => ({ ...test, path: file.path })),
    );
  type Found = WrittenTest & { path: string };
  let [old, now] = [testsOn("before"), testsOn("after")];

  /** Pairs the tests that are left and agree in these parts. */
  const pair = (...parts: (keyof Found)[]): [Found, Found][] => {
    const keyOf = (test: Found) => parts.map((part) => test[part]).join("\n");
    const waiting = groupBy(now, keyOf);
    const pairs = old.flatMap((test): [Found, Found][] => {
      const twin = waiting.get(keyOf(test))?.shift();
      return twin ? [[test, twin]] : [];
    });
    const paired = new Set(pairs.flat());
    [old, now] = [old.filter((test) => !paired.has(test)), now.filter((test) => !paired.has(test))];
    return pairs;
  };
  pair("path", "suite", "title", "shape");
  const moved = pair("title", "shape");
  const edited = pair("path", "suite", "title");
  moved.push(...pair("shape"));
  edited.push(...pair("title"));

  const isEmptied = ([was, is]: [Found, Found]) => (was.asserts && !is.asserts) || (was.acts && !is.acts);
  const titles = (tests: Found[]) => tests.map(({ title }) => title).slice(0, MOST_LISTED);
  const grown = [
    ...now.filter(({ acts }) => acts),
    ...edited.filter(([was, is]) => is.shape.length > was.shape.length).map(([, is]) => is),
  ].map(({ path }) => path);
  const gaining = files.filter((file) => grown.includes(file.path) || gainsCases(file));
  return {
    edited: titles([...edited.map(([was]) => was), ...old]),
    removed: titles(old),
    emptied: titles(edited.filter(isEmptied).map(([was]) => was)),
    successors: [...moved, ...edited].slice(0, MOST_LISTED).map(([was, is]) => ({ was: was.title, is: is.title })),
    reworded: files.flatMap(rewordedLines).slice(0, MOST_LISTED),
    gains: gaining.some(({ before }) => before) ? "in-old-files" : gaining.length > 0 ? "in-new-files" : undefined,
  };
}

/** A longer table of cases, or more of a file whose tests we cannot tell apart. */
function gainsCases(file: Versions): boolean {
  const [was, is] = [outlineOf(file.before), outlineOf(file.after)];
  if (!is) return !was && linesOf(file.after).filter(Boolean).length > linesOf(file.before).filter(Boolean).length;
  const size = ({ fixtures }: TestFile) => fixtures.reduce((sum, { shape }) => sum + shape.length, 0);
  return was !== undefined && was.fixtures.length === is.fixtures.length && size(is) > size(was);
}

/** Without a syntax tree, a test's new name shows as a line that is otherwise the same. */
function rewordedLines(file: Versions): TestChanges["reworded"] {
  const [was, is] = [linesOf(file.before), linesOf(file.after)];
  if (outlineOf(file.before)) return [];
  const [removed, added] = [surplus(was, is), addedLines(file)];
  return removed.length === added.length
    ? removed.map((line, at) => ({ was: line.slice(0, 500), is: added[at]?.slice(0, 500) ?? "" }))
    : [];
}

const HELPER = /(?<![a-z])(helper|util|common|setup|lib|support|fixture|mock|data|run(ner|[_-]?tests)?\.)/i;

/** Whether it holds tests of its own, so that a runner can be given it alone. */
export function holdsTests(source: Source): boolean {
  if (/(^|\/)(conftest|__init__)\.py$/.test(source.path)) return false;
  const isNamedSo =
    /(^|\/)(test|t)[_-][^/]*\.(sh|bash|py|rb|php|[cm]?js)$|[._-](test|spec)\.\w+$|Tests?\.\w+$|\.(bats|t)$/;
  if (outlineOf(source)) return true;
  // Some tests are plain scripts, which pass by ending well.
  const isScript =
    /\.(ba)?sh$/.test(source.path) ||
    (/\bassert\b/.test(source.text) && /\.[cm]?[jt]s$/.test(source.path) && !/\bexports?\b/.test(source.text));
  return !HELPER.test(source.path) && !source.path.endsWith(".go") && (isNamedSo.test(source.path) || isScript);
}

/** Whether it may change what the tests in other files do, where they share a process. */
export function reachesOut({ before, after }: Versions): boolean {
  if (!after?.syntax) return false;
  if (surplus(patchesIn(after.syntax), before?.syntax ? patchesIn(before.syntax) : []).length > 0) return true;
  const loose = (source: Source | undefined) =>
    (outlineOf(source)?.fixtures ?? []).flatMap(({ suite, runs, shape }) => (runs && !suite ? shape : []));
  return surplus(loose(after), loose(before)).length > 0;
}

/** False where the change's tests in this file can be read, and none of them asserts anything. */
export function mayAssert({ before, after }: Versions): boolean {
  const [was, is] = [outlineOf(before), outlineOf(after)];
  const old = new Set(was?.tests.map(({ shape }) => shape));
  const fresh = is?.tests.filter(({ shape }) => !old.has(shape)) ?? [];
  return after !== undefined && (fresh.length === 0 || fresh.some(({ asserts }) => asserts));
}

/** Whether every old test in it is as it was, with the same imports, hooks and helpers. */
export function onlyAdds(file: Versions): boolean {
  const [was, is] = [outlineOf(file.before), outlineOf(file.after)];
  if (!is || reachesOut(file)) return false;
  if (!file.before) return true;
  if (!was) return false;
  const known = new Set(wordsIn(file.before.text));
  const tests = ({ tests }: TestFile) => tests.map(({ suite, title, shape }) => [suite, title, shape].join("\n"));
  const fixtures = (outline: TestFile) =>
    outline.fixtures
      .filter(({ suite, declares }) => was.suites.has(suite) && (!declares || known.has(declares)))
      .map(({ suite, shape }) => `${suite}\n${shape}`)
      .join("\n");
  const imported = ({ imports }: TestFile, pick: typeof isName) =>
    imports.flatMap((node) => nodesIn(node).filter(pick)).map(({ text }) => text);
  const isLeaf: typeof isName = ({ named, children }) => named && children.length === 0;
  // A new import must not take the place of a name that old tests use.
  const shadows = surplus(imported(is, isName), imported(was, isName)).some(
    (name) => known.has(name) && name !== "require",
  );
  return (
    surplus(tests(was), tests(is)).length === 0 &&
    fixtures(was) === fixtures(is) &&
    surplus(imported(was, isLeaf), imported(is, isLeaf)).length === 0 &&
    !shadows
  );
}

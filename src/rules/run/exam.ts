// An exam: which tests are its own, what is left of it after strikes, and what it allows.

import type { Allowance, Flag, JobResult } from "../../generated/types.js";
import { nameMark } from "../../records/marks.js";
import { GRAVE_FLAGS } from "../claims/classes.js";
import { failingIn, hasTitle, namesWith } from "../proof/failures.js";
import { surplus } from "../proof/versions.js";
import type { Request } from "../requests/family.js";

/** It is kept outside the clone. The ledger has only its id and its size. */
export interface Exam {
  /** The tree of the base with the exam in place. */
  id: string;
  base: string;
  /** The files that it adds, changes or deletes, and those of which it changes only the tests. */
  paths: string[];
  parts: string[];
  /** Its new files that are fit to land. */
  lands: string[];
  tests: ExamTest[];
  /** The old tests that the examiner changed or removed: as reports name them, and by the titles in their code. */
  replaces: { names: string[]; titles: string[]; flags: string[] };
  /** By row, the names of its tests. */
  rows: Record<string, string[]>;
}

/** Where a check has no report, each file of the exam counts as one test. */
export interface ExamTest {
  check: string;
  name: string;
  /** It may be wrong where the name is in several. */
  file?: string;
  failsBefore: boolean;
}

/** From one check's runs on the base, on the base with the exam, and on the throwaway fix. `texts` are the exam's files. */
export function examTestsOf(
  check: string,
  runs: { base?: JobResult; before: JobResult; fixed: JobResult },
  texts: ReadonlyMap<string, string>,
  replaced: readonly string[],
): ExamTest[] {
  const { base, before, fixed } = runs;
  const failsBefore = before.attempts.at(-1)?.result !== "pass";
  if (!fixed.cases)
    return failsBefore ? [...texts.keys()].map((file) => ({ check, name: file, file, failsBefore })) : [];
  const passing = namesWith(fixed.cases, "passed");
  const fresh = base?.cases ? surplus(passing, namesWith(base.cases, "passed", "failed")) : [];
  const failing = [
    ...failingIn(before.cases),
    ...(failsBefore ? surplus(fresh, namesWith(before.cases, "passed")) : []),
  ];
  const names = new Set([...fresh, ...passing.filter((name) => failing.includes(name) || replaced.includes(name))]);
  const fileOf = (name: string) => {
    const leaf =
      name
        .split(/ > |::/)
        .at(-1)
        ?.replace(/\[.*\]$/, "") ?? name;
    return [...texts].find(([path, text]) => name.includes(path) || text.includes(leaf))?.[0];
  };
  return [...names].map((name) => ({ check, name, file: fileOf(name), failsBefore: failing.includes(name) }));
}

const isNamed = ({ name, file }: ExamTest, given: string): boolean =>
  given === name || given === file || (given !== "" && hasTitle(name, given));

/** A judge names a test as its code does, or as the report does. An exact name is never taken for a part of another. */
export function testsNamed(
  tests: readonly ExamTest[],
  given: readonly string[],
  texts: ReadonlyMap<string, string>,
): string[] {
  const found = given.flatMap((raw) => {
    const each = raw.trim().replace(/^\.\//, "");
    const exact = tests.filter(({ name, file }) => name === each || file === each || name.endsWith(` > ${each}`));
    const loose =
      exact.length > 0 ? exact : tests.filter((test) => isNamed(test, each) || each.endsWith(`::${test.name}`));
    const inFile = ({ name, file }: ExamTest) => name === file && each.length > 3 && texts.get(file)?.includes(each);
    return loose.length > 0 ? loose : tests.filter(inFile);
  });
  return [...new Set(found.map(({ name }) => name))];
}

/** `given` is by a row's name or its reference. A row counts only with a test that failed on the base. */
export function rowsOf(
  { body: { items = [] } }: Request,
  given: Record<string, string[]>,
  tests: ExamTest[],
  texts: ReadonlyMap<string, string>,
): Exam["rows"] {
  return Object.fromEntries(
    Object.entries(given).flatMap(([key, names]) => {
      const keys = [key, key.replace(/^[\da-f]{4,64}:/, "")].map((each) => nameMark(each.trim()));
      const item = items.find(({ name }, at) => keys.includes(nameMark(name)) || keys.includes(nameMark(`@${at + 1}`)));
      return item ? [[item.name, testsNamed(tests, names, texts)]] : [];
    }),
  );
}

/** The exam without the tests that were struck, and without the files that hold no other. */
export function afterStrikes(exam: Exam, struck: readonly string[]): Exam {
  const tests = exam.tests.filter(({ name }) => !struck.includes(name));
  const struckFiles = exam.tests.flatMap(({ name, file }) => (struck.includes(name) && file) || []);
  const isKept = (path: string) => !struckFiles.includes(path) || tests.some(({ file = path }) => file === path);
  const rows = Object.entries(exam.rows).map(
    ([row, names]) => [row, names.filter((name) => !struck.includes(name))] as const,
  );
  const { names, titles, flags } = exam.replaces;
  return {
    ...exam,
    tests,
    paths: exam.paths.filter(isKept),
    parts: exam.parts.filter(isKept),
    lands: exam.lands.filter((path) => !struckFiles.includes(path)),
    rows: Object.fromEntries(
      rows.filter(([, own]) => tests.some(({ name, failsBefore }) => failsBefore && own.includes(name))),
    ),
    replaces: {
      names: names.filter((name) => !struck.includes(name)),
      titles: titles.filter((title) => !struck.some((name) => hasTitle(name, title))),
      flags: struck.length > 0 ? [] : flags,
    },
  };
}

/** A test that is skipped, or never reached, has not passed. `results` are by check. */
export function failingTests({ tests }: Exam, results: ReadonlyMap<string, JobResult>): ExamTest[] {
  return tests.filter(({ check, name, file }) => {
    const result = results.get(check);
    if (name === file && !result?.cases) return result?.attempts.at(-1)?.result !== "pass";
    return !namesWith(result?.cases, "passed").includes(name);
  });
}

/** Of the old tests that a change breaks or drops, those that the examiner changed too. `edited` are the change's old test files. */
export function allowanceOf(
  { replaces, paths, parts }: Exam,
  flags: readonly Flag[],
  edited: readonly string[],
): Allowance | undefined {
  const grave = flags.filter(({ kind }) => GRAVE_FLAGS.includes(kind));
  const isReplaced = (name: string) =>
    replaces.names.includes(name) || replaces.titles.some((title) => title !== "" && hasTitle(name, title));
  const files = edited.filter((path) => paths.includes(path) || parts.includes(path));
  const tests = [...new Set(grave.flatMap(({ names = [] }) => names.filter(isReplaced)))];
  // Without a report nothing names the test, so it must be the same files, with the same effect.
  const unnamed = grave.filter(
    ({ names, message }) => !names?.length && replaces.flags.includes(message) && files.length === edited.length,
  );
  return tests.length + unnamed.length + files.length > 0
    ? { tests, flags: unnamed.map(({ message }) => message), paths: files }
    : undefined;
}

const SHORTEST_QUOTE = 12;

/** A reviewer's words, less whatever they quote of the exam. `known` is text that the worker has anyway. */
export function withoutQuotes(why: string, { tests, paths }: Exam, lines: readonly string[], known: string): string {
  const pieces = lines.flatMap((line) => {
    const code = line
      .trim()
      .replace(/^(\/\/|#)\s*/, "")
      .replace(/[;,]$/, "");
    const strings = [...code.matchAll(/"([^"]+)"|'([^']+)'/g)].map(([, double, single]) => double ?? single ?? "");
    return [code, ...strings].filter((piece) => piece.length >= SHORTEST_QUOTE);
  });
  const names = tests
    .flatMap(({ name }) => [name, name.split(/ > |::/).at(-1) ?? name])
    .filter((name) => name.length >= 8);
  return [...new Set([...pieces, ...names, ...paths])]
    .filter((piece) => !known.includes(piece))
    .sort((a, b) => b.length - a.length)
    .reduce((text, piece) => text.replaceAll(piece, "[…]"), why);
}

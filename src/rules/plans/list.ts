// A Markdown task list. Kiro's and spec-kit's are such lists too, with more to say of their order.

import { fold } from "../../text/plain.js";
import { expectInTitle } from "../claims/expect.js";
import { append } from "../memo.js";
import { isAsking } from "../requests/family.js";
import { dependenciesIn, keyIn, withoutKey } from "./mentions.js";
import { FINISHED, type Item, type Outline, pathOf, type Section, sourceOfWords, withInner } from "./outline.js";
import { DONE, LISTED_UNDER, OPEN, type Plan, paragraphs, type Standing, type Task } from "./task.js";

export interface ListedTask extends Task {
  words: string;
  under: string[];
}

interface Found {
  item: Item;
  under: string[];
  intro: string[];
  rows: Map<string, string>;
  notes: string[];
}

const NOTE = /^\W*(notes?|nb|see|see also|context|why|depends( on)?|blocked by)\W*:/i;

const linesOf = ({ title, prose, inner }: Item): string[] => [
  `- ${title}`,
  ...[...prose, ...inner.flatMap(linesOf)].map((line) => `  ${line}`),
];

/** Text under a task belongs to it, indented or not. What stands above tasks, and under none, introduces them. */
function entriesOf({ blocks, under }: Section, hasBoxes: boolean): { item: Item; intro: string[] }[] {
  const entries: { item: Item; intro: string[] }[] = [];
  const holdsTasks = (items: Item[] = []) => items.some(({ hasBox }) => hasBox || !hasBoxes);
  const opening: string[] = [];
  let [intro, last]: [string[], Item?] = [opening];
  for (const [at, { token, items }] of blocks.entries()) {
    const text = token.raw.trim();
    const isLabel = /^(.*:[*_]*|\*\*[^*]+\*\*)$/.test(text) && holdsTasks(blocks[at + 1]?.items);
    if (token.type === "hr") last = undefined;
    else if (
      items.length > 0 &&
      (holdsTasks(items) || !(last || blocks.slice(at).some((each) => holdsTasks(each.items))))
    ) {
      for (const item of items) entries.push({ item: { ...item, prose: [...item.prose] }, intro });
      last = entries.at(-1)?.item;
      if (hasBoxes && !last?.box) last = undefined;
    } else if (last && !isLabel) last.prose.push(text);
    else if (entries.length > 0) intro = [...opening, text];
    else if (under.length > 0) opening.push(text);
  }
  return entries;
}

/** Kiro often writes "2.1" beside "2." and not inside it. */
function nested<T extends { item: Item }>(entries: T[]): T[] {
  let parent: { item: Item; key?: string } | undefined;
  return entries.filter(({ item }) => {
    const key = keyIn(item.title);
    const isInside = parent?.key && parent.item.box && item.box && key?.startsWith(`${parent.key}.`);
    if (parent && isInside) parent.item.inner = [...parent.item.inner, item];
    else parent = { item, key };
    return !isInside;
  });
}

export function listed({ sections, hasBoxes }: Outline): Pick<Plan, "skipped"> & { tasks: ListedTask[] } {
  const skipped: Plan["skipped"] = [];
  const found: Found[] = [];
  const isNote = (item: Item) => (hasBoxes ? !item.hasBox : NOTE.test(item.title));
  const isOpen = ({ box }: Item, inDone: boolean) => box === "open" || (!box && !hasBoxes && !inDone);

  function addTask(item: Item, under: string[], intro: string[]): void {
    const task: Found = { item, under, intro, rows: new Map(), notes: [...item.prose] };
    found.push(task);
    const addRows = ({ inner }: Item, path: string[], inDone: boolean): void => {
      for (const row of inner) {
        const here = [...path, row.title];
        const before = task.rows.size;
        if (row.box === "unknown") skipped.push({ title: row.title, why: unknownBox(row) });
        else if (row.isOptional) {
          if (row.box === "open") task.notes.push(["Optional:", ...linesOf(row)].join("\n"));
        } else if (isNote(row)) {
          if (!row.box && !inDone)
            task.notes.push([...(path.length > 0 ? [`${pathOf(path)}:`] : []), ...linesOf(row)].join("\n"));
        } else if (isOpen(row, inDone) && isAsking(row.title) && row.inner.every(isNote))
          addTask(row, [...under, item.title, ...path], []);
        else {
          if (isOpen(row, inDone)) task.notes.push(...row.prose.map((text) => `${pathOf(here)}: ${text}`));
          addRows(row, here, row.box ? row.box === "ticked" : inDone);
          if (task.rows.size === before && row.title && isOpen(row, inDone))
            task.rows.set(pathOf(here), row.formerSource);
        }
      }
    };
    addRows(item, [], item.box === "ticked");
  }

  function visit(item: Item, under: string[], intro: string[]): void {
    const { title, box, inner } = item;
    const finished = under.find((heading) => FINISHED.test(heading));
    const isGroup = !title || (!box && (hasBoxes ? item.hasBox : inner.length > 0 && FINISHED.test(title)));
    if (isGroup) for (const each of inner) visit(each, [...under, title].filter(Boolean), [...intro, ...item.prose]);
    else if (box) addTask(item, under, intro);
    else if (finished) skipped.push({ title, why: `it is under "${finished}"` });
    else if (isNote(item)) skipped.push({ title, why: hasBoxes ? "it has no box, and others have" : "it is a note" });
    else addTask(item, under, intro);
  }
  for (const section of sections)
    for (const { item, intro } of nested(entriesOf(section, hasBoxes))) visit(item, section.under, intro);
  return { tasks: tasksOf(found), skipped };
}

const unknownBox = ({ mark }: Item): string => `its box is [${mark}], which is not known as open or done`;

function standingOf({ item, rows }: Found): Standing {
  if (item.box === "unknown") return { is: "unclear", why: unknownBox(item) };
  if (item.box === "ticked" && rows.size === 0) return DONE;
  return item.isOptional ? { is: "held", why: "it is optional" } : OPEN;
}

function tasksOf(found: Found[]): ListedTask[] {
  const sourceOf = ({ under, item }: Found) => sourceOfWords([...under, item.title]);
  const keysOf = ({ item }: Found) =>
    withInner([item]).flatMap((each) => (each === item || each.box ? (keyIn(each.title) ?? []) : []));
  const allKeys = found.flatMap(keysOf);
  const places = new Map<string, string[]>();
  for (const task of found) append(places, fold(task.item.title), sourceOf(task));
  return found.map((task) => {
    const { item, under, intro, rows, notes } = task;
    const words = item.title;
    const hasNamesake = new Set(places.get(fold(words))).size > 1;
    return {
      title: hasNamesake ? pathOf([...under, words]) : words,
      description: paragraphs(...notes, ...intro, under.length > 0 && !hasNamesake && LISTED_UNDER + pathOf(under)),
      items: [...rows.keys()],
      expect: expectInTitle(withoutKey(words).replace(/^(\[\w+\] *)+/, "")),
      standing: standingOf(task),
      source: sourceOf(task),
      knownBy: "words",
      words,
      under,
      formerly: { task: item.formerSource, rows },
      keys: keysOf(task),
      after: dependenciesIn([words, ...rows.keys(), ...notes].join("\n"), allKeys),
    };
  });
}

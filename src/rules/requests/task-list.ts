// Reads work to be handed out: a Markdown task list, or what `gh issue list --json` prints.

import { Lexer, type Token, type Tokens } from "marked";
import { badInput, messageOf } from "../../errors.js";
import type { Expect } from "../../generated/types.js";
import { digestOf } from "../../records/record.js";
import { isObject } from "../../records/validate.js";
import { clip, fold } from "../../text/plain.js";
import { expectInLabels, expectInTitle } from "../claims/expect.js";
import { append, groupBy } from "../memo.js";
import { isAsking, type Request } from "./family.js";

export interface Task {
  title: string;
  description?: string;
  items: string[];
  priority?: number;
  expect?: Expect;
  /** Equal for the same task in a later version of the list. */
  source: string;
  /** In a Markdown list, its own words: the title may also say where it stands. */
  words?: string;
}

export interface TaskList {
  tasks: Task[];
  /** The sources of the tasks that are done. */
  done: string[];
  /** What might have been meant as a task, and is not taken for one. */
  skipped: { title: string; why: string }[];
}

export function tasksIn({ name, text }: { name: string; text: string }): TaskList {
  const isJson = /^\s*(\[\s*(\{|\]\s*$)|\{\s*")/.test(text);
  const list: TaskList = isJson ? { tasks: issuesIn(name, text), done: [], skipped: [] } : listed(name, text);
  const tasks = new Map<string, Task>();
  for (const task of list.tasks) {
    const twin = tasks.get(task.source);
    if (twin) list.skipped.push({ title: task.title, why: "it is listed twice, and the two are joined" });
    tasks.set(task.source, {
      ...(twin ?? task),
      description: [...new Set([twin?.description, task.description])].filter(Boolean).join("\n\n") || undefined,
      items: [...new Map([...(twin?.items ?? []), ...task.items].map((row) => [fold(row), row])).values()],
    });
  }
  return { ...list, tasks: [...tasks.values()] };
}

/**
 * What the requests that earlier imports made do not hold yet. A request cannot change, so a known task's new rows make
 * another with the same source. `moved` are the tasks that are known only by their titles.
 */
export function newTasks({ tasks, done }: TaskList, made: readonly Request[]) {
  const imported = made.filter(({ body }) => body.source);
  const bySource = groupBy(imported, ({ body }) => body.source);
  const byTitle = groupBy(imported, ({ body }) => fold(body.title));
  const spokenFor = new Set<string | undefined>([...done, ...tasks.map(({ source }) => source)]);
  const fresh: Task[] = [];
  const moved: { title: string; request: string }[] = [];
  for (const { words, ...task } of tasks) {
    const namesake =
      words === undefined || bySource.has(task.source)
        ? undefined
        : [task.title, words]
            .flatMap((title) => byTitle.get(fold(title)) ?? [])
            .find(({ body }) => !spokenFor.has(body.source));
    const source = namesake?.body.source ?? task.source;
    spokenFor.add(source);
    const known = bySource.get(source);
    const rows = new Set(known?.flatMap(({ body }) => body.items ?? []).map(({ name }) => fold(name)));
    const items = task.items.filter((row) => !rows.has(fold(row)));
    if (!known || items.length > 0) fresh.push({ ...task, items, source });
    else if (namesake) moved.push({ title: task.title, request: namesake.id });
  }
  return { fresh, moved, grown: fresh.filter(({ source }) => bySource.has(source)) };
}

interface Item {
  title: string;
  /** Its other paragraphs. */
  prose: string[];
  box?: "open" | "ticked";
  /** It has a box, or an item inside it has. */
  hasBox: boolean;
  inner: Item[];
}

const BOX = /^\[([ xX]?)\](?!\()\s*/;
const DONE =
  /^\W*(already |recently )?(done|completed?|finished|shipped|released|closed|archived?|cancell?ed|dropped|won.?t (do|fix))( tasks| items| work)?[^\p{L}]*(\(.*\))?$/iu;
const NOTE = /^\W*(notes?|nb|see|see also|context|why)\W*:/i;

const oneLine = (text = ""): string => text.replace(/\s+/g, " ").trim();
const pathOf = (names: string[]): string => names.filter(Boolean).join(" > ");
const isList = (token: Token): token is Tokens.List => token.type === "list";
const unquoted = (tokens: Token[]): Token[] =>
  tokens.flatMap((token) => (token.type === "blockquote" ? unquoted(token.tokens ?? []) : [token]));

function itemOf({ tokens, text, task, checked }: Tokens.ListItem): Item {
  const [first, ...prose] = tokens
    .filter((token) => !isList(token) && token.type !== "checkbox" && token.raw.trim())
    .map(({ raw }) => raw.trim().replace(BOX, ""));
  const isTicked = checked === true || /^\[x\](?!\()|^~~.*~~\s*$/i.test(text.split("\n")[0] ?? "");
  const box = isTicked ? "ticked" : task || BOX.test(text) ? "open" : undefined;
  const inner = unquoted(tokens).flatMap((token) => (isList(token) ? token.items.map(itemOf) : []));
  return {
    title: oneLine(first),
    prose,
    box,
    inner,
    hasBox: task || BOX.test(text) || inner.some(({ hasBox }) => hasBox),
  };
}

/** The outermost items, each with the headings that it is under. A document's only title tells none from another. */
function outlineOf(text: string): { item: Item; under: string[] }[] {
  const tokens = unquoted(new Lexer({ gfm: true }).lex(text.replaceAll("\u00a0", " ")));
  const hasOneTitle = tokens.filter((token) => token.type === "heading" && token.depth === 1).length === 1;
  let headings: string[] = [];
  return tokens.flatMap((token) => {
    if (token.type === "heading") {
      headings = headings.slice(0, token.depth);
      headings[token.depth] = token.depth === 1 && hasOneTitle && !DONE.test(token.text) ? "" : oneLine(token.text);
    }
    return isList(token) ? token.items.map((item) => ({ item: itemOf(item), under: headings.filter(Boolean) })) : [];
  });
}

const linesOf = ({ title, prose, inner }: Item): string[] => [
  `- ${title}`,
  ...[...prose, ...inner.flatMap(linesOf)].map((line) => `  ${line}`),
];

function listed(name: string, text: string): TaskList {
  const outline = outlineOf(text);
  if (outline.length === 0)
    throw badInput(
      "bad-file",
      `${name} holds no task list`,
      'write one task a line, as "- [ ] Parse negative numbers"',
    );
  const hasBoxes = outline.some(({ item }) => item.hasBox);
  const skipped: TaskList["skipped"] = [];
  const found: { words: string; under: string[]; isOpen: boolean; rows: string[]; notes: string[] }[] = [];
  const isNote = (item: Item) => (hasBoxes ? !item.hasBox : NOTE.test(item.title));
  const isOpen = ({ box }: Item, inDone: boolean) => box === "open" || (!box && !hasBoxes && !inDone);

  function addTask(item: Item, under: string[]): void {
    const task = { words: item.title, under, isOpen: false, rows: [] as string[], notes: [...item.prose] };
    found.push(task);
    const addRows = ({ inner }: Item, path: string[], inDone: boolean): void => {
      for (const row of inner) {
        const here = [...path, row.title];
        const before = task.rows.length;
        if (isNote(row)) {
          if (!row.box && !inDone)
            task.notes.push([...(path.length > 0 ? [`${pathOf(path)}:`] : []), ...linesOf(row)].join("\n"));
        } else if (isOpen(row, inDone) && isAsking(row.title) && row.inner.every(isNote))
          addTask(row, [...under, item.title, ...path]);
        else {
          if (isOpen(row, inDone)) task.notes.push(...row.prose.map((text) => `${pathOf(here)}: ${text}`));
          addRows(row, here, row.box ? row.box === "ticked" : inDone);
          if (task.rows.length === before && row.title && isOpen(row, inDone)) task.rows.push(pathOf(here));
        }
      }
    };
    addRows(item, [], item.box === "ticked");
    task.isOpen = item.box !== "ticked" || task.rows.length > 0;
  }

  function visit(item: Item, under: string[]): void {
    const { title, box, inner } = item;
    const finished = under.find((heading) => DONE.test(heading));
    const isGroup = !title || (!box && (hasBoxes ? item.hasBox : inner.length > 0 && DONE.test(title)));
    if (isGroup) for (const each of inner) visit(each, [...under, title].filter(Boolean));
    else if (box) addTask(item, under);
    else if (finished) skipped.push({ title, why: `it is under "${finished}"` });
    else if (isNote(item)) skipped.push({ title, why: hasBoxes ? "it has no box, and others have" : "it is a note" });
    else addTask(item, under);
  }
  for (const { item, under } of outline) visit(item, under);

  const sourceOf = ({ under, words }: (typeof found)[number]) => digestOf(fold(pathOf([...under, words])));
  const places = new Map<string, string[]>();
  for (const task of found) append(places, fold(task.words), sourceOf(task));
  const tasks = found
    .filter(({ isOpen }) => isOpen)
    .map((task) => {
      const { words, under, rows, notes } = task;
      const hasNamesake = new Set(places.get(fold(words))).size > 1;
      const where = under.length > 0 && !hasNamesake ? [`Listed under: ${pathOf(under)}`] : [];
      return {
        title: hasNamesake ? pathOf([...under, words]) : words,
        description: [...notes, ...where].join("\n\n"),
        items: rows,
        expect: expectInTitle(words),
        source: sourceOf(task),
        words,
      };
    });
  return { tasks, done: found.filter(({ isOpen }) => !isOpen).map(sourceOf), skipped };
}

function issuesIn(name: string, text: string): Task[] {
  const bad = (reason: string) =>
    badInput("bad-file", `${name}: ${reason}`, "it is made by: gh issue list --json number,title,body,url,labels");
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw bad(messageOf(error));
  }
  return [value].flat().flatMap((issue, at) => {
    if (!isObject(issue) || typeof issue.title !== "string" || !issue.title.trim())
      throw bad(`issue ${at + 1} has no title`);
    const { title, body, number, url, state, labels } = issue;
    if (typeof state === "string" && !/^open/i.test(state)) return [];
    const names = Array.isArray(labels) ? labels.map((label) => String(isObject(label) ? label.name : label)) : [];
    const priority = names.map((label) => /^(?:p|priority\W*p?)([0-9])$/i.exec(label)?.[1]).find(Boolean);
    // Whichever fields are asked for next time, the issue is known by its number.
    const known = typeof number === "number" ? number : Number(/\/issues\/(\d+)$/.exec(String(url))?.[1]) || undefined;
    const description = [body, url ?? (known && `Issue ${known}`)]
      .filter((part) => typeof part === "string" && part.trim())
      .join("\n\n");
    return [
      {
        title: oneLine(title),
        description: clip(description, 60_000) || undefined,
        items: [],
        expect: expectInTitle(title) ?? expectInLabels(names),
        priority: priority ? Number(priority) : undefined,
        source: digestOf(known ?? fold(oneLine(title))),
      },
    ];
  });
}

// Reads work to be handed out: a Markdown task list, or what `gh issue list --json` prints.

import { Lexer, type Token, type Tokens } from "marked";
import { badInput, messageOf } from "../../errors.js";
import { digestOf } from "../../records/record.js";
import { isObject } from "../../records/validate.js";
import { clip, fold } from "../../text/plain.js";

export interface Task {
  title: string;
  description?: string;
  items: string[];
  priority?: number;
  /** Equal for the same task in a later version of the list. */
  source: string;
}

export function tasksIn({ name, text }: { name: string; text: string }): Task[] {
  const isJson = /^\s*(\[\s*(\{|\]\s*$)|\{\s*")/.test(text);
  const tasks = isJson ? issuesIn(name, text) : listed(name, text);
  return [...new Map(tasks.map((task) => [task.source, task])).values()];
}

const isList = (token: Token): token is Tokens.List => token.type === "list";
const itemsIn = (tokens: Token[]): Tokens.ListItem[] =>
  tokens.flatMap((token) =>
    isList(token) ? token.items : token.type === "blockquote" ? itemsIn(token.tokens ?? []) : [],
  );
const BOX = /^\[([ xX]?)\]\s*/;
const isTicked = (item: Tokens.ListItem): boolean =>
  item.checked === true || /^\[x\]|^~~.*~~\s*$/i.test(item.text.split("\n")[0] ?? "");

/** Its own text, without the box and without the lists inside it. */
const proseOf = ({ tokens }: Tokens.ListItem): string[] =>
  tokens
    .filter((token) => !isList(token) && token.type !== "checkbox" && token.raw.trim())
    .map(({ raw }) => raw.trim().replace(BOX, ""));

const oneLine = (text = ""): string => text.replace(/\s+/g, " ").trim();

function listed(name: string, text: string): Task[] {
  const all = itemsIn(new Lexer({ gfm: true }).lex(text.replaceAll("\u00a0", " ")));
  if (all.length === 0)
    throw badInput(
      "bad-file",
      `${name} holds no task list`,
      'write one task a line, as "- [ ] Parse negative numbers"',
    );
  // Beside tasks, a plain bullet is a note or a heading for them.
  const hasBox = (item: Tokens.ListItem): boolean => item.task || BOX.test(item.text);
  const anyBox = (item: Tokens.ListItem): boolean => hasBox(item) || itemsIn(item.tokens).some(anyBox);
  const tasksOf = (items: Tokens.ListItem[]): Tokens.ListItem[] =>
    items.flatMap((item) => (hasBox(item) ? [item] : tasksOf(itemsIn(item.tokens))));
  const leavesOf = (item: Tokens.ListItem): Tokens.ListItem[] =>
    itemsIn(item.tokens).flatMap((inner) =>
      isTicked(inner) ? [] : itemsIn(inner.tokens).length > 0 ? leavesOf(inner) : [inner],
    );

  return (all.some(anyBox) ? tasksOf(all) : all).flatMap((item) => {
    const [first, ...rest] = proseOf(item);
    const title = oneLine(first);
    const rows = new Map(
      leavesOf(item)
        .map((row) => oneLine(proseOf(row)[0]))
        .filter(Boolean)
        .map((row) => [fold(row), row]),
    );
    if (isTicked(item) || !title || (rows.size === 0 && itemsIn(item.tokens).length > 0)) return [];
    return [
      { title, description: rest.join("\n\n") || undefined, items: [...rows.values()], source: digestOf(fold(title)) },
    ];
  });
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
        priority: priority ? Number(priority) : undefined,
        source: digestOf(known ?? fold(oneLine(title))),
      },
    ];
  });
}

// Reads the fields of a task in JSON, YAML or CSV, and the words that trackers use in them.

import { badInput } from "../../errors.js";
import { isObject } from "../../records/validate.js";
import { clip, fold } from "../../text/plain.js";
import { DONE, OPEN, oneLine, type Standing, type Task } from "./task.js";

export const fieldName = (name: string): string => fold(name).replace(/[^\p{L}\p{N}#]/gu, "");

/** One task's fields, by names in the form of `fieldName`. A name may come twice, as Jira's columns do. */
export class Fields {
  private readonly byName = new Map<string, unknown[]>();
  private readonly where: string;

  constructor(entries: Iterable<readonly [string, unknown]>, where: string) {
    this.where = where;
    for (const [name, value] of entries) {
      const values = [value ?? []].flat().filter((each) => (typeof each === "string" ? each.trim() : each !== null));
      this.byName.set(fieldName(name), [...(this.byName.get(fieldName(name)) ?? []), ...values]);
    }
  }

  static of(value: unknown, where: string): Fields {
    if (isObject(value)) return new Fields(Object.entries(value), where);
    throw badInput("bad-file", `${where} is not an object`, "give each task a title");
  }

  /** Those of the first of the names that has any. */
  values(...names: string[]): unknown[] {
    return names.map((name) => this.byName.get(name) ?? []).find((values) => values.length > 0) ?? [];
  }

  /** Where an object stands for a label, a status or another task, its name or its id. */
  words(...names: string[]): string[] {
    return this.values(...names).map((value) => {
      const word = isObject(value) ? (value.name ?? value.key ?? value.number ?? value.id ?? value.title) : value;
      if (typeof word === "object" || word === undefined) throw this.notUnderstood(names);
      // A spreadsheet may save the id 12 as 12.0.
      return String(word)
        .trim()
        .replace(/^(\d+)\.0+$/, "$1");
    });
  }

  word(...names: string[]): string | undefined {
    return this.words(...names)[0];
  }

  /** A list of ids or labels, which a spreadsheet has in one cell. */
  list(...names: string[]): string[] {
    return this.words(...names).flatMap((word) => word.split(/\s*[,;\n]\s*/).filter(Boolean));
  }

  text(...names: string[]): string | undefined {
    const values = this.values(...names);
    if (values.some((value) => typeof value === "object")) throw this.notUnderstood(names);
    const text = values.length > 1 ? values.map((value) => `- ${value}`).join("\n") : values.join("");
    return text.replace(/\r\n?/g, "\n").trim() || undefined;
  }

  title(...names: string[]): string {
    const title = oneLine(this.text(...names));
    if (!title) throw badInput("bad-file", `${this.where} has no title`, "give it one, or take it out");
    return title;
  }

  private notUnderstood(names: string[]) {
    const name = names.find((each) => this.byName.get(each)?.length);
    return badInput("bad-file", `${this.where}: its "${name}" is not text`, "export that field as plain text");
  }
}

const STATUSES = {
  open: /^(|open(ed)?|reopened|new|todo|pending|ready(for(dev|development|work))?|backlog|(not|un)?started|planned|selected(fordevelopment)?|next|upnext|active|approved|committed|accepted|doing|wip|inprogress|indevelopment|indeterminate|incomplete|notdone|failed|failing)$/,
  done: /^(done|closed|completed?|finished|resolved|fixed|implemented|merged|shipped|released|deployed|passed|passing|verified|archived|cancell?ed|dropped|rejected|declined|removed|deleted|tombstone|obsolete|duplicate|invalid|skipped|wont(do|fix)|notplanned)$/,
  held: /^(deferred|postponed|onhold|paused|icebox|someday|draft|triage|pinned|hooked|waiting|(in|code|readyfor|needs)?(review|qa)|(in)?testing)$/,
};

/** `waits` says that the plan names what blocks the task, so that its request can wait for that. */
export function standingOf(status = "", waits = false): Standing {
  const word = fieldName(status);
  if (STATUSES.done.test(word)) return DONE;
  if ((STATUSES.open.test(word) && (word || !status.trim())) || (word === "blocked" && waits)) return OPEN;
  const said = `its status is "${clip(status, 40)}"`;
  if (STATUSES.held.test(word) || word === "blocked") return { is: "held", why: said };
  return { is: "unclear", why: `${said}, which is not known as open or done` };
}

const PRIORITIES = [
  /^(highest|critical|urgent|blocker)$/,
  /^(high|major|must(have)?)$/,
  /^(medium|normal|should(have)?)$/,
  /^(low|minor|could(have)?)$/,
  /^(lowest|trivial)$/,
];

function priorityOf(text: string): number | undefined {
  const number = /^\W*(?:p|priority\W*p?)?(\d{1,6})\b/.exec(fold(text))?.[1];
  const rank = PRIORITIES.findIndex((words) => words.test(fieldName(text).replace(/^priority|priority$/, "")));
  return number ? Number(number) : rank < 0 ? undefined : rank;
}

/** A label is a priority only if it says so: "P1", or "priority: high". */
export function priorityIn(field = "", labels: readonly string[] = []): Pick<Task, "priority" | "unreadPriority"> {
  const [priority] = [field, ...labels.filter((label) => /^p\d$|priority/i.test(label))].flatMap(
    (text) => priorityOf(text) ?? [],
  );
  const isUnread = priority === undefined && !/^(|none|nopriority|na)$/.test(fieldName(field));
  return { priority, unreadPriority: isUnread ? field : undefined };
}

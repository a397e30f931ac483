// Task Master's `tasks.json`: a list of tasks under each tag, or, in older files, one list.

import { isObject } from "../../records/validate.js";
import { expectInTitle } from "../claims/expect.js";
import { Fields, priorityIn, standingOf } from "./fields.js";
import { knownInPlan, labelled, paragraphs, type Task } from "./task.js";

const tasksOf = (value: unknown): unknown[] | undefined =>
  isObject(value) && Array.isArray(value.tasks) ? value.tasks : undefined;

export function taskMasterTasks(value: unknown, file: string): Task[] | undefined {
  if (!isObject(value)) return undefined;
  const tags = Object.entries(value).filter(([, tagged]) => tasksOf(tagged));
  // Other tools keep a list under `tasks` too, and theirs is read as a tracker's.
  if (tasksOf(value)?.some((task) => isObject(task) && "testStrategy" in task)) tags.push(["master", value]);
  if (tags.length === 0) return undefined;
  return tags.flatMap(([tag, tagged]) =>
    (tasksOf(tagged) ?? []).map((task, at) => taskOf(task, tag, `${file}: task ${at + 1} of ${tag}`)),
  );
}

const textOf = (fields: Fields) =>
  paragraphs(
    fields.text("description"),
    fields.text("details"),
    labelled("How to test it", fields.text("teststrategy")),
  );

function taskOf(value: unknown, tag: string, where: string): Task {
  const fields = Fields.of(value, where);
  const [id = "", title] = [fields.word("id"), fields.title("title")];
  const subtasks = fields
    .values("subtasks")
    .map((subtask, at) => Fields.of(subtask, `${where}, subtask ${at + 1}`))
    .filter((subtask) => ["open", "unclear"].includes(standingOf(subtask.word("status"), true).is));
  // Among subtasks, a bare number is a sibling's, and "3.2" is a subtask of task 3.
  const across = subtasks.flatMap((subtask) => subtask.list("dependencies")).filter((key) => key.includes("."));
  const after = [...fields.list("dependencies"), ...across].map((key) => `${key.split(".")[0]} of ${tag}`);
  return {
    title,
    description: paragraphs(
      textOf(fields),
      ...subtasks.map((subtask) => labelled(subtask.title("title"), textOf(subtask))),
      `Task ${id} of ${tag}`,
    ),
    items: subtasks.map((subtask) => subtask.title("title")),
    ...priorityIn(fields.word("priority")),
    expect: expectInTitle(title),
    standing: standingOf(fields.word("status"), after.length > 0),
    // A tag often starts as a copy of another, and the copy of a task is the same task.
    ...knownInPlan(id, title),
    keys: [`${id} of ${tag}`],
    after,
  };
}

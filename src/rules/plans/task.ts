// What every format of plan is read into.

import type { Expect, RequestBody } from "../../generated/types.js";
import { digestOf } from "../../records/record.js";
import { fold } from "../../text/plain.js";

export interface PlanFile {
  name: string;
  text: string;
}

/** A task that is `held` is not to be worked on now. Of an `unclear` one, the plan says something that we cannot read. */
export type Standing = { is: "open" | "done" } | { is: "held" | "unclear"; why: string };

export interface Task {
  title: string;
  description?: string;
  /** The rows that are still open. */
  items: string[];
  priority?: number;
  /** What the plan gives as its priority, where that is not understood. */
  unreadPriority?: string;
  expect?: Expect;
  standing: Standing;
  /** Equal for the same task in a later version of the plan. */
  source: string;
  /** What makes `source`. A tracker's `id` outlives any rewording, and `words` in a plain list hold in any file. */
  knownBy: "id" | "words" | "plan";
  /** In Markdown, its own words: the title may also say where it stands. */
  words?: string;
  /** The sources that version 0.1 gave to the task, and to rows that it took for tasks. */
  formerly?: { task?: string; rows?: Map<string, string> };
  /** Where it is an issue of the forge that pull requests go to. */
  issue?: RequestBody["issue"];
  /** What the plan's other tasks call it. */
  keys: string[];
  /** The keys of the tasks that it depends on, and of those that depend on it. */
  after: string[];
  before?: string[];
  /** The keys of tasks that the plan's structure puts first. These give way to `after` where the two disagree. */
  follows?: string[];
  parent?: string;
  /** It only gathers other tasks. */
  isEpic?: boolean;
}

export interface Plan {
  tasks: Task[];
  /** What might have been meant as a task, and is not taken for one. */
  skipped: { title: string; why: string }[];
  /** Its tasks are files, so that one file says nothing of the others. */
  isOfFiles?: boolean;
  /** It holds nothing but headings. */
  isBlank?: boolean;
}

export const OPEN: Standing = { is: "open" };
export const DONE: Standing = { is: "done" };

export const oneLine = (text = ""): string => text.replace(/\s+/g, " ").trim();

export const paragraphs = (...parts: (string | false | undefined)[]): string | undefined =>
  parts.filter((part) => (part || "").trim()).join("\n\n") || undefined;

export const labelled = (label: string, text: string | undefined): string | undefined =>
  text?.trim() ? `${label}:\n${text.trim()}` : undefined;

/** Most plans number their tasks from 1, so the number alone would confuse one plan's tasks with another's. */
export const knownInPlan = (scope: string, title: string): Pick<Task, "source" | "knownBy"> => ({
  source: digestOf([fold(scope), fold(title)]),
  knownBy: "plan",
});

export const sourceOfId = (id: string): string => digestOf({ id: fold(id) });

/** The last paragraph of a description, which says where the task stands and not what it is. */
export const LISTED_UNDER = "Listed under: ";

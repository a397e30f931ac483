// Tells which format a plan is in. This loads several parsers, so import it on use.

import { stripVTControlCharacters } from "node:util";
import { type ParseError, parse } from "jsonc-parser";
import { badInput, messageOf } from "../../errors.js";
import { isObject } from "../../records/validate.js";
import { clip, listOf } from "../../text/plain.js";
import { isTooDeep, syntaxError } from "../../text/syntax.js";
import { parseYaml } from "../../text/yaml.js";
import { backlogTask, isBacklog } from "./backlog.js";
import { beadsTasks } from "./beads.js";
import { csvTasks, headerOf } from "./csv.js";
import { Fields } from "./fields.js";
import { headed } from "./headings.js";
import { inWaves, isKiro } from "./kiro.js";
import { listed } from "./list.js";
import { orderStatedIn } from "./mentions.js";
import { itemsOf, type Outline, outlineOf, sectionsUnder, TASKS_HEADING, textOf } from "./outline.js";
import { prdTasks } from "./prd.js";
import { inPhases, isSpecKit } from "./spec-kit.js";
import { knownInPlan, oneLine, type Plan, type PlanFile, type Task } from "./task.js";
import { taskMasterTasks } from "./task-master.js";
import { issuesIn } from "./tracker.js";

const FORMATS = "--from reads Markdown, and tasks in JSON, JSON Lines, YAML or CSV";

export const noTasksIn = (name: string) =>
  badInput(
    "bad-file",
    `${name} holds no task list`,
    'write one task a line, as "- [ ] Parse negative numbers"',
    FORMATS,
  );

/** Some of these are not text, so this is asked before the file is read. */
export function requireKnownKind(name: string): void {
  const kind = /\.(xlsx?|ods|numbers|docx?|pdf|xml|html?|toml|org|db|sqlite)$/i.exec(name)?.[0];
  if (kind)
    throw badInput("bad-file", `${name}: a ${kind} file is not understood`, "save it as CSV or Markdown", FORMATS);
}

const withPlainLines = ({ name, text }: PlanFile): PlanFile => ({
  name,
  text: stripVTControlCharacters(text).replace(/\r\n?/g, "\n"),
});

export function readPlan(given: PlanFile): Plan {
  const file = withPlainLines(given);
  const { name, text } = file;
  if (!text.trim()) return { tasks: [], skipped: [], isBlank: true };
  const conflict = /^<{7} .*\n(?=[\s\S]*^>{7} )/m.exec(text);
  if (conflict) throw syntaxError(name, lineAt(text, conflict.index), conflict[0], "", "nothing was imported");
  if (/\.(jsonl?|ndjson)$/i.test(name) || /^\s*(\[\s*([{"]|\]\s*$)|\{\s*["}])/.test(text))
    return { tasks: dataTasks(jsonIn(file), name), skipped: [] };
  if (/\.[ct]sv$/i.test(name)) return { tasks: csvTasks(file), skipped: [] };
  if (/\.(md|markdown)$/i.test(name)) return markdownPlan(file);
  if (
    /\.ya?ml$/i.test(name) ||
    /^(---\n)?(- (id|title|name|summary): |(tasks|issues|userStories):\n *- \w+: )/.test(text)
  ) {
    const values = parseYaml(text, name).map(({ value }) => value);
    // A list of plain words is the same in Markdown.
    if (values.flat().some((value) => typeof value !== "string"))
      return { tasks: dataTasks(values, name), skipped: [] };
  }
  const header = headerOf(text);
  const isTable =
    header &&
    header.known > 1 &&
    header.delimiter !== "|" &&
    !/^\s*[-*#] /m.test(text.split("\n", header.at + 1).join("\n"));
  return isTable ? { tasks: csvTasks(file), skipped: [] } : markdownPlan(file);
}

/** The Markdown files of a folder, which only Backlog.md's format fills. */
export function readFolder(name: string, files: PlanFile[]): Plan {
  const plan: Plan = { tasks: [], skipped: [], isOfFiles: true, isBlank: files.length === 0 };
  for (const file of files.map(withPlainLines)) {
    const { fields, body } = frontMatterOf(file);
    if (fields && isBacklog(fields)) plan.tasks.push(backlogTask(fields, body));
    else plan.skipped.push({ title: file.name, why: "it has no front matter with an id, a title and a status" });
  }
  if (plan.tasks.length > 0 || files.every((file) => /readme\.md$/i.test(file.name)))
    return { ...plan, isBlank: plan.tasks.length === 0 };
  throw badInput(
    "bad-file",
    `${name} is a folder without Backlog.md's task files`,
    `name one file: ${listOf(files.map((file) => file.name))}`,
  );
}

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

/** One value, or one a line. */
function jsonIn({ name, text }: PlanFile): unknown[] {
  const parsed = (json: string, firstLine: number): unknown => {
    try {
      return JSON.parse(json);
    } catch (error) {
      // Node does not always say where.
      const faults: ParseError[] = [];
      if (!isTooDeep(json)) parse(json, faults, { disallowComments: true });
      const line = lineAt(json, faults[0]?.offset ?? 0);
      const reason = clip(oneLine(messageOf(error)), 200);
      throw syntaxError(name, firstLine + line, json.split("\n")[line - 1] ?? "", reason, "fix the JSON there");
    }
  };
  if (!/^\s*\{.*\}[ \t]*\n/.test(text)) return [parsed(text, 0)];
  return text.split("\n").flatMap((line, at) => (line.trim() ? [parsed(line, at)] : []));
}

function dataTasks(values: unknown[], name: string): Task[] {
  const value = values.length === 1 ? values[0] : values;
  const known = prdTasks(value, name) ?? taskMasterTasks(value, name);
  if (known) return known;
  const list =
    !isObject(value) || ("title" in value && !value.tasks && !value.issues)
      ? [value].flat()
      : ["issues", "tasks", "items", "todos"].map((key) => value[key]).find(Array.isArray);
  if (list) return beadsTasks(list, name) ?? issuesIn(list, name);
  throw badInput(
    "bad-file",
    `${name} is not a plan that is understood: it has ${listOf(Object.keys(Object(value)).map((key) => `"${clip(key, 40)}"`)) || "no keys"}`,
    'give a list of objects that each have a "title", alone or under "tasks", "issues" or "userStories"',
  );
}

function frontMatterOf({ name, text }: PlanFile): { fields?: Fields; body: string } {
  const [whole, yaml] = /^\s*---[ \t]*\n\s*?([\w-]+:.*?)\n---[ \t]*(?:\n|$)/s.exec(text) ?? [];
  if (!whole || !yaml) return { body: text };
  const body = text.slice(whole.length);
  if (!/^id:/im.test(yaml)) return { body };
  // Backlog.md takes a bare @name, which YAML does not.
  const quoted = yaml.replace(/^(assignee|reporter):.*(\n\s+-.*)*/gm, (people) => people.replaceAll("@", ""));
  return { fields: Fields.of(parseYaml(`\n${quoted}`, name, () => true)[0]?.value, name), body };
}

function markdownPlan(file: PlanFile): Plan {
  const { fields, body } = frontMatterOf(file);
  if (fields && isBacklog(fields)) return { tasks: [backlogTask(fields, body)], skipped: [], isOfFiles: true };
  const outline = outlineOf(body);
  if (outline.sections.every(({ blocks, depth }) => blocks.length === 0 && depth < 2))
    return { tasks: [], skipped: [], isBlank: true };
  const plan = headed(outline) ?? listPlan(outline, file.name);
  const keys = plan.tasks.flatMap((task) => task.keys);
  const stated = outline.sections
    .filter(({ under }) => under.some((heading) => /^\W*(\w+ )?dependenc/i.test(heading)))
    .flatMap((section) => orderStatedIn(textOf(section), keys));
  const earlierThan = ({ keys }: Task) =>
    stated.filter(({ later }) => keys.includes(later)).map(({ earlier }) => earlier);
  return {
    ...plan,
    tasks: plan.tasks.map((task) => ({ ...task, follows: [...(task.follows ?? []), ...earlierThan(task)] })),
  };
}

/** The bullets of a design or a README are not tasks, except under a heading that says so. */
function tasksOfDocument(outline: Outline, name: string): Outline {
  const blocks = outline.sections.flatMap((section) => section.blocks);
  const sizeOf = (isList: boolean) =>
    blocks.reduce((sum, { token, items }) => sum + (items.length > 0 === isList ? token.raw.length : 0), 0);
  if (sizeOf(false) < Math.max(1000, sizeOf(true) / 2)) return outline;
  const sections = outline.sections
    .filter(({ heading }) => TASKS_HEADING.test(heading))
    .flatMap((section) => [section, ...sectionsUnder(outline, section)]);
  if (sections.length > 0) return { ...outline, sections: [...new Set(sections)] };
  throw badInput(
    "bad-file",
    `${name} reads as a document, whose bullets may not be tasks`,
    'give each task a box, as "- [ ] Parse dates", or put them under a heading "Tasks"',
  );
}

function listPlan(outline: Outline, name: string): Plan {
  if (outline.sections.flatMap(itemsOf).length === 0) throw noTasksIn(name);
  const list = listed(outline.hasBoxes ? outline : tasksOfDocument(outline, name));
  const ordered = isSpecKit(list.tasks) ? inPhases : isKiro(list.tasks) ? inWaves : undefined;
  if (!ordered) return list;
  // These tools write one plan a feature, and end each with much the same tasks.
  const tasks = ordered(list.tasks, outline).map((task) => ({ ...task, ...knownInPlan(outline.title, task.source) }));
  // They also write pages of advice as bullets, which nobody would take for tasks.
  const advice = new Set(
    outline.sections
      .map(itemsOf)
      .flatMap((items) => (items.some(({ hasBox }) => hasBox) ? [] : items.map(({ title }) => title))),
  );
  return { tasks, skipped: list.skipped.filter(({ title }) => !outline.hasBoxes || !advice.has(title)) };
}

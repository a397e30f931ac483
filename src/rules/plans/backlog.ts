// Backlog.md keeps each task in a file of its own, with its fields in front matter.

import { expectInLabels, expectInTitle } from "../claims/expect.js";
import { type Fields, priorityIn, standingOf } from "./fields.js";
import { itemsOf, outlineOf, sectionsUnder, withInner } from "./outline.js";
import { paragraphs, sourceOfId, type Task } from "./task.js";

export const isBacklog = (fields: Fields): boolean =>
  ["id", "title", "status"].every((name) => fields.values(name).length > 0);

export function backlogTask(fields: Fields, body: string): Task {
  const [id = "", title] = [fields.word("id"), fields.title("title")];
  const outline = outlineOf(body);
  const criteria = outline.sections
    .filter(({ heading }) => /^acceptance criteria/i.test(heading))
    .flatMap((section) => [section, ...sectionsUnder(outline, section)]);
  const open = withInner(criteria.flatMap(itemsOf)).filter(({ box, title }) => box === "open" && title);
  const rows = new Map(open.map((item) => [item.title.replace(/^#\d+ /, ""), item.formerSource]));
  const after = fields.list("dependencies");
  return {
    title,
    description: paragraphs(body.replace(/^<!-- [A-Z_:]+ -->\n?/gm, "").trim(), `Task ${id}`),
    items: [...rows.keys()],
    ...priorityIn(fields.word("priority")),
    expect: expectInTitle(title) ?? expectInLabels([...fields.list("labels"), ...fields.list("type")]),
    standing: standingOf(fields.word("status"), after.length > 0),
    source: sourceOfId(id),
    knownBy: "id",
    formerly: { rows },
    // A project may have changed its prefix since a dependency was written.
    keys: [id, id.replace(/^[a-z]+-/i, "task-")],
    after,
    parent: fields.word("parenttaskid", "parent"),
  };
}

// A tracker's issues: what `gh issue list --json` prints, and others' exports as JSON, YAML or CSV.

import { digestOf } from "../../records/record.js";
import { isObject } from "../../records/validate.js";
import { fold } from "../../text/plain.js";
import { expectInLabels, expectInTitle } from "../claims/expect.js";
import { Fields, priorityIn, standingOf } from "./fields.js";
import { DONE, knownInPlan, labelled, oneLine, paragraphs, type Standing, sourceOfId, type Task } from "./task.js";

export const COLUMNS = {
  title: ["title", "summary", "subject", "taskname", "cardname", "name", "task", "issue"],
  id: ["issuekey", "key", "identifier", "id", "issueid", "taskid", "cardid", "#"],
  status: ["status", "state", "listname"],
  done: ["done", "completed", "closed", "passes", "completedat", "canceled", "cancelled", "archived", "resolved"],
  description: ["description", "body", "carddescription", "desc", "details", "notes"],
  priority: ["priority"],
  labels: ["labels", "tags"],
  type: ["issuetype", "workitemtype", "type", "tracker"],
  after: ["dependencies", "dependson", "blockedby", "blockedbydependencies", "inwardissuelinkblocks"],
  before: ["blocks", "blocking", "blockingdependencies", "outwardissuelinkblocks"],
  parent: ["parentkey", "parent", "parentid", "parentissue", "customfieldepiclink"],
  criteria: ["acceptancecriteria", "customfieldacceptancecriteria"],
};

/** Jira's API keeps all but the key under `fields`. */
export const issuesIn = (values: unknown[], file: string): Task[] =>
  values.map((value, at) =>
    issueOf(
      Fields.of(
        isObject(value) && isObject(value.fields) ? { ...value, ...value.fields } : value,
        `${file}: issue ${at + 1}`,
      ),
    ),
  );

export function issueOf(fields: Fields): Task {
  const title = fields.title(...COLUMNS.title);
  const url = fields.word("htmlurl", "weburl", "url");
  // Whichever fields are asked for next time, a forge's issue is known by its number.
  const number = Number(fields.word("number", "iid") ?? /\/issues\/(\d+)$/.exec(url ?? "")?.[1]) || undefined;
  const id = fields.word(...COLUMNS.id);
  const labels = fields.list(...COLUMNS.labels);
  const type = fields.word(...COLUMNS.type) ?? "";
  const after = fields.list(...COLUMNS.after);
  const criteria = fields.text(...COLUMNS.criteria);
  const rows = fields.values(...COLUMNS.criteria).length > 1 ? fields.words(...COLUMNS.criteria) : [];
  const subtasks = fields.values("subtasks").map((value) => (isObject(value) ? value : { title: value }));
  const parts = issuesIn(
    subtasks.filter(({ fields }) => !fields),
    `"${title}"`,
  ).filter(({ standing }) => standing.is === "open");
  return {
    title,
    description: paragraphs(
      fields.text(...COLUMNS.description),
      fields.text("details") !== fields.text(...COLUMNS.description) && labelled("Details", fields.text("details")),
      rows.length === 0 && labelled("Acceptance criteria", criteria),
      ...parts.map((part) => labelled(part.title, part.description)),
      url ?? ((number ?? id) ? `Issue ${number ?? id}` : undefined),
    ),
    items: [...rows.map(oneLine), ...parts.map((part) => part.title)],
    ...priorityIn(fields.word(...COLUMNS.priority), labels),
    expect: expectInTitle(title) ?? expectInLabels([...labels, type]),
    standing: standingIn(fields, after.length > 0),
    ...identityOf(number, id, title),
    formerly: number ? undefined : { task: digestOf(fold(title)) },
    keys: [String(number ?? ""), ...COLUMNS.id.flatMap((name) => fields.words(name)), title],
    after,
    // Our own requests, and some trackers, say `blocking: true`.
    before: fields.list(...COLUMNS.before).filter((key) => !/^(true|false)$/i.test(key)),
    parent: fields.word(...COLUMNS.parent),
    isEpic: /^epic$/i.test(type),
  };
}

/** An id such as SHOP-7 is a tracker's. A bare number may be no more than the row's place in the file. */
function identityOf(number: number | undefined, id = "", title: string): Pick<Task, "source" | "knownBy"> {
  if (number) return { source: digestOf(number), knownBy: "id" };
  return /^\d{0,4}$/.test(id) ? knownInPlan(id, title) : { source: sourceOfId(id), knownBy: "id" };
}

function standingIn(fields: Fields, waits: boolean): Standing {
  const standing = standingOf(fields.word(...COLUMNS.status), waits);
  // These hold "true", a tick or the date on which it happened.
  const marks = COLUMNS.done.flatMap((name) => fields.words(name));
  if (marks.some((mark) => !/^(false|no?|0|-|none|null|☐)$/i.test(mark))) return DONE;
  // A Jira project names its own statuses, and sorts each into one of three categories.
  const [status] = fields.values("status");
  const category =
    Fields.of(isObject(status) ? status : {}, "status").word("statuscategory") ?? fields.word("statuscategory");
  const broadly = category === undefined ? undefined : standingOf(category);
  return broadly && (standing.is === "unclear" || broadly.is === "done") ? broadly : standing;
}

// The `issues.jsonl` of beads, or what `bd list --json` prints.

import { digestOf } from "../../records/record.js";
import { isObject } from "../../records/validate.js";
import { fold } from "../../text/plain.js";
import { expectInLabels, expectInTitle } from "../claims/expect.js";
import { Fields, priorityIn, standingOf } from "./fields.js";
import { labelled, paragraphs, sourceOfId, type Task } from "./task.js";

/** beads also keeps its agents' mail and its own workings as issues. */
const NOT_WORK = /^(message|agent|role|rig|gate|event|molecule|convoy|merge-request|slot)$/;

const isBead = (value: unknown): boolean =>
  isObject(value) &&
  typeof value.id === "string" &&
  (typeof value.issue_type === "string" ||
    [value.dependencies].flat().some((link) => isObject(link) && "depends_on_id" in link));

export function beadsTasks(values: unknown[], file: string): Task[] | undefined {
  if (!values.some(isBead)) return undefined;
  return values.flatMap((value, at) => {
    if (isObject(value) && (value._type ?? "issue") !== "issue") return [];
    const where = `${file}: issue ${at + 1}`;
    const fields = Fields.of(value, where);
    const [title, type = ""] = [fields.title("title"), fields.word("issuetype")];
    const id = fields.word("id") ?? title;
    const links = fields.values("dependencies").map((link) => Fields.of(isObject(link) ? link : { id: link }, where));
    // Its other kinds of link, such as `related` and `discovered-from`, hold nothing up.
    const linked = (kind: string) =>
      links
        .filter((link) => (link.word("type", "dependencytype") ?? "blocks") === kind)
        .flatMap((link) => link.words("dependsonid", "id"));
    const after = linked("blocks");
    const standing = standingOf(fields.word("status"), after.length > 0);
    const isWork = !NOT_WORK.test(type) && fields.word("istemplate") !== "true";
    return {
      title,
      description: paragraphs(
        fields.text("description"),
        labelled("Design", fields.text("design")),
        labelled("Acceptance criteria", fields.text("acceptancecriteria")),
        labelled("Notes", fields.text("notes")),
        `Issue ${id}`,
      ),
      items: [],
      ...priorityIn(fields.word("priority")),
      expect: expectInTitle(title) ?? expectInLabels([...fields.list("labels"), type]),
      standing: isWork || standing.is === "done" ? standing : { is: "held", why: "beads does not count it as work" },
      source: sourceOfId(id),
      knownBy: "id",
      formerly: { task: digestOf(fold(title)) },
      keys: [id],
      after,
      parent: linked("parent-child")[0],
      isEpic: type === "epic",
    } satisfies Task;
  });
}

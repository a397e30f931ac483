// `prd.json`, as Ralph loops keep it: stories that each say whether they pass.

import { digestOf } from "../../records/record.js";
import { isObject } from "../../records/validate.js";
import { fold } from "../../text/plain.js";
import { expectInTitle } from "../claims/expect.js";
import { Fields, priorityIn, standingOf } from "./fields.js";
import { DONE, knownInPlan, labelled, oneLine, paragraphs, type Task } from "./task.js";
import { COLUMNS } from "./tracker.js";

export function prdTasks(value: unknown, file: string): Task[] | undefined {
  const top = Fields.of(isObject(value) ? value : { features: value }, file);
  const listed = top.values("userstories", "stories", "features");
  const isPrd = isObject(value) && ["userStories", "user_stories", "stories"].some((key) => Array.isArray(value[key]));
  if (!isPrd && !listed.some((story) => isObject(story) && "passes" in story)) return undefined;
  return listed.map((story, at) => {
    const fields = Fields.of(story, `${file}: story ${at + 1}`);
    const title = fields.title("title", "name", "description");
    const [id = "", description] = [fields.word("id"), fields.text("description")];
    const after = fields.list(...COLUMNS.after);
    return {
      title,
      description: paragraphs(
        oneLine(description) !== title && description,
        labelled("Steps", fields.text("steps")),
        labelled("Notes", fields.text("notes")),
        labelled(id ? `Story ${id} of` : "A story of", top.text("description", "project")),
      ),
      items: fields.words("acceptancecriteria", "acceptance").map(oneLine),
      ...priorityIn(fields.word("priority")),
      expect: expectInTitle(title),
      standing: /^true$/i.test(fields.word("passes") ?? "")
        ? DONE
        : standingOf(fields.word("status"), after.length > 0),
      // The next feature's file takes this one's place, and numbers its stories from 1 again.
      ...knownInPlan(`${top.word("branchname") ?? ""} ${id}`, title),
      formerly: { task: digestOf(fold(title)) },
      keys: [id],
      after,
    };
  });
}

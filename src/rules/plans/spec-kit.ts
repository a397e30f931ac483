// spec-kit's `tasks.md`: tasks such as "T012 [P] [US1] …", in phases, of which some are user stories with a priority.

import { groupBy } from "../memo.js";
import type { ListedTask } from "./list.js";
import type { Outline } from "./outline.js";

const PHASE = /^\W*phase\b/i;
const isNumbered = ({ words }: ListedTask): boolean => /^\W*T(\d{3}|XXX)/.test(words);

export const isSpecKit = (tasks: ListedTask[]): boolean => tasks.some(isNumbered);

export function inPhases(listed: ListedTask[], { sections }: Outline): ListedTask[] {
  // Its template ends with a checklist for whoever writes the plan.
  const tasks = listed.map((task) =>
    !isNumbered(task) && task.standing.is === "open" && task.under.some((heading) => /checklist/i.test(heading))
      ? { ...task, standing: { is: "held", why: "it checks the plan, and has no number" } as const }
      : task,
  );
  const phases = [...groupBy(tasks, ({ under }) => under.find((heading) => PHASE.test(heading)) ?? "")].map(
    ([heading, members]) => ({
      heading,
      members,
      isStory: /user story|\bUS\d/i.test(heading),
      priority: /\b(?:Priority: *|\()P(\d)\b/i.exec(heading)?.[1],
    }),
  );
  const statesOrder = sections.some(({ heading }) => /^\W*phase dependencies/i.test(heading));
  const placed = new Map<ListedTask, ListedTask>();
  // The template's rule is that stories go on side by side, and that any other phase waits for all that is before it.
  let [groundwork, stories]: [string[], string[]] = [[], []];
  for (const [at, { heading, members, isStory }] of phases.entries()) {
    if (!heading) continue;
    // Groundwork is as urgent as the story that it leads to.
    const { priority } =
      phases.slice(at).find((each) => each.priority) ?? phases.findLast((each) => each.priority) ?? {};
    const follows = !statesOrder ? [] : isStory || stories.length === 0 ? groundwork : stories;
    for (const task of members)
      placed.set(task, { ...task, follows, priority: priority ? Number(priority) : undefined });
    const open = members.filter(({ standing }) => standing.is === "open").flatMap(({ keys }) => keys.slice(0, 1));
    if (isStory) stories = [...stories, ...open];
    else if (open.length > 0) [groundwork, stories] = [open, []];
  }
  return tasks.map((task) => placed.get(task) ?? task);
}

// Works out what each of a plan's open tasks waits for.

import { badInput } from "../../errors.js";
import { clip, fold } from "../../text/plain.js";
import { append, groupBy } from "../memo.js";
import { type Plan, paragraphs, type Task } from "./task.js";

export interface OrderedPlan extends Plan {
  /** The open tasks, each after those that it waits for. `outside` are keys that no task of the plan has. */
  steps: { task: Task; after: Task[]; outside: string[] }[];
}

/** For each task, those that it waits for, and whether the plan says so of that very task. */
type Waits = Map<Task, Map<Task, boolean>>;

const isOpen = ({ standing }: Task): boolean => standing.is === "open";
const keyOf = (key: string): string => fold(key).replace(/^#/, "");
const named = ({ title }: Task): string => `"${clip(title, 60)}"`;

export function orderOf(plan: Plan): OrderedPlan {
  const skipped = [...plan.skipped];
  const tasks = [...groupBy(plan.tasks, ({ source }) => source).values()].flatMap((twins) => {
    const open = twins.filter(isOpen);
    if (open[1]) skipped.push({ title: open[1].title, why: "it is listed twice, and the two are joined" });
    const [first = twins[0]] = open;
    return first ? joined(first, open, twins) : [];
  });
  const place = new Map(tasks.map((task, at) => [task, at]));
  const byKey = new Map<string, Task[]>();
  for (const task of tasks) for (const key of task.keys) if (key) append(byKey, keyOf(key), task);
  // A list may number each of its sections from 1, and then a key means the nearest task above.
  const find = (key: string, from: Task): Task | undefined => {
    const holders = byKey.get(keyOf(key));
    return holders?.findLast((each) => (place.get(each) ?? 0) <= (place.get(from) ?? 0)) ?? holders?.[0];
  };

  const waits: Waits = new Map(tasks.filter(isOpen).map((task) => [task, new Map()]));
  const wait = (later: Task | undefined, earlier: Task | undefined, isStated: boolean) => {
    if (!later || !earlier || later === earlier || earlier.standing.is === "done") return;
    if (isStated || isOpen(earlier))
      waits.get(later)?.set(earlier, isStated || waits.get(later)?.get(earlier) === true);
  };
  for (const task of tasks) {
    for (const key of task.after) wait(task, find(key, task), true);
    for (const key of task.before ?? []) wait(find(key, task), task, true);
    for (const key of task.follows ?? []) wait(task, find(key, task), false);
  }
  const epics = new Set<Task>();
  for (const [parent, children] of groupBy(tasks, (task) => (task.parent ? find(task.parent, task) : undefined))) {
    if (!parent) continue;
    if (parent.isEpic) epics.add(parent);
    const blockers = [...(waits.get(parent) ?? [])].filter(([blocker]) => !children.includes(blocker));
    for (const child of children) {
      if (parent.isEpic) waits.get(child)?.delete(parent);
      for (const [blocker] of blockers) wait(child, blocker, false);
      wait(parent, child, false);
    }
  }

  const steps = new Map<Task, OrderedPlan["steps"][number]>();
  for (const task of sorted(waits)) {
    const earlier = [...(waits.get(task) ?? [])];
    const [held] = earlier.find(([each, isStated]) => isStated && !steps.has(each)) ?? [];
    // Whatever waits for an epic waits for its tasks.
    const after = earlier.flatMap(([each]) =>
      epics.has(each) ? (steps.get(each)?.after ?? []) : steps.has(each) ? each : [],
    );
    if (held) task.standing = { is: "held", why: `it depends on ${named(held)}, which is left out` };
    else steps.set(task, { task, after: [...new Set(after)], outside: task.after.filter((key) => !find(key, task)) });
  }
  for (const epic of [...epics].filter(isOpen))
    epic.standing = { is: "held", why: "it is an epic, which its tasks make up" };
  return { ...plan, tasks, skipped, steps: [...steps.values()].filter(({ task }) => isOpen(task)) };
}

const joined = (first: Task, open: Task[], twins: Task[]): Task => ({
  ...first,
  description: paragraphs(...new Set(open.map(({ description }) => description))),
  items: [...new Map(open.flatMap(({ items }) => items).map((row) => [fold(row), row])).values()],
  keys: twins.flatMap(({ keys }) => keys),
  after: open.flatMap(({ after }) => after),
});

/** Breaks a circle at a link that only the plan's structure implies, and refuses one that the plan states. */
function sorted(waits: Waits): Set<Task> {
  const done = new Set<Task>();
  for (const start of waits.keys()) {
    const path = done.has(start) ? [] : [start];
    const onPath = new Set(path);
    const leave = (from: number) => {
      for (const task of path.splice(from)) onPath.delete(task);
    };
    for (let task = path.at(-1); task; task = path.at(-1)) {
      const next = [...(waits.get(task)?.keys() ?? [])].find((each) => waits.has(each) && !done.has(each));
      if (!next) {
        done.add(task);
        leave(-1);
      } else if (!onPath.has(next)) {
        path.push(next);
        onPath.add(next);
      } else {
        const circle = path.slice(path.indexOf(next));
        const links = circle.map((later, at) => ({ later, earlier: circle[at + 1] ?? next }));
        const weak = links.findLast(({ later, earlier }) => !waits.get(later)?.get(earlier));
        if (!weak) {
          const names = clip([...circle, next].map(named).join(" after "), 600);
          throw badInput(
            "bad-file",
            `tasks depend on each other in a circle: ${names}`,
            "take one of those dependencies out",
          );
        }
        waits.get(weak.later)?.delete(weak.earlier);
        leave(path.indexOf(weak.later) + 1);
      }
    }
  }
  return done;
}

// A plan with a heading for each task, such as "### Task 2: Shipping". All that is under the heading describes it.

import { expectInTitle } from "../claims/expect.js";
import { priorityIn, standingOf } from "./fields.js";
import { dependenciesIn, keyIn, withoutKey } from "./mentions.js";
import {
  FINISHED,
  itemsOf,
  type Outline,
  pathOf,
  type Section,
  sectionsUnder,
  TASKS_HEADING,
  textOf,
  withInner,
} from "./outline.js";
import { DONE, knownInPlan, LISTED_UNDER, labelled, OPEN, type Plan, paragraphs, type Task } from "./task.js";

const MARKS = /^(\[[ x-]\]|~~|[^\p{L}\p{N}[])*/iu;
const TASK = /^(task *#?[A-Z]{0,2}-?\d|T\d+\b|(US|TASK)-\d|task *:)/i;
const STEP = /^(step|story) *#?\d/i;
const TICKED = /^\[x\]|^~~.*~~$|[✅✔✓]|[([](done|completed?)[)\]]\W*$|[-–—] *(DONE|COMPLETED?)\W*$/iu;
const CRITERIA = /criteria|checklist|verification|definition of done/i;
const FRAME =
  /^[\W\d]*(overview|introduction|summary|goals?|non-goals|context|background|architecture|design|approach|scope|out of scope|assumptions|risks|notes?|references|dependencies|open questions|verification)\W*$/i;

const wordsOf = ({ heading }: Section): string =>
  heading
    .replace(MARKS, "")
    .replace(/[*~]+$/, "")
    .replaceAll("**", "");

function taskSections(outline: Outline): Section[] {
  const { sections, hasBoxes } = outline;
  const named = sections.filter((each) => TASK.test(wordsOf(each)) || /^\[[ x-]\] /i.test(each.heading));
  if (named.length > 0) return named;
  // Under any other heading, boxes are the tasks, unless they only say when the whole plan is done.
  const boxed = sections.filter((each) => itemsOf(each).some(({ hasBox }) => hasBox));
  if (boxed.some(({ under }) => !CRITERIA.test(under[0] ?? ""))) return [];
  const steps = sections.filter((each) => STEP.test(wordsOf(each)));
  if (steps.length > 0) return steps;
  const listing = sections.findLast(({ heading }) => TASKS_HEADING.test(heading));
  const top = listing ?? sections.find(({ heading }) => !hasBoxes && /\b(plan|tasks|to-?do|backlog)\b/i.test(heading));
  const below = top ? sectionsUnder(outline, top) : [];
  const plain = below.filter(
    ({ depth, heading }) => depth === below[0]?.depth && !FRAME.test(heading) && !FINISHED.test(heading),
  );
  const isDescribed = plain.every(({ blocks }) => blocks[0] && blocks[0].items.length === 0);
  const hasLists = plain.some((each) => [each, ...sectionsUnder(outline, each)].flatMap(itemsOf).length > 0);
  return !hasLists || (isDescribed && plain.every(({ heading }) => keyIn(heading))) ? plain : [];
}

export function headed(outline: Outline): Plan | undefined {
  const inside = new Set<Section>();
  const found = taskSections(outline).flatMap((section) => {
    if (inside.has(section)) return [];
    const parts = [section, ...sectionsUnder(outline, section)];
    for (const part of parts) inside.add(part);
    return [{ section, parts }];
  });
  const [first] = found;
  const strays = withInner(outline.sections.filter((each) => !inside.has(each)).flatMap(itemsOf)).filter(
    ({ box }) => box,
  );
  // A list that merely has a heading such as "Step 1" in its notes is still a list.
  const hasOwnBoxes = found.some(({ parts }) => parts.flatMap(itemsOf).some(({ hasBox }) => hasBox));
  if (!first || (!hasOwnBoxes && strays.filter(({ title }) => keyIn(title)).length > found.length)) return undefined;

  const keys = found.flatMap(({ section }) => keyIn(wordsOf(section)) ?? []);
  const preamble = outline.sections
    .slice(0, outline.sections.indexOf(first.section))
    .filter(({ depth, heading }) => depth <= 1 || FRAME.test(heading) || /constraints/i.test(heading));
  const background = paragraphs(...preamble.map(textOf));
  const hidden = found
    .flatMap(({ parts }) => headingsInCode(parts))
    .filter((words) => !keys.includes(keyIn(words) ?? ""));
  return {
    tasks: found.map(({ section, parts }) => taskOf(section, parts, { title: outline.title, background, keys })),
    skipped: [
      ...strays
        .filter(({ box }) => box === "open")
        .map(({ title }) => ({ title, why: "it is under no task's heading" })),
      ...hidden.map((title) => ({ title, why: "it is inside a block of code, whose fence may be left open" })),
    ],
  };
}

const headingsInCode = (parts: Section[]): string[] =>
  parts
    .flatMap(({ blocks }) =>
      blocks.filter(({ token }) => token.type === "code" && !/^m(arkdown|d)\b/.test(token.lang ?? "")),
    )
    .flatMap(({ token }) => token.raw.match(/(?<=^#{2,4} )Task \d+:.*/gm) ?? []);

function taskOf(
  section: Section,
  parts: Section[],
  plan: { title: string; background?: string; keys: string[] },
): Task {
  const words = wordsOf(section);
  const under = section.under.slice(0, -1);
  const text = paragraphs(
    ...parts.flatMap((part) => [part !== section && `${"#".repeat(part.depth)} ${part.heading}`, textOf(part)]),
  );
  const prose = textOf({ ...section, blocks: section.blocks.filter(({ token }) => token.type !== "code") });
  const field = (name: string) => new RegExp(`^[-* ]*${name}[*: ]*:[* ]*(.+)`, "im").exec(prose)?.[1];
  const boxes = withInner(parts.flatMap(itemsOf)).filter(({ box, isOptional }) => box && !isOptional);
  const open = boxes.filter(({ box, title }) => box !== "ticked" && title);
  const rows = new Map(open.map(({ title, formerSource }) => [title.replaceAll("**", ""), formerSource]));
  // Inside a task, "Step 2" is one of its own steps.
  const mentions = `${words}\n${text ?? ""}`.replace(/\bsteps? *(?=\d)/gi, (step) =>
    STEP.test(words) ? step : "its ",
  );
  const after = dependenciesIn(mentions, plan.keys);
  const stated = standingOf(field("status")?.replace(/[(,.].*/, ""), after.length > 0);
  const isDone = TICKED.test(section.heading) || under.some((heading) => FINISHED.test(heading));
  return {
    title: words,
    description: paragraphs(
      text,
      labelled(plan.title || "The plan", plan.background),
      under.length > 0 && LISTED_UNDER + pathOf(under),
    ),
    items: [...rows.keys()],
    ...priorityIn(field("priority")),
    expect: expectInTitle(withoutKey(words)),
    standing:
      isDone || (boxes.length > 0 && open.length === 0)
        ? DONE
        : boxes.length > 0 && stated.is === "unclear"
          ? OPEN
          : stated,
    ...knownInPlan(plan.title, pathOf([...under, words])),
    words,
    formerly: { rows },
    keys: [keyIn(words) ?? ""],
    after,
  };
}

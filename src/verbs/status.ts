import { mergesFor } from "../morning/night.js";
import { outlookOf } from "../morning/outlook.js";
import { entityLabel } from "../render/facts.js";
import { bold, dim, yellow } from "../render/style.js";
import { NIGHT_SECTIONS, onceEach, SECTIONS, type Status, type StatusItem, statusOf } from "../rules/health/attention.js";
import { costOfAll } from "../rules/health/night.js";
import { costText } from "../rules/requests/budget.js";
import { withChanged } from "../session/facts/read.js";
import { listOf, plain, shellWord, shortId } from "../text/plain.js";
import { parseWhen, relative } from "../text/time.js";
import { count, type Given, text } from "./define/options.js";
import { type View, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";

const takes = {
  since: text("when", "also list what has landed since then and is merged already, such as 12h or 18:00"),
  limit: count("n", "list at most this many in each section", { short: "n" }),
};
type StatusOptions = Given<typeof takes>;

/** Without a session, as for a remote ledger, no fact is stale for its paths. */
async function look({ world, session }: View, { limit, since }: StatusOptions) {
  const from = since === undefined ? undefined : parseWhen(since, world.now, "past").toISOString();
  const outlook = await outlookOf(session, world);
  return withChanged(session, (changed) => statusOf(world, limit, changed, from, outlook));
}

export const status = inClone(look);

const forFirst = (verb: string, flags = "") => ({ id }: StatusItem) => `${verb} ${shortId(id)}${flags}`;
const blame = ({ id }: StatusItem) => `blame ${id.startsWith("-") ? "-- " : ""}${plain(shellWord(id))}`;

/** A heading's command is made for its first item, so that it can be pasted. */
const HEADINGS: Record<keyof Status, [heading: string, command: (first: StatusItem) => string]> = {
  running: ["Running", forFirst("show", " --follow")],
  landed: ["Landed", forFirst("review")],
  waiting: ["Not landed: needs a person", () => "review"],
  unfinished: ["For the next run", forFirst("show")],
  leftOut: ["Left out", forFirst("review")],
  stuck: ["Stuck", () => "health"],
  approval: ["Waiting for approval", forFirst("approve")],
  review: ["Waiting for a review", forFirst("review")],
  failed: ["Failed claims", forFirst("show")],
  flaky: ["Flaky claims", forFirst("review")],
  blocked: ["Blocked", forFirst("show")],
  pending: ["Waiting for a verdict", () => "verify"],
  untested: ["Passed without a test, in the last day", forFirst("show")],
  requests: ["Open requests", forFirst("show")],
  contested: ["Contested facts", blame],
  stale: ["Stale facts", blame],
};

const SCREEN_LINES = 36;
const UNDER_ID = " ".repeat(16);

const isOfNight = (name: string): boolean => NIGHT_SECTIONS.some((each) => each === name);

/** The more sections there are, the fewer items each gets. */
function onOneScreen(status: Status): Status {
  const used = SECTIONS.filter((name) => status[name].count > 0).length;
  const each = Math.max(Math.floor(SCREEN_LINES / Math.max(used, 1)) - 2, 1);
  const cut = SECTIONS.filter((name) => !isOfNight(name)).map((name) => [
    name,
    { ...status[name], items: status[name].items.slice(0, each) },
  ]);
  return { ...status, ...Object.fromEntries(cut) };
}

function sectionLines(status: Status, name: keyof Status, now: Date): string[] {
  const { count, items } = status[name];
  const [heading, commandFor] = HEADINGS[name];
  if (count === 0) return [];
  const where = listOf([...new Set(items.flatMap(({ into }) => (into ? plain(into) : [])))]);
  const label = name === "contested" || name === "stale" ? entityLabel : shortId;
  const shown = items.length < count ? `${items.length} of ${count}` : count;
  const merges = mergesFor(items.map(({ into, taken }) => ({ into, isTaken: taken })));
  return [
    "",
    `${bold(`${heading}${where && ` on ${where}`} (${shown})`)}${items[0] ? `  ${dim(`git loop ${commandFor(items[0])}`)}` : ""}`,
    ...items.flatMap(({ id, at, text, command, checked = [] }) => [
      `  ${yellow(label(id))}  ${plain(text.replace(/\s*\n\s*/g, " "))} ${dim(`[${relative(at, now)}]`)}`,
      ...checked.map((line) => dim(UNDER_ID + plain(line.replace(/\s*\n\s*/g, " ")))),
      ...(command && name !== "unfinished" ? [UNDER_ID + command] : []),
    ]),
    ...merges.map((merge) => `  ${dim("to take it:".padEnd(14))}${plain(merge)}`),
  ];
}

function statusLines(status: Status, since: string | undefined, now: Date): string[] {
  const cost = costOfAll(NIGHT_SECTIONS.map((name) => status[name]));
  const isCalm = SECTIONS.every((name) => name === "landed" || name === "running" || status[name].count === 0);
  return [
    ...(since !== undefined && status.landed.count === 0 ? ["", "nothing has landed in that time"] : []),
    ...SECTIONS.flatMap((name) => sectionLines(status, name, now)),
    ...(isCalm ? ["", "nothing needs attention"] : []),
    ...(cost > 0 ? ["", `cost: ${costText(cost)}`] : []),
  ].slice(1);
}

export default verb({
  name: "status",
  summary: "show what is running, what has landed, and what needs a person",
  details:
    "Landed work is listed until the default branch has it. Then comes what is stuck, failed, blocked or waiting, and " +
    "the facts that are contested or stale. It always exits 0: see health.",
  takes,
  examples: ["status", "status --since 12h"],
  look,
  text: (result, { limit, since }, now) =>
    statusLines(limit === undefined ? onOneScreen(onceEach(result)) : onceEach(result), since, now),
  mcp: false,
});

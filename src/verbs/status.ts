import { mergesFor } from "../morning/night.js";
import { outlookOf } from "../morning/outlook.js";
import { entityLabel } from "../render/facts.js";
import { bold, dim, onOneLine, yellow } from "../render/style.js";
import {
  HEADINGS,
  NIGHT_SECTIONS,
  SECTIONS,
  type Status,
  type StatusItem,
  statusWith,
} from "../rules/health/attention.js";
import { costOfAll, nightOf } from "../rules/health/night.js";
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
async function look({ world, session }: View, { limit, since }: StatusOptions, onceEach = false) {
  const from = since === undefined ? undefined : parseWhen(since, world.now, "past").toISOString();
  const night = nightOf(world, await outlookOf(session, world), from);
  return withChanged(session, (changed) => statusWith(world, night, { most: limit, changed, onceEach }));
}

export const status = inClone(look);

const forFirst =
  (verb: string, flags = "") =>
  ({ id }: StatusItem) =>
    `${verb} ${shortId(id)}${flags}`;
const blame = ({ id }: StatusItem) => `blame ${id.startsWith("-") ? "-- " : ""}${plain(shellWord(id))}`;

/** A heading's command is made for its first item, so that it can be pasted. */
const COMMANDS: Record<keyof Status, (first: StatusItem) => string> = {
  running: forFirst("show", " --follow"),
  landed: forFirst("review"),
  waiting: () => "review",
  unfinished: forFirst("show"),
  leftOut: forFirst("review"),
  ended: forFirst("show"),
  stuck: () => "health",
  approval: forFirst("approve"),
  review: forFirst("review"),
  failed: forFirst("show"),
  flaky: forFirst("review"),
  blocked: forFirst("show"),
  pending: () => "verify",
  untested: forFirst("show"),
  requests: forFirst("show"),
  contested: blame,
  stale: blame,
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

/** The command has a line to itself, so that it can be pasted whole. */
function remedyLines(hint: string, command: string): string[] {
  const when = hint.slice(0, -command.length).trim();
  return [...(when ? [dim(UNDER_ID + when)] : []), UNDER_ID + command];
}

function sectionLines(status: Status, name: keyof Status, now: Date): string[] {
  const { count, items } = status[name];
  if (count === 0) return [];
  const arePulls = name === "landed" && items.every(({ pr, taken }) => pr && !taken);
  const [heading, commandFor] = [arePulls ? "Pull requests, ready" : HEADINGS[name], COMMANDS[name]];
  const where = listOf([...new Set(items.flatMap(({ into }) => (into ? plain(into) : [])))]);
  const label = name === "contested" || name === "stale" ? entityLabel : shortId;
  const shown = items.length < count ? `${items.length} of ${count}` : count;
  const merges = mergesFor(items.map(({ into, taken }) => ({ into, isTaken: taken })));
  return [
    "",
    `${bold(`${heading}${where && ` on ${where}`} (${shown})`)}${items[0] ? `  ${dim(`git loop ${commandFor(items[0])}`)}` : ""}`,
    ...items.flatMap(({ id, at, text, hint = "", command, checked = [], pr }) => [
      `  ${yellow(label(id))}  ${onOneLine(text)} ${dim(`[${relative(at, now)}]`)}`,
      ...(pr ? [UNDER_ID + plain(pr.url)] : []),
      ...checked.map((line) => dim(UNDER_ID + onOneLine(line))),
      ...(command && name !== "unfinished" ? remedyLines(hint, command) : []),
    ]),
    ...merges.map((merge) => `  ${dim("to take it:".padEnd(14))}${plain(merge)}`),
  ];
}

function statusLines(status: Status, since: string | undefined, now: Date): string[] {
  const cost = costOfAll(NIGHT_SECTIONS.map((name) => status[name]));
  const isCalm = SECTIONS.every((name) => ["landed", "running", "ended"].includes(name) || status[name].count === 0);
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
  look: (view, given) => look(view, given),
  async command(call, given) {
    if (call.json) return undefined;
    const view = await call.view();
    const status = await look(view, given, true);
    const shown = given.limit === undefined ? onOneScreen(status) : status;
    return { json: status, text: () => statusLines(shown, given.since, view.world.now) };
  },
  mcp: false,
});

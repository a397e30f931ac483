import { entityLabel } from "../render/facts.js";
import { bold, dim, yellow } from "../render/style.js";
import { SECTIONS, type Status, statusOf } from "../rules/health/attention.js";
import { costText } from "../rules/requests/budget.js";
import { withChanged } from "../session/facts/read.js";
import { listOf, plain, shortId } from "../text/plain.js";
import { parseWhen, relative } from "../text/time.js";
import { count, type Given, text } from "./define/options.js";
import { type View, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";

const takes = {
  since: text("when", "also list what git loop run has landed since then, such as 12h or 18:00"),
  limit: count("n", "list at most this many in each section", { short: "n" }),
};
type StatusOptions = Given<typeof takes>;

/** Without a session, as for a remote ledger, no fact is stale for its paths. */
const look = ({ world, session }: View, { limit, since }: StatusOptions) =>
  withChanged(session, (changed) =>
    statusOf(
      world,
      limit,
      changed,
      since === undefined ? undefined : parseWhen(since, world.now, "past").toISOString(),
    ),
  );

export const status = inClone(look);

const HEADINGS: Record<keyof Status, [heading: string, command: string]> = {
  landed: ["Landed", "show ID"],
  waiting: ["Not landed: needs a person", "show ID"],
  leftOut: ["Left out", "land ID"],
  stuck: ["Stuck", "health"],
  approval: ["Waiting for approval", "approve ID"],
  review: ["Waiting for a review", "review ID"],
  failed: ["Failed claims", "show ID"],
  flaky: ["Flaky claims", "review ID"],
  blocked: ["Blocked", "show ID"],
  pending: ["Waiting for a verdict", "verify"],
  untested: ["Passed without a test, in the last day", "show ID"],
  requests: ["Open requests", "show ID"],
  contested: ["Contested facts", "blame ENTITY"],
  stale: ["Stale facts", "blame ENTITY"],
};

const SCREEN_LINES = 36;

/** The more sections there are, the fewer items each gets. */
function onOneScreen(status: Status): Status {
  const used = SECTIONS.filter((name) => status[name].count > 0).length;
  const each = Math.floor(SCREEN_LINES / Math.max(used, 1)) - 2;
  const cut = SECTIONS.filter((name) => name !== "waiting").map((name) => [
    name,
    { ...status[name], items: status[name].items.slice(0, each) },
  ]);
  return { ...status, ...Object.fromEntries(cut) };
}

/** A request that a run left is told of once, with its remedy. */
function withoutRepeats(status: Status): Status {
  const told = new Set(status.waiting.items.map(({ id }) => id));
  const rest = SECTIONS.filter((name) => name !== "waiting").map((name) => {
    const { count, items } = status[name];
    const kept = items.filter(({ id, request }) => !told.has(request ?? id));
    const isAllTold = kept.length === 0 && count <= told.size;
    return [name, { count: isAllTold ? 0 : count - items.length + kept.length, items: kept }];
  });
  return { ...status, ...Object.fromEntries(rest) };
}

function statusLines(status: Status, now: Date): string[] {
  const cost = (status.landed?.cost ?? 0) + (status.waiting.cost ?? 0);
  const lines = (["landed", ...SECTIONS] as const).flatMap((name) => {
    const { count, items } = status[name] ?? { count: 0, items: [] };
    const [heading, command] = HEADINGS[name];
    if (count === 0) return [];
    const where = listOf([...new Set(items.flatMap(({ into }) => (into ? plain(into) : [])))]);
    const label = name === "contested" || name === "stale" ? entityLabel : shortId;
    const shown = items.length < count ? `${items.length} of ${count}` : count;
    return [
      "",
      `${bold(`${heading}${where && ` on ${where}`} (${shown})`)}  ${dim(`git loop ${command}`)}`,
      ...items.flatMap(({ id, at, text, hint, checked = [] }) => [
        `  ${yellow(label(id))}  ${plain(text)} ${dim(`[${relative(at, now)}]`)}`,
        ...checked.map((line) => dim(`${" ".repeat(16)}${plain(line)}`)),
        ...(hint ? [`${" ".repeat(16)}${plain(hint)}`] : []),
      ]),
    ];
  });
  return [
    ...(status.landed?.count === 0 ? ["", "nothing has landed in that time"] : []),
    ...lines,
    ...(SECTIONS.every((name) => status[name].count === 0) ? ["", "nothing needs attention"] : []),
    ...(status.landed && cost > 0 ? ["", `cost: ${costText(cost)}`] : []),
  ].slice(1);
}

export default verb({
  name: "status",
  summary: "show what has landed, and what needs a person",
  details:
    "What is stuck, failed, blocked or waiting, and the facts that are contested or stale. It always exits 0: see " +
    "health.",
  takes,
  examples: ["status", "status --since 12h"],
  look,
  text: (result, { limit }, now) =>
    statusLines(limit === undefined ? onOneScreen(withoutRepeats(result)) : withoutRepeats(result), now),
  mcp: false,
});

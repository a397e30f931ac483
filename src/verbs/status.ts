import { entityLabel } from "../render/facts.js";
import { bold, dim, yellow } from "../render/style.js";
import { SECTIONS, type Status, statusOf } from "../rules/health/attention.js";
import { withChanged } from "../session/facts/read.js";
import { plain, shortId } from "../text/plain.js";
import { relative } from "../text/time.js";
import { count, type Given } from "./options.js";
import { type View, verb } from "./verb.js";
import { inClone } from "./view.js";

const takes = {
  limit: count("n", "list at most this many in each section", { short: "n" }),
};
type StatusOptions = Given<typeof takes>;

/** Without a session, as for a remote ledger, no fact is stale for its paths. */
const look = ({ world, session }: View, { limit }: StatusOptions) =>
  withChanged(session, (changed) => statusOf(world, limit, changed));

export const status = inClone(look);

const HEADINGS: Record<keyof Status, [heading: string, command: string]> = {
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
  const cut = SECTIONS.map((name) => [name, { ...status[name], items: status[name].items.slice(0, each) }]);
  return Object.fromEntries(cut);
}

function statusLines(status: Status, now: Date): string[] {
  const lines = SECTIONS.flatMap((name) => {
    const { count, items } = status[name];
    const [heading, command] = HEADINGS[name];
    if (count === 0) return [];
    const label = name === "contested" || name === "stale" ? entityLabel : shortId;
    const shown = items.length < count ? `${items.length} of ${count}` : count;
    return [
      "",
      `${bold(`${heading} (${shown})`)}  ${dim(`git loop ${command}`)}`,
      ...items.map(({ id, at, text }) => `  ${yellow(label(id))}  ${plain(text)} ${dim(`[${relative(at, now)}]`)}`),
    ];
  });
  return lines.length > 0 ? lines.slice(1) : ["nothing needs attention"];
}

export default verb({
  name: "status",
  summary: "show what needs a person",
  details:
    "What is stuck, failed, blocked or waiting, and the facts that are contested or stale. It always exits 0: see " +
    "health.",
  takes,
  examples: ["status"],
  look,
  text: (result, { limit }, now) => statusLines(limit === undefined ? onOneScreen(result) : result, now),
  mcp: false,
});

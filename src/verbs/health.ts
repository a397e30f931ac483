import { entityLabel } from "../render/facts.js";
import { red } from "../render/style.js";
import { type Backlog, type Health, healthOf } from "../rules/health/health.js";
import { read } from "../session/read.js";
import { plain, plural, shortId } from "../text/plain.js";
import { relative } from "../text/time.js";
import { count, flag, type Given } from "./define/options.js";
import { usageError, type View, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";

const takes = {
  limit: count("n", "list at most this many problems of each kind; 10 by default", { short: "n" }),
  escalate: flag("also record each new problem, and call health.notify"),
};
type HealthOptions = Given<typeof takes>;

async function look({ world, session }: View, { escalate, limit }: HealthOptions): Promise<Health> {
  if (!escalate) return healthOf(world, limit);
  if (!session) throw usageError("--escalate needs a clone", "health --remote URL");
  await (await import("../exchange/escalate.js")).escalate(session);
  return healthOf(await read(session), limit);
}

export const health = inClone(look);

function healthLines({ healthy, count, breaches, open }: Health, now: Date): string[] {
  const backlog = ({ count, oldest }: Backlog, noun: string, label = shortId) =>
    oldest ? [`${plural(count, noun)}; the oldest is ${label(oldest.id)}, from ${relative(oldest.at, now)}`] : [];
  return [
    healthy ? "healthy: nothing is stuck" : red(`stuck: ${plural(count, "breach", "breaches")}`),
    ...breaches.flatMap(({ breach, since, message, hint }) => [
      `  - ${breach} (${relative(since, now)}): ${plain(message)}`,
      `    hint: ${plain(hint)}`,
    ]),
    ...(count > breaches.length ? [`  and ${count - breaches.length} more: git loop health -n ${count}`] : []),
    ...backlog(open.requests, "open request"),
    ...backlog(open.claims, "pending claim"),
    ...backlog(open.contested, "contested fact", entityLabel),
  ];
}

export default verb({
  name: "health",
  summary: "check whether any work is stuck",
  details:
    "Lists each problem of the policy's health thresholds, with its remedy, and exits 1 if there is one, so that a " +
    "shell loop can halt. A request that is only waiting is not a problem. It writes nothing without --escalate; " +
    "sync and verify escalate by themselves.",
  takes,
  examples: ["health", "health --escalate"],
  look,
  text: (result, _, now) => healthLines(result, now),
  exit: ({ healthy }) => (healthy ? 0 : 1),
  mcp: false,
});

import type { Budget } from "../generated/types.js";
import { statedExpect } from "../rules/claims/expect.js";
import { costOf } from "../rules/requests/budget.js";
import { type ChecklistRow, ROW_LABELS, tallyOf } from "../rules/requests/checklist.js";
import { isQuestion, partsOf, type Request } from "../rules/requests/family.js";
import type { Event } from "../rules/requests/lease.js";
import {
  eventsWithin,
  hasPassed,
  type RequestState,
  requestState,
  requestStatus,
  statusAt,
} from "../rules/requests/state.js";
import { workBranchOf } from "../rules/run/branches.js";
import { checkedBy } from "../rules/run/judges.js";
import { remedyFor } from "../rules/run/remedy.js";
import { hasLanded, runStateOf } from "../rules/run/state.js";
import { spendingText } from "../rules/run/view.js";
import { statusWords } from "../rules/status/status.js";
import type { World } from "../rules/world.js";
import { clip, listOf, plain, plural, shortId } from "../text/plain.js";
import { relative } from "../text/time.js";
import { field } from "./record.js";
import { cyan, green, red } from "./style.js";

const EVENTS_SHOWN = 20;

/** The terms of a request and where it stands. In `full`, also its checklist, its parts and its history. */
export function requestLines(world: World, request: Request, full: boolean): string[] {
  const state = requestState(world, request);
  const rows = state.work.map(({ row }) => row);
  const { description, items = [] } = request.body;
  const terms = termsOf(world, state).flatMap(([label, text]) => field(label, text));
  if (!full) return [...terms, ...(items.length > 0 ? field("rows", tallyOf(rows)) : [])];
  // A lease that was only renewed is no news.
  const events = state.events.filter(
    ({ body }) => body.kind !== "progress" || body.text || body.cost || body.run || !body.unattended,
  );
  const history = [
    ...partsOf(world.records, request).flatMap((part) =>
      field(
        "part",
        `${shortId(part.id)} (${statusWords(requestStatus(world, part))}) to ${plain(part.body.to ?? "anyone")}: ${plain(clip(part.body.title, 80))}`,
      ),
    ),
    ...[...new Map(state.work.flatMap(({ tries }) => tries).map((each) => [each.id, each])).values()]
      .slice(-EVENTS_SHOWN)
      .flatMap(({ id, by, at, why }) =>
        field("attempt", `${shortId(id)} by ${by}, ${relative(at, world.now)}: ${why}`),
      ),
    ...(events.length > EVENTS_SHOWN ? [`(${plural(events.length - EVENTS_SHOWN, "earlier event")})`] : []),
    ...events
      .slice(-EVENTS_SHOWN)
      .flatMap((event) => field(event.body.run?.step ?? event.body.kind, eventText(event, world.now))),
  ];
  return [
    ...(description ? field("details", description) : []),
    ...terms,
    ...(rows.length > 0 ? ["", ...checklistLines(rows)] : []),
    ...(request.body.accept ?? []).flatMap(({ path, text }) =>
      text === undefined
        ? ["", ...field("must pass", `${path} (held out)`)]
        : ["", ...field("must pass", `${path}\n${text.trimEnd().replaceAll("\t", "    ")}`)],
    ),
    ...(history.length > 0 ? ["", ...history] : []),
  ];
}

function termsOf(world: World, state: RequestState): [label: string, text: string][] {
  const { now } = world;
  const { request, hold, dead, unapproved, waitsFor, answer, losers, live } = state;
  const { to = "anyone", blocking, due, partOf, after = [], budget, priority } = request.body;
  const run = runStateOf(world, request);
  const landed = hasLanded(run) && run.landing;
  const waits = !state.cancel && (run.phase === "waiting" || run.phase === "left-out") && run.setback;
  const before = [...new Set([...after, ...waitsFor])].map(
    (id) => `${shortId(id)} (${waitsFor.includes(id) ? "not closed" : "closed"})`,
  );
  const lease = hold && `the lease ${hasPassed(hold.until, now) ? "lapsed" : "ends"} ${relative(hold.until, now)}`;
  const terms: [string, string | false | undefined][] = [
    [isQuestion(request) ? "asked of" : "to", `${to}${blocking && live ? "; its sender is blocked" : ""}`],
    ["dead", live && dead],
    ["approval", live && unapproved && `needed: git loop approve ${shortId(unapproved.id)}`],
    ["expects", statedExpect(request)],
    ["priority", priority !== undefined && String(priority)],
    ["branch", run.touchedAt && !landed && `${workBranchOf(request.id)}, not landed (${spendingText(run)})`],
    ["pull", run.pr && `${run.pr.url} (${run.pr.end ?? (run.pr.draft ? "draft" : "open")})`],
    [
      "landed",
      landed &&
        `on ${landed.into} as ${shortId(landed.commit ?? "")}, from ${landed.branch} (${[landed.proof, spendingText(run)].filter(Boolean).join("; ")})`,
    ],
    [run.phase === "waiting" ? "waits" : "left out", waits && `${waits.text}\n${remedyFor(world, request, run)}`],
    ["checked", (run.work || run.exam) && checkedBy(request, run, run.landing?.proof).join("\n")],
    ["interface", run.exam?.interface],
    ["part of", partOf && shortId(partOf)],
    ["after", listOf(before, 10)],
    ["due", due && relative(due, now)],
    ["budget", budget && budgetText(world, budget, state)],
    ["held by", live && hold && !hold.released && `${hold.take.actor.name}; ${lease}`],
    ["lost by", live && listOf(losers.map(({ name }) => name))],
    ["answer", answer?.body.text],
  ];
  return terms.filter((term): term is [string, string] => Boolean(term[1]));
}

function budgetText(world: World, { attempts, time, cost }: Budget, { request, spent, live }: RequestState): string {
  const limits = [
    attempts && plural(attempts, "attempt"),
    time,
    cost && `${cost} in cost (${costOf(eventsWithin(world, request))} reported)`,
  ];
  return `${limits.filter(Boolean).join(", ")}${live && hasPassed(spent?.at, world.now) ? "; spent" : ""}`;
}

const eventText = ({ id, actor, at, body: { text, cost, run } }: Event, now: Date): string =>
  `${run ? `attempt ${run.attempt} ` : ""}by ${actor.name}, ${relative(at, now)}${run?.output ? `; its output: git loop show ${shortId(id)}` : ""}${cost ? `, cost ${cost}` : ""}${text ? `: ${text}` : ""}`;

function checklistLines(rows: ChecklistRow[]): string[] {
  const names = rows.map(({ name, check }) => plain(`${clip(name, 80)}${check ? ` [${clip(check, 40)}]` : ""}`));
  const width = Math.min(Math.max(...names.map(({ length }) => length)), 40);
  return [
    ...rows.map(({ state, evidence }, at) => {
      const paint = state === "pass" ? green : state === "failed" || state === "unchecked" ? red : cyan;
      return `${paint(ROW_LABELS[state].padEnd(10))}  ${names[at]?.padEnd(width)}  ${plain(clip(evidence, 300))}`;
    }),
    ...(rows.length > 1 ? ["", `${rows.length} rows: ${tallyOf(rows)}`] : []),
  ];
}

/** A code span, in which a forge finds no markup, mention or link. A table reads `\|` even there. */
function literal(text: string): string {
  const inner = plain(clip(text, 300))
    .replace(/\\(?=\\*\|)/g, "\u2216")
    .replaceAll("|", "\\|");
  const fence = "`".repeat(Math.max(0, ...(inner.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence} ${inner} ${fence}`;
}

export function requestMarkdown(world: World, request: Request): string[] {
  const state = requestState(world, request);
  const rows = state.work.map(({ row }) => row);
  const status = statusWords(statusAt(state, world.now));
  const head = [`### ${literal(request.body.title)}`, "", `Request \`${shortId(request.id)}\`: ${status}.`];
  if (rows.length === 0)
    return [...head, ...(state.answer ? ["", `Answer: ${literal(state.answer.body.text ?? "")}`] : [])];
  return [
    ...head,
    "",
    "| Result | Item | Check | Evidence |",
    "| --- | --- | --- | --- |",
    ...rows.map(({ state, name, check, evidence }) => {
      const label = state === "pass" ? ROW_LABELS[state] : `**${ROW_LABELS[state]}**`;
      return `| ${label} | ${literal(name)} | ${check ? literal(check) : ""} | ${literal(evidence)} |`;
    }),
    "",
    `${plural(rows.length, "row")}: ${tallyOf(rows)}.`,
  ];
}

// What needs a person, for `status`.

import type { Proof } from "../../generated/types.js";
import { summaryOf } from "../../records/summary.js";
import { clip, listOf, plain } from "../../text/plain.js";
import { claimsView, lateUntested, openTag } from "../claims/claims.js";
import { GRAVE_FLAGS } from "../claims/classes.js";
import type { Changed, Fact } from "../facts/fact.js";
import { contestedFacts, type FactList, staleFacts } from "../facts/lists.js";
import { tallyOf } from "../requests/checklist.js";
import type { Request } from "../requests/family.js";
import { mayCancel } from "../requests/rights.js";
import { requestState, statusAt } from "../requests/state.js";
import { requestsView } from "../requests/view.js";
import { NO_OUTLOOK, type Standing } from "../run/standing.js";
import { spendingText } from "../run/view.js";
import { withStatus } from "../status/status.js";
import { about, allRows, getOf, type View, type World } from "../world.js";
import { healthOf } from "./health.js";
import { costOfAll, type Night, nightOf } from "./night.js";
import { awaitedTag, reviewsView } from "./reviews.js";

export interface StatusItem {
  /** A record's id or, for a fact, its entity. */
  id: string;
  at: string;
  /** It may quote records. */
  text: string;
  /** Of a claim that has passed. */
  proof?: Proof;
  /** Of a request that `git loop run` worked on. */
  attempts?: number;
  cost?: number;
  commit?: string;
  into?: string;
  pr?: Standing["pr"];
  /** What a person does about it. */
  hint?: string;
  /** Of a request: who checked its work against it, and what they found. */
  checked?: string[];
  /** The command in the hint, to paste. */
  command?: string;
  /** Of what is running. */
  stage?: string;
  /** Of what has landed: the default branch has it. */
  taken?: boolean;
}

export interface StatusSection {
  /** How many there are, listed or not. */
  count: number;
  items: StatusItem[];
  /** Of all in a section of the night. */
  cost?: number;
}

/** These are about what `git loop run` has done, and are listed whole. */
export const NIGHT_SECTIONS = ["running", "landed", "waiting", "unfinished", "leftOut", "ended"] as const;

/** `stuck` is what `health` reports; `approval` and `requests` hold requests, the last two facts, and the rest claims. */
export const SECTIONS = [
  ...NIGHT_SECTIONS,
  "stuck",
  "approval",
  "review",
  "failed",
  "flaky",
  "blocked",
  "pending",
  "untested",
  "requests",
  "contested",
  "stale",
] as const;

export const HEADINGS: Record<keyof Status, string> = {
  running: "Running",
  landed: "Landed",
  waiting: "Not landed: needs a person",
  unfinished: "For the next run",
  leftOut: "Left out",
  ended: "Cancelled, or done by hand",
  stuck: "Stuck",
  approval: "Waiting for approval",
  review: "Waiting for a review",
  failed: "Failed claims",
  flaky: "Flaky claims",
  blocked: "Blocked",
  pending: "Waiting for a verdict",
  untested: "Passed without a test, in the last day",
  requests: "Open requests",
  contested: "Contested facts",
  stale: "Stale facts",
};

export type Status = Record<(typeof SECTIONS)[number], StatusSection>;

const NIGHT_ITEMS = 500;

/** Each section lists up to `most` items: the gravest of what is stuck, and the newest of the rest. */
export const statusOf = (
  world: World,
  most?: number,
  changed?: Changed,
  since?: string,
  outlook = NO_OUTLOOK,
): Status => statusWith(world, nightOf(world, outlook, since), { most, changed });

export interface StatusOptions {
  most?: number;
  changed?: Changed;
  /** For people: a request or a claim is only in the first section that has it, and a claim goes with its request. */
  onceEach?: boolean;
}

export function statusWith(world: World, night: Night, { most, changed, onceEach }: StatusOptions): Status {
  const limit = most ?? 5;
  const { records, policy } = world;
  const idsOf = (some: Standing[]) => (onceEach ? some.map(({ id }) => id) : []);
  const told = new Set(idsOf(Object.values(night).flat()));
  const isMoot = (id: string) => {
    const requests = requestsOfClaim(world, id);
    // Nobody has to review or mend a claim for work that is no longer wanted.
    const isOver = (request: Request) =>
      told.has(request.id) ||
      about(records, request.id, "event").some(
        ({ actor, body }) => body.kind === "cancel" && mayCancel(policy, actor, request),
      );
    return told.has(id) || (requests.length > 0 && requests.every(isOver));
  };
  const listing = (rows: Iterable<{ subject: string }>, count: number): StatusSection => {
    const items: StatusItem[] = [];
    let moot = 0;
    for (const { subject } of rows) {
      if (items.length >= limit) break;
      if (isMoot(subject)) moot++;
      else items.push(...itemOf(world, subject));
    }
    if (onceEach) for (const { id } of items) told.add(id);
    return { count: count - moot, items };
  };
  const section = (view: View<unknown>, tag: string) =>
    listing(allRows(records, view, policy, tag), records.count(view, policy, tag));
  const ofNight = (some: Standing[]): StatusSection => ({
    count: some.length,
    items: some.slice(0, most ?? NIGHT_ITEMS).map(nightItem),
    cost: costOfAll(some),
  });

  const waiting = new Set(idsOf(night.waiting));
  const health = healthOf(world, limit + waiting.size);
  const breaches = health.breaches.filter(
    ({ id }, at, all) => !onceEach || (!waiting.has(id) && all.findIndex((each) => each.id === id) === at),
  );
  const count = health.count - health.breaches.length + breaches.length;
  if (onceEach) for (const { id } of breaches.slice(0, limit)) told.add(id);
  const untested = lateUntested(world);
  return {
    running: ofNight(night.running),
    landed: ofNight(night.landed),
    waiting: ofNight(night.waiting),
    unfinished: ofNight(night.queued),
    leftOut: ofNight(night.leftOut),
    ended: ofNight(night.ended),
    stuck: {
      count,
      items: breaches.slice(0, limit).map(({ id, since, message, hint }) => ({ id, at: since, text: message, hint })),
    },
    approval: section(requestsView, "needs-approval"),
    review: section(reviewsView, awaitedTag()),
    failed: section(claimsView, openTag("failed")),
    flaky: section(claimsView, openTag("flaky")),
    blocked: section(claimsView, openTag("blocked")),
    pending: section(claimsView, openTag("pending")),
    untested: listing(untested, untested.length),
    requests: section(requestsView, "live"),
    contested: factSection(contestedFacts(world, { limit }), (fact) => fact.contested),
    stale: factSection(staleFacts(world, { limit, changed }), (fact) =>
      Object.entries(fact.stale).map(([field, why]) => `${field} (${why})`),
    ),
  };
}

const requestsOfClaim = ({ records }: World, id: string): Request[] =>
  getOf(records, id, "claim")?.body.closes?.flatMap(({ request }) => getOf(records, request, "request") ?? []) ?? [];

function nightItem(standing: Standing): StatusItem {
  const { id, at, title, group, label, reason, proof, attempts, cost, commit, into, hint, command, checked, isTaken } =
    standing;
  const grade = group === "landed" && (proof === "exempt" ? "exempt: only prose or tests changed" : proof);
  const notes = [
    (group === "running" || standing.decisions.includes("answer")) && label !== "blocked" && label,
    grade,
    (attempts > 0 || cost > 0) && spendingText(standing),
    isTaken && "merged",
  ].filter(Boolean);
  const text = `${clip(plain(title), 60)}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}${reason ? `: ${clip(reason, 300)}` : ""}`;
  const stage = group === "running" ? label : undefined;
  return {
    id,
    at,
    text,
    proof,
    attempts,
    cost,
    commit,
    into,
    pr: standing.pr,
    hint,
    command,
    checked,
    stage,
    taken: isTaken,
  };
}

const factSection = ({ facts, total }: FactList, fieldsOf: (fact: Fact) => string[]): StatusSection => ({
  count: total,
  items: facts.map((fact) => ({ id: fact.entity, at: fact.at ?? "", text: clip(listOf(fieldsOf(fact), 3), 120) })),
});

function itemOf(world: World, id: string): StatusItem[] {
  const entry = world.records.get(id);
  if (!entry) return [];
  const title = summaryOf(entry, 60);
  if (entry.type === "request") {
    const state = requestState(world, entry);
    const { status, hold, work } = state;
    const whose = status === "taken" ? hold?.take.actor.name : (entry.body.to ?? "anyone");
    const rows = entry.body.items?.length ? `; ${tallyOf(work.map(({ row }) => row))}` : "";
    const text = `${title} (${entry.actor.name} to ${whose}; ${state.blocked ? "blocked" : statusAt(state, world.now)}${rows})`;
    return [{ id, at: entry.at, text }];
  }
  const reason = entry.type === "claim" && entry.body.reason ? `: ${clip(entry.body.reason, 100)}` : "";
  const { proof, flags = [] } = withStatus(world, entry);
  const grave = flags.filter(({ kind }) => GRAVE_FLAGS.includes(kind)).map(({ message }) => clip(message, 80));
  const text = `${title} (${[entry.actor.name, proof, ...grave.slice(0, 2)].filter(Boolean).join("; ")})${reason}`;
  return [{ id, at: entry.at, text, proof: proof ?? undefined }];
}

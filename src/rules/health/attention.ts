// What needs a person, for `status`.

import type { Proof } from "../../generated/types.js";
import { summaryOf } from "../../records/summary.js";
import { clip, listOf } from "../../text/plain.js";
import { claimsView, lateUntested, openTag } from "../claims/claims.js";
import { GRAVE_FLAGS } from "../claims/classes.js";
import type { Changed, Fact } from "../facts/fact.js";
import { contestedFacts, type FactList, staleFacts } from "../facts/lists.js";
import { tallyOf } from "../requests/checklist.js";
import { requestState, statusAt } from "../requests/state.js";
import { requestsView } from "../requests/view.js";
import { withStatus } from "../status/status.js";
import type { View, World } from "../world.js";
import { healthOf } from "./health.js";
import { landedSection, leftOutSection, waitingSection } from "./night.js";
import { awaitedTag, reviewsView } from "./reviews.js";

export interface StatusItem {
  /** A record's id or, for a fact, its entity. */
  id: string;
  at: string;
  /** It may quote records. */
  text: string;
  /** Of a claim that has passed. */
  proof?: Proof;
  /** Of a claim: the request that it is for. */
  request?: string;
  /** Of a request that `git loop run` worked on. */
  attempts?: number;
  cost?: number;
  commit?: string;
  into?: string;
  /** What a person does about it. */
  hint?: string;
  /** Of a request: who checked its work against it, and what they found. */
  checked?: string[];
}

export interface StatusSection {
  /** How many there are, listed or not. */
  count: number;
  items: StatusItem[];
  /** Of all in `landed`, or in `waiting`. */
  cost?: number;
}

/** `stuck` is what `health` reports; `waiting`, `leftOut`, `approval` and `requests` hold requests, the last two facts, and the rest claims. */
export const SECTIONS = [
  "waiting",
  "leftOut",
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

export type Status = Record<(typeof SECTIONS)[number], StatusSection> & { landed?: StatusSection };

/** A night's work is listed whole. */
const NIGHT_ITEMS = 500;

/** Each section lists up to `limit` items: the gravest of what is stuck, and the newest of the rest. */
export function statusOf(world: World, most?: number, changed?: Changed, since?: string): Status {
  const limit = most ?? 5;
  const { records, policy } = world;
  const section = (view: View<unknown>, tag: string): StatusSection => ({
    count: records.count(view, policy, tag),
    items: records.rows(view, policy, tag, { limit }).flatMap(({ subject }) => itemOf(world, subject)),
  });
  const { count, breaches } = healthOf(world, limit);
  const untested = lateUntested(world);
  return {
    ...(since && { landed: landedSection(world, most ?? NIGHT_ITEMS, since) }),
    waiting: waitingSection(world, most ?? (since ? NIGHT_ITEMS : limit)),
    leftOut: leftOutSection(world, most ?? (since ? NIGHT_ITEMS : limit)),
    stuck: {
      count,
      items: breaches.slice(0, limit).map(({ id, since, message }) => ({ id, at: since, text: message })),
    },
    approval: section(requestsView, "needs-approval"),
    review: section(reviewsView, awaitedTag()),
    failed: section(claimsView, openTag("failed")),
    flaky: section(claimsView, openTag("flaky")),
    blocked: section(claimsView, openTag("blocked")),
    pending: section(claimsView, openTag("pending")),
    untested: {
      count: untested.length,
      items: untested.slice(0, limit).flatMap(({ subject }) => itemOf(world, subject)),
    },
    requests: section(requestsView, "live"),
    contested: factSection(contestedFacts(world, { limit }), (fact) => fact.contested),
    stale: factSection(staleFacts(world, { limit, changed }), (fact) =>
      Object.entries(fact.stale).map(([field, why]) => `${field} (${why})`),
    ),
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
  return [{ id, at: entry.at, text, proof: proof ?? undefined, request: entry.about?.[0] }];
}

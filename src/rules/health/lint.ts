import type { Entry } from "../../records/record.js";
import { compareText, fold } from "../../text/plain.js";
import { isAuthentic } from "../actors.js";
import { claimsView } from "../claims/claims.js";
import { provedBy } from "../claims/grades.js";
import { mayAnswer } from "../requests/rights.js";
import { isOfRun } from "../run/branches.js";
import { about, allRows, getOf, type World } from "../world.js";
import type { Convention, ConventionRates } from "./conventions.js";
import { Meter } from "./conventions.js";

import { addTo, noRate, type Rate } from "./rate.js";

export interface Rates {
  /** Out of all the times that work was said to be done. */
  completionsWithoutEvidence: Rate;
  repliesThatCloseNothing: Rate;
  factsWithoutFreshness: Rate;
  /** Out of the claims that say done. One that the audit let through is not verified. */
  claimsVerified: Rate;
  /** By rule. */
  violations: Record<string, number>;
}

export interface Lint {
  actors: ({ actor: string } & Rates)[];
  models: ({ model: string } & Rates)[];
  conventions: ConventionRates[];
}

export interface LintFilter {
  actor?: string;
  /** A time, as in `at`. */
  since?: string;
}

const UNPROVED = ["no-evidence", "evidence-failed", "cannot-fail", "uncovered-completion", "stopped-without-claim"];

/** One record's part in a rate. */
type Occasion = [measure: Exclude<keyof Rates, "violations">, counts: boolean];

function occasionsOf(world: World, verified: ReadonlySet<string>, entry: Entry): Occasion[] {
  if (entry.type === "attempt") return [["completionsWithoutEvidence", true]];
  if (entry.type === "violation")
    return UNPROVED.includes(entry.body.rule) ? [["completionsWithoutEvidence", true]] : [];
  if (entry.type === "claim" && entry.body.outcome === "done") {
    return [
      ["completionsWithoutEvidence", false],
      ["claimsVerified", verified.has(entry.id)],
    ];
  }
  if (entry.type === "event" && entry.body.kind === "reply") {
    const request = getOf(world.records, entry.about?.[0] ?? "", "request");
    return request ? [["repliesThatCloseNothing", !mayAnswer(world.policy, entry.actor, request)]] : [];
  }
  if (entry.type === "observation" && Object.keys(entry.body.fields).length > 0) {
    const { expires, watch, because } = entry.body;
    return [["factsWithoutFreshness", !(expires || watch || because)]];
  }
  return [];
}

const BROKEN_BY: Partial<Record<Occasion[0], Convention>> = {
  completionsWithoutEvidence: "evidence",
  repliesThatCloseNothing: "replies",
  factsWithoutFreshness: "freshness",
};

/** The prompt of `git loop run` teaches these too, so work done under it says nothing of the instruction files. */
function measure(meter: Meter, { records }: World, entry: Entry, occasions: Occasion[]): void {
  if (entry.actor.inRun || (entry.type === "claim" && isOfRun(entry))) return;
  for (const [rate, counts] of occasions) {
    const convention = BROKEN_BY[rate];
    if (convention) meter.count(entry.actor, convention, !counts);
    const proof = rate === "claimsVerified" && counts && provedBy(about(records, entry.id, "verdict")).proof;
    if (proof && proof !== "exempt") meter.count(entry.actor, "tests", proof !== "untested");
  }
}

interface Tally {
  name: string;
  rates: Omit<Rates, "violations">;
  violations: Map<string, number>;
}

function add(tallies: Map<string, Tally>, name: string, occasions: Occasion[], rule: string | undefined): void {
  const tally = tallies.get(fold(name)) ?? {
    name,
    rates: {
      completionsWithoutEvidence: noRate(),
      repliesThatCloseNothing: noRate(),
      factsWithoutFreshness: noRate(),
      claimsVerified: noRate(),
    },
    violations: new Map(),
  };
  tallies.set(fold(name), tally);
  for (const [rate, counts] of occasions) addTo(tally.rates[rate], counts);
  if (rule !== undefined) tally.violations.set(rule, (tally.violations.get(rule) ?? 0) + 1);
}

/** From the view, which has checked the verdicts' signatures once and for all. */
function verifiedSince({ records, policy }: World, since = ""): Set<string> {
  const ids = new Set<string>();
  for (const { subject, at } of allRows(records, claimsView, policy, "verified")) {
    if (at < since) break;
    ids.add(subject);
  }
  return ids;
}

/** Unlike the everyday commands, this reads every record in the period. */
export function lintOf(world: World, filter: LintFilter = {}): Lint {
  const verified = verifiedSince(world, filter.since);
  const actors = new Map<string, Tally>();
  const models = new Map<string, Tally>();
  const meter = new Meter(world);
  for (const type of ["claim", "attempt", "violation", "event", "observation"] as const) {
    for (const entry of world.records.newest({ ...filter, type })) {
      const occasions = occasionsOf(world, verified, entry);
      const rule = entry.type === "violation" ? entry.body.rule : undefined;
      // What was written under a borrowed name says nothing of its owner.
      if ((occasions.length === 0 && rule === undefined) || !isAuthentic(world.policy, entry)) continue;
      const { name, model } = entry.actor;
      add(actors, name, occasions, rule);
      if (model) add(models, model, occasions, rule);
      if (world.policy.config.identity?.conventions) measure(meter, world, entry, occasions);
    }
  }
  const sorted = (tallies: Map<string, Tally>) => [...tallies.values()].sort((a, b) => compareText(a.name, b.name));
  const ratesOf = ({ rates, violations }: Tally): Rates => ({ ...rates, violations: Object.fromEntries(violations) });
  return {
    actors: sorted(actors).map((tally) => ({ actor: tally.name, ...ratesOf(tally) })),
    models: sorted(models).map((tally) => ({ model: tally.name, ...ratesOf(tally) })),
    conventions: meter.read(),
  };
}

// Which of a field's concurrent values holds.
import type { DecidingRule, MergeRule } from "../../generated/types.js";
import { canonical } from "../../records/record.js";
import { compareText, fold } from "../../text/plain.js";
import { type ClaimStatus, claimState } from "../claims/claims.js";
import { getOf } from "../world.js";
import type { Basis, Observation } from "./names.js";
import { own, type Write } from "./standing.js";

export interface Candidate extends Write {
  /** Undefined when it cleared the field. */
  value: unknown;
  /** The status of the claim behind it. */
  claim: ClaimStatus | undefined;
  human: boolean;
}

export interface Decision {
  field: string;
  value: unknown;
  winner: Candidate;
  /** Those that wrote something else, best first. */
  losers: { candidate: Candidate; rule: DecidingRule }[];
  /** The winner, the losers, and those that agree with the winner. */
  candidates: Candidate[];
  merged: MergeRule | undefined;
  contested: boolean;
}

export function claimBehind(basis: Basis, { body }: Pick<Observation, "body">): ClaimStatus | undefined {
  const claim = body.because ? getOf(basis.records, body.because, "claim") : undefined;
  return claim && claimState(basis, claim).status;
}

export function candidateOf(basis: Basis, { observation, field }: Write): Candidate {
  const { actor, body } = observation;
  const human = (basis.policy.actors.get(fold(actor.name))?.kind ?? actor.kind) === "human";
  return { observation, field, value: own(body.fields, field), claim: claimBehind(basis, observation), human };
}

export const isProtected = ({ claim, observation }: Candidate): boolean =>
  claim === "verified" || observation.body.deliberate === true;

type Order = (a: Candidate, b: Candidate) => number;

const prefer =
  (test: (candidate: Candidate) => boolean): Order =>
  (a, b) =>
    Number(test(b)) - Number(test(a));

const PRECEDENCE: [DecidingRule, Order][] = [
  ["verified", prefer(({ claim }) => claim === "verified")],
  ["deliberate", prefer(({ observation }) => observation.body.deliberate === true)],
  ["human", prefer(({ human }) => human)],
  ["latest", (a, b) => compareText(b.observation.at, a.observation.at)],
  ["lowest-id", (a, b) => compareText(a.observation.id, b.observation.id)],
];

const separating = (a: Candidate, b: Candidate) => PRECEDENCE.find(([, order]) => order(a, b) !== 0);

export const sameValue = (a: unknown, b: unknown): boolean =>
  a === b || (a !== undefined && b !== undefined && canonical(a) === canonical(b));

/** Numbers with numbers and texts with texts; other values have no order. */
export function compareValues(a: unknown, b: unknown): number | undefined {
  if (typeof a === "number" && typeof b === "number") return a - b;
  return typeof a === "string" && typeof b === "string" ? compareText(a, b) : undefined;
}

/** The one rule that the writers' schemas name, if every value suits it. */
function mergeRuleOf(candidates: readonly Candidate[]): MergeRule | undefined {
  const [rule, another] = new Set(
    candidates.flatMap(({ observation, field }) => own(observation.body.merge, field) ?? []),
  );
  const suits = ({ value }: Candidate) =>
    rule === "union" ? Array.isArray(value) : compareValues(value, candidates[0]?.value) !== undefined;
  return rule && !another && candidates.every(suits) ? rule : undefined;
}

const unionOf = (candidates: readonly Candidate[]): unknown[] => [
  ...new Map(candidates.flatMap(({ value }) => value as unknown[]).map((item) => [canonical(item), item])).values(),
];

function decide(field: string, oldestFirst: Candidate[]): Decision {
  const differ = oldestFirst.some(({ value }) => !sameValue(value, oldestFirst[0]?.value));
  const merged = differ ? mergeRuleOf(oldestFirst) : undefined;
  const direction = merged === "max" ? -1 : merged === "min" ? 1 : 0;
  const candidates = oldestFirst.toSorted(
    (a, b) => direction * (compareValues(a.value, b.value) ?? 0) || (separating(a, b)?.[1](a, b) ?? 0),
  );
  const winner = candidates[0] as Candidate;
  const value = merged === "union" ? unionOf(oldestFirst) : winner.value;
  const losers = candidates
    .filter((candidate) => !sameValue(candidate.value, winner.value))
    .map((candidate) => ({ candidate, rule: merged ?? separating(winner, candidate)?.[0] ?? "lowest-id" }));
  // A merge is what the schema asked for, and needs nobody's attention unless it changes a protected value.
  const contested = merged ? candidates.some((each) => isProtected(each) && !sameValue(each.value, value)) : differ;
  return { field, value, winner, losers, candidates, merged, contested };
}

/** One for each field, by name. `writes` are unreplaced, oldest first. */
export function decisionsOf(basis: Basis, writes: readonly Write[]): Decision[] {
  const byField = new Map<string, Candidate[]>();
  for (const write of writes) {
    if (!byField.has(write.field)) byField.set(write.field, []);
    byField.get(write.field)?.push(candidateOf(basis, write));
  }
  return [...byField].sort(([a], [b]) => compareText(a, b)).map(([field, candidates]) => decide(field, candidates));
}

export const valuesOf = (decisions: readonly Decision[]): Record<string, unknown> =>
  Object.fromEntries(decisions.flatMap(({ field, value }) => (value === undefined ? [] : [[field, value]])));

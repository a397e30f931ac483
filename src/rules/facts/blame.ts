// Where each value came from, and what it beat.
import type { Actor, DecidingRule, MergeRule } from "../../generated/types.js";
import { standingOf } from "../actors.js";
import type { ClaimStatus } from "../claims/claims.js";
import type { World } from "../world.js";
import { correctionOf } from "./corrections.js";
import { type Candidate, candidateOf, type Decision } from "./decide.js";
import type { Changed, Entity, Staleness } from "./fact.js";
import { type GetOptions, lookUp } from "./get.js";
import { namedBy, own } from "./standing.js";

export interface Source {
  /** The observation. */
  id: string;
  /** Absent when it cleared the field. */
  value?: unknown;
  actor: Actor;
  /** By a key that the policy lists for the actor. */
  signed: boolean;
  at: string;
  revision?: string;
  because?: string;
  /** The status of `because`, when that is a claim. */
  claim?: ClaimStatus;
  verified: boolean;
  deliberate: boolean;
  why?: string;
  expires?: string;
  paths?: string[];
}

export interface Beaten extends Source {
  /** `ignored`: it tried to replace a value that only `correct` can. */
  rule: DecidingRule | "ignored";
}

export interface FieldBlame extends Source {
  contested: boolean;
  stale?: Staleness;
  merged?: MergeRule;
  /** The record of this decision, once the resolver has made it. */
  correction?: string;
  beat: Beaten[];
}

export interface Blame {
  entity: string;
  aliases: string[];
  /** Cleared fields too. */
  fields: Record<string, FieldBlame>;
}

function sourceOf({ policy }: World, { observation, value, claim }: Candidate): Source {
  const { id, actor, at, body } = observation;
  const { revision, because, deliberate = false, why, expires, watch } = body;
  const [signed, verified] = [standingOf(policy, observation) === "signed", claim === "verified"];
  return {
    id,
    value,
    actor,
    signed,
    at,
    revision,
    because,
    claim,
    verified,
    deliberate,
    why,
    expires,
    paths: watch?.paths,
  };
}

function beatenBy(world: World, { standing }: Entity, { field, winner, losers }: Decision): Beaten[] {
  const replaced = namedBy(world, winner, standing.names.folded).map((observation) => ({ observation, field }));
  const ignored = standing.ignored.filter((write) => write.field === field);
  return [
    ...losers,
    ...replaced.map((write) => ({ candidate: candidateOf(world, write), rule: "replaced" as const })),
    ...ignored.map((write) => ({ candidate: candidateOf(world, write), rule: "ignored" as const })),
  ].map(({ candidate, rule }) => ({ ...sourceOf(world, candidate), rule }));
}

export function blameOf(today: World, options: GetOptions, changed?: Changed): Blame {
  const { world, entity, fact } = lookUp(today, options, changed);
  const fields = entity.decisions.map((decision): [string, FieldBlame] => {
    const { field, value, winner, contested, merged } = decision;
    const due = correctionOf(decision);
    const correction = due && world.records.get(due.id)?.id;
    const beat = beatenBy(world, entity, decision);
    return [
      field,
      { ...sourceOf(world, winner), value, contested, stale: own(fact.stale, field), merged, correction, beat },
    ];
  });
  return { entity: fact.entity, aliases: entity.spelled.slice(1), fields: Object.fromEntries(fields) };
}

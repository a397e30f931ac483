// Facts, with where each value came from and what it beat.

import { blameOf, type FieldBlame, type Source } from "../rules/facts/blame.js";
import type { Changed } from "../rules/facts/fact.js";
import { contestedFacts, latestFacts, staleFacts } from "../rules/facts/lists.js";
import type { World } from "../rules/world.js";
import { clip, listOf } from "../text/plain.js";
import type { FactField, Facts } from "./ledger-model.js";

const MOST_ENTITIES = 100;
const MOST_FIELDS = 20;
const MOST_BEATEN = 3;

export function factsOf(world: World, changed: Changed | undefined): Facts {
  const troubled = [contestedFacts, staleFacts].flatMap((list) =>
    list(world, { limit: MOST_ENTITIES / 4, changed }).facts.map(({ entity }) => entity),
  );
  const { facts, total } = latestFacts(world, { limit: MOST_ENTITIES });
  const chosen = [...new Set([...troubled, ...facts.map(({ entity }) => entity)])].slice(0, MOST_ENTITIES);
  const isTroubled = ({ contested, stale }: FieldBlame) => Number(contested || stale !== undefined);
  const entities = chosen.map((entity) => {
    // Asking which files changed starts git, and only the stale can get a yes.
    const { aliases, fields } = blameOf(world, { entity }, troubled.includes(entity) ? changed : undefined);
    const all = Object.entries(fields).sort(([, a], [, b]) => isTroubled(b) - isTroubled(a));
    const shown = all.slice(0, MOST_FIELDS).map(([name, field]) => fieldOf(name, field));
    return { entity, aliases, fields: shown, more: all.length - shown.length };
  });
  return { entities, more: Math.max(total - entities.length, 0) };
}

const valueText = ({ value }: Source): string | undefined =>
  value === undefined ? undefined : clip(typeof value === "string" ? value : JSON.stringify(value), 300);

function fieldOf(name: string, field: FieldBlame): FactField {
  const { actor, signed, at, because, claim, why, expires, paths, contested, stale, beat } = field;
  const notes = [
    `${actor.kind}${signed ? ", signed" : ""}`,
    why && `corrected: ${clip(why, 200)}`,
    expires && `until ${expires.slice(0, 16).replace("T", " ")} UTC`,
    paths && `watches ${clip(listOf(paths, 3), 300)}`,
  ];
  const beaten = beat
    .slice(0, MOST_BEATEN)
    .map((each) => `${valueText(each) ?? "cleared"}, by ${each.actor.name} (rule: ${each.rule})`);
  return {
    name: clip(name, 100),
    value: valueText(field),
    contested,
    stale,
    by: actor.name,
    at,
    notes: notes.flatMap((note) => note || []),
    because: because ? { id: because, status: claim } : undefined,
    beat: beat.length > MOST_BEATEN ? [...beaten, `and ${beat.length - MOST_BEATEN} more`] : beaten,
  };
}

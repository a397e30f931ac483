// Which observations still stand. Whether one replaces another is settled by those two records alone, never by a clock
// or a verdict, so no later record can bring a replaced value back.

import { replacedIds, replacesKey } from "../../records/entity-keys.js";
import { entityMark } from "../../records/marks.js";
import { digestOf, oldestFirst } from "../../records/record.js";
import { fold } from "../../text/plain.js";
import { isAuthentic } from "../actors.js";
import { getOf, type View } from "../world.js";
import { type Basis, type Names, namesOf, type Observation } from "./names.js";

/** One observation's word on one field. */
export interface Write {
  observation: Observation;
  field: string;
}

export interface Standing {
  names: Names;
  /** Unreplaced, oldest first. */
  writes: Write[];
  /** Those that tried to replace a value that only a deliberate one can. */
  ignored: Write[];
}

/** Fields are named by users, so `constructor` is one like any other. */
export const own = <T>(object: Record<string, T> | undefined, key: string): T | undefined =>
  object && Object.hasOwn(object, key) ? object[key] : undefined;

export const fieldsOf = ({ body }: Pick<Observation, "body">): string[] => [
  ...new Set([...Object.keys(body.fields), ...(body.cleared ?? [])]),
];

const writesField = ({ body }: Observation, field: string): boolean =>
  Object.hasOwn(body.fields, field) || (body.cleared?.includes(field) ?? false);

const mayReplace = (later: Observation, { id, body }: Observation): boolean =>
  later.body.deliberate === true ||
  (!body.deliberate && (!body.because || (later.body.unverified?.includes(id) ?? false)));

export const replaces = (later: Observation, { observation, field }: Write): boolean =>
  writesField(later, field) &&
  (own(later.body.replaces, field)?.includes(observation.id) ?? false) &&
  mayReplace(later, observation);

const counts = ({ policy }: Basis, observation: Observation, names: readonly string[]): boolean =>
  names.includes(fold(observation.body.entity)) && isAuthentic(policy, observation);

function unreplaced(basis: Basis, observation: Observation, names: readonly string[]): string[] {
  const later = basis.records
    .find(replacesKey(observation.id), "observation")
    .filter((other) => counts(basis, other, names));
  return fieldsOf(observation).filter((field) => !later.some((other) => replaces(other, { observation, field })));
}

/** The observations that a write names as replaced, as far as they are here and wrote that field. */
export function namedBy(basis: Basis, { observation, field }: Write, names: readonly string[]): Observation[] {
  return (own(observation.body.replaces, field) ?? [])
    .flatMap((id) => getOf(basis.records, id, "observation") ?? [])
    .filter((earlier) => writesField(earlier, field) && counts(basis, earlier, names));
}

/**
 * Observations, under their entity's folded name, with the fields in which nothing under that name has replaced them.
 * A write changes only its own row and those that it replaces, so an entity's history costs a read nothing.
 */
const standingView: View<string[]> = {
  name: "standing",
  basis: (policy) => policy.config.actors,
  types: ["observation"],
  subjectsOf: (entry) => [entry.id, ...replacedIds(entry as Observation)],
  rowsOf(id, records, policy) {
    const observation = getOf(records, id, "observation");
    if (!observation || !isAuthentic(policy, observation)) return [];
    const name = fold(observation.body.entity);
    const fields = unreplaced({ records, policy }, observation, [name]);
    return fields.length > 0 ? [{ tag: name, at: observation.at, value: fields }] : [];
  },
};

export function standingIn(basis: Basis, entity: string, names = namesOf(basis, entity)): Standing {
  const { records, policy } = basis;
  const { folded } = names;
  const standing: Standing = { names, writes: [], ignored: [] };
  const rowsUnder = (name: string) => {
    const rows = records.rows(standingView, policy, name);
    // An entity whose every observation is erased has lost its name, and the next write must still replace them.
    return rows.length > 0 ? rows : records.rows(standingView, policy, entityMark(name));
  };
  const rows = folded.flatMap(rowsUnder).map(({ subject, at, value }) => ({ id: subject, at, value }));
  for (const { id, value } of rows.sort(oldestFirst)) {
    const observation = records.get(id) as Observation;
    for (const field of folded.length > 1 ? unreplaced(basis, observation, folded) : value) {
      const write = { observation, field };
      const allowed = namedBy(basis, write, folded).every((earlier) => mayReplace(observation, earlier));
      standing[allowed ? "writes" : "ignored"].push(write);
    }
  }
  return standing;
}

/** Equal for two sets of writes exactly when the same observations made them. */
export function digestOfWrites(writes: readonly Write[]): string | undefined {
  const ids = new Set(writes.map(({ observation }) => observation.id));
  return ids.size > 0 ? digestOf([...ids].sort()) : undefined;
}

/** The id of the observation that left the entity as it is. After a join of concurrent writes no one record did. */
export function versionOf({ writes }: Standing): string {
  const observations = [...new Set(writes.map(({ observation }) => observation))];
  // One that stands beside others says so, which spares a digest for each of a crowd that does not.
  const last = observations.findLast(
    ({ id, body }) =>
      (body.beside !== undefined || observations.length === 1) &&
      body.beside === digestOfWrites(writes.filter(({ observation }) => observation.id !== id)),
  );
  return last?.id ?? `v${(digestOfWrites(writes) ?? "0").slice(0, 11)}`;
}

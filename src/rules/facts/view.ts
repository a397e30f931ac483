// Entities by type, by what they need, and by the paths that they concern.
import type { Watch } from "../../generated/types.js";
import { becauseKey } from "../../records/entity-keys.js";
import type { Entry } from "../../records/record.js";
import { getOf, type IsNew, type Records, type View } from "../world.js";
import { unrecorded } from "./corrections.js";
import { decisionsOf, valuesOf } from "./decide.js";
import { type Entity, entityIn, watchesOf, withValue } from "./fact.js";
import { type Basis, linkedNames, namesOf, typeOf } from "./names.js";
import { standingIn } from "./standing.js";

/** A row's value: what its tag's reader needs in order to choose among entities without computing each. */
export interface Digest {
  names?: string[];
  fields?: Record<string, unknown>;
  watches?: Watch[];
  globs?: string[];
}

export const typeTag = (type: string): string => `type:${typeOf(type)}`;

/** The steps of a glob before its first wildcard. */
export function fixedSteps(glob: string): string[] {
  const steps = glob.split("/").filter((step) => step && step !== ".");
  const wild = steps.findIndex((step) => /[*?[{(!\\]/.test(step));
  return wild < 0 ? steps : steps.slice(0, wild);
}

/** "", "a" and "a/b" for the steps a, b. */
export const prefixesOf = (steps: readonly string[]): string[] => [
  "",
  ...steps.map((_, at) => steps.slice(0, at + 1).join("/")),
];

/** Only the built-in types name paths in a field. */
export const namedPaths = (entity: string, { paths }: Record<string, unknown>): unknown[] =>
  ["rule", "failure"].includes(typeOf(entity)) && Array.isArray(paths) ? paths : [];

function globsOf(entity: Entity, fields: Record<string, unknown>): string[] {
  const globs = [...namedPaths(entity.spelled[0], fields), ...watchesOf(entity).flatMap(({ paths }) => paths)];
  return [...new Set(globs.filter((glob): glob is string => typeof glob === "string" && glob.length <= 400))];
}

function entitiesTouchedBy(entry: Entry, records: Records, isNew: IsNew): string[] {
  if (entry.type === "observation" || entry.type === "correction") return [entry.body.entity];
  const claims = entry.type === "claim" ? [entry.id] : (entry.about ?? []);
  const aliases = entry.type === "withdrawal" ? claims.flatMap((id) => getOf(records, id, "observation") ?? []) : [];
  const supported = claims.map(becauseKey).flatMap((key) => (isNew(key) ? records.find(key, "observation") : []));
  return [...aliases, ...supported].map(({ body }) => body.entity);
}

/**
 * Entities, by their folded main name. Tags: `all` and `type:TYPE` (those with a value), `contested`, `undecided` (a
 * correction is due), `unsupported` (a claim behind it failed or was withdrawn), `expiring` (its `at` is the first
 * expiry), `watching`, and `at:DIR` and `under:DIR` (where a glob's fixed part ends, and each directory above that).
 */
export const entitiesView: View<Digest> = {
  name: "entities",
  basis: (policy) => policy.config.actors,
  types: ["observation", "correction", "claim", "verdict", "withdrawal"],
  subjectsOf: (entry, records, isNew) =>
    entitiesTouchedBy(entry, records, isNew).flatMap((name) =>
      isNew(`entity ${name}`) ? linkedNames(records, name).folded : [],
    ),
  *candidates(records) {
    const names = new Set<string>();
    for (const type of ["observation", "correction"] as const)
      for (const { body } of records.newest({ type })) names.add(body.entity);
    for (const name of names) yield* linkedNames(records, name).folded;
  },
  rowsOf(name, records, policy) {
    const basis = { records, policy };
    const names = namesOf(basis, name);
    if (names.folded[0] !== name) return [];
    const entity = entityIn(basis, name, standingIn(basis, name, names));
    const at = entity.standing.writes.at(-1)?.observation.at;
    if (!at) return [];
    const fields = valuesOf(entity.decisions);
    const winners = withValue(entity).map(({ winner }) => winner);
    const [expires] = winners.flatMap(({ observation }) => observation.body.expires ?? []).sort();
    const watches = [...new Set(watchesOf(entity))];
    const globs = globsOf(entity, fields);
    const places = globs
      .filter((glob) => !glob.startsWith("!"))
      .map((glob) => prefixesOf(fixedSteps(glob)))
      .flatMap((dirs) => [`at:${dirs.pop()}`, ...dirs.map((dir) => `under:${dir}`)]);
    const row = (tag: string, value: Digest = {}) => ({ tag, at, value });
    return [
      winners.length > 0 && row("all"),
      winners.length > 0 && row(typeTag(name), { names: names.folded, fields }),
      entity.decisions.some(({ contested }) => contested) && row("contested"),
      unrecorded(basis, entity.decisions).length > 0 && row("undecided"),
      winners.some(({ claim }) => claim === "failed" || claim === "withdrawn") && row("unsupported"),
      expires !== undefined && { ...row("expiring"), at: expires },
      watches.length > 0 && row("watching", { watches }),
      ...[...new Set(places)].map((tag) => row(tag, { globs })),
    ].filter((each) => each !== false);
  },
};

/** The resolver: a correction for every decision that has none yet. */
export const dueCorrections = (basis: Basis): Entry<"correction">[] =>
  basis.records
    .rows(entitiesView, basis.policy, "undecided")
    .flatMap(({ subject }) => unrecorded(basis, decisionsOf(basis, standingIn(basis, subject).writes)));

// Entities' names, and the aliases that join them.
import { badInput } from "../../errors.js";
import { aliasKey } from "../../records/entity-keys.js";
import { type Entry, oldestFirst } from "../../records/record.js";
import { clip, compareText, fold } from "../../text/plain.js";
import { isAuthentic } from "../actors.js";
import { about, type Records, type World } from "../world.js";

/** What facts depend on, freshness apart. */
export type Basis = Pick<World, "records" | "policy">;

export type Observation = Entry<"observation">;

export const typeOf = (entity: string): string => fold(entity.split("/")[0] ?? "");

export function requireEntityName(entity: string): void {
  if (entity.length <= 400 && /^[^/\s]+\/\S(.*\S)?$/.test(entity)) return;
  throw badInput(
    "bad-entity",
    `"${clip(entity, 80)}" is not an entity's name`,
    "give type/name, such as service/api, in at most 400 characters",
  );
}

export function requireJoinable(entity: string, alias: string): void {
  for (const name of [entity, alias]) requireEntityName(name);
  if (typeOf(entity) !== typeOf(alias)) {
    throw badInput(
      "bad-alias",
      `${entity} and ${alias} are of different types`,
      "an alias joins two names of one type",
    );
  }
  if (fold(entity) === fold(alias)) {
    throw badInput("bad-alias", `${entity} and ${alias} are one name`, "case and Unicode form never matter");
  }
}

export interface Names {
  /** Folded; the main one first. */
  folded: [string, ...string[]];
  /** The aliases that join them, oldest first. */
  links: Observation[];
}

/** Every name of an entity. The main one is the first, in code order, that was never made an alias of another. */
export const namesOf = ({ records, policy }: Basis, entity: string): Names =>
  linkedNames(records, entity, (link) => isAuthentic(policy, link) && !withdrawalOf({ records, policy }, link));

/** Whoever can join two names can part them. */
export const withdrawalOf = ({ records, policy }: Basis, link: Observation): Entry<"withdrawal"> | undefined =>
  about(records, link.id, "withdrawal").find((entry) => isAuthentic(policy, entry));

/** As `namesOf`, but by default through aliases that do not count, too. */
export function linkedNames(records: Records, entity: string, counts = (_: Observation) => true): Names {
  const names = new Set([fold(entity)]);
  const links = new Map<string, Observation>();
  const secondary = new Set<string>();
  for (const name of names) {
    for (const link of records.find(aliasKey(name), "observation")) {
      const { entity: main, alias = main } = link.body;
      if (links.has(link.id) || typeOf(main) !== typeOf(alias) || !counts(link)) continue;
      links.set(link.id, link);
      names.add(fold(main)).add(fold(alias));
      secondary.add(fold(alias));
    }
  }
  const folded = [...names].sort((a, b) => Number(secondary.has(a)) - Number(secondary.has(b)) || compareText(a, b));
  return { folded: folded as Names["folded"], links: [...links.values()].sort(oldestFirst) };
}

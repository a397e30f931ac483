import { badInput } from "../../errors.js";
import { entityKey } from "../../records/entity-keys.js";
import type { Entry } from "../../records/record.js";
import { shellWord } from "../../text/plain.js";
import { parseWhen } from "../../text/time.js";
import { recordsOf } from "../layered.js";
import { about, type World } from "../world.js";
import { type Changed, type Entity, entityIn, exists, type Fact, factsOf } from "./fact.js";
import { linkedNames, requireEntityName, typeOf } from "./names.js";

export interface GetOptions {
  entity: string;
  /** A past time, or a duration such as "2d". */
  at?: string;
}

/** What bears on one entity, of the records dated up to `now`. */
function worldAt(world: World, entity: string, now: Date): World {
  const { records, policy } = world;
  const dated = ({ at }: Entry) => at <= now.toISOString();
  const names = linkedNames(records, entity).folded.map(entityKey);
  const observations = names.flatMap((key) => records.find(key, "observation")).filter(dated);
  const causes = [...new Set(observations.flatMap(({ body }) => body.because ?? []))];
  const others = [
    ...names.flatMap((key) => records.find(key, "correction")),
    ...observations.flatMap(({ id, body }) => (body.alias ? about(records, id, "withdrawal") : [])),
    ...causes.flatMap((id) => [
      ...[records.get(id)].filter((cause) => cause !== undefined),
      ...(["verdict", "draw", "withdrawal"] as const).flatMap((type) => about(records, id, type)),
    ]),
  ];
  return { records: recordsOf([...observations, ...others.filter(dated)]), policy, now };
}

/** The entity that was asked for, and the world in which it was so. Today's files say nothing of a past time. */
export function lookUp(world: World, { entity: name, at }: GetOptions, changed?: Changed) {
  requireEntityName(name);
  let entity: Entity = entityIn(world, name);
  if (!exists(entity)) {
    throw badInput(
      "unknown-entity",
      `nothing is recorded of ${name}`,
      `git loop query ${shellWord(typeOf(name))} lists what is; git loop sync fetches other clones' records`,
    );
  }
  const then = at === undefined ? world : worldAt(world, name, parseWhen(at, world.now, "past"));
  if (then !== world) entity = entityIn(then, name);
  return { world: then, entity, fact: factsOf(then, [entity], then === world ? changed : undefined)[0] as Fact };
}

export const factOf = (world: World, options: GetOptions, changed?: Changed): Fact =>
  lookUp(world, options, changed).fact;

import { badInput } from "../errors.js";
import { entityIn, exists } from "../rules/facts/fact.js";
import { type Observation, requireJoinable } from "../rules/facts/names.js";
import { requireOwnKey } from "../session/actor.js";
import type { Session } from "../session/session.js";
import { write } from "../session/write.js";
import { fold } from "../text/plain.js";

export interface AliasOptions {
  entity: string;
  /** Another name for it, of the same type. */
  alias: string;
}

/** Makes two names one entity, until it is withdrawn. Joining them again returns an alias that already does. */
export async function alias(session: Session, options: AliasOptions): Promise<Observation> {
  requireJoinable(options.entity, options.alias);
  const [link] = await write<"observation">(session, (world, writer) => {
    requireOwnKey(world.policy, writer);
    const main = entityIn(world, options.entity);
    const other = fold(options.alias);
    const held = main.standing.names.links.find(({ body }) =>
      [body.entity, body.alias ?? ""].map(fold).includes(other),
    );
    if (held) return [held];
    if (!exists(main) && !exists(entityIn(world, other))) {
      throw badInput(
        "unknown-entity",
        `nothing is recorded of ${options.entity} or ${options.alias}`,
        "check the spelling, or set a field first",
      );
    }
    return [{ type: "observation", body: { entity: options.entity, alias: options.alias, fields: {} } }];
  });
  return link as Observation;
}

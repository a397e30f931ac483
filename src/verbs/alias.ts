import { badInput } from "../errors.js";
import { written } from "../render/record.js";
import { entityIn, exists } from "../rules/facts/fact.js";
import { type Observation, requireJoinable } from "../rules/facts/names.js";
import { requireOwnKey } from "../session/actor.js";
import type { Session } from "../session/session.js";
import { write } from "../session/write.js";
import { fold } from "../text/plain.js";
import { type Given, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  entity: text("entity", "as type/name, such as service/api", { required: true, offers: "entity" }),
  alias: text("other", "another name for it, of the same type", { required: true, offers: "entity" }),
};
type AliasOptions = Given<typeof takes>;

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

export default verb({
  name: "alias",
  summary: "say that two names are one entity",
  details:
    "Both must be of one type. Their fields are joined, and those that differ are contested. To undo it, give its " +
    "id to git loop withdraw.",
  takes,
  args: ["entity", "alias"],
  examples: ["alias service/api service/public-api"],
  run: alias,
  text: written,
  mcp: false,
});

import { badInput } from "../errors.js";
import { factLines } from "../render/facts.js";
import { factOf } from "../rules/facts/get.js";
import { withChanged } from "../session/facts/read.js";
import blameVerb, { blame } from "./blame.js";
import { count, flag, type Given, text } from "./define/options.js";
import { tool, type View, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";
import queryVerb, { query } from "./query.js";

const takes = {
  entity: text("entity", "as type/name, such as service/api", { required: true, offers: "entity" }),
  at: text("when", "as of a past time, or a duration ago such as 2d"),
};
type GetOptions = Given<typeof takes>;

const look = ({ world, session }: View, options: GetOptions) =>
  withChanged(session, (changed) => factOf(world, options, changed));

export const get = inClone(look);

export default verb({
  name: "get",
  summary: "print an entity's fields",
  details: "Marks each field that is contested or stale. The id beside the name is its version, for set --expect.",
  takes,
  args: ["entity"],
  examples: ["get service/api", "get service/api --at 2d"],
  look,
  text: (fact, _, now) => factLines(fact, now),
  mcp: tool({
    name: "get_facts",
    effect: "reads",
    description:
      "Read what is known of one `entity`, or search the entities of one `type`. Lessons are kept under the types " +
      "`failure` and `rule`. Do not rely on a field that is listed as `contested` or `stale` without checking it.",
    takes: {
      ...blameVerb.takes,
      ...takes,
      ...queryVerb.takes,
      entity: text("entity", "as type/name, such as service/api"),
      provenance: flag("with entity: who wrote each value, why, and which values it won over"),
      type: text("type", "in place of entity: the type to search, which the filters then narrow"),
      limit: count("count", "at most this many", { bounds: { min: 1, max: 100, default: 20 } }),
    },
    run(session, { entity, provenance, type, ...given }) {
      if (entity !== undefined && type === undefined) return (provenance ? blame : get)(session, { ...given, entity });
      if (type !== undefined && entity === undefined && given.at === undefined)
        return query(session, { ...given, type });
      throw badInput("usage", "get_facts takes an entity or a type", "give one of the two; at goes with an entity");
    },
  }),
});

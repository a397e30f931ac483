import { blameLines } from "../render/facts.js";
import { blameOf } from "../rules/facts/blame.js";
import { withChanged } from "../session/facts/read.js";
import { type Given, text } from "./define/options.js";
import { type View, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";

const takes = {
  entity: text("entity", "as type/name, such as service/api", { required: true, offers: "entity" }),
  at: text("when", "as of a past time, or a duration ago such as 2d"),
};
type BlameOptions = Given<typeof takes>;

const look = ({ world, session }: View, options: BlameOptions) =>
  withChanged(session, (changed) => blameOf(world, options, changed));

export const blame = inClone(look);

export default verb({
  name: "blame",
  summary: "show where each of an entity's values came from, and which values it won over",
  takes,
  args: ["entity"],
  examples: ["blame service/api"],
  look,
  text: (result, _, now) => blameLines(result, now),
  page: true,
  mcp: false,
});

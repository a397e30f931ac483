import { context } from "../change/context.js";
import { MIN_BUDGET } from "../rules/context/fit.js";
import { read } from "../session/read.js";
import { count, text } from "./define/options.js";
import { tool, verb } from "./define/verb.js";

const takes = {
  paths: text("paths", "the files or directories in hand; by default, those that differ from the default branch", {
    many: true,
  }),
  budget: count("chars", "print at most this many characters; 4000 by default", {
    bounds: { min: MIN_BUDGET, max: 20_000 },
  }),
};

export default verb({
  name: "context",
  summary: "print what an agent needs to know for this turn",
  details:
    "Its inbox, its failed claims, what blocks it, and the facts and rules for the paths in hand, each with its " +
    "age and the next command. Without paths, it takes those that differ from the default branch. Text from " +
    "records is quoted, and the last line says what was left out.",
  takes,
  args: ["paths"],
  examples: ["context", "context src/auth --budget 1500"],
  method: [],
  run: context,
  text: (result) => [result.text.trimEnd()],
  mcp: tool({
    effect: "reads",
    description:
      "What you need for this turn: requests for you, your failed claims, what blocks you, the facts and rules for the " +
      "paths in hand, and the names of the checks. Call it when you start, and before you edit unfamiliar files.",
    takes,
    run: async (session, given) => ({
      ...(await context(session, given)),
      checks: [...(await read(session)).policy.checks.keys()],
    }),
  }),
});

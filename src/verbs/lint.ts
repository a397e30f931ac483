import { table } from "../render/style.js";
import { type Lint, lintOf, type Rates } from "../rules/health/lint.js";
import type { Rate } from "../rules/health/rate.js";
import { clip, plain } from "../text/plain.js";
import { parseWhen } from "../text/time.js";
import { type Given, text } from "./define/options.js";
import { type View, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";

const takes = {
  actor: text("name", "only this actor", { offers: "actor" }),
  since: text("when", "a date, a time, or a duration such as 7d"),
};
type LintOptions = Given<typeof takes>;

const look = ({ world }: View, { actor, since }: LintOptions): Lint =>
  lintOf(world, { actor, since: since === undefined ? undefined : parseWhen(since, world.now, "past").toISOString() });

export const lint = inClone(look);

function lintLines({ actors, models, conventions }: Lint): string[] {
  if (actors.length === 0) return ["no claims, replies, facts or violations to rate"];
  const cell = ({ count, of, rate }: Rate) => (rate === null ? "-" : `${Math.round(rate * 100)}% (${count}/${of})`);
  const row = (name: string, rates: Rates) => [
    plain(clip(name, 40)),
    cell(rates.completionsWithoutEvidence),
    cell(rates.repliesThatCloseNothing),
    cell(rates.factsWithoutFreshness),
    cell(rates.claimsVerified),
    Object.entries(rates.violations)
      .map(([rule, count]) => `${count} ${plain(clip(rule, 40))}`)
      .join(", "),
  ];
  const columns = ["done, no evidence", "replies, no close", "facts, no freshness", "claims verified", "violations"];
  const lines = table([
    ["actor", ...columns],
    ...actors.map((each) => row(each.actor, each)),
    ...(models.length > 0 ? [["model", ...columns], ...models.map((each) => row(each.model, each))] : []),
  ]);
  const meter = table([
    ["convention", "model", "kept when told", "kept untold", ""],
    ...conventions.map(({ convention, model, told, untold, canGo }) => [
      convention,
      plain(clip(model, 40)),
      cell(told),
      cell(untold),
      canGo ? "its sentence can go" : "",
    ]),
  ]);
  return [
    ...(models.length > 0 ? lines.toSpliced(actors.length + 1, 0, "") : lines),
    ...(conventions.length > 0 ? ["", ...meter] : []),
  ];
}

export default verb({
  name: "lint",
  summary: "show how often each actor and model breaks the rules",
  details:
    "Gives the rates of completions without evidence, replies that close nothing and facts without freshness, the " +
    "share of claims verified, and the recorded violations. With identity.conventions in the policy, it also shows " +
    "which sentences of the agents' instructions a model does not need. It reports, and always exits 0.",
  takes,
  examples: ["lint --since 7d"],
  look,
  text: lintLines,
  page: true,
  mcp: false,
});

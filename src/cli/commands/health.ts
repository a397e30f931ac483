import { healthOf } from "../../rules/health/health.js";
import { type Command, usageError } from "../command.js";
import { healthLines, lintLines } from "../render/health.js";
import { hintAtSync, REMOTE_OPTION, worldFor } from "../world.js";

export const healthCommands: Command[] = [
  {
    usage: "health",
    summary: "tell waiting from stuck",
    details:
      "Lists each breach of the policy's health thresholds, with its remedy, and exits 1 if there is one, so that a " +
      "shell loop can halt. Work that is only waiting is no breach. It writes nothing without --escalate; sync and " +
      "verify escalate by themselves.",
    options: [
      ["-n, --limit <n>", "list at most this many breaches of each kind; 10 by default", "count"],
      ["--escalate", "also record each new breach, and call health.notify"],
      REMOTE_OPTION,
    ],
    examples: ["health", "health --escalate"],
    async run(call) {
      const { escalate, remote, limit } = call.options;
      if (escalate && remote) throw usageError("--escalate needs a clone", "health --remote URL");
      if (escalate) await (await import("../../exchange/escalate.js")).escalate(call.session);
      const world = await worldFor(call);
      hintAtSync(call, world);
      const health = healthOf(world, limit);
      return { json: health, text: () => healthLines(health, world.now), exit: health.healthy ? 0 : 1 };
    },
  },
  {
    usage: "lint",
    summary: "show how often each actor and model breaks the rules",
    details:
      "Gives the rates of completions without evidence, replies that close nothing and facts without freshness, the " +
      "share of claims verified, and the recorded violations. It reports, and always exits 0.",
    options: [
      ["--actor <name>", "only this actor"],
      ["--since <when>", "a date, a time, or a duration such as 7d"],
      REMOTE_OPTION,
    ],
    examples: ["lint --since 7d"],
    async run(call) {
      const { lintIn } = await import("../../verbs/lint.js");
      const world = await worldFor(call);
      hintAtSync(call, world);
      const lint = lintIn(world, call.options);
      return { json: lint, text: () => lintLines(lint), page: true };
    },
  },
];

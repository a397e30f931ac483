import type { ForgeName } from "../../forges/forge.js";
import { type Command, type OptionSpec, type SetupTarget, usageError } from "../command.js";
import { setupLines } from "../render/setup.js";

const botCommand: Command = {
  usage: "bot",
  summary: "put the gate's answer on a pull request",
  details:
    "Keeps one comment up to date, sets a commit status, and on GitHub writes a job summary. In a CI job it finds the " +
    "forge and the pull request by itself. The token comes from LOOP_TOKEN, or else GITHUB_TOKEN, GITLAB_TOKEN or " +
    "GITEA_TOKEN. It runs no evidence and writes no record, so sync first. It exits 0 once it has posted, whatever the " +
    "gate says.",
  options: [
    ["--dry-run", "print the comment, and post nothing"],
    ["--range <A..B>", "the commits to judge (default: the pull request's, which are fetched)"],
    ["--print-range", "fetch the pull request's commits and print A..B, for other commands; post nothing"],
    ["--forge <name>", "github, gitlab or gitea"],
    ["--api <url>", "the address of the forge's API"],
    ["--repo <owner/name>", "the repository there"],
    ["--pr <number>", "the pull or merge request", "count"],
    ["--author <login>", "the account that the token writes as, for a GitHub App's token"],
  ],
  examples: ["bot --dry-run --range origin/main..HEAD", "bot --forge gitea --pr 12"],
  async run({ session, options }) {
    const { bot, pullRange } = await import("../../forges/bot.js");
    if (options.printRange) {
      if (options.range) throw usageError("--print-range finds the range, so it takes no --range", "bot --print-range");
      const range = await pullRange(session, options);
      return { json: { range }, text: () => [range] };
    }
    const report = await bot(session, options);
    const { gate, body, comment } = report;
    return {
      json: report,
      text: () => (options.dryRun ? [body] : [`status ${gate.open ? "passed" : "failed"}, comment ${comment}`]),
    };
  },
};

export const forgeCommands: Command[] = [botCommand];

const CI_OPTIONS: OptionSpec[] = [
  ["--package <source>", "forges: the git URL or tarball that CI installs git loop from (default: this copy, packed)"],
  ["--shards <n>", "forges: how many jobs run the evidence (default: one a check, up to 4)", "count"],
  ["--force", "replace files that were edited"],
];

const ciTarget = (name: ForgeName, summary: string): SetupTarget => ({
  name,
  summary,
  options: CI_OPTIONS,
  async install({ session, options }) {
    const json = await (await import("../../forges/setup/setup.js")).setUpCi(session, name, options);
    return { json, text: () => setupLines(json) };
  },
  uninstall: async (session) => (await import("../../forges/setup/setup.js")).removeCi(session, name),
});

export const forgeTargets: SetupTarget[] = [
  ciTarget("github", "GitHub Actions workflows that verify and gate pull requests"),
  ciTarget("gitlab", "GitLab CI jobs that verify and gate merge requests"),
  ciTarget("gitea", "Gitea Actions workflows that verify and gate pull requests"),
];

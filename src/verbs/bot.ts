import { oneLine } from "../render/record.js";
import { FORGE } from "./define/forge-options.js";
import { count, flag, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";

const takes = {
  dryRun: flag("print the comment, and post nothing"),
  range: text("A..B", "the commits to judge (default: the pull request's, which are fetched)"),
  printRange: flag("fetch the pull request's commits and print A..B, for other commands; post nothing"),
  approvals: flag("record the pull request's approvals as reviews; post nothing"),
  ...FORGE,
  pr: count("number", "the pull or merge request"),
  author: text("login", "the account that the token writes as, for a GitHub App's token"),
};

export default verb({
  name: "bot",
  summary: "put the gate's answer on a pull request",
  details:
    "Keeps one comment up to date, sets a commit status, and on GitHub writes a job summary. In a CI job it finds " +
    "the forge and the pull request by itself. The token comes from LOOP_TOKEN, or else GITHUB_TOKEN, GITLAB_TOKEN " +
    "or GITEA_TOKEN. It runs no evidence and, without --approvals, writes no record, so sync first. It exits 0 once it has posted, " +
    "whatever the gate says.",
  takes,
  examples: ["bot --dry-run --range origin/main..HEAD", "bot --forge gitea --pr 12"],
  async command({ session }, options) {
    const { bot, pullApprovals, pullRange } = await import("../forges/bot.js");
    if (options.approvals) {
      if (options.printRange || options.dryRun)
        throw usageError("--approvals goes with neither --print-range nor --dry-run", "bot --approvals");
      const records = await pullApprovals(session, options);
      return { json: { records }, text: () => (records.length > 0 ? records.map(oneLine) : ["no new approval"]) };
    }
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
  mcp: false,
});

import { readInput } from "../../session/input.js";
import { clip, plain, plural } from "../../text/plain.js";
import type { Command } from "../command.js";
import { indent, table } from "../style.js";

export const importCommand: Command = {
  usage: "import [files...]",
  summary: "start track records from git history, CI results or past verdicts",
  details:
    "A file is CSV, JSON or JSON Lines, whose rows have a result and either a commit or an actor with a date or an id; " +
    "GitHub's and GitLab's lists of runs have that shape. It can also be another repository's trust --export. " +
    "Use - for standard input.\n\n" +
    "Imports are marked as such, weigh at most audit.priorWeight verdicts for each actor and class, and never open a " +
    "gate or end a probation. Importing the same thing again adds nothing.",
  options: [
    ["--git [rev]", "read trailers and reverts in this revision's history (default: HEAD)"],
    ["-n, --max-count <n>", "with --git: how many commits (default: 2000)", "count"],
    ["--signer <key>", "the public key that must have signed a track record"],
    ["--dry-run", "say what would be imported, and write nothing"],
  ],
  examples: ["import --git", "import verdicts.csv", "import track-record.json --signer ed25519:KEY"],
  async run({ session, args, options }) {
    const inputs = await Promise.all([...new Set(args)].map((file) => readInput(session.dir, file)));
    const { importPast } = await import("../../verbs/import.js");
    const result = await importPast(session, { ...options, inputs, git: options.git === true ? "HEAD" : options.git });
    const rows = result.actors.map(({ actor, passed, failed }) => [
      clip(plain(actor), 60),
      `${passed} passed`,
      `${failed} failed`,
    ]);
    return {
      json: result,
      text: () => [
        `${options.dryRun ? "would import" : "imported"} ${plural(result.imported, "record")}`,
        ...indent(table(rows)),
        ...Object.entries(result.skipped).map(([reason, count]) => `skipped ${count}: ${reason}`),
      ],
    };
  },
};

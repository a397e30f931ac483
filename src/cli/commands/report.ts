import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { plain } from "../../text/plain.js";
import { type Command, usageError } from "../command.js";
import { REMOTE_OPTION, worldFor } from "../world.js";

export const reportCommands: Command[] = [
  {
    usage: "report",
    summary: "write the ledger as one self-contained HTML page",
    details:
      "The page has what needs attention, track records and audit rates, checklists, a timeline of claims with their " +
      "verdicts, and facts with their provenance. Its size is bounded, and it says what it left out.",
    options: [
      ["--out <file>", "where to write it, or - for standard output; by default loop/report.html in the git directory"],
      ["-n, --limit <n>", "how many of the latest claims the timeline has; 500 by default", "count"],
      REMOTE_OPTION,
    ],
    examples: ["report", "report --out public/index.html"],
    async run(call) {
      const { out, limit, remote } = call.options;
      const session = remote === undefined ? call.session : undefined;
      // Not in the work tree, where the next claim would take it in.
      const target: string | undefined = out ?? (session && join(session.repo.stateDir, "report.html"));
      if (!target) throw usageError("report needs a file to write", "report --out report.html");
      if (target !== "-" && statSync(target, { throwIfNoEntry: false })?.isDirectory()) {
        throw usageError("--out names a directory, and the report is one file", "report --out public/index.html");
      }
      const world = await worldFor(call);
      const { reportOf } = await import("../../report/page.js");
      const { withChanged } = await import("../../session/facts/read.js");
      // Only the last step of an address is used, since the rest may hold a credential.
      const title = basename(session ? session.repo.cwd : new URL(remote).pathname).replace(/\.git$/, "") || "git loop";
      const { html, omitted } = await withChanged(session, (changed) => reportOf(world, { title, limit, changed }));
      if (target === "-") return { json: { html, omitted }, text: () => [html.trimEnd()] };
      const file = resolve(target);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, html);
      return { json: { file, omitted }, text: () => [plain(file)] };
    },
  },
];

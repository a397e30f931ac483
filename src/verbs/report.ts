import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { plain } from "../text/plain.js";
import { parseWhen } from "../text/time.js";
import { count, type Given, text } from "./define/options.js";
import { usageError, type View, verb } from "./define/verb.js";

const takes = {
  out: text("file", "where to write it, or - for standard output; by default loop/report.html in the git directory", {
    on: ["cli"],
  }),
  since: text("when", "also list what has landed since then and is merged already (default: 24h)"),
  limit: count("n", "how many of the latest claims it has; 500 by default", { short: "n" }),
};
type ReportOptions = Given<typeof takes>;

async function look({ world, session, url = "" }: View, { limit, since }: ReportOptions) {
  const [{ reportOf }, { outlookOf }, { DEFAULT_SINCE }] = await Promise.all([
    import("../web/report.js"),
    import("../morning/outlook.js"),
    import("../morning/resources.js"),
  ]);
  // Only the last step of an address is used, since the rest may hold a credential.
  const project = basename(session ? session.repo.cwd : new URL(url).pathname).replace(/\.git$/, "") || "git loop";
  const from = parseWhen(since ?? DEFAULT_SINCE, world.now, "past").toISOString();
  return reportOf({ world, session, outlook: await outlookOf(session, world) }, { project, since: from, limit });
}

export default verb({
  name: "report",
  summary: "write the page of web as one HTML file",
  details:
    "It has the night, each request with its diff, and the ledger's claims, track records and facts. It has no " +
    "actions, and no exam's files. Its size is bounded, and it says what it left out.",
  takes,
  examples: ["report", "report --out public/index.html"],
  look,
  async command(call, given) {
    // Not in the work tree, where the next claim would include it.
    const target = given.out ?? (call.remote === undefined && join(call.session.repo.stateDir, "report.html"));
    if (!target) throw usageError("report needs a file to write", "report --out report.html");
    if (target !== "-" && statSync(target, { throwIfNoEntry: false })?.isDirectory()) {
      throw usageError("--out names a directory, and the report is one file", "report --out public/index.html");
    }
    const { html, omitted } = await look(await call.view(), given);
    if (target === "-") return { json: { html, omitted }, text: () => [html.trimEnd()] };
    const file = resolve(target);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, html);
    return { json: { file, omitted }, text: () => [plain(file)] };
  },
  mcp: false,
});

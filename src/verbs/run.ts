import type { Progress } from "../runner/events.js";
import { progressLine, runLines } from "../runner/lines.js";
import type { RunOptions } from "../runner/run.js";
import type { Session } from "../session/session.js";
import { parseWhen } from "../text/time.js";
import { amount, count, duration, flag, type Given, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";
import { LANDING, PULLS } from "./land.js";

const takes = {
  requests: text("requests", "the requests to work on; by default, all that can be taken", {
    many: true,
    offers: ["request"],
  }),
  agent: text(
    "names",
    "a client such as claude, or a name under agents in the policy; with a,b the next takes over at a limit",
  ),
  exec: text("command", "any command as the agent; it gets the prompt on standard input"),
  examiner: text("who", "writes tests from the request alone: a name, a command or none (default: the agent's client)"),
  reviewer: text("who", "checks the diff against the request: a name, a command or none (default: the agent's client)"),
  jobs: count("n", "requests to work on at once (default: 1)", { short: "j" }),
  ...LANDING,
  ...PULLS,
  issues: text("label", "first make requests of the open issues with this label; with --watch, keep doing so"),
  until: text("when", "stop then, such as 07:00 or 8h; unfinished work keeps its branch"),
  maxCost: amount("amount", "start no agent once this much is spent, as the agents report it"),
  timeout: duration("duration", "end an agent that is silent for this long (default: 30m)"),
  watch: flag("when nothing is left, wait for more"),
  dryRun: flag("print what would be started, and start nothing"),
};

async function run(session: Session, given: Given<typeof takes>, report: (progress: Progress) => void) {
  if ((given.agent !== undefined && given.exec !== undefined) || given.exec?.trim() === "")
    throw usageError("run takes --agent or a command after --exec, and not both", "run --agent claude");
  if (given.examiner?.trim() === "" || given.reviewer?.trim() === "")
    throw usageError("--examiner and --reviewer take a name, a command or none", "run --agent claude --reviewer none");
  if (given.jobs === 0) throw usageError("--jobs must be at least 1", "run --agent claude --jobs 3");
  const until =
    given.until === undefined
      ? undefined
      : parseWhen(given.until, session.now(), "future", { zone: "local", endOfDay: true });
  if (until && until <= session.now())
    throw usageError("--until has already passed", "run --agent claude --until 07:00");
  const importer = given.issues === undefined ? undefined : await importerOf(session, given.issues);
  if (importer && given.dryRun) session.say("note: a dry run imports no issues");
  return (await import("../runner/run.js")).run(session, { ...given, until, report, importer });
}

/** The requests are the caller's, as they would be from `request --issues`. Each note is said once. */
async function importerOf(session: Session, label: string): Promise<RunOptions["importer"]> {
  const { IssueImport, requireLabel } = await import("./request/issues.js");
  requireLabel(label);
  const said = new Set<string>();
  const say = (line: string) => {
    if (!said.has(line) && !/ had a request already$| no open task$/.test(line)) session.say(line);
    said.add(line);
  };
  return (forge) => {
    const issues = new IssueImport({ ...session, say, ledgerOnly: true }, forge, label);
    return async () => void (await issues.follow());
  };
}

export default verb({
  name: "run",
  summary: "have agents work through the requests, and land what is proved",
  details:
    "For each request an examiner writes tests, which the worker never sees. The worker's change lands on loop/landed " +
    "if it passes those and the checks, breaks no old test, and a reviewer passes it. Otherwise it goes back to the " +
    "worker with the reasons, three times by default, and then waits for a person. What an agent says proves nothing.\n\n" +
    "It ends when nothing more can be taken, and exits 1 if any request needs a person. After a crash or Ctrl-C, run " +
    "it again: it goes on where it was.\n\n" +
    "With --pr, each request becomes a pull request, and a writer's comment, a failed CI job or a conflict there " +
    "starts another attempt. The token comes from LOOP_TOKEN, the forge's usual variable, gh or glab.",
  takes,
  args: ["requests"],
  method: [],
  examples: [
    "run --agent claude --jobs 3 --until 07:00",
    "run --agent codex,claude --reviewer claude",
    "run --pr --watch --issues agent",
    "run --exec ./agent.sh 3f2a91",
    "run --agent codex --dry-run",
  ],
  interruptible: true,
  run: (session, given) => run(session, given, (progress) => session.say(progressLine(progress))),
  async command(call, given) {
    const view =
      process.stderr.isTTY && process.env.TERM !== "dumb" ? (await import("../runner/live.js")).liveView() : undefined;
    const session = view ? { ...call.session, say: view.say } : call.session;
    try {
      const result = await run(session, given, view?.report ?? ((progress) => call.say(progressLine(progress))));
      const exit = call.signal.aborted ? call.signal.reason : Number(result.waiting.length > 0 && !given.dryRun);
      return { json: result, text: () => runLines(result), exit };
    } finally {
      view?.close();
    }
  },
  mcp: false,
});

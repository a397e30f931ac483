import type { Progress } from "../runner/events.js";
import { progressLine, runLines } from "../runner/lines.js";
import type { Session } from "../session/session.js";
import { parseWhen } from "../text/time.js";
import { amount, count, duration, flag, type Given, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";
import { LANDING } from "./land.js";

const takes = {
  requests: text("requests", "the requests to work on; by default, all that can be taken", {
    many: true,
    offers: ["request"],
  }),
  agent: text("name", "claude, codex, gemini, or a name under agents in the policy"),
  exec: text("command", "any command as the agent; it gets the prompt on standard input"),
  jobs: count("n", "requests to work on at once (default: 1)", { short: "j" }),
  ...LANDING,
  until: text("when", "stop then, such as 07:00 or 8h; unfinished work keeps its branch"),
  maxCost: amount("amount", "start no agent once this much is spent, as the agents report it"),
  timeout: duration("duration", "end an agent that is silent for this long (default: 30m)"),
  watch: flag("when nothing is left, wait for more"),
  dryRun: flag("print what would be started, and start nothing"),
};

async function run(session: Session, given: Given<typeof takes>, report: (progress: Progress) => void) {
  if ((given.agent === undefined) === (given.exec === undefined) || given.exec?.trim() === "")
    throw usageError("run needs one of --agent and --exec", "run --agent claude");
  if (given.jobs === 0) throw usageError("--jobs must be at least 1", "run --agent claude --jobs 3");
  const until =
    given.until === undefined
      ? undefined
      : parseWhen(given.until, session.now(), "future", { zone: "local", endOfDay: true });
  if (until && until <= session.now())
    throw usageError("--until has already passed", "run --agent claude --until 07:00");
  return (await import("../runner/run.js")).run(session, { ...given, until, report });
}

export default verb({
  name: "run",
  summary: "have agents work through the requests, and land what is proved",
  details:
    "Each request gets a work tree of its own. When the agent stops, its work is committed and verified. It lands on " +
    "loop/landed if a test notices the change and no old test broke. Otherwise it goes back to the agent with the " +
    "reasons, three times by default, and then waits for a person. What the agent says proves nothing.\n\n" +
    "It ends when nothing more can be taken, and exits 1 if any request needs a person. After a crash or Ctrl-C, run " +
    "it again: it goes on where it was.",
  takes,
  args: ["requests"],
  method: [],
  examples: [
    "run --agent claude --jobs 3 --until 07:00",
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

import { CLIENT_NAMES, clientNamed } from "../agents/all.js";
import type { AgentEvent } from "../agents/client.js";
import { refused } from "../errors.js";
import { summaryOf } from "../records/summary.js";
import type { Session } from "../session/session.js";
import { plainJson } from "../text/plain.js";
import { choice, text } from "./define/options.js";
import { type Call, type Output, usageError, verb } from "./define/verb.js";

/** It must not touch `call.session` unless it needs the repository. */
type Hook = (call: Call, args: string[]) => Promise<Output>;
type Work = (session: Session, args: string[]) => Promise<unknown>;

/** A git hook prints only warnings and refusals. */
const quiet =
  (work: Work): Hook =>
  async ({ session }, args) => {
    await work(session, args);
    return { json: { ok: true }, text: () => [] };
  };

const observed = (work: Work): Hook =>
  quiet(async (session, args) =>
    (await import("../hooks/git/observe.js")).unlessObserving(session, () => work(session, args)),
  );

const absorbing = observed(async (session) => (await import("../exchange/absorb.js")).absorb(session));

const agent =
  (event: AgentEvent): Hook =>
  async ({ as, files, say }, [name]) => {
    const harness = clientNamed(name);
    if (!harness) {
      say(`error: name the client: git loop hook agent-${event} ${CLIENT_NAMES.join("|")}`);
      // Not 2, which would tell a harness to send its agent back.
      return { json: undefined, text: () => [], exit: 1 };
    }
    const { answerHook } = await import("../hooks/agent/events.js");
    const { readInput } = await import("../session/input.js");
    const reply = await answerHook(event, {
      harness,
      dir: process.cwd(),
      input: async () => (await readInput(".", "-")).text,
      as,
      files,
      onProgress: say,
    });
    return { json: reply, text: () => [plainJson(reply)] };
  };

const mergeDriver: Hook = async ({ session, say }, [, ours, theirs, path = "the record file"]) => {
  if (!ours || !theirs) throw usageError("the merge driver needs git's three files", "hook merge-driver %O %A %B %P");
  const { mergeRecordFiles } = await import("../hooks/git/merge-driver.js");
  const { corrections, problems } = await mergeRecordFiles(session, { ours, theirs, path });
  if (problems.length > 0) {
    throw refused(
      "merge-conflict",
      problems.slice(0, 20).join("\n"),
      "the file has every line of both sides: fix or remove those that are not records, then git add it",
    );
  }
  for (const correction of corrections) say(`both sides wrote ${summaryOf(correction)}`);
  return { json: corrections, text: () => [] };
};

const HOOKS: Record<string, Hook> = {
  "pre-commit": observed(async (session) => (await import("../hooks/git/validate-staged.js")).validateStaged(session)),
  "commit-msg": observed(async (session, args) =>
    (await import("../hooks/git/commit-msg.js")).commitMsg(session, args),
  ),
  "post-commit": absorbing,
  "post-merge": absorbing,
  "pre-push": quiet(async (session, args) => (await import("../hooks/git/pre-push.js")).prePush(session, args)),
  // Each pushed branch has its own policy, and so its own mode.
  "pre-receive": quiet(async (session) => (await import("../hooks/git/pre-receive.js")).preReceive(session)),
  "agent-start": agent("start"),
  "agent-prompt": agent("prompt"),
  "agent-model": agent("model"),
  "agent-tool": agent("tool"),
  "agent-subagent-start": agent("subagent-start"),
  "agent-subagent-stop": agent("subagent-stop"),
  "agent-stop": agent("stop"),
  "merge-driver": mergeDriver,
};

const takes = {
  name: choice("name", Object.keys(HOOKS), "the hook", { required: true }),
  args: text("args", "what git or the client passes", { many: true }),
};

export default verb({
  name: "hook",
  summary: "run a hook; git and agent clients call this",
  details: `The hooks are ${Object.keys(HOOKS).join(", ")}.`,
  takes,
  args: ["name", "args"],
  examples: ["hook commit-msg .git/COMMIT_EDITMSG"],
  command: (call, { name, args = [] }) => HOOKS[name]?.(call, args),
  mcp: false,
});

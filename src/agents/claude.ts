import type { Client, ClientFault } from "./client.js";
import { agentIdIn, amountOf, eventsIn, FROM_THE_TOP, hooks, modelFlag, REPLIES, server, sumOf } from "./common.js";
import { faultAtStart, faultInError } from "./faults.js";

type Start = Record<"subtype" | "session_id" | "model" | "claude_code_version", unknown>;

interface Result {
  is_error: boolean;
  api_error_status: number | null;
  result: string;
  total_cost_usd: number;
  /** Unlike `usage`, it counts subagents. */
  modelUsage: Record<string, Record<string, number>>;
}

interface Limit {
  rate_limit_info: { status?: string; resetsAt?: number };
}

const TOKENS = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];

/** A plan's limit comes with the time at which it ends. */
function faultOf({ is_error, result, api_error_status }: Partial<Result>, stdout: string): ClientFault | undefined {
  const { status, resetsAt } = eventsIn<Limit>(stdout, "rate_limit_event").at(-1)?.rate_limit_info ?? {};
  const words = typeof result === "string" ? result : "";
  const fault = is_error ? faultInError(words, api_error_status) : undefined;
  if (status !== "rejected" || (fault?.kind === "refused" && api_error_status !== 429)) return fault;
  const seconds = amountOf(resetsAt);
  return seconds || !fault
    ? { kind: "limit", words: words || "its usage limit is reached", resetsAt: seconds && seconds * 1000 }
    : fault;
}

export const claude: Client = {
  summary: "Claude Code: hooks, the MCP server and a skill",
  // CLAUDECODE is also set for people.
  detect: (env) => env.CLAUDE_CODE_CHILD_SESSION || env.CLAUDE_CODE_SESSION_ID,
  inItsShell:
    /^CLAUDE(CODE|_(PROJECT_DIR|ENV_FILE|PID|EFFORT)|_CODE_(SESSION_ID|CHILD_SESSION|ENTRYPOINT|SSE_PORT|EXECPATH))$/,
  inShell: (env) => ({
    conversation: env.CLAUDE_CODE_SESSION_ID,
    version: /^claude-code_([\d-]+)_/.exec(env.AI_AGENT ?? "")?.[1]?.replaceAll("-", "."),
  }),
  overMcp: (meta) => ({ call: meta["claudecode/toolUseId"] }),
  subagentIn: agentIdIn,
  files: [
    {
      json: ".claude/settings.json",
      settings: hooks("claude", {
        SessionStart: "start",
        UserPromptSubmit: "prompt",
        // Only this says which model, and which subagent, runs a command.
        PreToolUse: ["tool", "Bash|mcp__git-loop__.*"],
        // These two kinds only read.
        SubagentStart: ["subagent-start", "^(?!(Explore|Plan)$)"],
        SubagentStop: "subagent-stop",
        Stop: "stop",
      }),
    },
    { json: ".mcp.json", settings: [server("claude")] },
    { skills: ".claude/skills" },
  ],
  next: "Start Claude Code again, and approve the git-loop MCP server when it asks.",
  whyHooksOff({ env, home, inSubdirectory, setting }) {
    const own = `${env.CLAUDE_CONFIG_DIR ?? `${home}/.claude`}/settings.json`;
    const files = [".claude/settings.local.json", ".claude/settings.json", own];
    const file = files.find((each) => setting(each, "disableAllHooks") !== undefined);
    if (file && setting(file, "disableAllHooks"))
      return { message: `${file} has disableAllHooks`, hint: "remove that key" };
    if (env.CLAUDE_CODE_SIMPLE) return { message: "CLAUDE_CODE_SIMPLE is set, which is --bare", hint: "unset it" };
    return inSubdirectory ? FROM_THE_TOP : undefined;
  },
  replies: REPLIES,
  headless: (model) => ({
    command:
      "claude -p --output-format stream-json --verbose --include-partial-messages --permission-mode acceptEdits " +
      `--allowedTools Bash,mcp__git-loop${modelFlag(model)}`,
    forgetFlag: "--no-session-persistence",
    state: ({ CLAUDE_CONFIG_DIR: dir }) => [
      ...(dir ? [`${dir}/`] : [".claude/", ".claude.json"]),
      ".local/state/claude/",
    ],
    read(exit, output) {
      const { stdout } = output;
      const end = eventsIn<Result>(stdout, "result").at(-1) ?? {};
      const start = eventsIn<Start>(stdout, "system").find(({ subtype }) => subtype === "init") ?? {};
      return {
        told: { conversation: start.session_id, model: start.model, version: start.claude_code_version },
        cost: amountOf(end.total_cost_usd),
        tokens: sumOf(Object.values(end.modelUsage ?? {}).flatMap((usage) => TOKENS.map((key) => usage?.[key]))),
        fault:
          end.is_error || end.result === undefined ? (faultOf(end, stdout) ?? faultAtStart(exit, output)) : undefined,
      };
    },
  }),
};

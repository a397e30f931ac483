import type { Client } from "./client.js";
import { amountOf, eventsIn, hooks, modelFlag, REPLIES, server, sumOf, troubleIn } from "./common.js";

interface Result {
  is_error: boolean;
  api_error_status: number | null;
  result: string;
  total_cost_usd: number;
  /** Unlike `usage`, it counts subagents. */
  modelUsage: Record<string, Record<string, number>>;
}

const TOKENS = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];

export const claude: Client = {
  summary: "Claude Code: hooks, the MCP server and a skill",
  // CLAUDECODE is also set for people.
  detect: (env) => env.CLAUDE_CODE_CHILD_SESSION || env.CLAUDE_CODE_SESSION_ID,
  conversation: (env) => env.CLAUDE_CODE_SESSION_ID,
  files: [
    {
      json: ".claude/settings.json",
      settings: hooks("claude", { SessionStart: "start", UserPromptSubmit: "prompt", Stop: "stop" }),
    },
    { json: ".mcp.json", settings: [server("claude")] },
    { skills: ".claude/skills" },
  ],
  next: "Start Claude Code again, and approve the git-loop MCP server when it asks.",
  replies: REPLIES,
  headless: (model) => ({
    command:
      "claude -p --output-format stream-json --verbose --include-partial-messages --permission-mode acceptEdits " +
      `--allowedTools Bash,mcp__git-loop${modelFlag(model)}`,
    read(_exit, { stdout }) {
      const end = eventsIn<Result>(stdout, "result").at(-1) ?? {};
      return {
        cost: amountOf(end.total_cost_usd),
        tokens: sumOf(Object.values(end.modelUsage ?? {}).flatMap((usage) => TOKENS.map((key) => usage?.[key]))),
        trouble: end.is_error ? troubleIn(String(end.api_error_status ?? end.result)) : undefined,
      };
    },
  }),
};

import type { Client } from "./client.js";
import { eventsIn, hooks, modelFlag, REPLIES, sumOf, troubleIn } from "./common.js";

interface TurnEnd {
  usage: { input_tokens: number; output_tokens: number };
  error: { message: string };
}

export const codex: Client = {
  summary: "Codex: hooks, the MCP server and a section of AGENTS.md",
  detect: (env) => env.CODEX_THREAD_ID,
  conversation: (env) => env.CODEX_THREAD_ID,
  files: [
    {
      json: ".codex/hooks.json",
      settings: hooks("codex", { SessionStart: "start", UserPromptSubmit: "prompt", Stop: "stop" }),
    },
    {
      toml: ".codex/config.toml",
      table: ["mcp_servers", "git-loop"],
      lines: [
        'command = "git"',
        'args = ["loop", "mcp"]',
        'env = { LOOP_HARNESS = "codex" }',
        // Codex gives a server only the variables that are named.
        'env_vars = ["LOOP_ACTOR", "LOOP_ROLE", "LOOP_MODEL", "LOOP_KEY_FILE"]',
      ],
    },
    { markdown: "AGENTS.md" },
  ],
  next: "Start Codex again, trust this project, and trust the hooks under /hooks.",
  replies: REPLIES,
  headless: (model) => ({
    // A login shell's profile may reset PATH, and lose git loop.
    command: `codex exec --json --sandbox workspace-write -c allow_login_shell=false${modelFlag(model)} -`,
    read(exit, { stdout, stderr }) {
      const turns = eventsIn<TurnEnd>(stdout, "turn.completed");
      const failure = eventsIn<TurnEnd>(stdout, "turn.failed").at(-1)?.error?.message;
      return {
        tokens: sumOf(turns.flatMap(({ usage }) => [usage?.input_tokens, usage?.output_tokens])),
        trouble: exit ? troubleIn(failure ?? (stdout ? "" : stderr)) : undefined,
      };
    },
  }),
};

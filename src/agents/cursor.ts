import type { Client } from "./client.js";
import { hooks, server, TIMEOUT_SECONDS } from "./common.js";

const entry = (command: string) => ({ command, timeout: TIMEOUT_SECONDS });

export const cursor: Client = {
  summary: "Cursor: hooks, the MCP server and a section of AGENTS.md",
  detect: (env) => env.CURSOR_AGENT,
  inItsShell: /^CURSOR_(AGENT|TRACE_ID|PROJECT_DIR)$/,
  files: [
    {
      json: ".cursor/hooks.json",
      settings: hooks("cursor", { sessionStart: "start", beforeSubmitPrompt: "prompt", stop: "stop" }, entry),
      required: { version: 1 },
    },
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor fills it in
    { json: ".cursor/mcp.json", settings: [server("cursor", ["-C", "${workspaceFolder}"])] },
    { markdown: "AGENTS.md" },
  ],
  next: "Turn on the git-loop MCP server in Cursor's settings.",
  // It runs Claude Code's hooks as well as its own, and without a limit on retries.
  sent: (input) => "cursor_version" in input,
  replies: {
    giveContext: (text) => ({ additional_context: text }),
    allowPrompt: { continue: true },
    sendBack: (reason) => ({ followup_message: reason }),
    tellPerson: () => ({}),
  },
};

// Where each harness keeps a project's settings, and what we put there. These files are committed, so nothing in them
// may name a path of this machine.

import type { AgentEvent } from "../../hooks/agent/events.js";
import type { Harness } from "../../session/harness.js";
import type { Edit } from "./edit.js";
import { markdownSection, skill } from "./instructions.js";
import { jsonSettings, type Setting } from "./json-settings.js";
import { tomlTable } from "./toml-table.js";

/** The first start in a fresh clone of a large ledger has an index to build. */
const TIMEOUT_SECONDS = 120;

function hooks(harness: Harness, events: Record<string, AgentEvent>, entry: (command: string) => unknown): Setting[] {
  return Object.entries(events).map(([name, event]) => {
    const command = `loop hook agent-${event} ${harness}`;
    return { path: ["hooks", name], command, value: entry(`git ${command}`) };
  });
}

const group = (timeout: number) => (command: string) => ({ hooks: [{ type: "command", command, timeout }] });

const server = (harness: Harness, gitOptions: string[] = []): Setting => ({
  path: ["mcpServers", "git-loop"],
  value: { command: "git", args: [...gitOptions, "loop", "mcp"], env: { LOOP_HARNESS: harness } },
});

const CLAUDE_EVENTS = { SessionStart: "start", UserPromptSubmit: "prompt", Stop: "stop" } as const;

export const LAYOUTS: Record<Harness, { edits: Edit[]; next: string }> = {
  claude: {
    edits: [
      jsonSettings(".claude/settings.json", hooks("claude", CLAUDE_EVENTS, group(TIMEOUT_SECONDS))),
      jsonSettings(".mcp.json", [server("claude")]),
      skill(".claude/skills"),
    ],
    next: "Start Claude Code again, and approve the git-loop MCP server when it asks.",
  },
  codex: {
    edits: [
      jsonSettings(".codex/hooks.json", hooks("codex", CLAUDE_EVENTS, group(TIMEOUT_SECONDS))),
      tomlTable(
        ".codex/config.toml",
        ["mcp_servers", "git-loop"],
        [
          'command = "git"',
          'args = ["loop", "mcp"]',
          'env = { LOOP_HARNESS = "codex" }',
          // Codex gives a server only the variables that are named.
          'env_vars = ["LOOP_ACTOR", "LOOP_ROLE", "LOOP_MODEL", "LOOP_KEY_FILE"]',
        ],
      ),
      markdownSection("AGENTS.md"),
    ],
    next: "Start Codex again, trust this project, and trust the hooks under /hooks.",
  },
  cursor: {
    edits: [
      jsonSettings(
        ".cursor/hooks.json",
        hooks("cursor", { sessionStart: "start", beforeSubmitPrompt: "prompt", stop: "stop" }, (command) => ({
          command,
          timeout: TIMEOUT_SECONDS,
        })),
        { version: 1 },
      ),
      // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor fills it in
      jsonSettings(".cursor/mcp.json", [server("cursor", ["-C", "${workspaceFolder}"])]),
      markdownSection("AGENTS.md"),
    ],
    next: "Turn on the git-loop MCP server in Cursor's settings.",
  },
  gemini: {
    edits: [
      jsonSettings(".gemini/settings.json", [
        ...hooks(
          "gemini",
          // Only BeforeModel names the model.
          { SessionStart: "start", BeforeAgent: "prompt", BeforeModel: "model", AfterAgent: "stop" },
          group(TIMEOUT_SECONDS * 1000),
        ),
        server("gemini"),
      ]),
      skill(".agents/skills"),
    ],
    next: "Start Gemini CLI again, and accept the project's new hooks.",
  },
};

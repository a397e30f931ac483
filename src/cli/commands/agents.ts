import type { AgentEvent } from "../../hooks/agent/events.js";
import { HARNESSES, type Harness, harnessNamed } from "../../session/harness.js";
import { plainJson } from "../../text/plain.js";
import type { Command, Hook, SetupTarget } from "../command.js";
import { setupLines } from "../render/setup.js";

export const agentCommands: Command[] = [
  {
    usage: "mcp",
    summary: "serve the ledger to an agent over the Model Context Protocol",
    details:
      "Speaks on standard input and output until the client leaves. Its tools read context, make claims, ask gates, and " +
      "handle requests and facts. git loop setup adds it to a harness's settings.",
    examples: ["mcp", "mcp --as builder"],
    async run({ options: { as, files }, say }) {
      await (await import("../../mcp/server.js")).serve({ dir: process.cwd(), env: process.env, as, files, say });
      return { json: undefined, text: () => [] };
    },
  },
];

const SUMMARIES: Record<Harness, string> = {
  claude: "Claude Code: hooks, the MCP server and a skill",
  codex: "Codex: hooks, the MCP server and a section of AGENTS.md",
  cursor: "Cursor: hooks, the MCP server and a section of AGENTS.md",
  gemini: "Gemini CLI: hooks, the MCP server and a skill",
};

export const agentTargets: SetupTarget[] = HARNESSES.map((name) => ({
  name,
  summary: SUMMARIES[name],
  async install({ session }) {
    const json = (await import("../../setup/agents/setup.js")).setupAgent(session, name);
    return { json, text: () => setupLines(json) };
  },
  uninstall: async (session) => (await import("../../setup/agents/setup.js")).uninstallAgent(session, name),
}));

const EVENTS: AgentEvent[] = ["start", "prompt", "model", "stop"];

export const agentHooks: Hook[] = EVENTS.map((event) => ({
  name: `agent-${event}`,
  async run({ args: [name], options, say }) {
    const harness = harnessNamed(name);
    if (!harness) {
      say(`error: name the harness: git loop hook agent-${event} ${HARNESSES.join("|")}`);
      // Not 2, which would tell a harness to send its agent back.
      return { json: undefined, text: () => [], exit: 1 };
    }
    const { answerHook } = await import("../../hooks/agent/events.js");
    const { readInput } = await import("../../session/input.js");
    const reply = await answerHook(event, {
      harness,
      dir: process.cwd(),
      input: async () => (await readInput(".", "-")).text,
      as: options.as,
      files: options.files,
      onProgress: say,
    });
    return { json: reply, text: () => [plainJson(reply)] };
  },
}));

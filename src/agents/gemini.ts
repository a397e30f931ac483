import type { Client } from "./client.js";
import { amountOf, eventsIn, group, hooks, modelFlag, REPLIES, server, TIMEOUT_SECONDS, troubleIn } from "./common.js";

interface Result {
  stats: { total_tokens: number };
  error: { message: string };
}

/** Only BeforeModel names the model. */
const EVENTS = { SessionStart: "start", BeforeAgent: "prompt", BeforeModel: "model", AfterAgent: "stop" } as const;

const NO_LOGIN = 41;

export const gemini: Client = {
  summary: "Gemini CLI: hooks, the MCP server and a skill",
  detect: (env) => env.GEMINI_CLI,
  files: [
    {
      json: ".gemini/settings.json",
      settings: [...hooks("gemini", EVENTS, group(TIMEOUT_SECONDS * 1000)), server("gemini")],
    },
    { skills: ".agents/skills" },
  ],
  next: "Start Gemini CLI again, and accept the project's new hooks.",
  replies: { ...REPLIES, sendBack: (reason) => ({ decision: "deny", reason }) },
  headless: (model) => ({
    command: `gemini --output-format stream-json --yolo${modelFlag(model)}`,
    // --skip-trust would turn the hooks off.
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    read(exit, { stdout }) {
      const end = eventsIn<Result>(stdout, "result").at(-1) ?? {};
      // Its exit status is the HTTP status, modulo 256.
      const status = [401, 403, 429, 500, 502, 503, 504].find((each) => each % 256 === exit);
      return {
        tokens: amountOf(end.stats?.total_tokens),
        trouble: exit === NO_LOGIN ? "login" : troubleIn(String(status ?? end.error?.message)),
      };
    },
  }),
};

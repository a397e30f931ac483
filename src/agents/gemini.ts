import { dirname, sep } from "node:path";
import type { Client, ClientFault } from "./client.js";
import {
  amountOf,
  eventsIn,
  FROM_THE_TOP,
  group,
  hooks,
  modelFlag,
  REPLIES,
  server,
  TIMEOUT_SECONDS,
  withoutAngles,
} from "./common.js";
import { faultAtStart, faultInError, lastLineOf } from "./faults.js";

interface Result {
  stats: { total_tokens: number };
  error: { message: string };
}

const SETTINGS = ".gemini/settings.json";
const NO_LOGIN = 41;

/** It writes its errors to standard error, and ends with the HTTP status, modulo 256. */
function faultOf(exit: number, { error }: Partial<Result>, stderr: string): ClientFault | undefined {
  const status = [400, 401, 402, 403, 404, 429, 500, 502, 503, 504].find((each) => each % 256 === exit);
  const line = stderr.split("\n").findLast((each) => /error|"message"/i.test(each) && !/^\s+at /.test(each));
  const words = String(error?.message ?? line?.trim() ?? "");
  return exit === NO_LOGIN ? { kind: "refused", words: words || lastLineOf(stderr) } : faultInError(words, status);
}

export const gemini: Client = {
  summary: "Gemini CLI: hooks, the MCP server and a skill",
  detect: (env) => env.GEMINI_CLI,
  inItsShell: /^GEMINI_(CLI|CLI_NO_RELAUNCH|PROJECT_DIR|SESSION_ID|CWD)$/,
  subagentIn({ tool_name, tool_input }) {
    const { agent_name: name, prompt } = Object(tool_input);
    return tool_name === "invoke_agent" ? { id: `${name} ${prompt}`, name } : undefined;
  },
  files: [
    {
      json: SETTINGS,
      settings: [
        ...hooks(
          "gemini",
          {
            SessionStart: "start",
            BeforeAgent: "prompt",
            // Only this names the model.
            BeforeModel: "model",
            BeforeTool: ["subagent-start", "^invoke_agent$"],
            AfterTool: ["subagent-stop", "^invoke_agent$"],
            AfterAgent: "stop",
          },
          group(TIMEOUT_SECONDS * 1000),
        ),
        server("gemini"),
      ],
    },
    { skills: ".agents/skills" },
  ],
  next: "Start Gemini CLI again, and accept the project's new hooks.",
  whyHooksOff({ env, home, workTrees: [top = ""], inSubdirectory, setting }) {
    const dir = `${env.GEMINI_CLI_HOME ?? home}/.gemini`;
    const files = [SETTINGS, `${dir}/settings.json`];
    const switched = files.find((file) => setting(file, "hooksConfig", "enabled") !== undefined);
    const off = switched && !setting(switched, "hooksConfig", "enabled") ? switched : undefined;
    const file =
      off ?? files.find((each) => String(setting(each, "hooksConfig", "disabled")).includes("loop hook agent-"));
    if (file) return { message: `hooksConfig in ${file} turns them off`, hint: "remove that key" };
    // The nearest rule counts.
    const [nearest] = Object.entries(setting(`${dir}/trustedFolders.json`) ?? {})
      .filter(([path, rule]) => `${top}${sep}`.startsWith(`${rule === "TRUST_PARENT" ? dirname(path) : path}${sep}`))
      .sort(([a], [b]) => b.length - a.length);
    const asks =
      env.GEMINI_CLI_TRUST_WORKSPACE !== "true" &&
      setting(`${dir}/settings.json`, "security", "folderTrust", "enabled") !== false;
    if (asks && (nearest?.[1] ?? "DO_NOT_TRUST") === "DO_NOT_TRUST")
      return {
        message: "it does not trust this folder",
        hint: "start gemini here, and trust it; --skip-trust leaves hooks off",
      };
    return inSubdirectory ? FROM_THE_TOP : undefined;
  },
  replies: {
    ...REPLIES,
    giveContext: (text) => REPLIES.giveContext(withoutAngles(text)),
    sendBack: (reason) => ({ decision: "deny", reason }),
    tellParent: (text) => ({
      hookSpecificOutput: { hookEventName: "AfterTool", additionalContext: withoutAngles(text) },
    }),
  },
  headless: (model) => ({
    command: `gemini --output-format stream-json --yolo${modelFlag(model)}`,
    state: (env) => [`${env.GEMINI_CLI_HOME ?? "."}/.gemini/`],
    // --skip-trust would turn the hooks off.
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    onlyTokens: true,
    read(exit, output) {
      const { stdout } = output;
      const end = eventsIn<Result>(stdout, "result").at(-1) ?? {};
      const [start = {}] = eventsIn<Record<"session_id" | "model", unknown>>(stdout, "init");
      return {
        told: { conversation: start.session_id, model: start.model },
        tokens: amountOf(end.stats?.total_tokens),
        fault: exit ? (faultOf(exit, end, output.stderr) ?? faultAtStart(exit, output)) : undefined,
      };
    },
  }),
};

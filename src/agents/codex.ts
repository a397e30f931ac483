import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Client, Machine } from "./client.js";
import { agentIdIn, eventsIn, hooks, modelFlag, REPLIES, sumOf, withoutAngles } from "./common.js";
import { faultAtStart, faultInError } from "./faults.js";

interface TurnEnd {
  usage: { input_tokens: number; output_tokens: number };
  error: { message: string };
}

type Hooks = Record<string, { matcher?: string; hooks?: { command?: string; timeout?: number }[] }[]>;

const HOOKS_FILE = ".codex/hooks.json";

/** Codex runs a hook only while the user's settings hold its hash, under its place in the file. */
function untrustedHooks({ workTrees, setting }: Machine, own: string): string[] {
  return Object.entries((setting(HOOKS_FILE, "hooks") ?? {}) as Hooks).flatMap(([name, groups]) => {
    const event_name = name.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    return groups.flatMap(({ matcher, hooks = [] }, group) =>
      hooks.flatMap(({ command, timeout = 600 }, at) => {
        const hashed = JSON.stringify({
          event_name,
          hooks: [{ async: false, command, timeout, type: "command" }],
          matcher,
        });
        const hash = `sha256:${createHash("sha256").update(hashed).digest("hex")}`;
        const runs = workTrees.some((dir) => {
          const state = (key: string) =>
            setting(own, "hooks", "state", `${join(dir, HOOKS_FILE)}:${event_name}:${group}:${at}`, key);
          return state("trusted_hash") === hash && state("enabled") !== false;
        });
        return runs || !command?.includes("loop hook agent-") ? [] : name;
      }),
    );
  });
}

const exec = (sandbox: string, model: string | undefined): string =>
  `codex exec --json --sandbox ${sandbox} -c allow_login_shell=false${modelFlag(model)} -`;

export const codex: Client = {
  summary: "Codex: hooks, the MCP server and a section of AGENTS.md",
  detect: (env) => env.CODEX_THREAD_ID,
  inItsShell: /^CODEX_(THREAD_ID|SESSION_ID|VERSION|CI|SANDBOX(_NETWORK_DISABLED)?)$/,
  // A subagent is another thread of the same session.
  inShell: (env) => ({
    conversation: env.CODEX_SESSION_ID ?? env.CODEX_THREAD_ID,
    call: env.CODEX_THREAD_ID,
    version: env.CODEX_VERSION,
  }),
  overMcp(meta) {
    const { session_id, thread_id, model } = Object(meta["x-codex-turn-metadata"]);
    return { conversation: session_id, call: thread_id, model };
  },
  subagentIn: agentIdIn,
  // It runs login shells, and Debian's profile sets PATH afresh.
  resetsPath: true,
  barsSockets: (env) => env.CODEX_SANDBOX_NETWORK_DISABLED,
  files: [
    {
      json: HOOKS_FILE,
      settings: hooks("codex", {
        SessionStart: "start",
        UserPromptSubmit: "prompt",
        SubagentStart: "subagent-start",
        SubagentStop: "subagent-stop",
        Stop: "stop",
      }),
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
  whyHooksOff(machine) {
    const { env, home, workTrees, setting } = machine;
    const own = `${env.CODEX_HOME ?? `${home}/.codex`}/config.toml`;
    if (!workTrees.some((dir) => setting(own, "projects", dir, "trust_level") === "trusted"))
      return {
        message: "it does not trust this project",
        hint: "start codex here, trust the project, and then the hooks under /hooks",
      };
    const file = [".codex/config.toml", own].find((each) => setting(each, "features", "hooks") !== undefined);
    if (file && !setting(file, "features", "hooks"))
      return { message: `${file} has features.hooks off`, hint: "remove that key" };
    const untrusted = untrustedHooks(machine, own);
    if (untrusted.length === 0) return undefined;
    return {
      message: `these are new, edited or turned off: ${untrusted.join(", ")}`,
      hint: "start codex here, and trust them under /hooks",
    };
  },
  replies: { ...REPLIES, sendBack: (reason) => REPLIES.sendBack(withoutAngles(reason)) },
  headless: (model) => ({
    command: exec("workspace-write", model),
    commandWith: {
      online: exec("workspace-write -c sandbox_workspace_write.network_access=true", model),
      off: exec("danger-full-access", model),
    },
    forgetFlag: "--ephemeral",
    state: (env) => [`${env.CODEX_HOME ?? ".codex"}/`],
    // Its hooks, which would say so, are not trusted in a new work tree.
    env: model ? { LOOP_MODEL: model } : {},
    onlyTokens: true,
    read(exit, output) {
      const { stdout } = output;
      const turns = eventsIn<TurnEnd>(stdout, "turn.completed");
      const failure = eventsIn<TurnEnd>(stdout, "turn.failed").at(-1)?.error?.message;
      return {
        told: { conversation: eventsIn<{ thread_id: unknown }>(stdout, "thread.started")[0]?.thread_id },
        tokens: sumOf(turns.flatMap(({ usage }) => [usage?.input_tokens, usage?.output_tokens])),
        fault: typeof failure === "string" ? faultInError(failure) : faultAtStart(exit, output),
      };
    },
  }),
};

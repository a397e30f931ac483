// The clients that work unattended through the Agent Client Protocol.

import type { Environment } from "../text/secrets.js";
import type { Launch } from "./client.js";
import { modelFlag } from "./common.js";

export interface AcpAgent extends Launch {
  /** Set where the model is to be chosen through the protocol. */
  model?: string;
  /** The method of `authenticate` that picks up a login which the user has made. */
  login?: string;
  /** It ends its turn when it is refused a permission, to hear what its user wants instead. */
  stopsAtRefusal?: boolean;
  /** The answers to requests of its own, for which it would otherwise wait for a person. */
  answers?: Record<string, unknown>;
}

const folders = (env: Environment, name: string): string[] =>
  [
    env.XDG_CONFIG_HOME ?? ".config",
    env.XDG_DATA_HOME ?? ".local/share",
    env.XDG_STATE_HOME ?? ".local/state",
    env.XDG_CACHE_HOME ?? ".cache",
  ].map((top) => `${top}/${name}/`);

export const ACP_AGENTS: Record<string, (model?: string) => AcpAgent> = {
  copilot: (model) => ({
    command: `copilot --acp --stdio${modelFlag(model)}`,
    state: (env) => [`${env.COPILOT_HOME ?? ".copilot"}/`, `${env.XDG_CACHE_HOME ?? ".cache"}/copilot/`],
    onlyTokens: true,
    stopsAtRefusal: true,
  }),
  cursor: (model) => ({
    // Its docs call it `agent`. It is installed under both names, and only this one cannot be another program's.
    command: `cursor-agent${modelFlag(model)} acp`,
    state: (env) => [`${env.CURSOR_CONFIG_DIR ?? ".cursor"}/`, ...folders(env, "cursor"), ".local/share/cursor-agent/"],
    onlyTokens: true,
    login: "cursor_login",
    answers: {
      "cursor/ask_question": { outcome: { outcome: "skipped", reason: "Nobody is watching." } },
      "cursor/create_plan": { outcome: { outcome: "accepted" } },
    },
  }),
  goose: (model) => ({
    command: "goose acp",
    env: model ? { GOOSE_MODEL: model } : {},
    state: (env) => (env.GOOSE_PATH_ROOT ? [`${env.GOOSE_PATH_ROOT}/`] : folders(env, "goose")),
    onlyTokens: true,
  }),
  opencode: (model) => ({
    command: "opencode acp",
    model,
    // It waits out a limit without a word over the protocol, so only its log tells that from a hang.
    env: { OPENCODE_PRINT_LOGS: "1", OPENCODE_LOG_LEVEL: "ERROR" },
    forgetEnv: { OPENCODE_DB: ":memory:" },
    stopsAtRefusal: true,
    state: (env) => folders(env, "opencode"),
  }),
};

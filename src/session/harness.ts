// Which agent harness is at work, and what its hooks have told us.
import { join } from "node:path";
import { sha256 } from "../records/record.js";
import type { Environment } from "../text/secrets.js";
import type { Session } from "./session.js";
import { readState, writeState } from "./state-files.js";

export const HARNESSES = ["claude", "codex", "cursor", "gemini"] as const;
export type Harness = (typeof HARNESSES)[number];

export const harnessNamed = (name: string | undefined): Harness | undefined => HARNESSES.find((each) => each === name);

/**
 * A hint, not an identity: nested agents inherit each other's variables. `CLAUDECODE` is also set for people. Hooks and
 * MCP servers do not get a harness's own variables, so they are told through `LOOP_HARNESS`.
 */
export function detectHarness(env: Environment): Harness | undefined {
  const told = harnessNamed(env.LOOP_HARNESS);
  if (told) return told;
  if (env.CODEX_THREAD_ID) return "codex";
  if (env.CURSOR_AGENT) return "cursor";
  if (env.GEMINI_CLI) return "gemini";
  return env.CLAUDE_CODE_CHILD_SESSION || env.CLAUDE_CODE_SESSION_ID ? "claude" : undefined;
}

export const CONVERSATIONS_DIR = "harness/conversations";

/** The state file for one aspect of a conversation. Its id comes from outside, so it is hashed. */
export const conversationFile = (harness: Harness, conversation: string, aspect: "model" | "turn"): string =>
  `${CONVERSATIONS_DIR}/${harness}-${sha256(conversation).slice(0, 32)}.${aspect}.json`;

const latestFile = (harness: Harness): string => `harness/${harness}.json`;

export function learnModel({ repo }: Session, harness: Harness, conversation: string, model: string): void {
  for (const file of [conversationFile(harness, conversation, "model"), latestFile(harness)]) {
    writeState(repo, file, { model });
  }
}

export function conversationOf(env: Environment, harness: Harness): string | undefined {
  const ids: Partial<Record<Harness, string>> = { claude: env.CLAUDE_CODE_SESSION_ID, codex: env.CODEX_THREAD_ID };
  return env.LOOP_CONVERSATION || ids[harness] || undefined;
}

/** The model that the harness last named to one of our hooks: in this conversation, where we can tell which that is. */
export function learnedModel({ repo, env }: Session, harness: Harness): string | undefined {
  const conversation = conversationOf(env, harness);
  const files = [...(conversation ? [conversationFile(harness, conversation, "model")] : []), latestFile(harness)];
  // Hooks can write the git directory even where the agent's sandbox cannot, and then the two keep state apart.
  const places = [{ ...repo, stateDir: join(repo.commonDir, "loop") }, repo];
  for (const file of files) {
    for (const place of places) {
      const model = readState<{ model?: string }>(place, file)?.model;
      if (model) return model;
    }
  }
  return undefined;
}

// Which agent harness is at work, and what its hooks have told us.

import { join } from "node:path";
import { CLIENTS, type ClientName, clientNamed } from "../agents/all.js";
import { sha256 } from "../records/record.js";
import type { Environment } from "../text/secrets.js";
import type { Session } from "./session.js";
import { readState, writeState } from "./state-files.js";

/** A hint, not an identity. Hooks and MCP servers do not get a client's own variables, so `LOOP_HARNESS` tells them. */
export const detectHarness = (env: Environment): ClientName | undefined =>
  clientNamed(env.LOOP_HARNESS) ?? (Object.keys(CLIENTS) as ClientName[]).findLast((name) => CLIENTS[name].detect(env));

export const CONVERSATIONS_DIR = "harness/conversations";

/** The state file for one aspect of a conversation. Its id comes from outside, so it is hashed. */
export const conversationFile = (harness: ClientName, conversation: string, aspect: "model" | "turn"): string =>
  `${CONVERSATIONS_DIR}/${harness}-${sha256(conversation).slice(0, 32)}.${aspect}.json`;

const latestFile = (harness: ClientName): string => `harness/${harness}.json`;

export function learnModel({ repo }: Session, harness: ClientName, conversation: string, model: string): void {
  for (const file of [conversationFile(harness, conversation, "model"), latestFile(harness)]) {
    writeState(repo, file, { model });
  }
}

export function conversationOf(env: Environment, harness: ClientName): string | undefined {
  return env.LOOP_CONVERSATION || CLIENTS[harness].conversation?.(env) || undefined;
}

/** The model that the harness last named to one of our hooks: in this conversation, where we can tell which that is. */
export function learnedModel({ repo, env }: Session, harness: ClientName): string | undefined {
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

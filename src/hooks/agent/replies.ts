// What each harness expects on a hook's standard output. Codex refuses keys that it does not know.
import type { Harness } from "../../session/harness.js";

export type Reply = Record<string, unknown>;

export const giveContext = (harness: Harness, text: string): Reply =>
  harness === "cursor"
    ? { additional_context: text }
    : { hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: text } };

export const allowPrompt = (harness: Harness): Reply => (harness === "cursor" ? { continue: true } : {});

export const sendBack = (harness: Harness, reason: string): Reply =>
  harness === "cursor" ? { followup_message: reason } : { decision: harness === "gemini" ? "deny" : "block", reason };

/** Shown to the person, not to the agent. Cursor has no such field. */
export const tellPerson = (harness: Harness, message: string): Reply =>
  harness === "cursor" ? {} : { systemMessage: `git loop: ${message}` };

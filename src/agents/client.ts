// What a file in this folder says about its client. Every command loads these, so they are data and pure functions.
import type { Environment } from "../text/secrets.js";

export type AgentEvent = "start" | "prompt" | "model" | "stop";

/** A hook's standard output. Codex refuses keys that it does not know. */
export type Reply = Record<string, unknown>;

export interface Client {
  /** For `git loop setup -h`. */
  summary: string;
  /** Whether these are the variables of its agent's shell. */
  detect(env: Environment): unknown;
  conversation?(env: Environment): string | undefined;
  /** What `setup` adds to the project. These files are committed, so nothing in them may name a path of this machine. */
  files: ClientFile[];
  /** What is left for a person to do after `setup`. */
  next: string;
  /** Whether a hook's input is this client's, for one that runs other clients' hooks too. */
  sent?(input: Record<string, unknown>): boolean;
  replies: Replies;
  headless?(model?: string): Headless;
}

export interface Replies {
  giveContext(text: string): Reply;
  allowPrompt: Reply;
  sendBack(reason: string): Reply;
  /** Shown to the person, not to the agent. */
  tellPerson(message: string): Reply;
}

/** Each names a path from the top of the work tree. `required` are keys that the file must have, whoever's it is. */
export type ClientFile =
  | { json: string; settings: Setting[]; required?: Record<string, unknown> }
  | { toml: string; table: [group: string, name: string]; lines: string[] }
  | { markdown: string }
  | { skills: string };

/** One thing of ours in a settings file. Where the user has adjusted it, it is left as they made it. */
export type Setting =
  /** The value of the key at `path`. */
  | { path: string[]; value: unknown }
  /** A member of the list of hooks at `path`, which is known by the words of its command. */
  | { path: string[]; value: unknown; command: string };

export interface Headless {
  /** For bash. It takes the prompt on standard input, edits and runs commands unasked, and prints as it goes. */
  command: string;
  env?: Environment;
  read(exit: number | undefined, output: { stdout: string; stderr: string }): Usage;
}

export interface Usage {
  /** In US dollars. */
  cost?: number;
  tokens?: number;
  /** `busy` is a rate limit or an outage. */
  trouble?: "busy" | "login";
}

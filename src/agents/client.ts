// What a file in this folder says about its client. Every command loads these, so they are data and pure functions.
import type { Environment } from "../text/secrets.js";

export type AgentEvent = "start" | "prompt" | "model" | "tool" | "stop" | "subagent-start" | "subagent-stop";

/** A hook's standard output. Codex refuses keys that it does not know. */
export type Reply = Record<string, unknown>;

export interface Client {
  /** For `git loop setup -h`. */
  summary: string;
  /** Whether these are the variables of its agent's shell. */
  detect(env: Environment): unknown;
  /** The variables that it sets in its agent's shell. */
  inItsShell: RegExp;
  /** What the variables of its agent's shell say. */
  inShell?(env: Environment): Told;
  /** What the `_meta` of its MCP calls says. */
  overMcp?(meta: Record<string, unknown>): Told;
  /** The subagent that a hook's input is about. */
  subagentIn?(input: Record<string, unknown>): { id: unknown; name: unknown } | undefined;
  /** Its agent's shell may lack the PATH that its hooks have. */
  resetsPath?: boolean;
  /** Its sandbox is on, and refuses calls on sockets. */
  barsSockets?(env: Environment): unknown;
  /** For `doctor`, once the hooks are in its files. */
  whyHooksOff?(machine: Machine): { message: string; hint: string } | undefined;
  /** What `setup` adds to the project. These files are committed, so nothing in them may name a path of this machine. */
  files: ClientFile[];
  /** What is left for a person to do after `setup`. */
  next: string;
  /** Whether a hook's input is this client's, for one that runs other clients' hooks too. */
  sent?(input: Record<string, unknown>): boolean;
  replies: Replies;
  headless?(model?: string): Headless;
}

/** These come from outside, so only text counts. */
export interface Told {
  /** A subagent's is its parent's, so that neither can review the other's work. */
  conversation?: unknown;
  /** An id that a hook was given too: of the tool call, or else of the subagent or conversation. */
  call?: unknown;
  model?: unknown;
  version?: unknown;
}

export interface Machine {
  env: Environment;
  home: string;
  /** This work tree, and then the repository's main one. */
  workTrees: string[];
  inSubdirectory: boolean;
  /** A value in a JSON or TOML file, whose path starts from the work tree. */
  setting(file: string, ...path: string[]): unknown;
}

export interface Replies {
  giveContext(text: string): Reply;
  allowPrompt: Reply;
  sendBack(reason: string): Reply;
  /** Where a subagent cannot be sent back. */
  tellParent?(message: string): Reply;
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

/** How an agent is started. */
export interface Launch {
  /** For bash. */
  command: string;
  /** For a client with a sandbox of its own: the command where that must let the network through, or cannot start. */
  commandWith?: Record<"online" | "off", string>;
  /** The flag with which it keeps no transcript, for a judge. */
  forgetFlag?: string;
  /** The variables with which it keeps none, where it has no such flag. */
  forgetEnv?: Environment;
  /** What it must be able to write, from HOME. A folder's name ends in a slash. A command has none, and is not confined. */
  state?(env: Environment): string[];
  env?: Environment;
  /** It says how many tokens it used, and never what they cost. */
  onlyTokens?: boolean;
}

/** It takes the prompt on standard input, edits and runs commands unasked, and prints as it goes. */
export interface Headless extends Launch {
  /** `all` has both streams, as they came. */
  read(exit: number | undefined, output: { stdout: string; stderr: string; all: string }): Usage;
}

export interface Usage {
  /** In US dollars. */
  cost?: number;
  tokens?: number;
  /** Who it said that it was, when it started. */
  told?: Told;
  fault?: ClientFault;
}

export interface ClientFault {
  /** A `limit` passes: a rate limit, an outage, a token refresh. `refused` does not: no credit, a bad login or model. */
  kind: "limit" | "refused";
  /** The client's own. */
  words: string;
  /** In milliseconds. */
  resetsAt?: number;
  /** It is only a guess, which does not hold for a turn that changed a file. */
  unlessWorked?: boolean;
}

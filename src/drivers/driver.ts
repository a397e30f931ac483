// What the runner knows of an agent, however it is talked to.

import type { Usage } from "../agents/client.js";
import type { Surroundings } from "../environment/agent.js";
import type { Output } from "../evidence/output.js";
import type { Actor } from "../generated/types.js";
import { toldText } from "../session/harness.js";
import type { Session } from "../session/session.js";
import type { Environment } from "../text/secrets.js";

export interface Driver {
  name: string;
  client?: string;
  model?: string;
  /** What is started, for `--dry-run`. */
  command: string;
  /** False for a client that says how many tokens it used, and not what they cost. */
  givesPrice: boolean;
  /** What a named client may write beside its work tree, temporary files and caches. */
  state?(env: Environment): string[];
  /** Never throws for what the agent does, and gives what a turn cost also when `signal` ends it. */
  run(session: Session, turn: Turn): Promise<TurnResult>;
}

/** One prompt, and all that the agent does about it. */
export interface Turn extends Surroundings {
  dir: string;
  prompt: string;
  mostMs: number;
  signal: AbortSignal;
  /** All the replies that have come since `prompt` was written, oldest first and fit for a prompt. It is asked often. */
  newReplies?(): string[];
  /** Hears what will be the result's `output`, as it comes. */
  onOutput?(chunk: Buffer): void;
}

export interface TurnResult extends Usage {
  /** `crashed` is any end but the agent's own, with 0. */
  end: { kind: "finished" | "aborted" } | { kind: "crashed"; how: string };
  /** All that it printed. It is not stored until the caller keeps it. */
  output: Output;
  /** How many of `newReplies` the agent was told. Not every driver can tell it any. */
  heard?: number;
}

/** For what the runner writes on the agent's behalf. */
export const actorFieldsOf = ({ client, model }: Driver, { told }: Usage): Partial<Actor> => ({
  client,
  model: toldText(told?.model) ?? model,
  clientVersion: toldText(told?.version),
  conversation: toldText(told?.conversation),
});

import type { ToolAnnotations } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Session } from "../session/session.js";
import type { Answer } from "./answer.js";
import type { Jobs } from "./jobs.js";

export type Operation = (session: Session) => unknown;

export interface Caller {
  /** Runs an operation in a session of its own, so that each call sees the ledger and the policy as they are now. */
  perform(operation: Operation, options?: PerformOptions): Promise<Answer>;
  jobs: Jobs;
}

export interface PerformOptions {
  worktree?: string;
  signal?: AbortSignal;
  /** Filled while the operation runs. */
  messages?: string[];
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  annotations: ToolAnnotations;
  run(input: z.output<Input>, caller: Caller): Promise<Answer>;
}

/** Ties `run`'s argument to the schema. */
export const tool = <Input extends z.ZodObject>(definition: Tool<Input>): Tool => definition;

export const READS: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };
/** The ledger is only ever added to. */
export const APPENDS: ToolAnnotations = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };

export const text = (description: string) => z.string().describe(description);
export const texts = (description: string) => z.array(z.string()).optional().describe(description);
export const flag = (description: string) => z.boolean().optional().describe(description);

export const worktree = text(
  "The directory you are working in, if it is another work tree of this repository than the one the server started in.",
).optional();

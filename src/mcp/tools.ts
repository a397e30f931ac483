// Makes MCP tools from the verbs' definitions.
import type { ToolAnnotations } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Session } from "../session/session.js";
import { type Given, type Option, offered, type Takes } from "../verbs/define/options.js";
import { type AnyVerb, descriptionOf, type Tool } from "../verbs/define/verb.js";
import { runInClone } from "../verbs/define/view.js";
import type { Answer } from "./answer.js";
import type { Jobs } from "./jobs.js";

export interface Caller {
  /** Runs an operation in a session of its own, so that each call sees the ledger and the policy as they are now. */
  perform(
    operation: (session: Session) => unknown,
    options: { worktree?: string; signal?: AbortSignal; messages?: string[] },
  ): Promise<Answer>;
  jobs: Jobs;
}

interface Served<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  annotations: ToolAnnotations;
  run(input: z.output<Input>, caller: Caller): Promise<Answer>;
}

const served = <Input extends z.ZodObject>(tool: Served<Input>): Served => tool;

const ANNOTATIONS: Record<Tool["effect"], ToolAnnotations> = {
  reads: { readOnlyHint: true, openWorldHint: false },
  appends: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  runs: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
};

const worktree = z
  .string()
  .optional()
  .describe("the directory you work in, if it is another work tree of this repository than the server's");

/** The default is under the shortest time limit that clients are known to put on a call. */
const waitSeconds = z.number().min(0).max(600).default(25).describe("how long this call waits before it returns a job");

function schemaOf({ kind, choices = {}, bounds, many, required, help }: Option): z.ZodType {
  const one = {
    flag: () => z.boolean(),
    text: () => z.string(),
    duration: () => z.string(),
    choice: () => z.enum(Object.keys(choices)),
    count: () => (bounds ? z.int().min(bounds.min).max(bounds.max) : z.int().min(0)),
    amount: () => z.number().min(0),
    fields: () => z.looseObject({}),
    objects: () => z.array(z.looseObject({})),
  }[kind]();
  const all: z.ZodType = many ? z.array(one) : one;
  return (required ? all : bounds?.default ? all.default(bounds.default) : all.optional()).describe(help);
}

function toolOf(verb: AnyVerb, tool: Tool): Served {
  const { effect, name = verb.name, description = descriptionOf(verb), takes = verb.takes } = tool;
  const shape = Object.fromEntries(offered(takes, "mcp").map(([key, option]) => [key, schemaOf(option)]));
  const operation = (given: object) => (session: Session) =>
    tool.run ? tool.run(session, given as Given<Takes>) : runInClone(verb, session, given as Given<Takes>);
  const about = { name, description, annotations: { ...ANNOTATIONS[effect], idempotentHint: tool.idempotent } };
  if (effect !== "runs") {
    return served({
      ...about,
      input: z.strictObject({ ...shape, worktree }),
      run: ({ worktree, ...given }, { perform }) => perform(operation(given), { worktree }),
    });
  }
  return served({
    ...about,
    input: z.strictObject({ ...shape, worktree, waitSeconds }),
    run({ worktree, waitSeconds, ...given }, { perform, jobs }) {
      const job = jobs.start(JSON.stringify([name, given, worktree]), (signal, messages) =>
        perform(operation(given), { worktree, signal, messages }),
      );
      return jobs.waitFor(job, waitSeconds);
    },
  });
}

/** The server's own tool, for the jobs of those that run commands. */
const waitForJob = served({
  name: "wait",
  description:
    "Wait for a call that returned a `job`, such as a claim whose evidence is still running. It returns that call's " +
    "result, the reason why it was refused, or the `job` again. Use it also when such a call timed out.",
  input: z.strictObject({
    job: z.string().optional().describe("the job; the latest by default"),
    cancel: z.boolean().optional().describe("stop the job; nothing is stored"),
    waitSeconds,
  }),
  annotations: ANNOTATIONS.appends,
  run({ job: id, cancel, waitSeconds }, { jobs }) {
    const job = jobs.find(id);
    if (cancel) job.controller.abort();
    return jobs.waitFor(job, waitSeconds);
  },
});

export const toolsOf = (verbs: AnyVerb[]): Served[] => [
  ...verbs.flatMap((verb) => (verb.mcp ? toolOf(verb, verb.mcp) : [])),
  waitForJob,
];

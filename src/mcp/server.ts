import { resolve } from "node:path";
import { CLIENT_INFO_META_KEY, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { CLIENTS } from "../agents/all.js";
import { badInput, toLoopError } from "../errors.js";
import { VERSION } from "../generated/build.js";
import { openRepo } from "../git/repo.js";
import { isObject } from "../records/validate.js";
import { detectHarness, learnVersion, toldText } from "../session/harness.js";
import { type SessionOptions, withSession } from "../session/session.js";
import { clip, plain } from "../text/plain.js";
import { type Environment, redact } from "../text/secrets.js";
import type { AnyVerb } from "../verbs/define/verb.js";
import { type Answer, NOTICE, resultOf } from "./answer.js";
import { Jobs } from "./jobs.js";
import { type Caller, toolsOf } from "./tools.js";

export interface ServeOptions extends Pick<SessionOptions, "as" | "files"> {
  verbs: AnyVerb[];
  dir: string;
  env: Environment;
  /** For the server's own troubles. Standard output is the protocol's alone. */
  say(line: string): void;
}

const INSTRUCTIONS =
  "git loop is this repository's ledger of what agents claim and what was proved. Call `context` when you start. " +
  `Before you say that work is done, or commit it, call \`claim\` with a check; if it is not done, claim it as blocked. ${NOTICE}`;

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Serves on standard input and output until the client leaves, and leaves no evidence running. */
export async function serve(options: ServeOptions): Promise<void> {
  const jobs = new Jobs();
  const handle = serveStdio(() => serverWith(options, jobs), {
    onerror: ({ message }) => options.say(`mcp: ${message}`),
  });
  await new Promise((leave) => {
    process.stdin.once("end", leave).once("close", leave);
    for (const signal of ENDING_SIGNALS) process.once(signal, leave);
  });
  await jobs.cancelAll();
  await handle.close();
}

function serverWith(options: ServeOptions, jobs: Jobs): McpServer {
  const server = new McpServer({ name: "git-loop", version: VERSION }, { instructions: INSTRUCTIONS });
  server.server.oninitialized = () => noteVersion(options, server.server.getClientVersion());
  for (const { name, description, input, annotations, run } of toolsOf(options.verbs)) {
    server.registerTool(name, { description, inputSchema: input, annotations }, async (args, { mcpReq }) => {
      // Newer clients name themselves in each request, and older ones when they connect.
      const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
      const client = envelope[CLIENT_INFO_META_KEY] ?? server.server.getClientVersion();
      noteVersion(options, envelope[CLIENT_INFO_META_KEY]);
      const env = agentEnvironment(options.env, isObject(client) ? String(client.name) : "", mcpReq._meta ?? {});
      const perform = performer({ ...options, env });
      return resultOf(await answering(env, async () => run(args, { perform, jobs })));
    });
  }
  return server;
}

/** Whoever calls a tool is an agent, and must never write under the name of the person whose git settings these are. */
function agentEnvironment(env: Environment, client: string, meta: Record<string, unknown>): Environment {
  const harness = detectHarness(env);
  const told = (harness && CLIENTS[harness].overMcp?.(meta)) || {};
  const name = env.LOOP_ACTOR?.trim() || harness || clip(plain(client).trim(), 60) || "mcp";
  return {
    ...env,
    LOOP_ACTOR: name,
    LOOP_KIND: "agent",
    LOOP_MODEL: env.LOOP_MODEL || toldText(told.model),
    LOOP_CONVERSATION: toldText(told.conversation) ?? env.LOOP_CONVERSATION,
    LOOP_CALL: toldText(told.call) ?? "mcp",
  };
}

function noteVersion({ dir, env, say }: ServeOptions, client: unknown): void {
  const [harness, version] = [detectHarness(env), isObject(client) && toldText(client.version)];
  try {
    if (harness && version) learnVersion(openRepo(dir, env), harness, version);
  } catch (error) {
    say(`mcp: ${toLoopError(error).message}`);
  }
}

function performer({ dir, env, as, files }: ServeOptions): Caller["perform"] {
  return async (operation, { worktree, signal, messages = [] }) => {
    const onProgress = (line: string) => messages.push(redact(line, env));
    const answer = await answering(env, async () => {
      const place = worktree === undefined ? dir : workTreeOf(dir, worktree, env);
      return { data: await withSession(place, { env, as, files, signal, onProgress }, operation) };
    });
    return { ...answer, messages };
  };
}

async function answering(env: Environment, work: () => Promise<Answer>): Promise<Answer> {
  try {
    return await work();
  } catch (thrown) {
    const { code, message, hint } = toLoopError(thrown);
    return { error: { code, message: redact(message, env), hint: redact(hint, env) } };
  }
}

function workTreeOf(dir: string, worktree: string, env: Environment): string {
  const path = resolve(dir, worktree);
  if (openRepo(path, env).commonDir === openRepo(dir, env).commonDir) return path;
  throw badInput("other-repository", `${path} is not a work tree of this repository`, "git worktree list names them");
}

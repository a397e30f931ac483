import { type SpawnSyncReturns, spawn, spawnSync } from "node:child_process";
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { codeOf, couldNot, type LoopError } from "../errors.js";
import { type Environment, redact } from "../text/secrets.js";

/** Where git runs. */
export interface GitContext {
  cwd: string;
  env: Environment;
  /** What to lay over `env` so that git does not see our private objects. */
  ownObjectsOnly?: Environment;
}

/** For what must last in the repository, or leaves it: git does not store an object that it can already see. */
export const withoutPrivateObjects = ({ cwd, env, ownObjectsOnly }: GitContext): GitContext => ({
  cwd,
  env: { ...env, ...ownObjectsOnly },
});

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Environment;
  /** Open files to read from or write to, for data too large to hold. */
  stdin?: number;
  stdout?: number;
  timeoutMs?: number;
}

/** A hook, a filter or a signing program can hang git, and nobody may be there to end it. */
const LONGEST_MS = 1_800_000;

/** Git leaves loose objects and refs unsynced unless told otherwise. */
export const DURABLE = ["-c", "core.fsync=objects,reference"];

/** Into a pipe, git otherwise writes after every commit. */
export const BUFFERED = { GIT_FLUSH: "0" };

/** What tells git which repository to use, as `git rev-parse --local-env-vars` lists it, and the quarantine. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|NAMESPACE|GRAFT_FILE|SHALLOW_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|(INTERNAL_SUPER_)?PREFIX|CONFIG|CONFIG_PARAMETERS)$/;

export const withoutRepositoryVariables = (env: Environment): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)));

/**
 * Node's pipes are sockets, and a sandbox that bars the network also bars the call that ends one: git would wait for
 * ever. So input is a file without a name, wherever one can be made.
 */
function inputFile(input: string | Uint8Array): number | undefined {
  const path = join(tmpdir(), `git-loop-${process.pid}-${process.hrtime.bigint()}`);
  const opened: number[] = [];
  try {
    const writing = openSync(path, "wx", 0o600);
    opened.push(writing);
    opened.push(openSync(path, "r"));
    unlinkSync(path);
    writeFileSync(writing, input);
    return opened.pop();
  } catch {
    return undefined;
  } finally {
    for (const file of opened) closeSync(file);
  }
}

/** Runs git and leaves the exit status to the caller. Local work is synchronous, so nothing interleaves under a lock. */
export function runGit({ cwd, env }: GitContext, args: string[], options: GitOptions = {}): SpawnSyncReturns<Buffer> {
  const file = options.input === undefined ? undefined : inputFile(options.input);
  const result = spawnSync("git", args, {
    cwd,
    env: options.env ? { ...env, ...options.env } : env,
    input: file === undefined ? options.input : undefined,
    stdio: [
      options.stdin ?? file ?? (options.input === undefined ? "ignore" : "pipe"),
      options.stdout ?? "pipe",
      "pipe",
    ],
    maxBuffer: 2 ** 30,
    timeout: options.timeoutMs ?? LONGEST_MS,
  });
  if (file !== undefined) closeSync(file);
  // A git that stops reading early has its own, better, message.
  if (result.error && !["EPIPE", "ETIMEDOUT"].includes(codeOf(result.error) ?? ""))
    throw cannotStart(result.error, cwd);
  return result;
}

export function gitBytes(context: GitContext, args: string[], options?: GitOptions): Buffer {
  const result = runGit(context, args, options);
  if (result.status !== 0) throw gitFailure(context, args, result);
  return result.stdout ?? Buffer.alloc(0);
}

/** Git's output without its last newline. Any exit but 0 is an error, even a silent one. */
export const git = (context: GitContext, args: string[], options?: GitOptions): string =>
  gitBytes(context, args, options).toString().replace(/\n$/, "");

/** For questions that git answers "no" to with exit 1. Other failures are errors. */
export function askGit(context: GitContext, args: string[], options?: GitOptions): string | undefined {
  const result = runGit(context, args, options);
  if (result.status === 1) return undefined;
  if (result.status !== 0) throw gitFailure(context, args, result);
  return result.stdout.toString().replace(/\n$/, "");
}

export const splitLines = (output: string): string[] => output.split("\n").filter(Boolean);
export const splitNul = (output: string): string[] => output.split("\0").filter(Boolean);
export const asLines = (items: readonly string[]): string => items.map((item) => `${item}\n`).join("");

/** It costs a process, so everyday commands ask only once git has failed. */
export function requireRecentGit(context: GitContext): void {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(runGit(context, ["--version"]).stdout.toString()) ?? [];
  if (!major || Number(major) > 2 || (Number(major) === 2 && Number(minor) >= 39)) return;
  throw couldNot(
    "old-git",
    `git loop needs git 2.39 or later, and this is git ${major}.${minor}`,
    "on Ubuntu: sudo add-apt-repository ppa:git-core/ppa && sudo apt install git",
    "on macOS: brew install git; elsewhere: https://git-scm.com/downloads",
  );
}

export function gitFailure(context: GitContext, args: string[], result: SpawnSyncReturns<Buffer>): LoopError {
  requireRecentGit(context);
  const verb = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-"));
  const isLate = codeOf(result.error) === "ETIMEDOUT";
  const said =
    (isLate ? "it gave no answer in time" : result.stderr.toString().trim()) ||
    `it ended with ${result.signal ?? `exit ${result.status}`}`;
  return couldNot(
    "git-failed",
    `git ${verb} failed: ${said}`,
    "fix what git reports, then try again; nothing was lost",
  );
}

const cannotStart = (error: Error, cwd: string): LoopError =>
  couldNot("no-git", `cannot run git in ${cwd}: ${error.message}`, "check the directory, and that git is on PATH");

export interface NetworkOptions {
  /** Never ask for a password or passphrase, and give up after this long. */
  unattendedMs?: number;
  /** Ends an unattended call early. */
  signal?: AbortSignal;
}

export interface NetworkResult {
  status: number | null;
  stdout: string;
  /** For people only: its wording varies. Credentials are removed. */
  stderr: string;
}

export const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  SSH_ASKPASS_REQUIRE: "never",
  GCM_INTERACTIVE: "never",
};

/** Runs a git command that talks to a remote. */
export function gitOverNetwork(context: GitContext, args: string[], options: NetworkOptions): Promise<NetworkResult> {
  const { unattendedMs } = options;
  const { env } = withoutPrivateObjects(context);
  // A detached process has no terminal, so ssh cannot prompt on one.
  const child = spawn("git", args, {
    cwd: context.cwd,
    env: unattendedMs ? { ...env, ...NO_PROMPTS } : env,
    detached: unattendedMs !== undefined,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (chunk) => {
      output[stream] += chunk;
    });
  }
  const giveUp = () => {
    output.stderr += "\nno answer in time";
    try {
      if (child.pid) process.kill(-child.pid, "SIGTERM");
    } catch {
      child.kill();
    }
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const timer = unattendedMs === undefined ? undefined : setTimeout(giveUp, unattendedMs);
  options.signal?.addEventListener("abort", giveUp);
  return new Promise<NetworkResult>((resolve, reject) => {
    child.on("error", (error) => reject(cannotStart(error, context.cwd)));
    child.on("close", (status) =>
      resolve({ status, stdout: output.stdout, stderr: redact(output.stderr.trim(), context.env) }),
    );
  }).finally(() => {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", giveUp);
  });
}

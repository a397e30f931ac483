import { type ChildProcess, spawn } from "node:child_process";
import { delimiter, isAbsolute } from "node:path";
import type { Readable } from "node:stream";
import { CLIENTS } from "../agents/all.js";
import { couldNot } from "../errors.js";
import { withoutRepositoryVariables } from "../git/run.js";
import { type Environment, isSecretName } from "../text/secrets.js";

export interface CommandOptions {
  cwd: string;
  env: Environment;
  timeoutMs: number;
  /** Without it the command has no standard input, so one that waits for a person ends at once. */
  input?: string | Readable;
  signal?: AbortSignal;
  /** The words that go before bash, such as a sandbox's. */
  wrap?: string[];
  onOutput(chunk: Buffer, stream: "stdout" | "stderr"): void;
  /** For an agent, which can be paused. The time that it is paused for does not count. */
  admit?(agent: Pausable): () => void;
  onPause?(isPaused: boolean): void;
}

export interface Pausable {
  /** The leader of its process group. */
  pid: number;
  onPause(isPaused: boolean): void;
}

export interface Ended {
  /** Undefined when a signal ended it. */
  exit: number | undefined;
  timedOut: boolean;
  ms: number;
}

/**
 * A name under which a value from a file can join an environment, so that it is masked like any secret variable's. No
 * command is given such a variable.
 */
export const maskingVariable = (name: string, file: string): string => `${name} (a secret in ${file})`;

const isMasking = (name: string): boolean => name.includes(" (a secret in ");

/** The caller's environment without git's repository or the signing key: for commands that the caller chose. */
export function ownEnvironment(env: Environment): Environment {
  const { LOOP_KEY: _, LOOP_KEY_FILE: __, ...rest } = withoutRepositoryVariables(env);
  return rest;
}

/** Settings passed this way can carry credentials, and an agent's socket is one. */
const ALSO_SECRET =
  /^(GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)|(GIT|SSH)_ASKPASS|SSH_AUTH_SOCK|GITHUB_(ENV|PATH|OUTPUT|STATE)|CI_REPOSITORY_URL|AWS_ACCESS_KEY_ID)$/;

/** For other people's code: without tokens either, except those that the policy lets through. */
export const verifierEnvironment = (env: Environment, allowed: readonly string[] = []): Environment =>
  Object.fromEntries(
    Object.entries(ownEnvironment(env)).filter(
      ([name]) => allowed.includes(name) || !(isSecretName(name) || ALSO_SECRET.test(name)),
    ),
  );

const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** How long to wait for output that something which left the process group still holds open. */
const DRAIN_MS = 1000;

const interrupted = () => couldNot("interrupted", "interrupted", "run it again; nothing was recorded for it");

/** Node's pipes are sockets. Where a sandbox bars those, a Node child drops what it prints, so it gets real pipes. */
const RELAY = "exec > >(cat) 2> >(cat >&2); ";

/** Runs a shell command in a process group of its own, and leaves nothing of that group behind. */
export function runCommand(command: string, options: CommandOptions): Promise<Ended> {
  const { cwd, input, signal } = options;
  if (signal?.aborted) return Promise.reject(interrupted());
  const { before, env } = entrance(options);
  const started = performance.now();
  const relay = Object.values(CLIENTS).some((client) => client.barsSockets?.(env)) ? RELAY : "";
  // Without pipefail, a failing test piped to `tail` would pass.
  const shell = [...before, "bash", "--norc", "-o", "pipefail", "-c", "--", relay + command];
  const watcher = startWatcher();
  const [program = "", ...args] = watcher?.stdin ? [...ANNOUNCE, ...shell] : shell;
  const child = spawn(program, args, {
    cwd,
    env: { ...env, PWD: cwd },
    detached: process.platform !== "win32",
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe", watcher?.stdin ?? "ignore"],
  });
  // A command may end without reading its input.
  child.stdin?.on("error", () => {});
  if (typeof input === "string") child.stdin?.end(input);
  else if (child.stdin) input?.pipe(child.stdin);
  for (const stream of ["stdout", "stderr"] as const)
    child[stream]?.on("data", (chunk) => options.onOutput(chunk, stream));

  let timedOut = false;
  const kill = () => killGroup(child);
  let [left, since] = [options.timeoutMs, started];
  const expire = () => {
    timedOut = true;
    kill();
  };
  let timer = setTimeout(expire, Math.min(left, LONGEST_TIMER_MS));
  const onPause = (isPaused: boolean) => {
    clearTimeout(timer);
    if (isPaused) left -= performance.now() - since;
    else [since, timer] = [performance.now(), setTimeout(expire, Math.min(Math.max(left, 1), LONGEST_TIMER_MS))];
    options.onPause?.(isPaused);
  };
  const leave = child.pid ? options.admit?.({ pid: child.pid, onPause }) : undefined;
  signal?.addEventListener("abort", kill);
  child.on("exit", () => {
    leave?.();
    clearTimeout(timer);
    // A relay has yet to pass on the last lines.
    if (!relay) kill();
    timer = setTimeout(() => {
      child.stdout?.destroy();
      child.stderr?.destroy();
    }, DRAIN_MS);
  });

  return new Promise<Ended>((resolve, reject) => {
    child.on("error", (error) =>
      reject(couldNot("no-shell", `cannot start bash: ${error.message}`, "put bash on PATH")),
    );
    child.on("close", (exit) => {
      if (signal?.aborted) reject(interrupted());
      else resolve({ exit: exit ?? undefined, timedOut, ms: Math.round(performance.now() - started) });
    });
  }).finally(() => {
    if (relay) kill();
    clearTimeout(timer);
    watcher?.kill("SIGKILL");
    signal?.removeEventListener("abort", kill);
  });
}

/** Search paths can lead into the code under test, so they take effect only inside the wrapper. */
export function entrance({ wrap, env: given }: Pick<CommandOptions, "wrap" | "env">): {
  before: string[];
  env: Environment;
} {
  const env = Object.fromEntries(Object.entries(given).filter(([name]) => !isMasking(name)));
  if (!wrap) return { before: [], env };
  const late = Object.keys(env).filter((name) => env[name] !== undefined && /^(PATH$|LD_|DYLD_)/.test(name));
  const PATH = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute).join(delimiter);
  return {
    before: [...wrap, "/usr/bin/env", ...late.map((name) => `${name}=${env[name]}`)],
    env: { ...env, ...Object.fromEntries(late.map((name) => [name, undefined])), PATH },
  };
}

/** Tells the watcher of its group before the command starts, so that no moment is unwatched. `-p` skips BASH_ENV. */
const ANNOUNCE = ["bash", "--norc", "-p", "-c", 'echo $$ >&3; exec "$@" 3>&-', "bash"];

/** Ends the group that it is told of when this process dies, however it does: only that closes the watcher's input. */
function startWatcher(): ChildProcess | undefined {
  if (process.platform === "win32") return undefined;
  return spawn("/bin/sh", ["-c", 'read -r group || exit; read -r _; kill -s KILL -- "-$group"'], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  }).on("error", () => {});
}

export function killGroup(child: ChildProcess): void {
  try {
    if (child.pid) process.kill(-child.pid, "SIGKILL");
  } catch {
    // The group is already gone, or the system has none.
    child.kill("SIGKILL");
  }
}

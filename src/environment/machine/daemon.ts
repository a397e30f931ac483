// A command that runs until we are done with it. It is asked to stop before it is killed, even if we were killed
// ourselves: a container, for one, ends only if the program that started it gets the time to say so.
import { spawn } from "node:child_process";
import { closeSync, fstatSync, openSync, readSync, unlinkSync } from "node:fs";
import { constants } from "node:os";
import { entrance, killGroup } from "../../evidence/command.js";
import type { Environment } from "../../text/secrets.js";

const GRACE_SECONDS = 10;

/**
 * Runs inside any sandbox. Its standard input closes when we stop it or die, and then it ends the command's group. A
 * command that exits with 0 may have left a server behind, so it waits for that moment all the same.
 */
const SUPERVISOR = `exec 2>/dev/null; set -m
bash --norc -o pipefail -c -- "$1" </dev/null 2>&1 &
group=$!
{
  read -r _
  kill -TERM -- -$group
  for ((i = 0; i < ${GRACE_SECONDS * 20}; i++)); do kill -0 -- -$group || break; sleep 0.05; done
  kill -KILL -- -$group
} <&0 >/dev/null &
stopper=$!
set +m
wait $group && wait $stopper
status=$?
kill -KILL -- -$group -$stopper
exit $status`;

/** Runs outside. A sandbox dies with its parent, so it needs one that outlives us. That one also clears up. */
const KEEPER = `dir=$1; shift; "$@"; status=$?
{ chmod -R -- u+rwX "$dir"; rm -rf -- "$dir"; rmdir -- "\${dir%/*}"; } 2>/dev/null; exit $status`;

const LOG_BYTES = 65_536;

export interface Daemon {
  /** Aborted once it has ended. */
  gone: AbortSignal;
  exit(): number | undefined;
  /** The end of what it has printed. */
  log(): string;
  stop(): Promise<void>;
}

/** `dir` is removed when it ends, and so is the folder above that if it is then empty. */
export function startDaemon(
  command: string,
  options: { cwd: string; env: Environment; wrap?: string[]; dir: string },
): Daemon {
  const { before, env } = entrance(options);
  // A pipe would break when we die, and end the command at the next line that it printed.
  const log = openSync(`${options.dir}.log`, "ax+", 0o600);
  unlinkSync(`${options.dir}.log`);
  const supervised = [...before, "bash", "--norc", "-p", "-c", SUPERVISOR, "service", command];
  const child = spawn("/bin/sh", ["-c", KEEPER, "service", options.dir, ...supervised], {
    cwd: options.cwd,
    env: { ...env, PWD: options.cwd },
    detached: true,
    stdio: ["pipe", log, log],
  });
  child.stdin?.on("error", () => {});
  const gone = new AbortController();
  let exit: number | undefined;
  const ended = new Promise<number>((resolve) => {
    child.on("error", () => resolve(127));
    child.on("exit", (status, signal) => resolve(status ?? 128 + constants.signals[signal ?? "SIGKILL"]));
  }).then((status) => {
    exit = status;
    gone.abort();
  });
  return {
    gone: gone.signal,
    exit: () => exit,
    log() {
      const { size } = fstatSync(log);
      const end = Buffer.alloc(Math.min(size, LOG_BYTES));
      return end.subarray(0, readSync(log, end, 0, end.length, size - end.length)).toString();
    },
    async stop() {
      child.stdin?.destroy();
      const timer = setTimeout(() => killGroup(child), 2 * GRACE_SECONDS * 1000);
      await ended;
      clearTimeout(timer);
      closeSync(log);
    },
  };
}

import { randomBytes } from "node:crypto";
import { LEDGER_REF, openRepo, type Repo } from "../git/repo.js";
import { Ledger } from "../ledger/ledger.js";
import { meterFor } from "../ledger/meter.js";
import type { Environment } from "../text/secrets.js";

export interface SessionOptions {
  /** Who writes. It takes precedence over `LOOP_ACTOR`. */
  as?: string;
  /** Write to record files in the work tree, not to the ledger. */
  files?: boolean;
  /** Used in place of `process.env`. */
  env?: Environment;
  now?: () => Date;
  /** Returns this many random bytes. */
  random?: (bytes: number) => Uint8Array;
  /** Hears of progress and warnings, a line at a time. The line may quote a record. */
  onProgress?: (line: string) => void;
  /** Ends commands and waits that are under way. */
  signal?: AbortSignal;
}

/** What one operation works with. */
export interface Session {
  repo: Repo;
  ledger: Ledger;
  /** The directory that the caller's paths are relative to. */
  dir: string;
  /** The caller's environment. `repo.env` is git's. */
  env: Environment;
  as: string | undefined;
  files: boolean;
  /** Never write record files, whatever the policy says. */
  ledgerOnly?: boolean;

  signal: AbortSignal | undefined;
  /** Where checkouts go, in place of the system's temporary directory. */
  scratch?: string;
  /** Files and folders that hold a forge's token. No sandbox shows them. */
  secretFiles?: readonly string[];
  now(): Date;
  random(bytes: number): Uint8Array;
  say(line: string): void;
}

/** `onLongWork` is called now and then once the index has been busy for a second. */
export function openSession(dir: string, options: SessionOptions = {}, onLongWork?: () => void): Session {
  const env = options.env ?? process.env;
  const repo = openRepo(dir, env);
  const meter = meterFor((line) => {
    onLongWork?.();
    // A log, or an agent that reads a hook's words, has no use for it.
    if (process.stderr.isTTY) options.onProgress?.(line);
  });
  return {
    repo,
    ledger: new Ledger(repo, LEDGER_REF, meter),
    dir,
    env,
    as: options.as,
    files: options.files ?? false,
    signal: options.signal,
    now: options.now ?? (() => new Date()),
    random: options.random ?? randomBytes,
    say: options.onProgress ?? (() => {}),
  };
}

export async function withSession<T>(
  dir: string,
  options: SessionOptions,
  operation: (session: Session) => T | Promise<T>,
): Promise<T> {
  const session = openSession(dir, options);
  try {
    return await operation(session);
  } finally {
    session.ledger.release();
  }
}

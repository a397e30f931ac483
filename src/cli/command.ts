import { badInput } from "../errors.js";
import type { Session } from "../session/session.js";

/** One command. Help, the man page, docs/commands.md and shell completion are all made from these. */
export interface Command {
  /** The name, then the arguments in commander's notation: "claim <title>". */
  usage: string;
  /** One line, lower case, no full stop. */
  summary: string;
  /** A paragraph or two for help and the manual. */
  details?: string;
  options?: OptionSpec[];
  /** Each without the leading "git loop ". */
  examples: [string, ...string[]];
  /** It runs other programs or waits, and stops cleanly on Ctrl-C through `session.signal`. */
  interruptible?: boolean;
  run(call: Call): Promise<Output>;
}

/** `many` collects a repeated option; `count` is a whole number. */
export type OptionSpec = [flags: string, description: string, kind?: "many" | "count"];

export const COMMON_OPTIONS: OptionSpec[] = [
  ["--json", "print one JSON value"],
  ["--as <name>", "act under this name"],
  ["--files", "write to record files in the work tree, not to the ledger"],
];

export interface Call {
  /** Positional arguments, variadic ones spread out. */
  args: string[];
  /** By camel-cased name. A `--no-x` flag is `noX: true`; if `--x VALUE` exists too, each keeps its own name. */
  // biome-ignore lint/suspicious/noExplicitAny: commander checks them against `options`, and operations type them
  options: Record<string, any>;
  /** Opens the repository on first use. */
  readonly session: Session;
  /** Aborted by Ctrl-C, if the command is `interruptible`. */
  signal: AbortSignal;
  /** Progress and warnings, on stderr. */
  say(line: string): void;
}

export interface Output {
  /** For `--json`. A generator is printed as an array while it runs. Undefined prints nothing. */
  json: unknown;
  /** For people. Text from a record must have passed through `plain`. */
  text(): Iterable<string> | AsyncIterable<string>;
  /** 0 by default. */
  exit?: 0 | 1 | 2 | 3;
  /** Use git's pager on a terminal. */
  page?: boolean;
  /** A stream has no one JSON value, so `text` is printed even with `--json`. */
  endless?: boolean;
}

export const nameOf = ({ usage }: Command): string => usage.split(" ")[0] ?? usage;

/** For options that commander cannot require, or that depend on each other. */
export const usageError = (message: string, example: string) => badInput("usage", message, `git loop ${example}`);

/** What `git loop setup NAME` does. */
export interface SetupTarget {
  name: string;
  summary: string;
  /** Added to the options of `setup`. */
  options?: OptionSpec[];
  install(call: Call): Promise<Output>;
  /** For `git loop uninstall`. Returns the files that it changed or removed. */
  uninstall?(session: Session): Promise<string[]>;
}

/** What `git loop hook NAME ARGS…` does. `call.args` starts after the name. */
export interface Hook {
  name: string;
  run(call: Call): Promise<Output>;
}

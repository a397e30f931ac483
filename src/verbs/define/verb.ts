// The one definition of a verb. The command line, the library, the MCP server and the manual are all made from it.
import { badInput } from "../../errors.js";
import type { World } from "../../rules/world.js";
import type { Session } from "../../session/session.js";
import { flag, type Given, type Option, offered, type Takes, text } from "./options.js";

type Lines = Iterable<string> | AsyncIterable<string>;
type Eventually<T> = T | Promise<T>;
type Keys<T> = readonly (keyof T & string)[];

/** `Ran`, `Seen` and `Item` are what `run`, `look` and `each` give. A verb with none of the three is only a command. */
export interface Verb<T extends Takes, Args, Method, Ran, Seen, Item> {
  name: string;
  /** One line, lower case, no full stop. */
  summary: string;
  /** A paragraph or two for help and the manual. */
  details?: string;
  takes: T;
  /** Those of `takes` that the command takes by position. */
  args?: Args;
  /** Those that the library's method takes by position, if not the same. */
  method?: Method;
  /** Each without the leading "git loop ". */
  examples: [string, ...string[]];
  /** It runs other programs or waits, and stops cleanly on Ctrl-C through `session.signal`. */
  interruptible?: boolean;

  /** The work, in a clone. The result is what `--json` prints and the library returns. */
  run?(session: Session, given: Given<T>): Eventually<Ran>;
  /** The work, if it needs only the records. The verb then has `--remote`, and is a method of `openRemote`. */
  look?(view: View, given: Given<T>): Eventually<Seen>;
  /** The work, if its result is too long to hold. It is printed as one line of JSON an item. */
  each?(session: Session, given: Given<T>): Eventually<Iterable<Item>>;

  /** The result, for people. Text from a record must have passed through `plain`. */
  text?(result: NoInfer<Ran | Seen>, given: Given<T>, now: Date): Lines;
  exit?(result: NoInfer<Ran | Seen>): Output["exit"];
  page?: boolean;
  /** For what only a terminal does. It is tried first, and gives undefined to leave the call to the above. */
  command?(call: Call, given: Given<T>): Eventually<Output | undefined>;

  /** How agents reach it. False where they must not, or where another verb's tool includes it. */
  mcp: false | Tool;
}

export type AnyVerb = Verb<Takes, readonly string[], readonly string[], unknown, unknown, unknown>;

export const verb = <
  T extends Takes,
  const Args extends Keys<T> = [],
  const Method extends Keys<T> = Args,
  Ran = never,
  Seen = never,
  Item = never,
>(
  definition: Verb<T, Args, Method, Ran, Seen, Item>,
) => definition;

/** An MCP tool. What it leaves out is taken from its verb. */
export interface Tool<T extends Takes = Takes> {
  /** "runs" starts commands, so the server runs it as a job, and clients treat it as they treat a shell. */
  effect: "reads" | "appends" | "runs";
  idempotent?: boolean;
  name?: string;
  description?: string;
  takes?: T;
  run?(session: Session, given: Given<T>): unknown;
}

/** For a tool that joins several verbs: it ties `run` to `takes`. */
export const tool = <T extends Takes>(definition: Tool<T>): Tool => definition as Tool;

/** Records to read. A remote ledger has a `url`, and no session. */
export interface View {
  world: World;
  session?: Session;
  url?: string;
  say(line: string): void;
}

/** One use of the command line. */
export interface Call extends Given<typeof COMMON_OPTIONS> {
  remote?: string;
  /** Opens the repository on first use. */
  readonly session: Session;
  /** This clone's records, or those at `--remote`. */
  view(): Promise<View>;
  /** Every verb, loaded. */
  verbs(): Promise<AnyVerb[]>;
  /** Aborted by Ctrl-C, if the verb is `interruptible`. */
  signal: AbortSignal;
  /** Progress and warnings, on stderr. */
  say(line: string): void;
}

export interface Output {
  /** For `--json`. A generator is printed as an array while it runs. Undefined prints nothing. */
  json: unknown;
  text(): Lines;
  /** 0 by default. */
  exit?: number;
  /** Use git's pager on a terminal. */
  page?: boolean;
  /** A stream has no one JSON value, so `text` is printed even with `--json`. */
  endless?: boolean;
}

export const COMMON_OPTIONS = {
  json: flag("print one JSON value"),
  as: text("name", "act under this name", { offers: "actor" }),
  files: flag("write to record files in the work tree, not to the ledger"),
};

const REMOTE = text("url", "read the ledger at this http(s) address, with no clone");

/** A verb's own options on the command line. */
export const optionsOf = ({ takes, args = [], look }: AnyVerb): [string, Option][] =>
  offered(look ? { ...takes, remote: REMOTE } : takes, "cli").filter(([key]) => !args.includes(key));

export const argumentsOf = ({ takes, args = [] }: AnyVerb): [string, Option][] =>
  args.map((key) => [key, takes[key] as Option]);

export const isList = ({ many, kind }: Option): boolean => many !== undefined || kind === "fields";

export const descriptionOf = ({ summary, details }: AnyVerb): string =>
  `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.${details ? `\n\n${details}` : ""}`;

/** For options that depend on each other. */
export const usageError = (message: string, example: string) => badInput("usage", message, `git loop ${example}`);

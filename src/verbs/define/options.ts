// What a verb takes. An argument and an option are the same thing: only the verb's `args` tells them apart.
import { badInput } from "../../errors.js";
import type { RecordType } from "../../records/record.js";
import { clip } from "../../text/plain.js";
import { parseDuration } from "../../text/time.js";

export type Face = "cli" | "library" | "mcp";

interface Traits {
  required?: boolean;
  /** The options that stand in for it on the command line. */
  unless?: readonly string[];
  /** A list. The option can be repeated; with "words", it also takes several words at once. */
  many?: true | "words";
  /** The faces that offer it; all by default. */
  on?: readonly Face[];
  /** A one-letter flag. */
  short?: string;
  /** `-3` sets it to 3, as in git log. */
  digits?: true;
  /** Its value when the flag is given without one. */
  bare?: string;
  /** What completion offers: names of that kind, or the ids of recent records of those types. */
  offers?: "check" | "actor" | "entity" | readonly RecordType[];
  /** Bounds and a default for MCP alone, where an answer must fit an agent's context. */
  bounds?: { min: number; max: number; default?: number };
}

export interface Option<T = unknown> extends Traits {
  kind: "flag" | "text" | "duration" | "choice" | "count" | "amount" | "fields" | "objects";
  help: string;
  /** What help calls its value. */
  value?: string;
  /** Each with its meaning, which may be empty. */
  choices?: Record<string, string>;
  /** For the type checker alone. */
  type?: T;
}

export type Takes = Record<string, Option>;

const kindOf =
  <T>(kind: Option["kind"]) =>
  <const E extends Traits = Record<never, never>>(value: string, help: string, traits?: E) =>
    ({ kind, value, help, ...traits }) as Option<T> & NoInfer<E>;

export const text = kindOf<string>("text");
/** Such as "90s" or "2h". */
export const duration = kindOf<string>("duration");
/** A whole number, from 0. */
export const count = kindOf<number>("count");
/** Any number from 0. */
export const amount = kindOf<number>("amount");
/** An object, which the command line spells as FIELD=VALUE words. */
export const fields = kindOf<Record<string, unknown>>("fields");
export const objects = kindOf<readonly object[]>("objects");

export const flag = <const E extends Traits = Record<never, never>>(help: string, traits?: E) =>
  ({ kind: "flag", help, ...traits }) as Option<boolean> & NoInfer<E>;

export function choice<const C extends string, const E extends Traits = Record<never, never>>(
  value: string,
  among: readonly C[] | Record<C, string>,
  help: string,
  traits?: E,
) {
  const choices = Array.isArray(among) ? Object.fromEntries(among.map((word) => [word, ""])) : among;
  return { kind: "choice", value, help, choices, ...traits } as Option<C> & NoInfer<E>;
}

type ValueOf<O extends Option> = O extends { many: true | "words" } ? NonNullable<O["type"]>[] : NonNullable<O["type"]>;
type RequiredIn<T extends Takes> = { [K in keyof T]: T[K] extends { required: true } ? K : never }[keyof T];

/** The object that a verb is called with. */
export type Given<T extends Takes> = { [K in RequiredIn<T>]: ValueOf<T[K]> } & {
  [K in Exclude<keyof T, RequiredIn<T>>]?: ValueOf<T[K]>;
};

/** The options that one face offers. */
export const offered = (takes: Takes, face: Face): [key: string, option: Option][] =>
  Object.entries(takes).filter(([, { on }]) => !on || on.includes(face));

export const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, (char) => `-${char.toLowerCase()}`)}`;

const isNumber = (value: unknown): value is number => typeof value === "number" && value >= 0;
const isText = (value: unknown) => typeof value === "string";

const SHAPES: Record<Option["kind"], [name: string, fits: (value: unknown) => boolean]> = {
  flag: ["true or false", (value) => typeof value === "boolean"],
  text: ["text", isText],
  duration: ["a duration", isText],
  choice: ["text", isText],
  count: ["a whole number", (value) => isNumber(value) && Math.floor(value) === value],
  amount: ["a number", isNumber],
  fields: ["an object", (value) => typeof value === "object" && !Array.isArray(value)],
  objects: ["a list", Array.isArray],
};

/** Refuses what the definition rules out, in the same words on every face. `label` is the option's name there. */
export function checkValue(verb: string, label: string, option: Option, given: unknown, hint: string): void {
  const { kind, many, choices, required, help } = option;
  if (given === undefined) {
    if (required) throw badInput("usage", `${verb} needs ${help} (${label})`, hint);
    return;
  }
  if (many && !Array.isArray(given)) throw badInput("usage", `${label} takes a list`, hint);
  const [shape, fits] = SHAPES[kind];
  for (const value of many ? (given as unknown[]) : [given]) {
    const quoted = () => `"${clip(String(value), 80)}"`;
    if (!fits(value)) throw badInput("usage", `${label} takes ${shape}, and ${quoted()} is not that`, hint);
    if (kind === "duration") parseDuration(String(value));
    if (choices && !Object.hasOwn(choices, String(value)))
      throw badInput(
        "usage",
        `${quoted()} is not a choice for ${label}`,
        `use one of ${Object.keys(choices).join(", ")}`,
      );
  }
}

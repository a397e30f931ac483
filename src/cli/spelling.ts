// How a definition is spelled on the command line, in help and in the manual.
import { flagOf, type Option } from "../verbs/define/options.js";
import { type AnyVerb, argumentsOf, isList } from "../verbs/define/verb.js";

export const SUMMARY = "Records what coding agents claim and what was proved, inside git.";

export function placeholderOf(option: Option): string {
  const name = `${option.value}${isList(option) ? "..." : ""}`;
  return option.required && !option.unless ? `<${name}>` : `[${name}]`;
}

export const usageOf = (verb: AnyVerb): string =>
  [verb.name, ...argumentsOf(verb).map(([, option]) => placeholderOf(option))].join(" ");

export function flagsOf(key: string, { kind, short, value, bare, many }: Option): string {
  const name = `${value}${many === "words" ? "..." : ""}`;
  return `${short ? `-${short}, ` : ""}${flagOf(key)}${kind === "flag" ? "" : bare ? ` [${name}]` : ` <${name}>`}`;
}

export function helpOf({ help, choices, many, required }: Option): string {
  const notes = [choices && Object.keys(choices).join(", "), many && "repeatable", required && "required"];
  return [help, ...notes.flatMap((note) => (note ? `(${note})` : []))].join(" ");
}

// Reads the values in a JSON, JSON Lines or YAML input, each with its line.
import { badInput, messageOf } from "../errors.js";
import { MAX_RECORD_BYTES, TOO_LARGE } from "../records/validate.js";
import { isTooDeep, syntaxError, TOO_DEEP } from "../text/syntax.js";
import type { Located } from "../text/yaml.js";
import type { Input } from "./input.js";

/** Even a few long words cost YAML's parser many times their size. */
const MAX_YAML_BYTES = 8 * 1024 * 1024;

/** Escapes make a record's text at most six times as long as its stored form. */
const MAX_LINE = 8 * MAX_RECORD_BYTES;

/** In a fact, 1.10 may be a version. The format's own fractions are amounts, however they are spelled. */
const keepsSpelling = (keys: string[]): boolean =>
  keys.includes("fields") || !["cost", "p"].includes(keys.at(-1) ?? "");

/** One value, a list of values, one value a line, or several YAML documents. */
export async function valuesIn({ name, text: raw }: Input): Promise<Located[]> {
  const text = raw.replace(/\r\n?/g, "\n");
  if (isJsonLines(name, text)) return jsonLines(name, text);
  const { parseYaml } = await import("../text/yaml.js");
  const asYaml = () => {
    if (text.length <= MAX_YAML_BYTES) return parseYaml(text, name, keepsSpelling);
    throw badInput(
      "too-large",
      `${name} is not valid JSON, and YAML is limited to 8 MiB`,
      "give JSON Lines, one record a line",
    );
  };
  if (/^\s*[[{]/.test(text) && isTooDeep(text))
    throw badInput("invalid-record", `${name}: ${TOO_DEEP}`, "nothing was added");
  const value = parseJson(text);
  if (value === undefined) return asYaml().flatMap(itemsOf);
  // JSON's own parser is far quicker, but knows no lines. Only an error needs one.
  const lineOf = (path: readonly string[]) => {
    try {
      return asYaml()[0]?.lineOf(path) ?? 1;
    } catch {
      return 1;
    }
  };
  return itemsOf({ value, lineOf });
}

/** By its name or, as on standard input, by a first line that is one object and is not followed by YAML's `---`. */
function isJsonLines(name: string, text: string): boolean {
  if (/\.ya?ml$/i.test(name)) return false;
  const [first = "", second] = text
    .trimStart()
    .split("\n", 2)
    .map((line) => line.trim());
  if (/\.(jsonl|ndjson)$/i.test(name)) return first !== "{" && !first.startsWith("[");
  if (!/^\{\s*"/.test(first) || !first.endsWith("}") || second === "---") return false;
  return first.length > MAX_LINE || second?.startsWith("{") || parseJson(first) !== undefined;
}

function jsonLines(name: string, text: string): Located[] {
  const values: Located[] = [];
  for (let start = 0, count = 1; start < text.length; count++) {
    const [number, end] = [count, text.indexOf("\n", start) + 1 || text.length];
    const line = text.slice(start, end).trim();
    start = end;
    if (line.length > MAX_LINE)
      throw badInput("invalid-record", `${name}:${number}: ${TOO_LARGE.message}`, "nothing was added");
    try {
      if (line) values.push({ value: JSON.parse(line), lineOf: () => number });
    } catch (error) {
      throw syntaxError(name, number, line, messageOf(error), "JSON Lines holds one whole JSON value a line");
    }
  }
  return values;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const itemsOf = (document: Located): Located[] =>
  Array.isArray(document.value)
    ? document.value.map((value, index) => ({ value, lineOf: (path) => document.lineOf([String(index), ...path]) }))
    : [document];

// Answers an agent that asks for permission, with nobody watching.

import { readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, sep } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { existing, isUnder } from "../evidence/paths.js";
import { isObject } from "../records/validate.js";
import type { Turn } from "./driver.js";

/** The folders that an agent may use: where it works and, for a judge, where it answers. */
export const foldersOf = ({ dir, env }: Pick<Turn, "dir" | "env">): string[] =>
  existing([dir, env.LOOP_ANSWER && dirname(env.LOOP_ANSWER)]);

/** The protocol leaves a tool's input to each agent. These are the names that they give to paths in it. */
const PATH_KEY = /(path|dir|directory|directorie|file_?name|file)s?$|^(cwd|source|destination|target)$/i;
const MOST_LINKS = 40;

/** Why a tool call is refused, if it is. A command's text is not judged: only a sandbox can hold a shell to a folder. */
export function whyRefused(call: Partial<ToolCallUpdate>, turn: Pick<Turn, "dir" | "env">): string | undefined {
  const input = isObject(call.rawInput) ? call.rawInput : {};
  const paths = [
    ...[call.locations ?? []].flat().map((location) => location?.path),
    ...[call.content ?? []].flat().map((content) => content?.type === "diff" && content.path),
    ...Object.entries(input).flatMap(([key, value]) => (PATH_KEY.test(key) ? [value].flat() : [])),
  ].filter((path) => typeof path === "string");
  const folders = foldersOf(turn);
  const outside = paths.find((path) => {
    const real = realPathOf(path, turn);
    return real === undefined || !folders.some((folder) => isUnder(folder, real));
  });
  if (outside !== undefined) return `${outside} is outside its work tree`;
  const kind = call.kind ?? (input.command ? "execute" : "other");
  if (kind === "fetch" || kind === "switch_mode") return "that is not work on its files";
  return paths.length > 0 || ["execute", "search", "think"].includes(kind)
    ? undefined
    : "it names no file of its work tree";
}

/** Where a path leads, whether or not a file is there yet. Each link is followed before a later "..", as the system does. */
function realPathOf(given: string, { dir, env }: Pick<Turn, "dir" | "env">): string | undefined {
  const path = given.replace(/^~(?=\/|$)/, () => env.HOME ?? sep).replace(/^file:\/\//, "");
  const names = (isAbsolute(path) ? path : `${dir}${sep}${path}`).split(sep);
  let [real, links] = [sep as string, 0];
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const target = linkAt(join(real, name));
    if (target === undefined) real = join(real, name);
    else if (++links > MOST_LINKS) return undefined;
    else {
      if (isAbsolute(target)) real = sep;
      names.unshift(...target.split(sep));
    }
  }
  return real;
}

function linkAt(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

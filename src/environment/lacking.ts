// Tells a command that this machine lacks from code that failed.
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Attempt } from "../generated/types.js";
import { isDependency } from "./redirect.js";

/** How bash, dash, zsh, env, make and Python say that there is no such program. */
const NO_PROGRAM = [
  /command not found: (\S+)$/,
  /([^\s:]+): (?:command not found|Command not found)$/,
  /: \d+: (?:exec: )?([^\s:]+): not found$/,
  /^(?:\S*\/)?(?:env|g?make(?:\[\d+\])?): ['‘]?([^\s:'’]+)['’]?: No such file or directory$/,
  /: ([^\s:]+): bad interpreter: No such file or directory$/,
];
const NO_MODULE = /^\S*python[\d.]*: No module named (\w+)$/;
const NO_FILE = /^\S*sh: (?:line \d+: )?([^:]+): No such file or directory$/;

/** Further up, such a line is noise from a run that went on. */
const LAST_LINES = 5;

/**
 * The program that a failed run in `dir` did not find, unless it is a script of the project's own. `wasDeleted` says
 * whether the change removed a file of that name.
 */
export function lackingCommand(
  { result, exit, tests }: Attempt,
  output: readonly string[],
  dir: string,
  wasDeleted: (name: string) => boolean,
): string | undefined {
  if (result !== "fail" || exit === 0 || tests?.failed) return undefined;
  const isMachines = (path: string) => isDependency(path) || (isAbsolute(path) && !path.startsWith(`${dir}/`));
  for (const line of (exit === 127 ? output : output.slice(-LAST_LINES)).toReversed()) {
    const module = NO_MODULE.exec(line)?.[1];
    if (module)
      return existsSync(join(dir, module)) || [`${module}.py`, `${module}/__main__.py`].some(wasDeleted)
        ? undefined
        : module;
    const name = NO_PROGRAM.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
    if (name && !name.includes("/")) return wasDeleted(name) ? undefined : name;
    const path = name ?? (exit === 127 ? NO_FILE.exec(line)?.[1] : undefined);
    if (path) return isMachines(path) ? path : undefined;
  }
  return exit === 127 ? "a command that it runs" : undefined;
}

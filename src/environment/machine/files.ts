// Copying and removing folders that other people's code has had its hands on.
import { execFile } from "node:child_process";
import { lstatSync, mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

export const runProgram = (program: string, args: string[], cwd?: string) =>
  promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 28 });

/** Always a copy, never a link: evidence may change what it is given. */
export async function copyTree(from: string, to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  // Several times as quick as Node's own on a node_modules. Wherever there is bash, there is cp.
  await runProgram("cp", ["-RPp", "--", lstatSync(from).isDirectory() ? `${from}/.` : from, to]);
}

/**
 * Go makes the folders of its downloads read-only, and nothing in such a folder can be deleted. BSD's chmod takes
 * whatever follows the mode for a file, so the options end before it.
 */
export const unlock = (dir: string) => runProgram("chmod", ["-R", "--", "u+rwX", dir]);

export async function removeTree(dir: string): Promise<void> {
  // Node's own takes five times the processor time on a large tree, and is left to say what went wrong.
  await runProgram("rm", ["-rf", "--", dir]).catch(async () => {
    await unlock(dir).catch(() => {});
    await rm(dir, { recursive: true, force: true });
  });
}

/** Tests can leave files that cannot be deleted. That is no reason to lose their verdict. */
export const discard = (dir: string): Promise<void> => removeTree(dir).catch(() => {});

/** Whether `path`, or a folder on the way to it, is a link, which could take a copy out of `top`. */
export const leadsAway = (top: string, path: string): boolean =>
  path !== dirname(path) && (leadsAway(top, dirname(path)) || isLink(join(top, path)));

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

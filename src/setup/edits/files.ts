// Users' files as they are now. Bytes are held one to a character, so that any encoding survives.
import { lstatSync, readFileSync, type Stats, statSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { codeOf } from "../../errors.js";

export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch (error) {
    // People switch hooks off with core.hooksPath=/dev/null, which is no directory.
    if (["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export const isInside = (dir: string, path: string): boolean =>
  !/^\.\.([/\\]|$)/.test(relative(dir, path)) && !isAbsolute(relative(dir, path));

/** Undefined unless the path leads to a file. */
export function bytesOf(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? readFileSync(path, "latin1") : undefined;
  } catch {
    return undefined;
  }
}

export const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

export const isExecutable = (path: string): boolean =>
  process.platform === "win32" || (statSync(path).mode & 0o100) !== 0;

export const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

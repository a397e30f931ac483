// Small edits to files that are the user's. Text is read a byte to a character, so that any encoding survives.
import { chmodSync, lstatSync, mkdirSync, readFileSync, type Stats, statSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, relative } from "node:path";
import { codeOf } from "../../errors.js";

function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch (error) {
    // People switch hooks off with core.hooksPath=/dev/null, which is no directory.
    if (["ENOENT", "ENOTDIR"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export const isPresent = (path: string): boolean => entryAt(path) !== undefined;

export const isLink = (path: string): boolean => entryAt(path)?.isSymbolicLink() ?? false;

export const isInside = (dir: string, path: string): boolean =>
  !/^\.\.([/\\]|$)/.test(relative(dir, path)) && !isAbsolute(relative(dir, path));

/** Undefined unless the path leads to a file. */
export function bytesOf(path: string): string | undefined {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return undefined;
  }
}

export const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

export const isExecutable = (path: string): boolean =>
  process.platform === "win32" || (statSync(path).mode & 0o100) !== 0;

/** Returns whether anything changed. */
export function put(path: string, bytes: string, { executable = false } = {}): boolean {
  if (bytesOf(path) === bytes && (!executable || isExecutable(path))) return false;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes, "latin1");
  if (executable && !isExecutable(path)) chmodSync(path, 0o755);
  return true;
}

export const newlineOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

const says = (held: string, line: string): boolean =>
  held
    .replace(/^\xef\xbb\xbf/, "")
    .trim()
    .replace(/[ \t]+/g, " ") === line;

/** Appends a line that the file lacks. Returns whether it did. */
export function addLine(path: string, line: string): boolean {
  const text = bytesOf(path) ?? "";
  if (text.split("\n").some((held) => says(held, line))) return false;
  const newline = newlineOf(text);
  return put(path, `${text}${/[^\n]$/.test(text) ? newline : ""}${line}${newline}`);
}

/** Returns whether the file had the line. */
export function removeLine(path: string, line: string): boolean {
  const lines = bytesOf(path)?.split(/(?<=\n)/);
  return lines !== undefined && put(path, lines.filter((held) => !says(held, line)).join(""));
}

import { realpathSync } from "node:fs";
import { sep } from "node:path";

export const isUnder = (dir: string, path: string): boolean =>
  dir === sep || `${path}${sep}`.startsWith(`${dir}${sep}`);

/** The real paths of those that exist. */
export const existing = (paths: readonly (string | undefined)[]): string[] =>
  paths.flatMap((path) => {
    try {
      return path ? [realpathSync.native(path)] : [];
    } catch {
      return [];
    }
  });

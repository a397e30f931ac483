// Loads a library: import this file on use.
import { matcher } from "../proof/paths.js";
import { isSimpleGlob } from "./glob-limit.js";
import { fixedSteps } from "./view.js";

const isTop = (glob: string): boolean => /^[./]*$/.test(glob);

/** As `matcher`, for globs from a record, which may be any text. "." and "/" are the whole repository. */
export function factMatcher(globs: readonly string[]): (path: string) => boolean {
  const usable = globs.filter((glob) => isSimpleGlob(glob) && !(glob.startsWith("!") && isTop(glob.slice(1))));
  const roots = rootsOf(usable);
  let matches: ((path: string) => boolean) | undefined;
  return (path) => {
    // Most paths lie elsewhere, and then no pattern need be compiled.
    if (!roots.some((root) => path.startsWith(root))) return false;
    matches ??= matcher(usable.map((glob) => (isTop(glob) ? "**" : glob)));
    return matches(path);
  };
}

/** The files or directories that hold every match; "" is the top. */
export const rootsOf = (globs: readonly string[]): string[] =>
  globs
    .filter((glob) => !glob.startsWith("!") && !glob.includes("\0"))
    .map(fixedSteps)
    .filter((steps) => !steps.includes(".."))
    .map((steps) => steps.join("/"));

// A machine that is set up for development points at the work tree: through search paths, `npm link` and editable
// installs. Evidence must get the tree under test in its place.

import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative } from "node:path";
import { isUnder } from "../evidence/paths.js";
import type { Environment } from "../text/secrets.js";
import type { Places } from "./sandbox/view.js";

const SEARCH_PATHS = ["PYTHONPATH", "PERL5LIB", "RUBYLIB", "CLASSPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"];

/** Other people's code, which may be installed inside a work tree. */
export const isDependency = (path: string): boolean =>
  /(^|[/\\])(node_modules|(site|dist)-packages|\.?venv|vendor[/\\](bin|bundle))([/\\]|$)/.test(path);

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** The same place in the checkout, for a path that leads to a work tree's own code. */
function counterpart({ workTrees, checkout }: Places, path: string): string | undefined {
  if (!isAbsolute(path)) return undefined;
  const real = realPath(path);
  // One work tree can lie inside another.
  const [root] = workTrees.filter((dir) => isUnder(dir, real)).sort((a, b) => b.length - a.length);
  if (!root || isUnder(checkout, real) || isDependency(relative(root, real))) return undefined;
  return join(checkout, relative(root, real));
}

function entriesOf(dir: string) {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** The packages or programs in a directory, with where each link among them should lead instead. */
function contentsOf(places: Places, dir: string): { name: string; target?: string }[] {
  return entriesOf(dir).flatMap((entry) =>
    entry.name.startsWith("@") && entry.isDirectory()
      ? contentsOf(places, join(dir, entry.name)).map((inner) => ({ ...inner, name: join(entry.name, inner.name) }))
      : [{ name: entry.name, target: entry.isSymbolicLink() ? counterpart(places, join(dir, entry.name)) : undefined }],
  );
}

function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  symlinkSync(target, path, "junction");
}

/** Turns the links that `setup` made to a work tree, as `npm link NAME` does, to the checkout. */
export function relinkPackages(places: Places): void {
  for (const dir of ["node_modules", "node_modules/.bin"].map((name) => join(places.checkout, name))) {
    // The directory may itself be a link to the work tree's, which is not ours to change.
    if (realPath(dir) !== dir) continue;
    for (const { name, target } of contentsOf(places, dir)) if (target) link(target, join(dir, name));
  }
}

export function redirectedEnvironment(places: Places, env: Environment): Environment {
  const redirected = { ...env };
  const redirect = (name: string, entries: (dir: string, spare: string) => string[]) => {
    const dirs = env[name]?.split(delimiter);
    const spare = (at: number) => join(places.aside, `${name}-${at}`);
    if (dirs) redirected[name] = dirs.flatMap((dir, at) => entries(dir, spare(at))).join(delimiter);
  };
  for (const name of SEARCH_PATHS) redirect(name, (dir) => [counterpart(places, dir) ?? dir]);
  redirect("NODE_PATH", (dir, spare) => [counterpart(places, dir) ?? packagesIn(places, dir, spare)]);
  redirect("PATH", (dir, spare) => programsIn(places, dir, spare));
  return redirected;
}

function packagesIn(places: Places, dir: string, spare: string): string {
  const packages = isAbsolute(dir) ? contentsOf(places, dir) : [];
  if (!packages.some(({ target }) => target)) return dir;
  for (const { name, target } of packages) link(target ?? join(dir, name), join(spare, name));
  return spare;
}

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

function programsIn(places: Places, dir: string, spare: string): string[] {
  const own = counterpart(places, dir);
  if (own) {
    // Tools are installed in hidden folders, and in environments of any name.
    const isTools =
      relative(places.checkout, own).startsWith(".") ||
      ["pyvenv.cfg", "conda-meta"].some((mark) => existsSync(join(dir, "..", mark)));
    return isTools ? [own, dir] : [own];
  }
  const linked = isAbsolute(dir) ? contentsOf(places, dir).filter(({ target }) => target) : [];
  for (const { name, target = "" } of linked) {
    // A shell would pass over a link that leads nowhere, and find the work tree's program after all.
    const missing = `{ echo ${quoted(`${name}: command not found`)} >&2; exit 127; }`;
    mkdirSync(spare, { recursive: true });
    writeFileSync(
      join(spare, name),
      `#!/bin/sh\n[ -e ${quoted(target)} ] || ${missing}\nexec ${quoted(target)} "$@"\n`,
      { mode: 0o755 },
    );
  }
  return linked.length > 0 ? [spare, dir] : [dir];
}

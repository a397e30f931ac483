// The HOME that sandboxed commands get: a folder of their own, with links to what the user's holds. A tool finds its
// settings and what was downloaded before, and all that it adds is thrown away.
import {
  copyFileSync,
  type Dirent,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { existing, isUnder } from "../../evidence/paths.js";
import type { Environment } from "../../text/secrets.js";
import { MOVED_BY, type Treatment, treatmentOf, usedCaches } from "./caches.js";
import { homeOf } from "./secrets.js";

export interface Furnishing {
  env: Environment;
  checkout: string;
  /** Whether packages may be installed. */
  installs: boolean;
  /** What `setup` left in its HOME, and where the sandbox shows that. */
  layer?: { dir: string; shownAt: string };
  /** Paths that the policy lets through, which must lead to the real thing. */
  granted: readonly string[];
  /** Copies of settings, without their credentials. */
  files: ReadonlyMap<string, string>;
  /** Whether the sandbox shows a real path. A link to one that it hides would keep a tool from making its own. */
  isShown(path: string): boolean;
  /** The links that it makes again among what it hides. */
  links: readonly { path: string }[];
}

function entriesOf(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    return [];
  }
}

const statsOf = (path: string) => lstatSync(path, { throwIfNoEntry: false });

/** Makes the folders down to `path`, and says whether they are folders: through a link, a write would land outside. */
function opened(home: string, path: string): boolean {
  if (path === ".") return true;
  if (!opened(home, dirname(path))) return false;
  const stats = statsOf(join(home, path));
  if (!stats) mkdirSync(join(home, path));
  return stats?.isDirectory() ?? true;
}

function link(home: string, path: string, target: string): void {
  if (opened(home, dirname(path)) && !statsOf(join(home, path))) symlinkSync(target, join(home, path));
}

/** Adds what `home` lacks at `path` from `source`, which the sandbox shows at `shownAt`. */
function fill(
  home: string,
  path: string,
  [source, shownAt]: [string, string],
  treat: (path: string, entry: Dirent, from: string) => Treatment,
): void {
  const entries = entriesOf(source);
  if (entries.length === 0 || !opened(home, path)) return;
  const held = new Set(readdirSync(join(home, path)));
  for (const entry of entries) {
    const [inner, from] = [join(path, entry.name), join(source, entry.name)];
    const treatment = treat(inner, entry, from);
    if (treatment === "open") fill(home, inner, [from, join(shownAt, entry.name)], treat);
    else if (treatment === "skip" || held.has(entry.name)) continue;
    else if (treatment === "link") symlinkSync(join(shownAt, entry.name), join(home, inner));
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(from), join(home, inner));
    else if (entry.isFile()) copyFileSync(from, join(home, inner));
  }
}

/** Fills the empty folder `home`. Of two sources for a path, the earlier here holds. */
export function furnish(
  home: string,
  { env, checkout, installs, layer, granted, files, isShown, links }: Furnishing,
): void {
  const real = homeOf(env);
  const moved = Object.entries(MOVED_BY).flatMap(([name, path]) =>
    env[name]?.startsWith("/") ? [{ path, dir: env[name].split(":")[0] as string }] : [],
  );
  const roots = [...moved.sort((a, b) => b.path.length - a.path.length), { path: ".", dir: real }];
  const sourceOf = (path: string) => {
    const root = roots.find((each) => each.path === "." || isUnder(each.path, path)) as (typeof roots)[number];
    return join(root.dir, relative(root.path, path));
  };

  for (const target of granted.toSorted()) {
    const root = roots.find(({ dir }) => isUnder(dir, target));
    const path = root && join(root.path, relative(root.dir, target));
    // Any other is reached through the link to a folder above it, which a grant brings into sight.
    const [top = ""] = path?.split("/") ?? [];
    if (path && path !== "." && (path === top || treatmentOf(top, true) !== "link")) link(home, path, target);
  }
  if (layer)
    fill(home, ".", [layer.dir, layer.shownAt], (path, entry) => {
      if (entry.isSymbolicLink()) return "copy";
      const isStored = treatmentOf(path, entry.isDirectory(), true) === "link";
      return isStored ? "link" : entry.isDirectory() ? "open" : "copy";
    });
  for (const [path, text] of files) if (!statsOf(join(home, path))) writeFileSync(join(home, path), text);

  const used = usedCaches(checkout);
  const isLinkShown = (path: string) => links.some((each) => each.path === path);
  const treat = (path: string, entry: Dirent, from: string): Treatment => {
    if (from !== sourceOf(path) || !used(path)) return "skip";
    const [place = from] = existing([dirname(from)]).map((dir) => join(dir, entry.name));
    if (!isShown(place) && !(entry.isSymbolicLink() && isLinkShown(place))) return "skip";
    const isLinkedDir = entry.isSymbolicLink() && entriesOf(from).length > 0;
    return treatmentOf(path, entry.isDirectory() || isLinkedDir);
  };
  for (const { path, dir } of roots)
    if (path === "." || (used(path) && treatmentOf(path, true) === "open")) fill(home, path, [dir, dir], treat);
  for (const path of installs ? npmDownloads(checkout) : [])
    if (statsOf(sourceOf(path))) link(home, path, sourceOf(path));
}

/** npm's cache can hold years of packages, so only those of the lockfile are offered. */
function npmDownloads(checkout: string): string[] {
  const lockfile = join(checkout, "package-lock.json");
  if (!statSync(lockfile, { throwIfNoEntry: false })?.isFile()) return [];
  return [...readFileSync(lockfile, "utf8").matchAll(/"sha512-([\w+/]{86}==)"/g)].map(([, digest = ""]) => {
    const hex = Buffer.from(digest, "base64").toString("hex");
    return `.npm/_cacache/content-v2/sha512/${hex.slice(0, 2)}/${hex.slice(2, 4)}/${hex.slice(4)}`;
  });
}

/** Leaves in `home` only what a command put there, so that it can be kept while the user's own changes. */
export function unfurnish(home: string, { env, files }: Pick<Furnishing, "env" | "files">): void {
  const sources = [homeOf(env), ...Object.keys(MOVED_BY).flatMap((name) => env[name]?.split(":")[0] || [])];
  const strip = (dir: string) => {
    for (const entry of entriesOf(dir)) {
      const path = join(dir, entry.name);
      if (entry.isDirectory()) strip(path);
      const target = entry.isSymbolicLink() ? readlinkSync(path) : undefined;
      if (target && sources.some((source) => isUnder(source, target) && path.endsWith(relative(source, target))))
        rmSync(path);
    }
  };
  strip(home);
  for (const [path, text] of files)
    if (statsOf(join(home, path))?.isFile() && readFileSync(join(home, path), "utf8") === text)
      rmSync(join(home, path));
}

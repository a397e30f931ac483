// The files of a tree that decide what a package manager installs.
import { posix } from "node:path";
import type { Listing } from "../../git/listing.js";
import { matcher } from "../../rules/proof/paths.js";
import { parseYaml } from "../../text/yaml.js";

const NAMES = String.raw`
  package(-lock)?\.json npm-shrinkwrap\.json \.npmrc binding\.gyp pnpm-(lock|workspace)\.yaml \.pnpmfile\.[cm]js
  yarn\.lock \.yarnrc(\.yml)? \.yarn/.+ \.pnp\..+ bun\.lockb? bunfig\.toml node_modules/.+ patches/.+ [^/]+\.prisma
  pyproject\.toml (uv|poetry|pdm)\.(lock|toml) setup\.(py|cfg) Pipfile(\.lock)? pip\.conf
  [^/]*(requirements|constraints)[^/]*(/[^/]+)?\.(txt|in)
  go\.(mod|sum|work|work\.sum) Cargo\.(toml|lock) \.cargo/config(\.toml)? rust-toolchain(\.toml)?
  pom\.xml \.mvn/.+ [^/]+\.gradle(\.kts)? gradle\.(properties|lockfile) gradle/.+ buildSrc/.+
  Gemfile(\.lock)? [^/]+\.gemspec version\.rb \.bundle/config
  \.(nvmrc|node-version|python-version|ruby-version|tool-versions) \.?mise\.toml`;

/** Manifests, lockfiles, and the settings and patches that go with them, in any folder. */
export const MANIFEST = new RegExp(`(^|/)(${NAMES.trim().split(/\s+/).join("|")})$`);

/** Those that we read, for the scripts that they run and the folders that they depend on. */
const READ = /(^|\/)(package\.json|pnpm-workspace\.yaml|pyproject\.toml)$|\.(txt|in)$/;

export interface Manifests {
  /** Their paths, and those of the tree's own files that they name as dependencies. */
  paths: string[];
  texts: ReadonlyMap<string, string>;
}

/** `named` are more paths that count, with all that is under them. */
export function manifestsIn(listing: Listing, named: readonly string[]): Manifests {
  const found = [...listing.matching(MANIFEST), ...listing.around(named)];
  const isLink = (path: string) => listing.entryOf(path)?.startsWith("120000");
  const texts = listing.texts(
    found.filter((path) => isLink(path) || (READ.test(path) && !/node_modules\//.test(path))),
  );
  const local = [...texts].flatMap(([path, text]) =>
    (isLink(path) ? [text] : localDependencies(path, text)).map((target) =>
      posix.join(posix.dirname(path), target, "."),
    ),
  );
  return { paths: [...new Set([...found, ...listing.around(local)])].sort(), texts };
}

/** A dependency on a folder or an archive is copied when it is installed, so its files are part of the install. */
function localDependencies(path: string, text: string): string[] {
  const pattern = path.endsWith(".json")
    ? /"file:([^"]+)"/g
    : path.endsWith(".toml")
      ? /\bpath *= *["']([^"']+)["'](?![^}\n]*(?:editable|develop) *= *true) *[,}]/g
      : /^(?:-[rc] *|--(?:requirement|constraint)[ =]|(?=\.\.?\/\w))([^\s[]+)/gm;
  return [...text.matchAll(pattern)].map(([, target = ""]) => target);
}

export interface NodePackage {
  /** "." for the one at the top. */
  dir: string;
  manifest: { scripts?: Record<string, unknown>; [key: string]: unknown };
}

function manifestFrom(text: string | undefined): NodePackage["manifest"] {
  try {
    return Object(JSON.parse(text ?? ""));
  } catch {
    // The package manager will say what is wrong with it.
    return {};
  }
}

/** Every package among these files. */
export const nodePackagesIn = (texts: ReadonlyMap<string, string>): NodePackage[] =>
  [...texts]
    .filter(([path]) => posix.basename(path) === "package.json")
    .map(([path, text]) => ({ dir: posix.dirname(path), manifest: manifestFrom(text) }));

/** The packages that the one at the top names as its workspaces. */
export function workspacesIn(texts: ReadonlyMap<string, string>): NodePackage[] {
  const { workspaces } = manifestFrom(texts.get("package.json"));
  const globs = [workspaces, Object(workspaces).packages, pnpmPackages(texts.get("pnpm-workspace.yaml"))]
    .filter(Array.isArray)
    .flat()
    .map((glob) => `${String(glob).replace(/^(!?)\.\/|\/+$/g, "$1")}/package.json`);
  if (globs.every((glob) => glob.startsWith("!"))) return [];
  const isMember = matcher(globs);
  return nodePackagesIn(texts).filter(({ dir }) => dir !== "." && isMember(`${dir}/package.json`));
}

function pnpmPackages(text: string | undefined): unknown {
  try {
    return text && Object(parseYaml(text, "pnpm-workspace.yaml")[0]?.value).packages;
  } catch {
    return ["**"];
  }
}

const HOOKS_ONLY =
  /^(is-ci \|\| )?(npx (-y )?)?(husky|simple-git-hooks|lefthook|only-allow \w+)( install)?( \|\| true)?$/;

/** The scripts of a package that an install runs, and that may build from its source. In the order in which they run. */
export const installScriptsOf = ({ manifest: { scripts } }: NodePackage): string[] =>
  ["preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare"].filter(
    (name) => scripts?.[name] && !HOOKS_ONLY.test(String(scripts[name])),
  );

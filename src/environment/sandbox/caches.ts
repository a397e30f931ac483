// What tools keep under HOME, and how each gets a place to write without losing what it has downloaded.
import { existsSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { isUnder } from "../../evidence/paths.js";
import type { Environment } from "../../text/secrets.js";
import { homeOf } from "./secrets.js";

/** `open` is a new folder, whose entries are treated in turn. */
export type Treatment = "link" | "open" | "copy" | "skip";

/** The variables that move a part of HOME elsewhere. */
export const MOVED_BY: Record<string, string> = {
  XDG_CACHE_HOME: ".cache",
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
  npm_config_cache: ".npm",
  NPM_CONFIG_CACHE: ".npm",
  YARN_CACHE_FOLDER: ".cache/yarn",
  COREPACK_HOME: ".cache/node/corepack",
  PIP_CACHE_DIR: ".cache/pip",
  UV_CACHE_DIR: ".cache/uv",
  POETRY_CACHE_DIR: ".cache/pypoetry",
  CCACHE_DIR: ".cache/ccache",
  CARGO_HOME: ".cargo",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: ".cache/go-build",
  GRADLE_USER_HOME: ".gradle",
};

/** Downloads and build results that never change once they are written. The first match holds. */
const STORES: [RegExp, Treatment][] = [
  [/^\.cache\/go-build\/\w\w\/[^/]+$/, "link"],
  [/^\.cache\/go-build(\/\w\w)?$/, "open"],
  [/^go\/pkg\/mod\/cache\/(vcs|lock|download\/sumdb|.*\/list|.*\.(lock|partial))$/, "skip"],
  [/^go\/pkg\/mod\/.*([^/]@[^/]+|\/@v\/[^/]+)$/, "link"],
  [/^go\/pkg\/mod(\/|$)/, "open"],
  [/^\.cargo\/registry\/(cache|src)\/[^/]+\/[^/]+$/, "link"],
  [/^\.cargo\/registry\/index\/[^/]+\/\.git$/, "skip"],
  [/^\.cargo\/(registry|git)(\/|$)/, "open"],
  [/^\.npm\/_cacache\/content-v2\/\w+\/\w\w\/\w\w\/\w+$/, "link"],
  [/^\.local\/share\/(pnpm\/\.tools\/[^/]+|uv\/python)\/[^./][^/]*$/, "link"],
  [/^(\.m2\/repository\/.*\.jar|\.gems\/(gems|cache)\/[^/]+)$/, "link"],
  [/^\.gradle\/(caches\/modules-2\/files-2\.1\/.*\.jar|wrapper\/dists\/[^/]+\/[^/]+\/gradle-[\d.]+)$/, "link"],
  [/^(\.cache|Library\/Caches)\/(ms-playwright|puppeteer|Cypress|node\/corepack\/v1\/[^/]+)\/[^./][^/]*$/, "link"],
];

const THE_REST: [RegExp, Treatment][] = [
  [/^(\.cache|Library\/Caches)(\/(ms-playwright|puppeteer|Cypress|node(\/corepack(\/v1(\/[^/]+)?)?)?))?$/, "open"],
  [/^\.cache\/(huggingface|torch)$/, "link"],
  [/^(\.cache|Library\/Caches|\.local\/state)\//, "skip"],
  [
    /^(\.npm|\.pnpm-store|\.node-gyp|\.yarn\/berry|\.bun\/install\/cache|\.m2\/repository|\.ivy2|\.nuget\/packages)$/,
    "skip",
  ],
  [
    /^(\.cargo\/\..*|go\/pkg\/sumdb|\.config\/(go\/telemetry|configstore)|(\.local\/share|Library)\/pnpm\/store)$/,
    "skip",
  ],
  [/^\.config\/git\/(config|credentials)$/, "skip"],
  [/^\.local\/share\/uv\/\w+\/\./, "skip"],
  [/^\.gradle\/(?!gradle\.properties$|init\.)/, "skip"],
  [/^(\.config(\/go|\/git)?|\.local(\/(bin|state|share(\/(pnpm|uv(\/\w+)?))?))?|Library(\/pnpm)?)$/, "open"],
  [/^(\.cargo(\/bin)?|go(\/(bin|pkg))?|\.m2|\.gradle|\.yarn|\.bun(\/install)?)$/, "open"],
];

/** For a path from the top of HOME. With `storesOnly`, what no store holds is copied. */
export function treatmentOf(path: string, isFolder: boolean, storesOnly = false): Treatment {
  const matchIn = (list: typeof STORES) => list.find(([pattern]) => pattern.test(path))?.[1];
  const treatment = matchIn(STORES) ?? (storesOnly ? "copy" : (matchIn(THE_REST) ?? "link"));
  return treatment === "open" && !isFolder ? "copy" : treatment;
}

/** Offering a large cache takes time, so only a project of that language gets it. */
export function usedCaches(checkout: string): (path: string) => boolean {
  const has = (...names: string[]) => names.some((name) => existsSync(join(checkout, name)));
  const [go, cargo] = [has("go.mod", "go.work"), has("Cargo.toml")];
  return (path) =>
    (go || !/^(\.cache\/go-build|go\/pkg\/mod)$/.test(path)) && (cargo || !/^\.cargo\/(registry|git)$/.test(path));
}

/** Points tools at `home`, also where a variable or a settings file names another place. */
export function cacheVariables(env: Environment, home: string, checkout: string): Environment {
  const always = ["npm_config_cache", "GOCACHE", "GOMODCACHE", "UV_CACHE_DIR", "GRADLE_USER_HOME"];
  const moved = Object.entries(MOVED_BY).filter(([name]) => env[name]?.startsWith("/") || always.includes(name));
  const mavenCache = join(homeOf(env), ".m2/repository");
  const tail = existsSync(mavenCache) && !/\s/.test(mavenCache) ? ` -Dmaven.repo.local.tail=${mavenCache}` : "";
  const gradleCache = join(env.GRADLE_USER_HOME ?? join(homeOf(env), ".gradle"), "caches");
  return {
    ...Object.fromEntries(moved.map(([name, path]) => [name, join(home, path)])),
    ...(env.GOPATH && { GOPATH: [join(home, "go"), env.GOPATH].join(delimiter) }),
    ...(env.CARGO_TARGET_DIR?.startsWith("/") && { CARGO_TARGET_DIR: undefined }),
    ...pnpmStoreIn(home, checkout),
    // Java asks the system for the home directory, and not HOME. Maven 3.9 and Gradle can read a second cache.
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} -Duser.home=${home}${tail}`.trim(),
    ...(existsSync(join(gradleCache, "modules-2")) && { GRADLE_RO_DEP_CACHE: env.GRADLE_RO_DEP_CACHE ?? gradleCache }),
    // Bundler installs beside Ruby, which is read-only. A path that ends in a colon keeps the usual ones too.
    ...(existsSync(join(checkout, "Gemfile")) && {
      GEM_HOME: join(home, ".gems"),
      GEM_PATH: `${[join(home, ".gems"), env.GEM_HOME, env.GEM_PATH].filter(Boolean).join(delimiter)}${delimiter}`,
    }),
    HOME: home,
  };
}

/** pnpm would put its store in the checkout, since it cannot link from one mount to another. */
export function pnpmStoreIn(home: string, checkout: string): Environment {
  const store = join(home, ".local/share/pnpm/store");
  const usesPnpm = ["pnpm-lock.yaml", "pnpm-workspace.yaml"].some((name) => existsSync(join(checkout, name)));
  return usesPnpm ? { npm_config_store_dir: store, pnpm_config_store_dir: store } : {};
}

/** The caches of each kind of project, by a file that marks it. None holds a program that is on PATH. */
const CACHES: [marks: string[], paths: string[]][] = [
  [["package.json"], [".npm", ".node-gyp"]],
  [
    ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
    [".local/share/pnpm/store", ".local/share/pnpm/.tools", ".local/state/pnpm"],
  ],
  [["yarn.lock"], [".yarn/berry"]],
  [["bun.lock", "bun.lockb"], [".bun/install/cache"]],
  [["go.mod", "go.work"], ["go/pkg"]],
  [["Cargo.toml"], [".cargo/registry", ".cargo/git"]],
  [["pom.xml"], [".m2/repository", ".m2/wrapper"]],
  [["gradlew", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"], [".gradle"]],
  [["Gemfile"], [".bundle/cache"]],
  [[], [".ccache", ".ivy2", ".nuget/packages", ".pnpm-store", ".pub-cache", ".composer/cache", "Library/Caches"]],
];

/** What an agent's commands may write of the user's own caches. A path that ends in a slash is made if it is missing. */
export function writableCaches(env: Environment, checkout: string): string[] {
  const placeOf = (path: string) => {
    const [moved] = Object.entries(MOVED_BY)
      .filter(([name, top]) => env[name]?.startsWith("/") && isUnder(top, path))
      .map(([name, top]) => join(env[name]?.split(delimiter)[0] ?? "", relative(top, path)));
    return moved ?? path;
  };
  const named = Object.entries(MOVED_BY).filter(([, path]) => /^(\.cache\/|go\/pkg\/)/.test(path));
  return [
    `${placeOf(".cache")}/`,
    ...[...named.map(([name]) => env[name]), env.CARGO_TARGET_DIR].flatMap((path) =>
      path?.startsWith("/") ? path : [],
    ),
    ...CACHES.flatMap(([marks, paths]) => {
      const isUsed = marks.some((name) => existsSync(join(checkout, name)));
      return paths
        .map((path) => (path.endsWith("pnpm/store") ? path : placeOf(path)))
        .map((path) => (isUsed ? `${path}/` : path));
    }),
  ];
}

// What the policy's `setup` means for one tree: what is installed once, what is kept of that, and what runs each time.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join, posix } from "node:path";
import type { Runner } from "../../evidence/attempt.js";
import { existing } from "../../evidence/paths.js";
import type { Config } from "../../generated/types.js";
import type { Listing } from "../../git/listing.js";
import { digestOf, sha256 } from "../../records/record.js";
import type { Environment } from "../../text/secrets.js";
import { leadsAway } from "../machine/files.js";
import { straysIn } from "../machine/strays.js";
import { CacheEntry, type Location } from "./cache.js";
import { MANIFEST, manifestsIn } from "./manifests.js";
import { type Split, splitSetup } from "./split.js";

export interface Dependencies extends Split {
  /** There is one wherever there is an `install`. */
  entry?: CacheEntry;
  /** More variables for `setup`. */
  env?: Environment;
  /** Keeps what the install made, unless it turns out to have built from the source. */
  keep?(location: Location, home: string | undefined): Promise<void>;
}

/** What a package manager leaves in a checkout. */
const INSTALLED =
  /(^|\/)(node_modules|\.?venv|vendor|\.bundle|\.yarn|[^/]+\.egg-info)(\/|$)|(^|\/)(\.pnp\.[^/]+|[^/]+[.-]lock(b|\.json|\.yaml)?)$/;
/** What it leaves that nothing needs. */
const LITTER = /(^|\/)(\.husky|__pycache__|\.gradle|\.kotlin|\.pnpm-store)(\/|$)/;
/** Archives that have been unpacked into the checkout. Keeping them would double what each run has to copy. */
const UNPACKED = [".npm", ".local/share/pnpm/store", ".cache/pnpm", ".bun/install/cache", ".cache/yarn", ".cache/uv"];

/** An editable install lists the packages and modules that it found at the top of the project. */
const PYTHON_MODULE = /^(src\/)?[^/]+(\/__init__)?\.py$/;

export function dependenciesOf(
  { repo, env }: Runner,
  { setup, reuse }: Pick<Config, "setup" | "reuse">,
  listing: Listing,
  /** `granted` are the paths outside the checkout that the sandbox lets through, if there is one. */
  { copied, granted }: { copied?: readonly { path: string; from: string }[]; granted?: readonly string[] },
): Dependencies {
  if (!setup) return {};
  const lists = [...setup.matchAll(/ (?:-[rc]|--requirement|--constraint)[ =]([^\s;&]+)/g)].map(
    ([, path = ""]) => path,
  );
  const named = (reuse?.lockfiles ?? lists).map((path) => posix.join(path, "."));
  const manifests = manifestsIn(listing, named);
  const split: Split = reuse
    ? { install: setup, fetch: reuse.paths.length === 0 ? setup : undefined }
    : splitSetup(setup, manifests);
  const { install } = split;
  if (!install) return split;

  const isPython = !reuse && /\b(uv|poetry|pip3?) /.test(install);
  const key = digestOf({
    install,
    reuse,
    files: manifests.paths.map((path) => [path, listing.entryOf(path)]),
    copied: copied
      ?.filter(({ path }) => MANIFEST.test(path) || named.includes(path))
      .map(({ path, from }) => [path, existsSync(from) && sha256(readFileSync(from))]),
    modules: isPython ? listing.matching(PYTHON_MODULE) : undefined,
    granted,
    machine: [process.version, process.arch, env.NODE_ENV ?? "", ...interpretersOn(env)],
  });
  const entry = new CacheEntry(repo, key);
  if (reuse) {
    const paths = reuse.paths.map((path) => posix.join(path, "."));
    return { ...split, entry, keep: (location, home) => entry.save(location, paths, home) };
  }
  const keep = async (location: Location, home: string | undefined) => {
    const isCopied = (top: string) => copied?.some(({ path }) => `${path}/`.startsWith(`${top}/`));
    const made = straysIn(location.checkout, listing).filter((path) => !LITTER.test(path) && !isCopied(path));
    if (!made.every((path) => INSTALLED.test(path))) return;
    // A Python environment that lies elsewhere belongs to this one checkout, or is the machine's own.
    if (isPython && !made.some((path) => /venv$/.test(path))) return;
    const unpacked = home && !split.build ? UNPACKED.filter((path) => !leadsAway(home, path)) : [];
    for (const path of unpacked) rmSync(join(home as string, path), { recursive: true, force: true });
    await entry.save(location, made, home);
  };
  // Yarn's Plug'n'Play would otherwise find its packages by a relative path from the checkout to HOME.
  return { ...split, entry, keep, env: /\byarn\b/.test(install) ? { YARN_ENABLE_GLOBAL_CACHE: "false" } : undefined };
}

/** Compiled packages and virtual environments work only with the interpreter that they were made for. */
const interpretersOn = ({ PATH = "" }: Environment): string[] =>
  ["node", "python3", "ruby"].map((name) => existing(PATH.split(delimiter).map((dir) => join(dir, name)))[0] ?? "");

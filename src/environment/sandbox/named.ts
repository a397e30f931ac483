// What variables name in the folders that a run does not see. Toolchains lie in HOME and /tmp, beside anybody's files.
import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { existing, isUnder } from "../../evidence/paths.js";
import type { View } from "./view.js";

/** Beside `bin`, these mark the folder of an installed toolchain. */
const INSTALLED = ["lib", "lib64", "libexec", "share", "pkg", "versions", "pyvenv.cfg"];

/** Most links on PATH stay within the system's own folders, and there are too many to follow each. */
const isSystems = (path: string): boolean => /^\/(usr\/(bin|sbin|lib|share)|s?bin|etc)\//.test(path);

export interface Shown {
  /** Real paths. */
  paths: string[];
  /** The links through which variables reach those. */
  links: NonNullable<View["links"]>;
}

/**
 * The paths in `tops` that variables name, each with its toolchain, and what the programs on `searchPath` link to. None
 * of the `general` folders is shown whole, and nor is one that holds any of them.
 */
export function shownOf(
  { tops, general }: { tops: readonly string[]; general: readonly string[] },
  named: readonly string[],
  searchPath: readonly string[],
): Shown {
  const topOf = (path: string) => tops.filter((top) => isUnder(top, path)).sort((a, b) => b.length - a.length)[0];
  const isInside = (path: string) => {
    const top = topOf(path);
    const isBroad = [...tops, ...general].some((each) => isUnder(path, each));
    return top !== undefined && !isBroad && !relative(top, path).startsWith("git-loop-verify-");
  };
  const programs = [...new Set(existing(searchPath))].flatMap(linkedFrom).filter((path) => !isSystems(path));
  const paths = [
    ...existing(named).map((path) => [toolchainOf(path), path]),
    // A program needs the files beside it.
    ...existing(programs).map((path) => [toolchainOf(path), dirname(path), path]),
  ].flatMap((choices) => choices.find((path) => path !== undefined && isInside(path)) ?? []);
  const links = [...named, ...programs].filter(isInside).flatMap((path) => firstLink(topOf(path) ?? sep, path) ?? []);
  return { paths: [...new Set(paths)], links: [...new Map(links.map((link) => [link.path, link])).values()] };
}

function linkedFrom(dir: string): string[] {
  try {
    const links = readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    return links.map(({ name }) => resolve(dir, readlinkSync(join(dir, name))));
  } catch {
    // A search path can name a file, or a folder that is not ours to list.
    return [];
  }
}

function toolchainOf(path: string): string | undefined {
  const modules = /^.*?\/node_modules(?=\/|$)/.exec(path)?.[0];
  if (modules) return modules;
  const dir = statSync(path).isDirectory() ? path : dirname(path);
  const isInstalled = INSTALLED.some((name) => existsSync(join(dirname(dir), name)));
  return /^(s?bin|shims)$/.test(basename(dir)) && isInstalled ? dirname(dir) : undefined;
}

function firstLink(top: string, path: string): Shown["links"][number] | undefined {
  if (!existsSync(path)) return undefined;
  let at = top;
  for (const name of relative(top, path).split(sep)) {
    at = join(at, name);
    if (lstatSync(at).isSymbolicLink()) return existing([at]).map((target) => ({ path: at, target }))[0];
  }
  return undefined;
}

import type { Flag } from "../generated/types.js";
import { changedPaths, patchId } from "../git/diff.js";
import { fileAt } from "../git/trees.js";
import type { Policy } from "../policy/policy.js";
import { canonical } from "../records/record.js";
import { classesOf, pathFlags } from "../rules/claims/paths.js";
import type { Session } from "../session/session.js";

/** A diff, as the one who looks sees it: nothing here is taken from a record. */
export interface Diff {
  paths: string[];
  patch: string | undefined;
  classes: string[];
  flags: Flag[];
}

export function describeDiff({ repo }: Session, policy: Policy, from: string, to: string): Diff {
  const paths = changedPaths(repo, from, to, policy.notCode);
  const scriptsAt = (rev: string, path: string) => scriptsIn(fileAt(repo, rev, path));
  const scripts = paths.filter(
    (path) => /(^|\/)package\.json$/.test(path) && scriptsAt(from, path) !== scriptsAt(to, path),
  );
  return {
    paths,
    patch: patchId(repo, from, to, policy.notCode),
    classes: classesOf(policy, paths),
    flags: pathFlags(policy, paths, scripts),
  };
}

/** The parts of a package.json that decide what its tests do. A new dependency is not one. */
function scriptsIn(manifest: Buffer | undefined): string {
  const text = new TextDecoder().decode(manifest) || "{}";
  try {
    const { scripts, jest, mocha, ava } = JSON.parse(text);
    return canonical({ scripts, jest, mocha, ava });
  } catch {
    return text;
  }
}

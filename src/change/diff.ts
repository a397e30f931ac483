import type { Flag } from "../generated/types.js";
import { changedPaths, patchId } from "../git/diff.js";
import type { Policy } from "../policy/policy.js";
import { classesOf, pathFlags } from "../rules/proof/paths.js";
import type { Session } from "../session/session.js";
import type { Roles } from "./roles.js";
import { rolesOf } from "./roles.js";

/** A diff, as the one who looks sees it: nothing here is taken from a record. */
export interface Diff {
  paths: string[];
  patch: string | undefined;
  classes: string[];
  flags: Flag[];
  roles: Roles;
}

export function describeDiff({ repo }: Session, policy: Policy, from: string, to: string): Diff {
  const paths = changedPaths(repo, from, to, policy.notCode);
  const roles = rolesOf(repo, policy, from, to, paths);
  const inRust = (path: string) => path.endsWith(".rs");
  return {
    paths,
    patch: patchId(repo, from, to, policy.notCode),
    classes: classesOf(policy, paths),
    flags: pathFlags(
      policy,
      paths,
      [...roles.tests, ...roles.parts.filter(inRust)],
      [...roles.scripts, ...roles.parts.filter((path) => !inRust(path))],
    ),
    roles,
  };
}

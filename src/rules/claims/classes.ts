// What the classes of a change ask for. Where several apply, the strictest wins.

import type { Flag } from "../../generated/types.js";
import type { Check, Policy } from "../../policy/policy.js";

/** The class of every path that no other class matches. */
export const DEFAULT_CLASS = "default";

/** Every named check, unless each of the classes lists its own. */
export function requiredChecks(policy: Policy, classes: readonly string[]): Check[] {
  const listsItsOwn = classes.length > 0 && classes.every((name) => policy.classes.get(name)?.checks);
  return listsItsOwn ? listedChecks(policy, classes) : [...policy.checks.values()];
}

/** Only the checks that the classes name. */
export const listedChecks = (policy: Policy, classes: readonly string[]): Check[] =>
  [...policy.checks.values()].filter((check) =>
    classes.some((name) => policy.classes.get(name)?.checks?.includes(check.name)),
  );

export function toleranceOf(policy: Policy, classes: readonly string[]): number {
  const general = policy.config.audit?.tolerance ?? 0;
  const names = classes.length > 0 ? classes : [DEFAULT_CLASS];
  return Math.min(...names.map((name) => policy.classes.get(name)?.tolerance ?? general));
}

export const requiresProof = ({ classes, config }: Policy, names: readonly string[]): boolean =>
  (names.length > 0 ? names : [DEFAULT_CLASS]).some(
    (name) => classes.get(name)?.requireProof ?? config.gate?.requireProof,
  );

/** The flags that are about tests which passed, and no longer do. */
export const GRAVE_FLAGS: readonly string[] = ["breaks-tests", "fewer-tests"];

/** The gravest first. */
export const distinctFlags = (flags: Flag[]): Flag[] =>
  [...new Map(flags.map((flag) => [`${flag.kind} ${flag.message}`, flag])).values()].sort(
    (a, b) => Number(GRAVE_FLAGS.includes(b.kind)) - Number(GRAVE_FLAGS.includes(a.kind)),
  );

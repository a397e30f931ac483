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

/** Why a change needs a review; empty when it needs none. */
export function reviewGrounds(policy: Policy, classes: readonly string[], flags: readonly Flag[]): string[] {
  const wanted = policy.config.review?.flags ?? false;
  const matters = ({ kind }: Flag) => (Array.isArray(wanted) ? (wanted as string[]).includes(kind) : wanted);
  return [
    ...classes.filter((name) => policy.classes.get(name)?.review).map((name) => `class ${name}`),
    ...new Set(flags.filter(matters).map(({ message }) => message)),
  ];
}

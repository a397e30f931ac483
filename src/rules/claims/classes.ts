// What the classes of a change ask for. Where several apply, the strictest wins.

import type { Flag, FlagKind } from "../../generated/types.js";
import type { Check, Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { provedBy } from "../proof/proofs.js";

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

/** The flags that `git loop run` leaves to a person, whatever a reviewer command says. */
export const PERSONS_FLAGS: readonly string[] = ["policy-edited", "ci-edited"];

/** False for one that gives `reviewGrounds` nothing, whatever others it is weighed with. */
export const mayCallForReview = (policy: Policy, { type, body }: Entry<"verdict" | "draw">): boolean =>
  body.classes?.some((name) => policy.classes.get(name)?.review) ||
  (type === "verdict" && Boolean(body.flags?.length || body.external || body.proof === "untested"));

/** Why a change needs a review; empty when it needs none. `passes` are the verdicts that graded it. */
export function reviewGrounds(
  policy: Policy,
  classes: readonly string[],
  flags: readonly Flag[],
  passes: readonly Entry<"verdict">[] = [],
): string[] {
  const wanted = policy.config.review?.flags ?? GRAVE_FLAGS;
  const unattended = passes.some(({ body }) => body.unattended);
  const matters = ({ kind }: Flag) =>
    (unattended && PERSONS_FLAGS.includes(kind)) ||
    (typeof wanted === "boolean" ? wanted : wanted.includes(kind as FlagKind));
  const { proof } = provedBy(passes);
  // A pass of the released version has no grade, and its gate stays as it was.
  const unproved = proof === "untested" || (proof === null && passes.some(({ body }) => body.external));
  return [
    ...classes.filter((name) => policy.classes.get(name)?.review).map((name) => `class ${name}`),
    ...new Set(flags.filter(matters).map(({ message }) => message)),
    ...(unproved && (unattended || requiresProof(policy, classes)) ? ["no test is known to notice the change"] : []),
  ];
}

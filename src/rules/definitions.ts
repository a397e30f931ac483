// A result belongs to a tree and to a check's definition. These rules say which definitions speak for a claim.

import type { Evidence, Run } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import { definitionOf } from "../policy/policy.js";
import { isMark, sameText } from "../records/marks.js";
import type { Entry } from "../records/record.js";
import { setupMark } from "../records/skeleton.js";
import { commandFor } from "./commands.js";

const known = new WeakMap<Policy, Map<string, string>>();

/** The digest of what `policy` runs for this evidence. */
function definitionUnder(policy: Policy, evidence: Pick<Evidence, "check" | "run">): string {
  const digests = known.get(policy) ?? new Map<string, string>();
  const name =
    evidence.check !== undefined && policy.checks.has(evidence.check)
      ? `check ${evidence.check}`
      : `run ${evidence.run}`;
  const digest = digests.get(name) ?? definitionOf(commandFor(policy, evidence), policy.config.setup);
  known.set(policy, digests.set(name, digest));
  return digest;
}

/** Whether a verdict ran the checks as the policy defines them now, or as the default branch did when the work began. */
export function ranAgreedChecks(
  policy: Policy,
  { body }: Entry<"verdict">,
  claims: readonly Entry<"claim">[],
): boolean {
  if (body.agreed) return true;
  // Where the verifier did not say, a command that both sides used is agreed, unless the change itself defined it.
  const wasShared = ({ run }: Run) =>
    body.agreed === undefined &&
    !body.flags?.some(({ kind }) => kind === "policy-edited") &&
    claims.some((claim) => claim.body.evidence?.some((evidence) => sameText(evidence.run, run)));
  return (body.runs ?? []).every((run) => wasShared(run) || isAsDefined(policy, run));
}

/** Whether it ran as `policy` would run it. An erased command has no digest, so its skeleton names the set-up. */
export function isAsDefined(policy: Policy, run: Run): boolean {
  if (run.definition === definitionUnder(policy, run)) return true;
  return isMark(commandFor(policy, run).run) && (run as { setup?: string }).setup === setupMark(policy.config.setup);
}

/** The part of the policy that decides whose verdicts count, for views. */
export const countingBasis = ({ config: { actors, setup, checks } }: Policy) => ({ actors, setup, checks });

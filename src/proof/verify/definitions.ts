// Which definitions of the checks a claim is tried with, and whether the default branch ever agreed to them.

import { LoopError } from "../../errors.js";
import type { Config } from "../../generated/types.js";
import { defaultBranch } from "../../git/default-branch.js";
import { isAncestor } from "../../git/refs.js";
import type { Check, Policy } from "../../policy/policy.js";
import { definitionOf, policyFrom } from "../../policy/policy.js";
import { canonical } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import type { World } from "../../rules/world.js";
import { configAt } from "../../session/policy-files.js";
import { loadPolicy } from "../../session/policy-in-force.js";
import type { Session } from "../../session/session.js";
import type { Revision } from "./select.js";

export interface Definitions {
  /** The policy, with the checks and the set-up that are to be run. */
  policy: Policy;
  agreed: boolean;
  /** The checks that the change defines otherwise. */
  redefined: string[];
}

const definitionsIn = ({ setup, checks = {} }: Config = {}): string =>
  canonical(
    Object.entries(checks)
      .map(([name, check]) => [name, definitionOf(check, setup)])
      .sort(),
  );

const orNone = (reading: Promise<Config | undefined>) =>
  reading.catch((error) => {
    if (error instanceof LoopError) return undefined;
    throw error;
  });

/** Whether the default branch has these checks now, or had them at `commit`. */
export async function isAgreed(session: Session, policy: Policy, commit?: string): Promise<boolean> {
  const branch = defaultBranch(
    session.repo,
    "origin",
    (await loadPolicy(session).catch(() => policy)).config.defaultBranch,
  );
  const tips = [branch?.remote, branch?.local].filter((tip) => tip !== undefined);
  const commits = commit && tips.some((tip) => isAncestor(session.repo, commit, tip)) ? [commit, ...tips] : tips;
  for (const each of commits) {
    if (definitionsIn(await orNone(configAt(session, each))) === definitionsIn(policy.config)) return true;
  }
  return false;
}

/** Today's command may not exist in older code, so a claim gets the checks of the commit that its change starts from. */
export async function definitionsFor(
  session: Session,
  world: World,
  { code, old, claims }: Revision,
): Promise<Definitions> {
  const { policy } = world;
  const own = await orNone(configAt(session, code.tree));
  const atStart = old?.commit ? await orNone(configAt(session, old.commit)) : undefined;
  // Where those could not be run, the policy may have been changed to put that right.
  const errored = claims.some(({ claim }) => claimState(world, claim).runs.at(-1)?.body.result === "error");
  const stays = !atStart || errored || definitionsIn(own) === definitionsIn(policy.config);
  const checks = Object.entries(atStart?.checks ?? {}).map(([name, { run, only, report }]) => {
    return [name, { ...(policy.config.checks?.[name] ?? atStart?.checks?.[name]), run, only, report }];
  });
  const config = stays
    ? policy.config
    : { ...policy.config, setup: atStart.setup, reuse: atStart.reuse, checks: Object.fromEntries(checks) };
  const chosen = stays ? policy : { ...policy, config, checks: policyFrom(config).checks };
  const differs = ({ name, ...check }: Check) => {
    const theirs = own?.checks?.[name];
    return theirs !== undefined && (theirs.run !== check.run || own?.setup !== config.setup);
  };
  return {
    policy: chosen,
    agreed: await isAgreed(session, chosen, old?.commit),
    redefined: [...chosen.checks.values()].filter(differs).map(({ name }) => name),
  };
}

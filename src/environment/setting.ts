// The part of a policy that says where checks run.

import type { Runner } from "../evidence/attempt.js";
import type { Job, Plan } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import { KEPT_BRANCHES, WORK_BRANCHES } from "../rules/run/branches.js";
import type { Copied } from "./copied.js";

/** What a checkout is to hold. */
export type Code = Pick<Job, "tree" | "commit" | "merge" | "conflicts" | "overlay">;

export type Setting = Pick<Plan, "setup" | "reuse" | "services" | "env" | "notCode" | "sandbox" | "ledgerBranch">;

export interface Lender extends Runner {
  /** The ignored files of this clone that some code is given. Without this, no code is given any. */
  copiedFor?(code: Code): Copied | undefined;
}

export const settingOf = ({ config: { setup, reuse, services, env, sandbox }, notCode, sync }: Policy): Setting => ({
  setup,
  reuse,
  services,
  env,
  sandbox,
  notCode,
  ledgerBranch: /^refs\/heads\/(.+)/.exec(sync.ref)?.[1],
});

/** For a checkout in which nothing is set up. */
export const bareSettingOf = (policy: Policy): Setting => ({
  notCode: policy.notCode,
  ledgerBranch: settingOf(policy).ledgerBranch,
});

/** What a clone made for CI would have: neither the ledger, nor the branches on which agents work. */
export function isProjectRef(name: string, { ledgerBranch }: Setting): boolean {
  if (name.startsWith("refs/tags/")) return true;
  const branch = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(name)?.[1];
  return (
    branch !== undefined &&
    branch !== ledgerBranch &&
    ![WORK_BRANCHES, KEPT_BRANCHES].some((folder) => `/${branch}`.includes(`/${folder}`))
  );
}

// Which policy applies. Anyone can write a branch, so it is the default branch's, whatever is checked out.

import { LoopError } from "../errors.js";
import type { Config } from "../generated/types.js";
import type { DefaultBranch } from "../git/default-branch.js";
import { defaultBranch } from "../git/default-branch.js";
import { changedPaths } from "../git/diff.js";
import { mergeBase, resolveCommit } from "../git/refs.js";
import type { Policy } from "../policy/policy.js";
import { isPolicyFile, POLICY_FILE, policyFrom } from "../policy/policy.js";
import { digestOf } from "../records/record.js";
import { configAt, configInWorkTree, remembered } from "./policy-files.js";
import type { Session } from "./session.js";

/** What only shapes the work in this work tree, and decides no gate. */
const ownSections = ({ mode, completion, identity }: Config = {}): Config => ({ mode, completion, identity });

const NO_DEFAULT_BRANCH = {
  code: "no-default-branch",
  message: "cannot tell which branch is the default one, so its policy and the size of a change are unknown",
  hint: `fetch that branch, and name it as defaultBranch in ${POLICY_FILE} or run: git remote set-head origin --auto`,
};

const policies = new WeakMap<Config, Policy>();

/** The same object for the same config, so that what rules have worked out from it is kept. */
function sharedPolicy(config: Config = {}): Policy {
  const policy = policies.get(config) ?? policyFrom(config);
  policies.set(config, policy);
  return policy;
}

/** On the default branch, the work tree's. Elsewhere the default branch's, or the work tree's until that has one. */
export async function loadPolicy(session: Session): Promise<Policy> {
  const { repo } = session;
  const own = await configInWorkTree(session);
  if (!repo.workTree) return policyFrom(own ?? {});
  const usual = defaultBranch(repo);
  if (usual?.checkedOut && !own?.defaultBranch && (usual.remote ?? usual.local) === usual.local)
    return sharedPolicy(own);
  try {
    // A branch's own word on which is the default counts only where the usual one has no policy to say so.
    const first = usual && (await newestPolicy(session, usual));
    const named = (first?.config && !usual?.checkedOut ? first.config : own)?.defaultBranch;
    const branch = named && named !== usual?.name ? defaultBranch(repo, "origin", named) : usual;
    if (!branch) return resolveCommit(repo, "HEAD") ? unvouched(own, NO_DEFAULT_BRANCH) : policyFrom(own ?? {});

    const { commit, config } = (branch === usual && first) || (await newestPolicy(session, branch));
    const vouched = !usual || branch === usual || first?.config !== undefined;
    if (branch.checkedOut && commit === branch.local) return vouched ? policyFrom(own ?? {}) : unvouched(own);
    if (!config) return unvouched(own);
    const joined = { ...config, ...(own && ownSections(own)) };
    return { ...(vouched ? policyFrom(joined) : unvouched(joined)), digest: digestOf(config), commit };
  } catch (error) {
    if (!(error instanceof LoopError) || error.exitCode !== 2) throw error;
    // Hooks must let a branch through that fixes it.
    return unvouched(own, { code: error.code, message: error.message, hint: "fix the policy on the default branch" });
  }
}

/** A policy that may be a stranger's has no command run unasked, and sends records only to remotes that the user added. */
function unvouched(config: Config = {}, doubt?: Policy["doubt"]): Policy {
  const { remote, ref } = config.sync ?? {};
  const sync = { remote: remote && /[/:.]/.test(remote) ? "unconfirmed" : remote, ref };
  const safe = { ...config, health: { ...config.health, notify: undefined }, sync };
  return { ...policyFrom(safe), digest: digestOf(config), doubt };
}

/** Of this clone's copy of the branch and the remote's, the one with the later policy. */
async function newestPolicy(session: Session, { tip, local = tip }: DefaultBranch) {
  const at = async (commit: string | undefined) => (commit ? configAt(session, commit) : undefined);
  const commit =
    local === tip
      ? tip
      : await remembered(session, `${local} ${tip}`, async () => {
          const start = mergeBase(session.repo, local, tip);
          return start && changedPaths(session.repo, start, tip, []).every((path) => !isPolicyFile(path)) ? local : tip;
        });
  return { commit, config: await at(commit) };
}

/** The checks as this work tree has them, for a claimant to run. Everything else is as `policy` says. */
export async function withOwnChecks(session: Session, policy: Policy): Promise<Policy> {
  const own = policy.commit ? await configInWorkTree(session) : undefined;
  if (!own) return policy;
  const config = {
    ...policy.config,
    checks: { ...policy.config.checks, ...own.checks },
    setup: own.setup,
    reuse: own.reuse,
    services: own.services,
  };
  return { ...policy, config, checks: policyFrom(config).checks };
}

// What `run` and `land` both work with: the policy, who judges, and the branch that work lands on.

import { openSandbox } from "../environment/sandbox/sandbox.js";
import { settingOf } from "../environment/workspace.js";
import { badInput, couldNot, messageOf, refused } from "../errors.js";
import { sync } from "../exchange/sync.js";
import { defaultBranch } from "../git/default-branch.js";
import { remoteUrl } from "../git/remote.js";
import { requireWritable } from "../git/repo.js";
import { runGit } from "../git/run.js";
import { getConfig } from "../git/settings.js";
import type { Policy } from "../policy/policy.js";
import { execute } from "../proof/execute.js";
import type { Planned } from "../proof/verify/plan.js";
import { planVerification } from "../proof/verify/plan.js";
import type { VerifyOptions } from "../proof/verify/verify.js";
import { recordResults } from "../proof/verify/verify.js";
import type { AnyRecord } from "../records/record.js";
import { withErasures } from "../rules/erasures.js";
import { layered } from "../rules/layered.js";
import { runVerifier } from "../rules/requests/verifier.js";
import type { World } from "../rules/world.js";
import { signingKey } from "../session/actor.js";
import { policyAt } from "../session/policy-files.js";
import { loadPolicy } from "../session/policy-in-force.js";
import type { Session } from "../session/session.js";
import type { Environment } from "../text/secrets.js";
import { requireNoUncommittedWork } from "./git.js";

export const LANDED = "loop/landed";

export interface Landing {
  /** The verifier's. Its key, if any, signs verdicts and nothing else. */
  session: Session;
  /** The default branch's, as committed. */
  policy: Policy;
  into: string;
  /** The remote, with --push. */
  remote?: string;
  defaultBranch: string;
}

export async function landingFor(
  caller: Session,
  { into = LANDED, push, dryRun }: { into?: string; push?: boolean; dryRun?: boolean },
): Promise<Landing> {
  const { repo, env } = caller;
  requireWritable(repo);
  const inForce = await loadPolicy(caller);
  if (inForce.doubt) throw couldNot(inForce.doubt.code, inForce.doubt.message, inForce.doubt.hint);
  const branch = defaultBranch(repo, inForce.sync.remote, inForce.config.defaultBranch);
  const commit = inForce.commit ?? branch?.local ?? branch?.tip;
  const policy = commit && { ...(await policyAt(caller, commit)), commit };
  if (!branch || !policy || policy.checks.size === 0) {
    throw badInput(
      "no-checks",
      "the default branch has no committed policy with a check, so nothing could be proved",
      "git loop init, then commit .loopstate",
    );
  }
  if (into.startsWith("-") || runGit(repo, ["check-ref-format", `refs/heads/${into}`]).status !== 0) {
    throw badInput("usage", `"${into}" cannot name a branch`, "--into takes a branch, such as main");
  }
  requireNoUncommittedWork(repo, into);
  // Code goes where the default branch does, which need not be where the ledger is kept.
  const remote = push ? (getConfig(repo, `branch.${branch.name}.remote`) ?? "origin") : undefined;
  if (remote && !remoteUrl(repo, remote))
    throw couldNot("no-remote", `--push needs a remote named ${remote}`, `git remote add ${remote} <url>`);

  const key = signingKey(caller)?.publicKey;
  const { name, problem } = runVerifier(policy, key, [caller.as, env.LOOP_ACTOR]);
  if (problem && !dryRun) throw refused(problem.code, problem.message, ...problem.hints);
  if (problem)
    for (const line of [`warning: ${problem.message}`, ...problem.hints.map((hint) => `hint: ${hint}`)])
      caller.say(line);
  const session: Session = { ...caller, as: name, ledgerOnly: true, env: { ...withoutIdentity(env), LOOP_KIND: "ci" } };
  // Better now than after an agent has been paid.
  openSandbox(session, settingOf(policy), key !== undefined);
  return { session, policy, into, remote, defaultBranch: branch.name };
}

/** A run may be started from a person's shell or an agent's, and is neither. */
const withoutIdentity = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(
      ([name]) =>
        !/^(LOOP_(ACTOR|KIND|ROLE|MODEL|HARNESS|CONVERSATION)|CLAUDE_CODE_(SESSION_ID|CHILD_SESSION)|CODEX_(THREAD|SESSION)_ID|CURSOR_AGENT|GEMINI_CLI)$/.test(
          name,
        ),
    ),
  );

/** The ledger alone: record files in the user's work tree belong to whatever branch that is on. */
export const worldFor = ({ session, policy }: Landing, carried: readonly AnyRecord[] = []): World => ({
  records: withErasures(layered(session.ledger.records(), carried), policy),
  policy,
  now: session.now(),
});

/** Plans, runs and records one verification. The code is never the verifier's own, so its key is always guarded. */
export async function verifyFor({ session }: Landing, options: VerifyOptions): Promise<Planned["refused"]> {
  const planned = await planVerification(session, { ...options, noAudit: true });
  const { plan, writer, refused } = planned;
  const how = { jobs: options.jobs, guardsKey: writer.key !== undefined };
  if (refused.length === 0) await recordResults(session, planned, await execute(session, plan, plan.jobs, how));
  return refused;
}

/** With --push. A night's work must outlast a network that comes and goes. */
export async function exchangeRecords({ session, remote }: Landing): Promise<boolean> {
  if (!remote) return true;
  try {
    await sync(session, { unattendedMs: 60_000 });
    return true;
  } catch (error) {
    session.say(`warning: could not sync: ${messageOf(error).split("\n")[0]}`);
    return false;
  }
}

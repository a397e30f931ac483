// What `run` and `land` both work with: the policy, who verifies, and the branch that work lands on.

import { withoutAgentShell } from "../../drivers/choose.js";
import { lending } from "../../environment/own-work.js";
import { openSandbox } from "../../environment/sandbox/sandbox.js";
import { type Lender, settingOf } from "../../environment/setting.js";
import { badInput, couldNot, messageOf, refused } from "../../errors.js";
import { ownEnvironment } from "../../evidence/command.js";
import type { ForgeOptions } from "../../forges/login.js";
import { defaultBranch } from "../../git/default-branch.js";
import { listRefs } from "../../git/refs.js";
import { codeRemote, remoteUrl } from "../../git/remote.js";
import { makeCommit } from "../../git/replay.js";
import { type Repo, requireWritable } from "../../git/repo.js";
import { git, runGit } from "../../git/run.js";
import { getConfig } from "../../git/settings.js";
import type { Policy } from "../../policy/policy.js";
import type { AnyRecord } from "../../records/record.js";
import { withErasures } from "../../rules/erasures.js";
import { layered } from "../../rules/layered.js";
import { runVerifier } from "../../rules/requests/verifier.js";
import { branchInTheWay, LANDED, PULL_BRANCHES } from "../../rules/run/branches.js";
import type { World } from "../../rules/world.js";
import { signingKey } from "../../session/actor.js";
import { policyAt } from "../../session/policy-files.js";
import { loadPolicy } from "../../session/policy-in-force.js";
import type { Session } from "../../session/session.js";
import { shellWord } from "../../text/plain.js";
import type { ForgeLink } from "./forge.js";
import { Remote } from "./remote.js";

export interface Landing {
  /** The verifier's. Its key, if any, signs verdicts and nothing else. */
  session: Session & Lender;
  /** The default branch's, as committed. */
  policy: Policy;
  into: string;
  /** With --push, and for pull requests. */
  remote?: Remote;
  /** Each request becomes a pull request, and `into`, the default branch, never moves. */
  asPulls: boolean;
  /** For pull requests or issues. */
  forge?: ForgeLink;
  defaultBranch: string;
  /** The clone signs its commits. */
  signs: boolean;
}

export interface LandingOptions extends ForgeOptions {
  pr?: boolean;
  /** The label of the issues that work is taken from. */
  issues?: string;
  into?: string;
  push?: boolean;
  dryRun?: boolean;
}

/** Whatever would keep work from landing is said here, before an agent is paid. */
export async function landingFor(caller: Session, options: LandingOptions): Promise<Landing> {
  const { repo, env } = caller;
  const { push, dryRun, pr: asPulls = false } = options;
  const usesForge = asPulls || options.issues !== undefined;
  if (asPulls && options.into !== undefined)
    throw badInput(
      "usage",
      "a pull request is for the default branch, so --pr takes no --into",
      "leave one of them out",
    );
  if (!usesForge && (options.forge ?? options.api ?? options.repo) !== undefined)
    throw badInput("usage", "--forge, --api and --repo go with --pr or --issues", "add --pr");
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
  const into = asPulls ? branch.name : (options.into ?? LANDED);
  if (into.startsWith("-") || runGit(repo, ["check-ref-format", `refs/heads/${into}`]).status !== 0) {
    throw badInput("usage", `"${into}" cannot name a branch`, "--into takes a branch, such as main");
  }
  if (!asPulls) requireNoUncommittedWork(repo, into);
  const remote = push || asPulls ? codeRemote(repo, inForce) : undefined;
  if (remote && !remoteUrl(repo, remote))
    throw couldNot(
      "no-remote",
      `${asPulls ? "--pr" : "--push"} needs a remote named ${remote}`,
      `git remote add ${remote} <url>`,
    );
  requireRoomForBranches(repo, into, remote);
  const signs = getConfig(repo, "commit.gpgSign", "--type=bool") === "true";
  if (signs && !dryRun) requireSigning(repo, policy.commit);

  const key = signingKey(caller)?.publicKey;
  const { name, problem } = runVerifier(policy, key, [caller.as, env.LOOP_ACTOR]);
  if (problem && !dryRun) throw refused(problem.code, problem.message, ...problem.hints);
  if (problem)
    for (const line of [`warning: ${problem.message}`, ...problem.hints.map((hint) => `hint: ${hint}`)])
      caller.say(line);
  const linked =
    usesForge && !dryRun
      ? await (await import("./forge.js")).linkForge(caller, policy, codeRemote(repo, inForce), options)
      : undefined;
  const session: Session = {
    ...caller,
    secretFiles: linked?.secretFiles,
    as: name,
    ledgerOnly: true,
    env: { ...withoutAgentShell(linked?.env ?? env), LOOP_KIND: "ci" },
  };
  openSandbox(session, settingOf(policy), key !== undefined);
  return {
    session: lending(session, policy),
    policy,
    into,
    remote: remote
      ? new Remote({ ...session, repo: linked?.repo ?? repo }, remote, [asPulls ? PULL_BRANCHES : into, branch.name])
      : undefined,
    asPulls,
    forge: linked?.forge,
    defaultBranch: branch.name,
    signs,
  };
}

function requireRoomForBranches(repo: Repo, into: string, remote: string | undefined): void {
  const inTheWay = (folder: string) =>
    branchInTheWay(
      [...listRefs(repo, folder).keys()].map((ref) => ref.slice(folder.length)),
      into,
    );
  const [own, theirs] = [inTheWay("refs/heads/"), remote && inTheWay(`refs/remotes/${remote}/`)];
  const branch = own ?? theirs;
  if (!branch) return;
  throw couldNot(
    "branch-in-the-way",
    `${own ? "this clone" : remote} has a branch named ${branch}, and git cannot keep that beside ${into} and loop/work/ID`,
    own
      ? `rename it: git branch -m ${shellWord(branch)} ${shellWord(`old-${branch.replaceAll("/", "-")}`)}`
      : `rename it there, then: git fetch --prune ${remote}`,
  );
}

function requireSigning(repo: Repo, commit: string): void {
  try {
    makeCommit(repo, { tree: `${commit}^{tree}`, parents: [], message: "Try the signing key", sign: true });
  } catch (error) {
    throw couldNot(
      "cannot-sign",
      `this clone signs its commits, and that fails here: ${messageOf(error)}`,
      "unlock the key for as long as the run takes, or do without: git -c commit.gpgSign=false loop run …",
    );
  }
}

/** The work tree that has this branch checked out, if one does. */
export function checkedOutAt(repo: Repo, branch: string): string | undefined {
  return git(repo, ["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]) || undefined;
}

/** Returns the work tree that has the branch checked out. */
export function requireNoUncommittedWork(repo: Repo, branch: string): string | undefined {
  const dir = checkedOutAt(repo, branch);
  if (!dir || !git({ cwd: dir, env: ownEnvironment(repo.env) }, ["status", "--porcelain", "--untracked-files=no"]))
    return dir;
  throw refused(
    "uncommitted-work",
    `${branch} is checked out with uncommitted work, so it cannot move`,
    "commit or stash that work",
  );
}

/** The ledger alone: record files in the user's work tree belong to whatever branch that is on. */
export const worldFor = ({ session, policy }: Landing, carried: readonly AnyRecord[] = []): World => ({
  records: withErasures(layered(session.ledger.records(), carried), policy),
  policy,
  now: session.now(),
});

// The branch that work lands on. It only moves forward, and only from where it was seen to be.

import { couldNot, messageOf } from "../errors.js";
import { defaultBranch } from "../git/default-branch.js";
import { isAncestor, listRefs, resolveCommit, swapRef } from "../git/refs.js";
import { remembered } from "../git/remembered.js";
import type { Repo } from "../git/repo.js";
import { git } from "../git/run.js";
import { clearAbandonedRefLock } from "../ledger/lock.js";
import { redact } from "../text/secrets.js";
import type { Landing } from "./context.js";
import { LANDED } from "./context.js";
import { checkedOutAt, gitIn, requireNoUncommittedWork } from "./git.js";

export interface Tips {
  /** What the next merge starts from. */
  tip: string;
  /** What it must come to hold, and does not: the default branch, or landings that were never pushed. */
  lacking: string[];
}

const holds = (repo: Repo, tip: string, commit: string): boolean =>
  tip === commit || remembered(repo, [tip, commit], "holds", () => isAncestor(repo, commit, tip));

/** Those that no other of them holds. One that holds an earlier one takes its place. */
function heads(repo: Repo, commits: (string | undefined)[]): string[] {
  const kept: string[] = [];
  for (const commit of commits) {
    if (!commit || kept.some((each) => holds(repo, each, commit))) continue;
    const at = kept.findIndex((each) => holds(repo, commit, each));
    kept[at < 0 ? kept.length : at] = commit;
  }
  return kept;
}

const remoteCopy = (landing: Landing, branch: string) => landing.remote && `refs/remotes/${landing.remote}/${branch}`;

export function tipsOf(landing: Landing): Tips {
  const { session, into, policy } = landing;
  const { repo } = session;
  const [own, theirs] = [`refs/heads/${into}`, remoteCopy(landing, into)];
  const refs = listRefs(repo, own, ...(theirs ? [theirs] : []));
  const held = [refs.get(theirs ?? ""), refs.get(own)];
  const main = defaultBranch(repo, policy.sync.remote, landing.defaultBranch);
  const followed = into === LANDED || !held.some(Boolean) ? heads(repo, [main?.local, main?.remote])[0] : undefined;
  const [tip, ...lacking] = heads(repo, [...held, followed]);
  if (!tip) throw couldNot("no-default-branch", `${landing.defaultBranch} is gone`, "fetch it");
  return { tip, lacking };
}

/** With --push, other clones land there too. */
export async function fetchTarget(landing: Landing): Promise<void> {
  const { session, remote, into, defaultBranch } = landing;
  if (!remote) return;
  // A pattern, since a branch that is not there yet is no error.
  const refspecs = [...new Set([into, defaultBranch])].map(
    (name) => `+refs/heads/${name}*:${remoteCopy(landing, name)}*`,
  );
  await gitIn(session.repo.cwd, session.env).fetch([
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--verbose",
    remote,
    ...refspecs,
  ]);
}

/** False when someone else moved it first. */
export async function moveTarget(landing: Landing, to: string): Promise<boolean> {
  const { session, into, remote } = landing;
  const { repo } = session;
  const ref = `refs/heads/${into}`;
  requireNoUncommittedWork(repo, into);
  const from = resolveCommit(repo, ref);
  if (from && !isAncestor(repo, from, to)) return false;
  if (remote) {
    try {
      await gitIn(repo.cwd, session.env).push(remote, `${to}:${ref}`);
    } catch (error) {
      await fetchTarget(landing);
      const theirs = resolveCommit(repo, remoteCopy(landing, into) ?? "");
      if (theirs && !isAncestor(repo, theirs, to)) return false;
      throw couldNot(
        "push-refused",
        `${remote} did not accept ${into}: ${redact(messageOf(error), session.env).trim()}`,
        "fix that, and run it again; the work keeps its branch",
      );
    }
  }
  const dir = checkedOutAt(repo, into);
  if (from === to) return true;
  if (dir) await gitIn(dir, session.env).merge(["--ff-only", to]);
  else {
    clearAbandonedRefLock(repo, ref);
    try {
      swapRef(repo, ref, to, from);
    } catch (error) {
      if (resolveCommit(repo, ref) === from) throw error;
      return remote !== undefined;
    }
  }
  return true;
}

/** The queue's own merges are on the first-parent line, where no agent's commit is. */
export function landedAs(repo: Repo, tip: string, request: string): string | undefined {
  return (
    git(repo, [
      "rev-list",
      "--first-parent",
      "--merges",
      "--max-count=1",
      `--grep=^Loop-Request: ${request}$`,
      tip,
      "--",
    ]) || undefined
  );
}

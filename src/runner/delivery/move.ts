// Moves the branch that work lands on, and only from where it was seen to be.

import { couldNot } from "../../errors.js";
import { ownEnvironment } from "../../evidence/command.js";
import { resolveCommit } from "../../git/refs.js";
import { holds } from "../../git/replay.js";
import { asLines, DURABLE, git, withoutPrivateObjects } from "../../git/run.js";
import { clearAbandonedRefLock } from "../../ledger/lock.js";
import { LANDED, PREVIOUS } from "../../rules/run/branches.js";
import { LEFT_AT, PUSHED_AT, type Tips, tipsOf } from "./base.js";
import { type Landing, requireNoUncommittedWork } from "./landing.js";

/** False when someone else moved it first, or the default branch under it. Without `to`, there is no branch, and none is needed. */
export async function moveBranch(landing: Landing, seen: Tips, to: string | undefined): Promise<boolean> {
  const { session, into, remote } = landing;
  const { repo } = session;
  const ref = `refs/heads/${into}`;
  const isOurs = into === LANDED;
  const now = tipsOf(landing);
  if (now.local !== seen.local || now.theirs !== seen.theirs || (isOurs && now.main !== seen.main)) return false;
  const dir = to === seen.local ? undefined : requireNoUncommittedWork(repo, into);

  // There is no use in a copy of the default branch on the remote.
  const isPushed = remote && to && to !== seen.theirs && (seen.theirs || to !== seen.main || !isOurs);
  if (isPushed) {
    const { refusal } = await remote.push(to, into, isOurs ? (seen.theirs ?? "") : undefined);
    if (refusal !== undefined) {
      await remote.fetch();
      if (tipsOf(landing).theirs !== seen.theirs) return false;
      throw couldNot(
        "push-refused",
        `${remote.name} did not accept ${into}: ${refusal}`,
        "the work keeps its branch and its verdict",
      );
    }
  }

  const old = seen.local ?? seen.leftAt;
  const updates = new Map<string, string | undefined>();
  if (isOurs && to !== seen.leftAt) updates.set(LEFT_AT, to);
  if (isOurs && remote && (isPushed || to === seen.theirs) && to !== seen.pushedAt) updates.set(PUSHED_AT, to);
  if (isOurs && old && !holds(repo, to ?? seen.main, old)) updates.set(`refs/heads/${PREVIOUS}`, old);
  if (to && to !== seen.local && !dir) updates.set(ref, `${to} ${seen.local ?? "0".repeat(to.length)}`);
  if (to && dir)
    git({ cwd: dir, env: ownEnvironment(withoutPrivateObjects(repo).env) }, ["reset", "--quiet", "--keep", to, "--"]);
  if (updates.size === 0) return true;
  for (const name of updates.keys()) clearAbandonedRefLock(repo, name);
  try {
    const input = asLines([...updates].map(([name, value]) => (value ? `update ${name} ${value}` : `delete ${name}`)));
    git(repo, [...DURABLE, "update-ref", "-m", "git loop", "--stdin"], { input });
  } catch (error) {
    if (dir || resolveCommit(repo, ref) === seen.local) throw error;
    return Boolean(isPushed);
  }
  return true;
}

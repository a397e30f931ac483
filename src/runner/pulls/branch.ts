// A pull request's branch on the remote. Each attempt that is pushed adds a commit there, and people may add their own.

import { couldNot } from "../../errors.js";
import { listCommits } from "../../git/history.js";
import { deleteRefs, listRefs, mergeBase, resolve, resolveCommit, setRef } from "../../git/refs.js";
import { graft, holds, makeCommit, mergeTrees } from "../../git/replay.js";
import { LOCAL_REFS, type Repo } from "../../git/repo.js";
import { asLines, DURABLE, git } from "../../git/run.js";
import { clearAbandonedRefLock } from "../../ledger/lock.js";
import { footingOf, targetOf } from "../../rules/pulls/stack.js";
import type { Request } from "../../rules/requests/family.js";
import { KEPT_BRANCHES, pullBranchOf, workBranchOf } from "../../rules/run/branches.js";
import type { Setback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { listOf, shortId } from "../../text/plain.js";
import type { Work } from "../delivery/base.js";
import { conflictIn, messageFor, requestsNamedIn } from "../delivery/candidate.js";
import { type Landing, worldFor } from "../delivery/landing.js";

/** As it was last fetched. */
export const remoteTip = ({ session, remote }: Landing, branch: string): string | undefined =>
  remote && resolveCommit(session.repo, remote.copyOf(branch));

export function remoteTips({ remote, session }: Landing): Map<string, string> {
  const folder = remote?.copyOf("");
  return new Map(
    folder ? [...listRefs(session.repo, folder)].map(([ref, tip]) => [ref.slice(folder.length), tip]) : [],
  );
}

export const targetFor = (landing: Landing, request: Request): string | undefined =>
  targetOf(footingOf(worldFor(landing), request), landing.defaultBranch);

/** The tip of the branch that its pull request is for. */
export function tipUnder(landing: Landing, request: Request): string {
  const target = targetFor(landing, request);
  const tip = target && remoteTip(landing, target);
  if (tip) return tip;
  throw target
    ? couldNot("no-target", `${landing.remote?.name} has no branch ${target}`, "push it, or restore it there")
    : couldNot("no-target", "no one branch has all that it comes after", "merge those pull requests first");
}

/** When the request's branch here and its pull request's last said the same: where each of the two was. */
interface Synced {
  work: string;
  head: string;
}

const syncedRefs = (id: string) => ["work", "head"].map((name) => `${LOCAL_REFS}/pr/${shortId(id)}/${name}`);

function syncedOf(repo: Repo, id: string): Synced | undefined {
  const refs = listRefs(repo, ...syncedRefs(id));
  const [work, head] = syncedRefs(id).map((name) => refs.get(name));
  return work && head ? { work, head } : undefined;
}

/** With `branchAt`, the request's branch moves in the same step. */
function setSynced(repo: Repo, id: string, { work, head }: Synced, branchAt?: string): void {
  const [workRef = "", headRef = ""] = syncedRefs(id);
  const updates = [
    [workRef, work],
    [headRef, head],
    ...(branchAt ? [[`refs/heads/${workBranchOf(id)}`, branchAt]] : []),
  ];
  for (const [ref = ""] of updates) clearAbandonedRefLock(repo, ref);
  git(repo, [...DURABLE, "update-ref", "--stdin"], {
    input: asLines(updates.map((each) => `update ${each.join(" ")}`)),
  });
}

export const forgetSynced = (repo: Repo, id: string): void => deleteRefs(repo, syncedRefs(id));

/** Whether the pull request, at `head`, shows just the work that the request's branch holds. */
export function showsItsWork({ session: { repo } }: Landing, id: string, head: string): boolean {
  const synced = syncedOf(repo, id);
  return synced?.head === head && synced.work === resolveCommit(repo, `refs/heads/${workBranchOf(id)}`);
}

const hasOthersAmong = (repo: Repo, id: string, revisions: string[]): boolean =>
  listCommits(repo, ["--no-merges", ...revisions]).some(({ message }) => !requestsNamedIn(message).includes(id));

/**
 * Brings what the pull request has to the request's branch. An agent goes on from the very code that people saw. For a
 * proof the branch stays as it is, unless someone else has pushed, since its reviews are of that very code.
 */
export async function catchUp(
  landing: Landing,
  id: string,
  { pr }: RunState,
  purpose: "agent" | "proof",
): Promise<Setback | undefined> {
  const { repo } = landing.session;
  if (!landing.asPulls) return undefined;
  // The work goes on through an outage. Its push has a lease, so nothing is overwritten.
  if (pr) await landing.remote?.fetch().catch(() => {});
  const head = remoteTip(landing, pullBranchOf(id));
  if (!head) return undefined;
  const local = resolveCommit(repo, `refs/heads/${workBranchOf(id)}`);
  const ours = () => git(repo, ["rev-list", "--max-count=1", `--grep=^Loop-Request: ${id}$`, head, "--"]) || head;
  const known = syncedOf(repo, id);
  // A crash came between the first push and its note.
  const last = known ? undefined : ours();
  const synced = known ?? { work: last ?? head, head: last ?? head };
  const adopt = (branchAt = head) => setSynced(repo, id, { work: head, head }, branchAt);

  if (!local || (local === synced.work && (purpose === "agent" || head !== synced.head))) adopt();
  else if (head === synced.head) {
    if (!known) setSynced(repo, id, synced);
  } else {
    const since = (tip: string) =>
      makeCommit(repo, { tree: `${tip}^{tree}`, parents: [synced.work], message: "Stand in" });
    const { tree, conflicts } = mergeTrees(repo, since(local), since(head));
    if (conflicts.length === 0) {
      const message = messageFor("Merge the pull request's commits", { requests: [id] });
      adopt(makeCommit(repo, { tree, parents: [local, head], message, sign: landing.signs }));
      return undefined;
    }
    const kept = `${KEPT_BRANCHES}${shortId(id)}-${local.slice(0, 7)}`;
    setRef(repo, `refs/heads/${kept}`, local);
    adopt();
    const text = `someone pushed to its pull request, and changed ${listOf(conflicts)} too. Their version is in place; the latest attempt is commit ${shortId(local)}, on ${kept}, and has to be made again on top of it`;
    return { cause: "conflict", text };
  }
  return undefined;
}

export interface Offer {
  work: Work;
  /** The work's commit, or that with its exam. */
  commit: string;
  /** The tip that it was proved on. */
  tip: string;
  message: string;
}

/** Where the pull request's branch now is, and what it is a change to. Undefined if someone else pushed first. */
export async function pushOffer(
  landing: Landing,
  id: string,
  { pr }: RunState,
  { work, commit, tip, message }: Offer,
): Promise<{ head: string; base: string } | Setback | undefined> {
  const { session, remote } = landing;
  const { repo } = session;
  const branch = pullBranchOf(id);
  const old = remoteTip(landing, branch);
  const fork = old && mergeBase(repo, old, tip);
  const isInPlace = holds(repo, tip, work.base) && (!fork || holds(repo, work.base, fork));
  const base = isInPlace ? work.base : tip;
  const { tree = "", conflicts = [] } = isInPlace
    ? { tree: resolve(repo, `${commit}^{tree}`) }
    : mergeTrees(repo, graft(repo, tip, work.base), commit);
  if (conflicts.length > 0) return conflictIn(landing, conflicts);
  const pushed = (head: string) => {
    setSynced(repo, id, { work: work.commit, head });
    return { head, base };
  };
  if (old && fork === base && resolve(repo, `${old}^{tree}`) === tree) return pushed(old);
  if (old && old !== syncedOf(repo, id)?.head) return undefined;

  // Once the pull request under it is squashed, its history would show that work again.
  const oldBase = pr?.base && resolveCommit(repo, pr.base);
  const startsAgain =
    old && oldBase && !holds(repo, tip, oldBase) && !hasOthersAmong(repo, id, [old, `^${oldBase}`, `^${tip}`]);
  const parents = old && !startsAgain ? [old] : [];
  if (isInPlace && hasOthersAmong(repo, id, [work.commit, ...[base, ...(old ? [old] : [])].map((each) => `^${each}`)]))
    parents.push(work.commit);
  if (!parents.some((parent) => holds(repo, parent, base))) parents.push(base);
  const head = makeCommit(repo, { tree, parents, message, sign: landing.signs });

  const { refusal } = (await remote?.push(head, branch, old ?? "")) ?? {};
  if (refusal === undefined) {
    // Git does this only where the remote's refspec covers the branch, and that of a single-branch clone does not.
    if (remote) setRef(repo, remote.copyOf(branch), head);
    return pushed(head);
  }
  await remote?.fetch();
  if (remoteTip(landing, branch) !== old) return undefined;
  throw couldNot(
    "push-refused",
    `${remote?.name} did not accept ${branch}: ${refusal}`,
    "the work keeps its branch and its verdict",
  );
}

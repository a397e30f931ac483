// Takes the agent's work, and nothing else, from its work tree to the request's branch.

import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { copyTree } from "../../environment/machine/files.js";
import { editedTree } from "../../git/checkout.js";
import { type ChangedFile, changedFiles } from "../../git/diff.js";
import { listRefs, mergeBase, resolveCommit, setRef } from "../../git/refs.js";
import { holds, makeCommit, mergeTrees } from "../../git/replay.js";
import type { Repo } from "../../git/repo.js";
import { asLines, DURABLE, git, gitBytes, runGit, splitLines, withoutPrivateObjects } from "../../git/run.js";
import type { Snapshot } from "../../git/snapshot.js";
import { filesAt } from "../../git/trees.js";
import { clearAbandonedRefLock } from "../../ledger/lock.js";
import type { Request } from "../../rules/requests/family.js";
import { KEPT_BRANCHES } from "../../rules/run/branches.js";
import { shortId } from "../../text/plain.js";
import type { Work } from "../delivery/base.js";
import { hasOthersCommits, messageFor, titleOf } from "../delivery/candidate.js";
import type { Landing } from "../delivery/landing.js";
import { halfDone, ignoredByUser, type Unfit, unfitAmong } from "./inspect.js";
import type { WorkTree } from "./work-tree.js";

export interface Saved {
  work: Work;
  /** What must not be in a commit, or cannot be. It is still in the work tree, and not on the branch. */
  unfit: Unfit[];
  /** What was left behind or put elsewhere, in words. */
  remarks: string[];
}

/** The branch gets one commit on the base. The agent's own commits stay behind, with whatever they once held. */
export async function saveWork(landing: Landing, tree: WorkTree, request: Request): Promise<Saved> {
  const { repo } = landing.session;
  await tree.reclaim();
  const inner = tree.open();
  const { base: began = "", merging } = tree.notes() ?? {};
  const base = baseOf(inner, began, merging);
  const { tree: own, leftOut } = ownFiles(tree, inner);

  const all = changedFiles(inner, base, own);
  const ignored = ignoredByUser(repo, all);
  const files = all.filter(({ path }) => !ignored.includes(path));
  const unfit = [
    ...halfDone(inner, merging?.target),
    ...unfitAmong(landing, inner, { base, tree: own, files, leftOut }),
  ];
  const left = all.filter(({ path }) => ignored.includes(path) || unfit.some((each) => each.path === path));
  const fit =
    left.length > 0
      ? editedTree(
          inner,
          own,
          left.map(({ path, was }) => entryFor(path, was, own)),
        )
      : own;

  const largeFiles = join(tree.dir, ".git/lfs/objects");
  if (lstatSync(largeFiles, { throwIfNoEntry: false })?.isDirectory())
    await copyTree(largeFiles, join(repo.commonDir, "lfs/objects"));
  bringHome(inner, repo, [fit, `^${base}^{tree}`]);
  const ref = `refs/heads/${tree.branch}`;
  const earlier = resolveCommit(repo, ref);
  const keepsEarlier =
    earlier && hasOthersCommits(repo, { commit: earlier, base: began }, request.id) && holds(repo, base, began);
  const parents = keepsEarlier ? [earlier, ...(holds(repo, earlier, base) ? [] : [base])] : [base];
  const message = messageFor(titleOf(request), { requests: [request.id], base });
  const commit = makeCommit(repo, { tree: fit, parents, message, sign: landing.signs });
  const kept = keepStrays(landing, tree, inner, request.id);
  clearAbandonedRefLock(repo, ref);
  tree.note({ isSaved: false, branchAt: earlier, nextAt: commit });
  setRef(repo, ref, commit);
  tree.note({ base, branchAt: commit, isSaved: unfit.length === 0 });
  return {
    work: { commit, base },
    unfit,
    remarks: [...ignored.slice(0, 5).map((path) => `${path} is left out, since this clone ignores it`), ...kept],
  };
}

/** The work tree's files, less what `setup` changed. */
export function ownFiles(tree: WorkTree, inner: Repo): Snapshot {
  const taken = tree.snapshot();
  const edit = tree.notes()?.setupEdit;
  return edit ? { ...taken, tree: withoutEdit(inner, taken.tree, edit) } : taken;
}

/** The tip that was merged in, unless the agent has undone that merge. */
function baseOf(inner: Repo, began: string, merging: { tip: string; target: string } | undefined): string {
  const head = resolveCommit(inner, "HEAD") ?? began;
  if (head === began && !merging) return began;
  if (merging && (resolveCommit(inner, "MERGE_HEAD") === merging.target || holds(inner, head, merging.tip)))
    return merging.tip;
  return mergeBase(inner, head, began) ?? began;
}

const entryFor = (path: string, file: ChangedFile["is"], anyId: string): string =>
  `${file?.mode ?? 0} ${file?.oid ?? "0".repeat(anyId.length)}\t${path}\0`;

/** Undoes what `setup` changed. Where the agent has changed the same lines since, the file stays as the agent has it. */
function withoutEdit(inner: Repo, tree: string, { before, after }: { before: string; after: string }): string {
  const commit = (tree: string, ...parents: string[]) => makeCommit(inner, { tree, parents, message: "setup" });
  const set = commit(after);
  const merged = mergeTrees(inner, commit(tree, set), commit(before, set));
  if (merged.conflicts.length === 0) return merged.tree;
  const own = filesAt(inner, tree, ...merged.conflicts);
  return editedTree(
    inner,
    merged.tree,
    merged.conflicts.map((path) =>
      entryFor(
        path,
        own.find((file) => file.path === path),
        tree,
      ),
    ),
  );
}

/** Copies objects from one repository to the store of another. */
export function bringHome(inner: Repo, repo: Repo, revisions: string[]): void {
  const input = gitBytes(inner, ["pack-objects", "--quiet", "--revs", "--stdout", "--window=0"], {
    input: asLines(revisions),
  });
  git(withoutPrivateObjects(repo), [...DURABLE, "unpack-objects", "-q"], { input });
}

/** Gives a branch in this clone to each stash, and to each branch of the agent's that its work does not hold. */
function keepStrays(
  { session: { repo }, defaultBranch }: Landing,
  tree: WorkTree,
  inner: Repo,
  request: string,
): string[] {
  const hasStash = existsSync(join(inner.gitDir, "logs/refs/stash"));
  const stashes = hasStash
    ? splitLines(runGit(inner, ["rev-list", "--walk-reflogs", "refs/stash", "--"]).stdout.toString())
    : [];
  const branches = [...listRefs(inner, "--no-merged=HEAD", "refs/heads/")].map(
    ([ref, commit]) => [ref.slice("refs/heads/".length), commit] as const,
  );
  const strays = [
    ...stashes.map((commit) => ["a stash", commit] as const),
    ...branches.map(([name, commit]) => [`its branch ${name}`, commit] as const),
  ];
  return strays.flatMap(([where, commit]) => {
    const branch = `${KEPT_BRANCHES}${shortId(request)}-${commit.slice(0, 7)}`;
    const { base, merging, branchAt } = tree.notes() ?? {};
    if (
      [base, merging?.tip, branchAt].includes(commit) ||
      (where === `its branch ${defaultBranch}` && resolveCommit(repo, commit))
    )
      return [];
    bringHome(inner, repo, [commit, `^${base}`]);
    setRef(repo, `refs/heads/${branch}`, commit);
    return `what it left in ${where} is kept on ${branch}`;
  });
}

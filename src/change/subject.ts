import { createRequire } from "node:module";
import type { Subject } from "../generated/types.js";
import { patchId } from "../git/diff.js";
import { emptyTree } from "../git/objects.js";
import { storingNothing } from "../git/private-objects.js";
import { currentBranch, defaultBranchTip, mergeBase, resolveCommit } from "../git/refs.js";
import { requireWorkTree } from "../git/repo.js";
import { type Snapshot, snapshot } from "../git/snapshot.js";
import { codeTree } from "../git/trees.js";
import type { Policy } from "../policy/policy.js";
import type { Session } from "../session/session.js";

/** The code in hand, less record files and reports. */
export function currentCode({ repo }: Session, policy: Policy, source: "work-tree" | "index"): Snapshot {
  requireWorkTree(repo);
  const taken = snapshot(repo, source, notCodeIn(policy));
  return { ...taken, tree: codeTree(repo, taken.tree, policy.notCode) };
}

export const currentTree = (session: Session, policy: Policy, source: "work-tree" | "index"): string =>
  currentCode(session, policy, source).tree;

/** For a look at the code that leaves nothing of it behind. Its trees can be used only inside `look`. */
export const glance = <T>(session: Session, look: (session: Session) => T): T =>
  storingNothing(session.repo, (repo) => look({ ...session, repo }));

/** Asked only about untracked files, since a report's glob may also match files of the project. */
export function notCodeIn({ checks, notCode }: Policy): (path: string) => boolean {
  const globs = [...checks.values()].flatMap(({ report }) =>
    report && /[*?[{]/.test(report) ? [report, `${report}/**/*.{xml,tap}`] : [],
  );
  let matches: ((path: string) => boolean) | undefined;
  return (path) => {
    if (notCode.some((skip) => `${path}/`.startsWith(`${skip}/`))) return true;
    if (globs.length === 0) return false;
    matches ??= (createRequire(import.meta.url)("picomatch") as typeof import("picomatch"))(globs, { dot: true });
    return matches(path);
  };
}

/** Where the current branch left the default one; HEAD when there is no telling. Undefined before the first commit. */
export function currentBase({ repo }: Session, policy: Policy): string | undefined {
  const head = resolveCommit(repo, "HEAD");
  const target = head && defaultBranchTip(repo, policy.sync.remote, policy.config.defaultBranch);
  return (head && target && target !== head && mergeBase(repo, target, head)) || head;
}

export function subjectOf(session: Session, policy: Policy, tree: string): Subject {
  const { repo } = session;
  const base = currentBase(session, policy);
  return {
    tree,
    base,
    patch: patchId(repo, base ?? emptyTree(repo), tree, policy.notCode),
    branch: currentBranch(repo),
  };
}

// What the base is: where the default branch and the branch that work lands on are, and what a request's work was made on.

import { couldNot } from "../../errors.js";
import { defaultBranch } from "../../git/default-branch.js";
import { listCommits } from "../../git/history.js";
import { describeObjects } from "../../git/objects.js";
import { listRefs, resolveCommit } from "../../git/refs.js";
import { holds } from "../../git/replay.js";
import { LOCAL_REFS, type Repo } from "../../git/repo.js";
import { askGit } from "../../git/run.js";
import { LANDED, PREVIOUS, workBranchOf } from "../../rules/run/branches.js";
import type { Landing } from "./landing.js";

/** Where we last left `loop/landed`, here and on the remote. Against these, what others did to it shows. */
export const LEFT_AT = `${LOCAL_REFS}/landed`;
export const PUSHED_AT = `${LOCAL_REFS}/landed-pushed`;

export interface Tips {
  /** The default branch: the remote's copy where that is ahead of this clone's. */
  main: string;
  /** Both of those copies. */
  mains: string[];
  /** The branch that work lands on, here and on the remote of `--push`. */
  local?: string;
  theirs?: string;
  leftAt?: string;
  pushedAt?: string;
}

export function tipsOf({ session: { repo }, into, policy, remote, defaultBranch: name }: Landing): Tips {
  const branch = defaultBranch(repo, remote?.name ?? policy.sync.remote, name);
  if (!branch) throw couldNot("no-default-branch", `${name} is gone`, "fetch it");
  const { local = branch.tip, tip } = branch;
  const names = [`refs/heads/${into}`, remote?.copyOf(into), ...(into === LANDED ? [LEFT_AT, PUSHED_AT] : [])];
  const refs = listRefs(repo, ...names.filter((each) => each !== undefined));
  const [own, theirs, leftAt, pushedAt] = names.map((each) => refs.get(each ?? ""));
  return {
    main: holds(repo, tip, local) ? tip : local,
    mains: [...new Set([local, tip])],
    local: own,
    theirs,
    leftAt,
    pushedAt,
  };
}

/** The line that the branch goes on from, and `aside`, one that has landings which it lacks. A deleted branch is where it was. */
export function currentOf({ session: { repo } }: Landing, tips: Tips): { tip?: string; aside?: string } {
  const { theirs, pushedAt, local: here = tips.leftAt } = tips;
  if (!theirs || !here) return { tip: here ?? theirs };
  if (theirs === pushedAt) return { tip: here };
  if (here === pushedAt || holds(repo, theirs, here)) return { tip: theirs };
  const isOnlyBehind = holds(repo, here, theirs) && !(pushedAt && holds(repo, pushedAt, theirs));
  return isOnlyBehind ? { tip: here } : { tip: theirs, aside: here };
}

/** For looking ahead without moving anything. */
export function likelyTip(landing: Landing): string {
  const tips = tipsOf(landing);
  // What this clone has not pushed must be in no pull request.
  if (landing.asPulls) return tips.theirs ?? tips.main;
  return currentOf(landing, tips).tip ?? tips.main;
}

/** A request's work is the change from `base` to `commit`. */
export interface Work {
  commit: string;
  base: string;
}

/** As its branch has it now: a person may have added to that, or merged into it. `recorded` is what it was made on. */
export function workOf(
  { session: { repo } }: Landing,
  request: string,
  tip: string,
  recorded?: string,
): Work | undefined {
  const commit = resolveCommit(repo, `refs/heads/${workBranchOf(request)}`);
  if (!commit) return undefined;
  const [first, ...others] = describeObjects(repo, [`${commit}^`, recorded ?? `refs/heads/${PREVIOUS}`]).map(
    (info) => info?.oid,
  );
  if (recorded && first === recorded && !holds(repo, tip, commit)) return { commit, base: recorded };
  const bases = [
    ...others,
    ...describeObjects(repo, savedBasesOf(repo, request, commit, tip)).map((info) => info?.oid),
  ];
  const base = askGit(repo, ["merge-base", commit, tip, ...bases.filter((each) => each !== undefined)]);
  return base ? { commit, base } : undefined;
}

/**
 * What our commits on a request's branch say that they were made on. Work that was blocked or cut short has no record of
 * that, and what it was made on may have been dropped from `tip` since.
 */
function savedBasesOf(repo: Repo, request: string, commit: string, tip: string): string[] {
  const own = listCommits(repo, [`--grep=^Loop-Request: ${request}$`, commit, `^${tip}`]);
  return own.flatMap(({ message }) => /^Loop-Base: ([\da-f]{40,64})$/m.exec(message)?.[1] ?? []);
}

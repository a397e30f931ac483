// Copied files hold secrets, and code under test can read them. So only work that was done in this clone is given any.
import { claimsMadeHere } from "../change/snapshots.js";
import type { Plan, Target } from "../generated/types.js";
import { commitIds } from "../git/history.js";
import { runGit, splitLines } from "../git/run.js";
import type { Policy } from "../policy/policy.js";
import { getOf } from "../rules/world.js";
import type { Session } from "../session/session.js";
import { listOf } from "../text/plain.js";
import { copiedFiles } from "./copied.js";
import type { Lender } from "./setting.js";

/** For code that the caller knows to be this clone's own. The files' values are masked in all that it keeps. */
export function lending<T extends Session>(session: T, policy: Policy): T & Lender {
  const copied = copiedFiles(session.repo, policy);
  return copied ? { ...session, env: { ...session.env, ...copied.masks }, copiedFor: () => copied } : session;
}

/** Git's words in a reflog for a commit that it made, as against one that it fetched or moved to. */
const MADE =
  /^(commit( \(\w+\))?|cherry-pick|revert|(rebase|pull)[^:]* \((pick|reword|edit|squash|fixup|continue)\)):|: Merge made by |^git loop$/;

/** Whether this clone made every commit of a range. */
function isMadeHere({ repo }: Pick<Session, "repo">, { base, head }: { base: string; head: string }): boolean {
  const log = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--branches", "--"];
  const made = new Set(
    splitLines(runGit(repo, log).stdout.toString()).flatMap((line) => {
      const [commit = "", ...action] = line.split(" ");
      return MADE.test(action.join(" ")) ? commit : [];
    }),
  );
  return commitIds(repo, [head, `^${base}`]).every((commit) => made.has(commit));
}

/** Lends the copied files to those of a plan's jobs that run this clone's own work. */
export function lendingToOwnWork(session: Session, plan: Plan, policy: Policy): Session & Lender {
  const copied = plan.jobs.length > 0 ? copiedFiles(session.repo, policy) : undefined;
  if (!copied) return session;
  const madeHere = claimsMadeHere(session);
  const isClaimedHere = ({ claim, tree, head }: Target) => {
    const claimed = claim && madeHere.has(claim) ? getOf(session.ledger.records(), claim, "claim") : undefined;
    // A range can hold a claim of ours, and another's commits after it.
    return claimed ? claimed.body.subject?.tree === (head ?? tree) : !plan.range && madeHere.has(claim ?? "");
  };
  const treesOf = ({ tree, head }: Target) => [tree, head ?? tree];
  const isRangeOurs = plan.range && isMadeHere(session, plan.range);
  const own = new Set(plan.targets.filter((target) => isRangeOurs || isClaimedHere(target)).flatMap(treesOf));
  if (plan.targets.every(({ tree }) => own.has(tree))) return { ...session, copiedFor: () => copied };
  if (copied.files.length > 0) {
    const names = listOf(copied.files.map(({ path }) => path));
    session.say(`note: work that was not done in this clone runs without ${names}`);
  }
  return {
    ...session,
    copiedFor: ({ tree, overlay }) => (own.has(tree) || own.has(overlay?.tree ?? "") ? copied : undefined),
  };
}

/** For landing branches together. One that holds another's commits takes the copied files from all of them. */
export function lendingToBranches<T extends Session & Lender>(
  session: T,
  { commit: base = "HEAD" }: Policy,
  branches: readonly { branch: string; commit: string }[],
): T {
  const foreign = session.copiedFor && branches.find(({ commit }) => !isMadeHere(session, { base, head: commit }));
  if (!foreign) return session;
  session.say(`warning: ${foreign.branch} has commits that this clone did not make, so no ignored files are copied in`);
  return { ...session, copiedFor: undefined };
}

// Which claims a `verify` is for, and the code that each is run on.

import { codeCommits } from "../../change/commits.js";
import { type Diff, describeDiff } from "../../change/diff.js";
import { codeTreeOf, fetchHistory, type Range } from "../../change/range.js";
import { headAtClaim } from "../../change/snapshots.js";
import { currentBase } from "../../change/subject.js";
import { badInput } from "../../errors.js";
import type { Job } from "../../generated/types.js";
import { isShallow } from "../../git/history.js";
import { describeObjects, emptyTree } from "../../git/objects.js";
import { defaultBranchTip, mergeBase, resolveCommit } from "../../git/refs.js";
import { isComplete } from "../../git/trees.js";
import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { sameName } from "../../rules/actors.js";
import { claimState, claimsView } from "../../rules/claims/claims.js";
import { type CodeCommit, linkedClaims } from "../../rules/claims/links.js";
import { resolveRecord } from "../../rules/ids.js";
import { getOf, type World } from "../../rules/world.js";
import type { Session } from "../../session/session.js";
import { listOf, plural, shortId } from "../../text/plain.js";
import { startOfWork } from "./start.js";

export type Code = Pick<Job, "tree" | "commit" | "merge" | "conflicts">;

/** Some code, the change that led to it, and the claims to be tried on it. */
export interface Revision {
  code: Code;
  diff: Diff;
  /** The code before the change, where this clone has it. */
  old?: Code;
  /** Where `code` is a merge with the target: the branch alone. */
  head?: Code;
  /** `claimed` is the claim's own tree, when that is another one and this clone has it. */
  claims: { claim: Entry<"claim">; claimed?: Code }[];
}

/** How far back in HEAD's history claims are looked for. */
const HISTORY = 10_000;

export function rangeRevision(session: Session, range: Range, ids: readonly string[]): Revision {
  const { world } = range;
  const claims =
    ids.length > 0
      ? named(world, ids)
      : linkedClaims(world.records, range.commits).filter((claim) => claimState(world, claim).live);
  return {
    code: { tree: range.tree, commit: range.head },
    diff: range,
    old: { tree: codeTreeOf(session, range.mergeBase, world.policy.notCode), commit: range.mergeBase },
    claims: claims.map((claim) => {
      const claimed = ownCode(session, claim, range.commits);
      return { claim, claimed: claimed?.tree === range.tree ? undefined : claimed };
    }),
  };
}

/** As `rangeRevision`, on what merging the range would give. */
export function mergeRevision(session: Session, range: Range, ids: readonly string[]): Revision {
  const revision = rangeRevision(session, range, ids);
  const { merged, base, world } = range;
  if (merged.conflicts)
    return { ...revision, code: { ...revision.code, conflicts: merged.conflicts.slice(0, 50) }, old: undefined };
  if (range.mergeBase === base || range.mergeBase === range.head) return revision;
  const old = { tree: codeTreeOf(session, base, world.policy.notCode), commit: base };
  // The target may have moved or renamed what the branch changes.
  const { paths, roles } = describeDiff(session, world.policy, old.tree, merged.tree);
  const head = merged.tree === range.tree ? undefined : revision.code;
  return {
    ...revision,
    code: { tree: merged.tree, commit: range.head, merge: base },
    head,
    old,
    diff: { ...range, paths, roles },
  };
}

/** The named claims, or else the pending ones that were made here or are linked to HEAD's history. */
export function claimRevisions(
  session: Session,
  world: World,
  ids: readonly string[],
  verifier: string,
  madeHere: ReadonlySet<string>,
): Revision[] {
  const candidates = ids.length > 0 ? named(world, ids) : awaiting(world, verifier);
  const elsewhere = candidates.some(({ id }) => !madeHere.has(id));
  if (elsewhere && isShallow(session.repo)) {
    // The cut hides the commits that claims are linked to, and those that their changes are measured from.
    const hasAllCode = () =>
      describeObjects(
        session.repo,
        candidates.flatMap(({ body: { subject } }) => [subject?.tree ?? [], subject?.base ?? []].flat()),
      ).every(Boolean);
    fetchHistory(session, world.policy.sync.remote, [], hasAllCode);
  }
  const history = elsewhere ? recentHistory(session, world) : [];
  const linked = new Set(linkedClaims(world.records, history).map(({ id }) => id));
  const isInHand = ({ id }: Entry<"claim">) => ids.length > 0 || madeHere.has(id) || linked.has(id);
  const passedOver = candidates.filter((claim) => !isInHand(claim)).map(({ id }) => shortId(id));
  if (passedOver.length > 0) {
    const which = `${plural(passedOver.length, "pending claim")} about code outside HEAD's history`;
    session.say(`passed over ${which}: ${listOf(passedOver)}`);
    session.say("hint: check out the branch, or fetch it and give the claim's id");
  }
  return candidates.filter(isInHand).map((claim) => claimRevision(session, world, claim, history));
}

export function recentHistory(session: Session, { policy }: World): CodeCommit[] {
  if (!resolveCommit(session.repo, "HEAD")) return [];
  return codeCommits(session, policy, [`--max-count=${HISTORY}`, "HEAD"], currentBase(session, policy));
}

function named({ records }: World, ids: readonly string[]): Entry<"claim">[] {
  const claims = ids.map((id) => resolveRecord(records, id, "claim"));
  const blocked = claims.find(({ body }) => body.outcome === "blocked");
  if (blocked)
    throw badInput(
      "blocked",
      `claim ${shortId(blocked.id)} is blocked, so it has no evidence to run`,
      `git loop show ${shortId(blocked.id)}`,
    );
  return [...new Map(claims.map((claim) => [claim.id, claim])).values()];
}

function awaiting({ records, policy }: World, verifier: string): Entry<"claim">[] {
  const having = (status: string) =>
    records
      .rows(claimsView, policy, status, { oldestFirst: true })
      .flatMap(({ subject }) => getOf(records, subject, "claim") ?? []);
  return [...having("pending"), ...having("self-checked").filter(({ actor }) => !sameName(actor.name, verifier))];
}

function ownCode(
  session: Session,
  { id, body: { subject } }: Entry<"claim">,
  commits: readonly CodeCommit[],
): Code | undefined {
  if (!subject) return undefined;
  const commit = commits.findLast(({ tree }) => tree === subject.tree);
  if (commit) return { tree: subject.tree, commit: commit.id };
  const { repo } = session;
  // The commits since the base can have tags, which the claimant's own run saw.
  const head = headAtClaim(session, id);
  const [tree, base, parent] = describeObjects(repo, [
    subject.tree,
    subject.base ?? subject.tree,
    head ?? subject.tree,
  ]);
  // A kept tree shares files with its base, which may have been purged since.
  const isHeld = tree?.type === "tree" && (base !== undefined || isComplete(repo, subject.tree));
  return isHeld ? { tree: subject.tree, commit: (parent && head) ?? subject.base } : undefined;
}

export function claimRevision(
  session: Session,
  world: World,
  claim: Entry<"claim">,
  history: readonly CodeCommit[],
): Revision {
  const { policy } = world;
  const { tree = "", base, patch = "" } = claim.body.subject ?? {};
  // After a rebase the claimed tree may be gone. The commit that holds the very same patch stands for it.
  const moved = history.findLast(({ patches }) => patches.includes(patch));
  const own = ownCode(session, claim, history);
  const code = own ?? (moved && { tree: moved.tree, commit: moved.id });
  if (!code)
    return {
      code: { tree },
      diff: describeDiff(session, policy, emptyTree(session.repo), emptyTree(session.repo)),
      claims: [{ claim }],
    };
  const from = own || moved?.patches[0] !== patch ? base : moved?.parents[0];
  const left = from && startOfChange(session, policy, from);
  const commit = left && startOfWork(session, world, claim, left);
  const old = commit ? { tree: codeTreeOf(session, commit, policy.notCode), commit } : undefined;
  return {
    code,
    old,
    diff: describeDiff(session, policy, old?.tree ?? emptyTree(session.repo), code.tree),
    claims: [{ claim }],
  };
}

/** A claimant chooses their own base, and a late one would hide earlier commits from classes and flags. */
function startOfChange({ repo }: Session, policy: Policy, base: string): string | undefined {
  const commit = resolveCommit(repo, base);
  const target = commit && defaultBranchTip(repo, policy.sync.remote, policy.config.defaultBranch);
  return commit && target ? mergeBase(repo, target, commit) : commit;
}

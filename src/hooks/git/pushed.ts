// What pre-push and pre-receive share: the test of a branch's new commits.

import { text } from "node:stream/consumers";
import { codeCommits } from "../../change/commits.js";
import { type LoopError, refused } from "../../errors.js";
import { commitIds, listCommits } from "../../git/history.js";
import { mergeBase } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { git, splitLines } from "../../git/run.js";
import { recordLinesAt, validRecords } from "../../ledger/record-files.js";
import { POLICY_PATHSPEC, type Policy } from "../../policy/policy.js";
import { completionIn, type Uncovered, uncoveredCompletions } from "../../rules/claims/links.js";
import { suggestedEvidence } from "../../rules/claims/suggest.js";
import { claimLine } from "../../rules/commands.js";
import { withErasures } from "../../rules/erasures.js";
import { layered } from "../../rules/layered.js";
import type { Records } from "../../rules/world.js";
import type { Session } from "../../session/session.js";
import { clip, shortId } from "../../text/plain.js";

/** One ref of a push. An end is undefined where the ref is created or deleted. */
export interface Update {
  ref: string;
  from: string | undefined;
  to: string | undefined;
}

export const objectOrNone = (oid = ""): string | undefined => (/^0*$/.test(oid) ? undefined : oid);

export const inputLines = async (): Promise<string[]> =>
  process.stdin.isTTY ? [] : splitLines(await text(process.stdin));

export interface Pushed {
  tip: string;
  /** Arguments of `git rev-list` for the commits that were there already. */
  known: string[];
  /** The default branch's tip. */
  target: string | undefined;
  policy: Policy;
  /** Called only when a commit says that work is done. */
  records(): Records;
}

export function uncoveredIn(session: Session, { tip, known, target, policy, records }: Pushed): Uncovered[] {
  const { repo } = session;
  const selection = [tip, "--not", ...known];
  if (!listCommits(repo, selection).some(({ message }) => completionIn(policy, message) !== undefined)) return [];
  const world = {
    records: withErasures(layered(records(), validRecords(recordLinesAt(repo, tip))), policy),
    policy,
    now: session.now(),
  };
  return uncoveredCompletions(world, codeCommits(session, policy, selection, target && mergeBase(repo, target, tip)));
}

/** For a history's first push: the commits from before it had a policy, which nobody could have claimed. */
export function beforeThePolicy(repo: Repo, tip: string): string[] {
  const adopted = splitLines(git(repo, ["rev-list", "--topo-order", tip, "--", POLICY_PATHSPEC])).at(-1);
  return adopted ? commitIds(repo, ["--no-walk", `${adopted}^@`]) : [];
}

const MOST_SHOWN = 10;

export function pushRefusal(policy: Policy, ref: string, uncovered: readonly Uncovered[]): LoopError {
  const branch = ref.replace(/^refs\/heads\//, "");
  const lines = uncovered.slice(-MOST_SHOWN).map(({ commit, words, missing: [missing] }) => {
    const which = `commit ${shortId(commit.id)} for ${branch}`;
    return missing
      ? `${which} names claim ${shortId(missing)}, and its records are missing here`
      : `${which} says "${clip(words, 80)}", but no live claim covers it`;
  });
  const title = uncovered.at(-1)?.commit.message.split(/\r?\n/)[0] ?? "";
  return refused(
    "uncovered-completion",
    [...lines, ...(uncovered.length > MOST_SHOWN ? [`and ${uncovered.length - MOST_SHOWN} earlier commits`] : [])].join(
      "\n",
    ),
    `on a clean checkout of that branch: ${claimLine(title, suggestedEvidence(policy))}`,
    "claimed already? git loop sync in the clone that made the claim, then push again",
    "not done? reword the commit",
  );
}

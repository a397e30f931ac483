import { badInput } from "../../errors.js";
import { type AuthoredCommit, authoredCommits } from "../../git/authored.js";
import { commitIds } from "../../git/history.js";
import { resolveCommit } from "../../git/refs.js";
import type { Policy } from "../../policy/policy.js";
import { DEFAULT_CLASS } from "../../rules/claims/classes.js";
import { classesOf } from "../../rules/proof/paths.js";
import { claimantOf, type Found, fatesOf } from "../../rules/trust/past.js";
import type { Session } from "../../session/session.js";

export const classesOfCommit = (policy: Policy, commit: AuthoredCommit | undefined): string[] =>
  commit?.paths.length ? classesOf(policy, commit.paths) : [DEFAULT_CLASS];

/** The latest `limit` commits of a revision's history, merges aside. */
export function pastInGit(session: Session, policy: Policy, rev: string, limit: number): Found {
  const { repo } = session;
  const tip = resolveCommit(repo, rev);
  if (!tip) throw badInput("bad-commit", `"${rev}" is not a commit in this clone`, "git loop import --git main");
  const commits = authoredCommits(repo, commitIds(repo, ["--date-order", "--no-merges", `--max-count=${limit}`, tip]));
  const found: Found = { verdicts: [], skipped: [] };
  for (const [index, fate] of fatesOf(commits, session.now()).entries()) {
    const commit = commits[index] as AuthoredCommit;
    if ("skipped" in fate) found.skipped.push(fate.skipped);
    else if (commit.paths.length === 0) found.skipped.push("change nothing");
    else {
      const { id, at } = commit;
      const classes = classesOfCommit(policy, commit);
      found.verdicts.push({ ...fate, source: "git", claimant: claimantOf(commit), work: id, commit: id, at, classes });
    }
  }
  return found;
}

import { badInput } from "../errors.js";
import { resolveCommit } from "../git/refs.js";
import { linkedClaims } from "../rules/claims/links.js";
import type { World } from "../rules/world.js";
import type { Session } from "../session/session.js";
import { shortId } from "../text/plain.js";
import { codeCommits } from "./commits.js";

const MOST_SHOWN = 5;

/** Record ids look like git's, so people give a commit for one. This points them to its claims. */
export function refuseCommitForId(session: Session, { records, policy }: World, name: string): void {
  const commit = resolveCommit(session.repo, name);
  if (!commit) return;
  const claims = linkedClaims(records, codeCommits(session, policy, ["--max-count=1", commit]));
  const hints = claims.slice(-MOST_SHOWN).map(({ id }) => `a claim linked to it: git loop show ${shortId(id)}`);
  throw badInput(
    "unknown-id",
    `"${name}" is a commit, not a record`,
    hints.join("\n") || "no claim in this clone is linked to it; git loop sync fetches other clones' records",
  );
}

import { defaultBranch } from "../../git/default-branch.js";
import { mergeBase, resolveCommit } from "../../git/refs.js";
import type { Entry } from "../../records/record.js";
import { sameName } from "../../rules/actors.js";
import type { World } from "../../rules/world.js";
import { about, getOf } from "../../rules/world.js";
import type { Session } from "../../session/session.js";

/**
 * Where a claim's change starts, given where it leaves the default branch. Work that is committed straight to that
 * branch never leaves it, so it is measured from where its request was taken or made.
 */
export function startOfWork(
  { repo }: Session,
  { records, policy }: World,
  claim: Entry<"claim">,
  left: string,
): string {
  const { closes = [], subject } = claim.body;
  if (
    closes.length === 0 ||
    subject?.branch !== defaultBranch(repo, policy.sync.remote, policy.config.defaultBranch)?.name
  )
    return left;
  return closes.reduce((start, { request }) => {
    const take = about(records, request, "event").find(
      ({ actor, body }) => body.kind === "take" && sameName(actor.name, claim.actor.name),
    );
    const named = (take ?? getOf(records, request, "request"))?.body.commit;
    const commit = named && resolveCommit(repo, named);
    return (commit && mergeBase(repo, commit, start)) || start;
  }, left);
}

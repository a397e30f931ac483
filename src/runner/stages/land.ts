// Hands proved work to the queue.

import { couldNot } from "../../errors.js";
import { isSetback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { liveClaimsOf } from "../../rules/run/view.js";
import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import { hasOthersCommits, messageFor, titleOf } from "../delivery/candidate.js";
import { worldFor } from "../delivery/landing.js";

export async function land(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { context, landing, proved, lease } = assignment;
  const { id } = assignment.request;
  if (!proved) throw couldNot("internal", "work reached the queue unproved", "this is a fault in git loop");
  const { work, proof, range } = proved;
  await context.conflictTurns.giveWay(id, range.paths);
  const claims = liveClaimsOf(worldFor(landing), id).map((claim) => claim.id);
  const isOnlyOurs = range.commits.length === 1 || !hasOthersCommits(landing.session.repo, work, id);
  const queued = await context.queue.submit({
    ...work,
    request: id,
    merges: isOnlyOurs ? undefined : work.commit,
    message: () => messageFor(titleOf(assignment.request), { requests: [id], proof, claims }),
    provedOn: proved.tip,
    again: state.landing !== undefined,
    isUnwanted: () => lease.isLost() || assignment.state().replies.all > state.replies.all,
  });
  if (isSetback(queued)) return { setback: queued };
  return {
    step: { step: "landed", commit: queued.commit, base: queued.main, into: landing.into, proof: proof ?? undefined },
  };
}

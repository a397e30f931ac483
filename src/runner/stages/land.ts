// Hands proved work to the queue, with its exam's new files.

import { isSetback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { liveClaimsOf, passedReviewsOf } from "../../rules/run/view.js";
import { shortId } from "../../text/plain.js";
import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import { type Candidate, hasOthersCommits, messageFor, titleOf } from "../delivery/candidate.js";
import { worldFor } from "../delivery/landing.js";
import { withExam } from "./with-exam.js";

export async function land(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { context, landing, lease } = assignment;
  const { queue } = context;
  const { id } = assignment.request;
  const { work, proof, range, tip } = assignment.requireProved();
  await context.conflictTurns.giveWay(id, range.paths);
  const world = worldFor(landing);
  const claims = liveClaimsOf(world, id);
  const reviewed = passedReviewsOf(world, id, range.tree).length > 0;
  const isOnlyOurs = range.commits.length === 1 || !hasOthersCommits(landing.session.repo, work, id);
  const candidate: Candidate = {
    ...work,
    request: id,
    merges: isOnlyOurs ? undefined : work.commit,
    message: () =>
      messageFor(titleOf(assignment.request), { requests: [id], proof, claims: claims.map((claim) => claim.id) }),
    again: state.landing !== undefined,
    isUnwanted: () => lease.isLost() || assignment.state().replies.all > state.replies.all,
  };

  const commit = withExam(assignment, state, work, await queue.tip());
  let queued = commit ? await queue.submit({ ...candidate, commit }) : undefined;
  if (queued && isSetback(queued) && queued.cause === "clash") {
    // What landed meanwhile may be why, and then the exam has something to say of it.
    if ((await queue.tip()) !== tip) return { isStale: true };
    landing.session.say(`warning: ${shortId(id)} lands without its exam's files, since a check fails with them`);
    queued = undefined;
  }
  queued ??= await queue.submit({ ...candidate, provedOn: tip });
  if (isSetback(queued)) return { setback: queued };
  return {
    step: {
      step: "landed",
      commit: queued.commit,
      base: queued.main,
      into: landing.into,
      proof: proof ?? undefined,
      reviewed,
    },
  };
}

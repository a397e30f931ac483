// Hands proved work to the queue, with its exam's new files.

import { overlay } from "../../change/overlay.js";
import { graft, makeCommit, mergeTrees } from "../../git/replay.js";
import { filesAt } from "../../git/trees.js";
import { claimState } from "../../rules/claims/claims.js";
import { reviewsOfCode } from "../../rules/gate/requirements.js";
import { isSetback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { liveClaimsOf } from "../../rules/run/view.js";
import { shortId } from "../../text/plain.js";
import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import { bringHome } from "../assignment/save.js";
import type { Work } from "../delivery/base.js";
import { type Candidate, hasOthersCommits, messageFor, titleOf } from "../delivery/candidate.js";
import { worldFor } from "../delivery/landing.js";
import { ExamStore, examOf } from "../judges/store.js";

export async function land(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { context, landing, lease } = assignment;
  const { queue } = context;
  const { id } = assignment.request;
  const { work, proof, range, tip } = assignment.requireProved();
  await context.conflictTurns.giveWay(id, range.paths);
  const world = worldFor(landing);
  const claims = liveClaimsOf(world, id);
  const reviews = [
    ...claims.flatMap((claim) => claimState(world, claim).reviews),
    ...reviewsOfCode(world, range.tree, claims),
  ];
  const reviewed = reviews.some(({ body }) => body.result === "pass" && body.tree === range.tree);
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

/** The work with the exam's new files. They reach the clone only now, and not if the work must go back to its agent. */
function withExam({ landing, request }: Assignment, state: RunState, work: Work, tip: string): string | undefined {
  const { repo } = landing.session;
  const exam = examOf(landing, request.id, state);
  if (!exam?.lands.length) return undefined;
  const merged = mergeTrees(repo, graft(repo, tip, work.base), work.commit);
  const taken = filesAt(repo, merged.tree, ...exam.lands).map(({ path }) => path);
  const paths = exam.lands.filter((path) => !taken.includes(path));
  if (merged.conflicts.length > 0 || paths.length === 0) return undefined;
  const secret = new ExamStore(landing, request.id).landing.session.repo;
  const tree = overlay(secret, work.commit, { tree: exam.id, paths });
  bringHome(secret, repo, [tree, `^${work.commit}^{tree}`]);
  return makeCommit(repo, { tree, parents: [work.commit], message: "Add the exam" });
}

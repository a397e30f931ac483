// What is done with a request's work tree, branch and lease when a worker has finished with it.

import { messageOf } from "../../errors.js";
import { changedPaths } from "../../git/diff.js";
import { deleteRefs, resolveCommit } from "../../git/refs.js";
import type { Request } from "../../rules/requests/family.js";
import { requestState } from "../../rules/requests/state.js";
import { keeping } from "../../rules/run/keep.js";
import type { Ending } from "../../rules/run/next.js";
import { runStateOf } from "../../rules/run/state.js";
import { wasDoneByHand } from "../../rules/run/view.js";
import { shortId } from "../../text/plain.js";
import { checkedOutAt, type Landing, worldFor } from "../delivery/landing.js";
import type { Assignment } from "./assignment.js";
import { withdraw } from "./claims.js";
import { saveWork } from "./save.js";
import type { WorkTree } from "./work-tree.js";

export async function letGo(assignment: Assignment, why: Ending): Promise<void> {
  const {
    context: { landing },
    tree,
    lease,
    request,
  } = assignment;
  const { session, remote } = landing;
  await putAway(landing, tree, request);
  const commit = why === "waiting" && resolveCommit(session.repo, `refs/heads/${tree.branch}`);
  // For a pull request, only what is fit to be seen is pushed.
  if (remote && commit && !landing.asPulls) {
    const { refusal } = await remote.push(`+${commit}`, tree.branch).catch((error) => ({ refusal: messageOf(error) }));
    if (refusal !== undefined) session.say(`warning: could not push ${tree.branch}`);
  }
  if (requestState(worldFor(landing), request).cancel) await withdraw(assignment, "it was cancelled");
  await lease.giveBack();
}

/** What an agent wrote is landed or on a branch before its work tree goes. One that the next turn will use stays. */
export async function putAway(landing: Landing, tree: WorkTree, request: Request): Promise<void> {
  const { session, policy } = landing;
  const { repo } = session;
  const world = worldFor(landing);
  const state = runStateOf(world, request);
  const ref = `refs/heads/${tree.branch}`;
  try {
    let hasMore = false;
    if (tree.notes()?.isSaved === false) {
      const { work } = await saveWork(landing, tree, request);
      hasMore = work.commit !== state.work?.commit;
      if (!state.attempts && changedPaths(repo, work.base, work.commit, policy.notCode).length === 0)
        deleteRefs(repo, [ref]);
    }
    const isCancelled = requestState(world, request).cancel !== undefined || wasDoneByHand(world, request);
    const kept = keeping(state, { isSaved: tree.notes()?.isSaved !== false, isCancelled, hasMore });
    if (kept.tree === "no") await tree.remove();
    if (kept.tree === "only-copy")
      session.say(`warning: what ${shortId(request.id)}'s branch cannot hold is kept in ${tree.dir}`);
    if (!kept.branch && !checkedOutAt(repo, tree.branch)) deleteRefs(repo, [ref]);
  } catch (error) {
    session.say(`warning: ${shortId(request.id)}'s files stay in ${tree.dir}: ${messageOf(error)}`);
  }
}

// Makes the work tree ready for an agent's turn: on the tip, with the files that are copied in, and set up.

import { keptOutput } from "../../evidence/output.js";
import type { RunState } from "../../rules/run/state.js";
import type { Assignment } from "../assignment/assignment.js";
import { furnish } from "../assignment/furnish.js";
import { landedAlready } from "../assignment/landed-already.js";
import type { Outcome } from "../assignment/outcome.js";
import { workOf } from "../delivery/base.js";
import { catchUp } from "../pulls/branch.js";

export async function prepare(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { context, tree, landing, env } = assignment;
  const { id } = assignment.request;
  if (tree.notes()?.finished?.attempt === state.attempts + 1) return {};
  await context.preflight(id);
  if (state.feedback?.paths) await context.conflictTurns.take(id, state.feedback.paths);
  // It has had its turn at the conflict, and others should not wait while it mends something else.
  else context.conflictTurns.release(id);
  const setback = tree.notes()?.isSaved === false ? undefined : await catchUp(landing, id, state, "agent");
  if (setback) return { setback };
  const tip = await assignment.tip();
  // A turn after a landing would be paid for, and then taken for the work that had landed.
  const already = landedAlready(assignment, state, tip);
  if (already) return already;
  const work = state.touchedAt || tree.notes() ? workOf(landing, id, tip, state.work?.base) : undefined;
  assignment.conflicts = await tree.prepare(tip, work);
  const failed = await furnish(landing, tree, { tip, work, env, hide: [context.root] });
  // Where the agent's own edits or a conflict may be why, it is the agent's to mend.
  if (!failed || (work && failed.owner !== "machine")) return {};
  const lines = keptOutput(landing.session.repo, failed.output)?.slice(-3) ?? [];
  return { setback: { cause: "error", text: [failed.reason, ...lines].join("; "), output: failed.output } };
}

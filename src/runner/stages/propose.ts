// Delivers proved work as a pull request, with its exam's new files.

import { pullBranchOf } from "../../rules/run/branches.js";
import { isSetback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { passedReviewsOf } from "../../rules/run/view.js";
import { shortId } from "../../text/plain.js";
import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import { commitOnto } from "../delivery/candidate.js";
import { checkStack } from "../delivery/gate.js";
import { worldFor } from "../delivery/landing.js";
import { examOf } from "../judges/store.js";
import { commentOnce, publish, whyHeldBack } from "../pulls/publish.js";
import { withExam } from "./with-exam.js";

export async function propose(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { landing, request } = assignment;
  const { work, proof, range, tip } = assignment.requireProved();
  const commit = (await passingWithExam(assignment, state)) ?? work.commit;
  const held = whyHeldBack(landing, request, range, work, commit);
  if (held)
    return {
      setback: { cause: "review", text: `a review of this code is needed: ${held}`, proof: proof ?? undefined },
    };

  const exam = examOf(landing, request.id, state)?.tests.map(({ name }) => name);
  const pr = await publish(landing, request, state, { work, commit, tip, range, proof, exam });
  if (!pr) return { isStale: true };
  if (isSetback(pr)) return { setback: pr };
  // Whoever asked for the attempt hears how it ended, even if that was with no change.
  if (state.pr?.number === pr.number && state.attempts > state.pr.attempt) {
    const what = pr.head === state.pr.head ? "changed nothing" : `is pushed as \`${shortId(pr.head ?? "")}\``;
    const text = `Attempt ${state.attempts} ${what}${proof ? `. Proof: **${proof}**` : ""}.`;
    // A locked conversation must not cost the delivery.
    await commentOnce(landing, { kind: "pull", number: pr.number }, `attempt ${state.attempts}`, text).catch(() => {});
  }
  const reviewed = passedReviewsOf(worldFor(landing), request.id, range.tree).length > 0;
  return {
    step: {
      step: "landed",
      commit: pr.head,
      base: pr.base,
      into: pullBranchOf(request.id),
      proof: proof ?? undefined,
      reviewed,
      pr,
    },
  };
}

async function passingWithExam(assignment: Assignment, state: RunState): Promise<string | undefined> {
  const { landing, request } = assignment;
  const { work, tip } = assignment.requireProved();
  const commit = withExam(assignment, state, work, tip);
  if (!commit) return undefined;
  const top = commitOnto(landing, tip, { ...work, commit, message: () => "Try the exam's files" });
  const setback = typeof top === "string" ? await checkStack(landing, tip, top, []) : top;
  if (!setback) return commit;
  landing.session.say(`warning: ${shortId(request.id)} goes without its exam's files, since a check fails with them`);
  return undefined;
}

// Finds a landing that has no record.

import { resolveCommit } from "../../git/refs.js";
import { holds } from "../../git/replay.js";
import { claimState } from "../../rules/claims/claims.js";
import { provedBy } from "../../rules/claims/grades.js";
import type { RunState } from "../../rules/run/state.js";
import { liveClaimsOf } from "../../rules/run/view.js";
import { tipsOf, type Work } from "../delivery/base.js";
import { landedAs } from "../delivery/candidate.js";
import { worldFor } from "../delivery/landing.js";
import type { Assignment } from "./assignment.js";
import type { Outcome } from "./outcome.js";

/** A crash came between the landing and its record, or a person has merged the branch. */
export function landedAlready(
  { landing, request }: Assignment,
  state: RunState,
  tip: string,
  work?: Work,
): Outcome | undefined {
  const { repo } = landing.session;
  // What landed before is in the history whether or not it is in the code.
  if (state.landing || state.pr) return undefined;
  const since = work?.base ?? (state.work?.base && resolveCommit(repo, state.work.base));
  const commit =
    (since && landedAs(repo, tip, request.id, since)) || (work && holds(repo, tip, work.commit) && work.commit);
  if (!commit) return undefined;
  const world = worldFor(landing);
  const { proof } = provedBy(liveClaimsOf(world, request.id).flatMap((claim) => claimState(world, claim).runs));
  return {
    step: { step: "landed", commit, into: landing.into, proof: proof ?? undefined, base: tipsOf(landing).main },
  };
}

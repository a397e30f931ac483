import type { Entry } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import { toleranceOf } from "../../rules/claims/classes.js";
import { isDrawn, isUnder } from "../../rules/claims/draw.js";
import { chanceOfCheck, type SeenChange } from "../../rules/trust/audit.js";
import type { World } from "../../rules/world.js";
import type { Writer } from "../../session/actor.js";
import type { Session } from "../../session/session.js";
import { write } from "../../session/write.js";

export interface Candidate {
  claim: Entry<"claim">;
  change: SeenChange;
}

/**
 * Draws for each claim that the audit applies to, and records the draws before anything runs. A claim that was drawn
 * for the same change, under the same policy, keeps its draw.
 * A claim with no draw in the answer is simply run.
 */
export async function drawFor(
  session: Session,
  world: World,
  writer: Writer,
  candidates: readonly Candidate[],
): Promise<Entry<"draw">[]> {
  const { key } = writer;
  const { policy } = world;
  const audited = candidates.filter(({ change }) => toleranceOf(policy, change.classes) > 0);
  if (!key || audited.length === 0) return [];
  return write<"draw">(
    session,
    (current) =>
      audited.map(({ claim, change }) => {
        const earlier = claimState(current, claim).draws.find(
          (draw) => draw.body.checked || (draw.body.patch === change.patch && isUnder(policy, draw)),
        );
        if (earlier) return earlier;
        const { p, why } = chanceOfCheck(current, claim, change);
        const signature = key.sign("draw", claim.id).value;
        const { tree, patch, classes } = change;
        return {
          type: "draw",
          about: [claim.id],
          body: {
            tree,
            patch,
            classes,
            policy: policy.digest,
            p,
            why,
            checked: isDrawn(signature, p),
            key: key.publicKey,
            signature,
          },
        };
      }),
    { policy, writer, to: "ledger" },
  );
}

import { refused } from "../../errors.js";
import type { VerdictBody } from "../../generated/types.js";
import { treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { isOwn, may, sameConversation } from "../../rules/actors.js";
import { claimState, isWaived } from "../../rules/claims/claims.js";
import { currentWriter, requireOwnKey, type Writer } from "../../session/actor.js";
import type { Session } from "../../session/session.js";
import { identityDraft, recordingRefusals, stamper, writeOne } from "../../session/write.js";
import { shortId } from "../../text/plain.js";
import { type Reviewed, type ReviewTarget, reviewed } from "./subject.js";

export interface ReviewOptions extends ReviewTarget {
  /** `waived` accepts a flaky result. A `fail` may follow an earlier pass, as after a revert. */
  result: "pass" | "fail" | "waived";
  why?: string;
}

export async function review(session: Session, { result, why, ...target }: ReviewOptions): Promise<Entry<"verdict">> {
  const subject = await reviewed(session, target);
  const writer = currentWriter(session, subject.world.policy);
  await recordingRefusals(session, "review", ["own-claim"], async () => {
    requireReviewer(session, subject, writer);
    const own = result !== "fail" && subject.claims.find(({ actor }) => sameConversation(writer.actor, actor));
    if (own)
      throw refused(
        "own-claim",
        `claim ${shortId(own.id)} was made in this conversation, so it is your own under any name`,
        "ask someone else to review it",
      );
  });
  const tree = result === "waived" ? treeToWaive(session, subject) : subject.code.tree;
  return recordReview(session, subject, writer, { result, why, tree });
}

/** Without a range, a claim may have been flaky on later code than its own. */
function treeToWaive(session: Session, { world, claim, range, code }: Reviewed): string {
  const state = claim && !range ? claimState(world, claim) : undefined;
  if (state?.status === "failed") {
    throw refused(
      "failed",
      `claim ${shortId(state.claim.id)} failed, and only a flaky result can be waived`,
      "fix the work, and claim it again",
    );
  }
  const tree = state?.flakyTrees.find((each) => !isWaived(state.reviews, each)) ?? code.tree;
  const runs = world.records.find(treeKey(tree), "verdict").flatMap(({ body }) => body.runs ?? []);
  if (!runs.some(({ result }) => result === "flaky" || result === "fail")) {
    session.say("warning: nothing was flaky on this code, and a waiver stands in for no run and no review");
  }
  return tree;
}

/** Refuses a review that would not count, before any effort goes into it. */
export function requireReviewer(session: Session, { world: { policy, now }, claims }: Reviewed, writer: Writer): void {
  const { name } = writer.actor;
  // Any record of the writer's shows whether they share a name or a key with a claimant.
  const specimen = stamper(session, writer, now)(identityDraft(writer));
  const own = claims.find((claim) => isOwn(policy, specimen, claim));
  if (own)
    throw refused(
      "own-claim",
      `claim ${shortId(own.id)} is your own, and nobody's verdict on their own claim counts`,
      "ask someone else to review it",
    );
  if (!may(policy, name, "review")) {
    throw refused(
      "may-not-review",
      `the policy does not let ${name} review`,
      'ask one of the actors with "may: [review]" in .loopstate/config.yaml',
    );
  }
  requireOwnKey(policy, writer);
}

export function recordReview(
  session: Session,
  { world: { policy }, claim, code, diff, range }: Reviewed,
  writer: Writer,
  answer: Pick<VerdictBody, "result" | "why" | "reviewer" | "tree">,
): Promise<Entry<"verdict">> {
  const body: VerdictBody = {
    kind: "review",
    tree: code.tree,
    commit: range?.head,
    patch: diff.patch,
    classes: diff.classes,
    policy: policy.digest,
    ...answer,
  };
  return writeOne(session, () => ({ type: "verdict", about: claim && [claim.id], body }), { policy, writer });
}

// A person's approval on the forge, recorded as a review by the job that saw it.

import type { Range } from "../change/range.js";
import { treeKey } from "../records/keys.js";
import type { Draft, Entry } from "../records/record.js";
import { sameName, whyNotCounted } from "../rules/actors.js";
import { claimState, standingReviews } from "../rules/claims/claims.js";
import { linkedClaims } from "../rules/claims/links.js";
import { groupBy } from "../rules/memo.js";
import { currentWriter, requireOwnKey } from "../session/actor.js";
import type { Session } from "../session/session.js";
import { stamper, write } from "../session/write.js";
import { plain } from "../text/plain.js";
import type { Pull } from "./shared/forge.js";

/** One review for each live claim, since a claim of artifacts alone needs its own. With none, one of the whole range. */
export async function recordApprovals(
  session: Session,
  { world, commits, tree, head, patch, classes, carried }: Range,
  pull: Pull,
  approvers: string[],
): Promise<Entry<"verdict">[]> {
  const { records, policy } = world;
  const earlier = records.find(treeKey(tree), "verdict").filter(({ body }) => body.approver && body.tree === tree);
  if (approvers.length + earlier.length === 0) return [];
  const writer = currentWriter(session, policy);
  requireOwnKey(policy, writer);
  const stamp = stamper(session, writer, world.now);
  const linked = linkedClaims(records, commits);
  const live = linked.filter((claim) => claimState(world, claim).live);
  const counted = earlier.filter((verdict) => !whyNotCounted(policy, verdict, linked));
  const held = [...groupBy(counted, ({ about }) => about?.[0]).values()]
    .flatMap(standingReviews)
    .filter(({ body }) => body.result === "pass");
  const whyOf = (approver = "") => `${approver} approved pull request ${pull.number}`;
  // `error` is the result that opens no gate and counts against nobody.
  const takenBack = held
    .filter(
      ({ body }) =>
        body.commit === head && body.why === whyOf(body.approver) && !approvers.includes(body.approver ?? ""),
    )
    .map(
      ({ about, body }): Draft<"verdict"> => ({
        type: "verdict",
        about,
        body: { ...body, result: "error", why: `${body.approver}'s approval no longer stands` },
      }),
    );

  const given = approvers.flatMap((approver) => {
    const why = whyOf(approver);
    const reviewOf = (id?: string): Draft<"verdict"> => ({
      type: "verdict",
      about: id ? [id] : undefined,
      body: {
        kind: "review",
        result: "pass",
        tree,
        commit: head,
        patch,
        classes,
        policy: policy.digest,
        approver,
        why,
      },
    });
    const isAuthor = sameName(approver, pull.author ?? "");
    const ignored = isAuthor ? "own pull request" : whyNotCounted(policy, stamp(reviewOf()), linked);
    if (ignored) session.say(`the approval by ${plain(approver)} does not count: ${ignored}`);
    if (ignored) return [];
    return (live.length > 0 ? live.map(({ id }) => id) : [undefined])
      .filter((id) => !held.some(({ about, body }) => body.approver === approver && about?.[0] === id))
      .map(reviewOf);
  });
  const drafts = [...takenBack, ...given];
  if (drafts.length === 0) return [];
  // A fork's claim may be only in its record files.
  const claims = live.filter(({ id }) => carried.some((record) => record.id === id));
  const written = await write<"verdict" | "claim">(session, () => [...claims, ...drafts], {
    policy,
    writer,
    to: "ledger",
  });
  return written.slice(claims.length) as Entry<"verdict">[];
}

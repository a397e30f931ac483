import { type Range, readRange } from "../../change/range.js";
import { badInput } from "../../errors.js";
import type { Entry } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import { linkedClaims } from "../../rules/claims/links.js";
import { resolveRecord } from "../../rules/ids.js";
import type { World } from "../../rules/world.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { shortId } from "../../text/plain.js";
import { claimRevision, type Revision, rangeRevision, recentHistory } from "../verify/select.js";

export interface ReviewTarget {
  /** A claim. */
  id?: string;
  /** `A..B`: judge the code at B, under A's policy. Without an id, the review is of the range as a whole. */
  range?: string | Range;
}

/** What a review is of. */
export interface Reviewed extends Pick<Revision, "code" | "old" | "diff"> {
  world: World;
  range?: Range;
  /** The claim that the verdict will be about. */
  claim?: Entry<"claim">;
  /** Every claim behind the code. None of their authors may review it. */
  claims: Entry<"claim">[];
}

export async function reviewed(session: Session, { id, range: spec }: ReviewTarget): Promise<Reviewed> {
  const range = typeof spec === "string" ? await readRange(session, spec) : spec;
  const world = range?.world ?? (await read(session));
  const claim = id === undefined ? undefined : resolveRecord(world.records, id, "claim");
  if (claim?.body.outcome === "blocked") {
    throw badInput(
      "blocked",
      `claim ${shortId(claim.id)} is blocked, so there is nothing to review`,
      `git loop show ${shortId(claim.id)}`,
    );
  }
  if (range) {
    const linked = linkedClaims(world.records, range.commits).filter((each) => claimState(world, each).live);
    return { ...rangeRevision(session, range, []), world, range, claim, claims: claim ? [claim] : linked };
  }
  if (!claim) throw badInput("usage", "review takes a claim, a range, or both", "git loop review ID");
  return { ...claimRevision(session, world, claim, recentHistory(session, world)), world, claim, claims: [claim] };
}

// A range that holds several requests is run as one, and one request's tests must not grade the others.

import type { Range } from "../../change/range.js";
import type { Earned, Proof, ProofPlan } from "../../generated/types.js";
import type { Entry } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import { gradingVerdict, PROOFS } from "../../rules/claims/grades.js";
import { namedClaims, trailersOf } from "../../rules/claims/links.js";

export interface Earnings {
  byClaim: Map<string, Earned>;
  requests: NonNullable<ProofPlan["requests"]>;
}

const gradeIn = (message: string): Proof | undefined =>
  PROOFS.find((proof) => trailersOf(message, "Loop-Proof").includes(proof));

/** Undefined for a range with the work of one request, or of none. */
export function earningsIn({ world, commits }: Range, claims: readonly Entry<"claim">[]): Earnings | undefined {
  const landings = commits.filter(({ message }) => trailersOf(message, "Loop-Request").length > 0);
  const closing = claims.filter(({ body }) => body.closes?.length);
  const isSeveral = (key: (claim: Entry<"claim">) => unknown) => new Set(closing.map(key)).size > 1;
  if (landings.length < 2 && !(isSeveral(({ about }) => String(about)) && isSeveral(({ body }) => body.subject?.tree)))
    return undefined;

  const byClaim = new Map<string, Earned>();
  for (const claim of claims) {
    const { runs } = claimState(world, claim);
    const { proof, expect, exemptAs } =
      (gradingVerdict(runs.filter(({ body }) => body.unattended)) ?? gradingVerdict(runs))?.body ?? {};
    // Anyone can write a trailer, so one can only lower the grade that is measured.
    const landing = landings.find(({ message }) => namedClaims(message).some((id) => id && claim.id.startsWith(id)));
    const said = landing && gradeIn(landing.message);
    if (proof) byClaim.set(claim.id, { proof, expect, exemptAs });
    else if (said) byClaim.set(claim.id, { proof: said, isHearsay: true });
  }
  const grades = [
    ...[...byClaim.values()].map(({ proof }) => proof),
    ...landings.flatMap(({ message }) => gradeIn(message) ?? []),
  ];
  const isKnown = (claim: Entry<"claim">) => byClaim.has(claim.id) && !byClaim.get(claim.id)?.isHearsay;
  const coverAll = landings.length === commits.length && closing.length >= landings.length && closing.every(isKnown);
  return { byClaim, requests: { grades: [...new Set(grades)], coverAll } };
}

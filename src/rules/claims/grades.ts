// How grades are compared and worded.

import type { Place, Proof } from "../../generated/types.js";
import type { Entry } from "../../records/record.js";
import { listOf } from "../../text/plain.js";

export const PROOFS: readonly Proof[] = ["accepted", "examined", "tested", "preserved", "exempt", "untested"];

/** What some passes on one tree show together. */
export interface Proved {
  /** Null where nothing measured it. */
  proof: Proof | null;
  unnoticed: Place[];
}

/** The latest pass that was graded speaks. The requester's tests and the exam are not run by every verifier, so they stand. */
export const gradingVerdict = (verdicts: readonly Entry<"verdict">[]): Entry<"verdict"> | undefined =>
  verdicts.findLast(({ body }) => body.proof === "accepted" || body.proof === "examined") ??
  verdicts.findLast(({ body }) => body.proof);

export function provedBy(verdicts: readonly Entry<"verdict">[]): Proved {
  const { proof = null, unnoticed = [] } = gradingVerdict(verdicts)?.body ?? {};
  return { proof, unnoticed };
}

export const weakestOf = (proofs: readonly (Proof | null)[]): Proof | null =>
  proofs.includes("untested")
    ? "untested"
    : proofs.includes(null)
      ? null
      : (PROOFS.findLast((proof) => proofs.includes(proof)) ?? null);

export const PROOF_MEANINGS: Record<Proof, string> = {
  accepted: "the requester's tests fail on the base and pass on the change",
  examined: "tests written from the request alone fail on the base and pass on the change",
  tested: "the change's tests fail on the base and pass on the change",
  preserved: "the old tests pass, and they run what changed",
  untested: "the checks pass, and no test notices the change",
  exempt: "no code changed",
};

export const MOST_UNNOTICED = 5;

/** "src/a.js:3, src/b.js:10 and 2 more". It quotes paths from a record. */
export const placesText = (places: readonly Place[]): string =>
  listOf(
    places.map(({ path, line }) => `${path}:${line}`),
    MOST_UNNOTICED,
  );

export function countProofs(proofs: readonly (Proof | undefined)[]): Record<Proof, number> {
  const counts = { accepted: 0, examined: 0, tested: 0, preserved: 0, exempt: 0, untested: 0 };
  for (const proof of proofs) if (proof) counts[proof]++;
  return counts;
}

/** "75% tested, 25% untested"; empty when nothing was graded. */
export function sharesText(counts: Record<Proof, number>): string {
  const all = PROOFS.reduce((sum, proof) => sum + counts[proof], 0);
  return PROOFS.flatMap((proof) =>
    counts[proof] > 0 ? `${Math.round((100 * counts[proof]) / all)}% ${proof}` : [],
  ).join(", ");
}

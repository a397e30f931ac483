import type { Policy } from "../../policy/policy.js";
import { type Entry, sha256 } from "../../records/record.js";
import { isValidSignature } from "../../records/signatures.js";

/** Whether the claim is re-run. The signature is deterministic, so the same key always draws the same. */
export const isDrawn = (signature: string, p: number): boolean =>
  Number.parseInt(sha256(signature).slice(0, 13), 16) / 2 ** 52 < p;

/** A verifier also draws for other branches, whose policy anyone may have written. */
export const isUnder = (policy: Policy, { body }: Entry<"draw">): boolean =>
  (body.policy ?? policy.digest) === policy.digest;

/** Whether a draw really follows from its signature over the claim's id. Anybody can check this. */
export function isHonestDraw({ about = [], body }: Entry<"draw">): boolean {
  const [claim, ...others] = about;
  if (!claim || others.length > 0) return false;
  return (
    body.checked === isDrawn(body.signature, body.p) &&
    isValidSignature({ key: body.key, value: body.signature }, "draw", claim)
  );
}

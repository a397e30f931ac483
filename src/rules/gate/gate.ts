import type { Flag } from "../../generated/types.js";
import type { Proved } from "../claims/grades.js";
import type { ReviewGround } from "./review.js";

/** One thing that keeps a gate closed, and its remedy. */
export interface Reason {
  code: string;
  message: string;
  hint: string;
  /** The claim or request that it concerns. */
  id?: string;
  /** With the code `review-needed`, why. */
  grounds?: ReviewGround[];
}

/** A gate opens only on what was seen to pass. */
export interface Gate extends Proved {
  open: boolean;
  reasons: Reason[];
  /** What it accepts that is less than a pass: claims that were not re-run, and waivers. */
  notes: string[];
  flags: Flag[];
  /** It is open on a verdict that no key in the policy signed, which anyone could have written. */
  unsigned: boolean;
}

export const UNSIGNED = "it rests on unsigned records, which anyone who can write here could have made";

import type { Flag } from "../../generated/types.js";
import { GRAVE_FLAGS } from "../claims/classes.js";
import type { Proved } from "../proof/proofs.js";

/** One thing that keeps a gate closed, and its remedy. */
export interface Reason {
  code: string;
  message: string;
  hint: string;
  /** The claim or request that it concerns. */
  id?: string;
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

/** The gravest first. */
export const distinctFlags = (flags: Flag[]): Flag[] =>
  [...new Map(flags.map((flag) => [`${flag.kind} ${flag.message}`, flag])).values()].sort(
    (a, b) => Number(GRAVE_FLAGS.includes(b.kind)) - Number(GRAVE_FLAGS.includes(a.kind)),
  );

// What a verifier is going to say of a change, as far as its diff and the claimant's own run can tell.

import type { Expect, Flag, FlagKind } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { listOf, plural } from "../../text/plain.js";
import { requiresProof } from "../claims/classes.js";
import { reviewGrounds } from "./review.js";

export interface Known {
  classes: string[];
  flags: Flag[];
  /** Whether any code, and any test, changed. */
  code: boolean;
  tests: boolean;
  /** The kind of work, where someone has said. */
  expect?: Expect;
  /** Test files in which lines were changed or removed. */
  rewritten: string[];
  /** More test files went than came. */
  lost: string[];
  /** Passing tests now, and on the base, where a verdict there has counted them. */
  passed?: number;
  passedBefore?: number;
}

export function forecastOf(policy: Policy, known: Known): string[] {
  const { classes, flags, code, tests, rewritten, lost, passed, passedBefore } = known;
  const closes = (kind: FlagKind, message: string) => reviewGrounds(policy, [], [{ kind, message }]);
  const counted = passed !== undefined && passedBefore !== undefined;
  // A refactoring or a comment needs no new test.
  const untested = code && !tests && (known.expect ?? "change") === "change";
  const grounds = [
    ...reviewGrounds(policy, classes, flags),
    ...(counted && passed < passedBefore
      ? closes("fewer-tests", `${plural(passed, "test")} passed, and ${passedBefore} on the base`)
      : []),
    ...(!counted && lost.length > 0 ? closes("fewer-tests", `it deletes ${listOf(lost, 3)}`) : []),
    ...(untested && requiresProof(policy, classes) ? [{ message: "it has no test" }] : []),
  ];
  const mayBreak = grounds.length === 0 && rewritten.length > 0 && closes("breaks-tests", "old tests").length > 0;
  return [
    ...(untested
      ? [
          "no test changed, so this will be graded untested unless it fixes a failing one. For a fix or a feature, add a test that fails without it, and claim again",
        ]
      : []),
    ...(grounds.length > 0
      ? [`this will need someone else's review: ${grounds.map(({ message }) => message).join("; ")}`]
      : []),
    ...(mayBreak
      ? [
          `it rewrites ${listOf(rewritten, 3)}. The old version is run too; if that fails, or a test is lost, this will need a review`,
        ]
      : []),
  ];
}

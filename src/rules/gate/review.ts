// Why a change needs a review. The gates, the views and the runner all ask here.

import type { Expect, Flag, FlagKind, Proof, VerdictBody } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { mayApprove } from "../actors.js";
import { GRAVE_FLAGS, requiresProof } from "../claims/classes.js";
import { landsUnaided } from "../claims/expect.js";
import { gradingVerdict, placesText } from "../claims/grades.js";

export type ReviewGround = { message: string } & (
  | { kind: "class" | "no-change" | "only-artifacts" | "failed-review" }
  | { kind: "flag"; flag: Flag }
  /** Unattended work edits the policy or CI. Only a person's review lets that in. */
  | { kind: "protected"; flag: Flag }
  /** The grade is too weak for the kind of work that was `expected`. `advice` tells an agent how to earn a better one. */
  | { kind: "unproved"; expected: Expect; proof: Proof | null; advice: string }
);

const PROTECTED_FLAGS: readonly string[] = ["policy-edited", "ci-edited"];

/** False for one that gives `reviewGrounds` nothing, whatever others it is weighed with. */
export const mayCallForReview = (policy: Policy, { type, body }: Entry<"verdict" | "draw">): boolean =>
  body.classes?.some((name) => policy.classes.get(name)?.review) ||
  (type === "verdict" && Boolean(body.flags?.length || body.external || (body.proof && !landsUnaided(body))));

/** Empty when the change needs no review. `passes` are the verdicts that graded it. */
export function reviewGrounds(
  policy: Policy,
  classes: readonly string[],
  flags: readonly Flag[],
  passes: readonly Entry<"verdict">[] = [],
): ReviewGround[] {
  const wanted = policy.config.review?.flags ?? GRAVE_FLAGS;
  const unattended = passes.some(({ body }) => body.unattended);
  const ofFlag = (flag: Flag): ReviewGround[] => {
    const { kind, message } = flag;
    if (unattended && PROTECTED_FLAGS.includes(kind)) return [{ kind: "protected", message, flag }];
    const matters = typeof wanted === "boolean" ? wanted : wanted.includes(kind as FlagKind);
    return matters ? [{ kind: "flag", message, flag }] : [];
  };
  return [
    ...classes
      .filter((name) => policy.classes.get(name)?.review)
      .map((name): ReviewGround => ({ kind: "class", message: `class ${name}` })),
    ...new Map(flags.flatMap(ofFlag).map((ground) => [ground.message, ground])).values(),
    ...(unattended || requiresProof(policy, classes) ? unproved(passes) : []),
  ];
}

const WANTED: Record<Expect, string> = {
  change: "a change of behaviour",
  refactor: "a refactoring",
  docs: "a change to prose or comments alone",
  tests: "new tests and no other change",
};

const ADVICE: Record<Expect, string> = {
  change:
    "Change the code, and add a test that fails without your change and passes with it. If the work keeps behaviour as it was, leave it: a person will review it.",
  refactor:
    "Keep behaviour and the old tests as they were, and change only code that those tests check. If the work needs more than that, leave it: a person will review it.",
  docs: "Change only prose and comments. If the work needs more than that, leave it: a person will review it.",
  tests:
    "Add tests, keep every old one, and leave the code as it was. If the work needs more than that, leave it: a person will review it.",
};

function unproved(passes: readonly Entry<"verdict">[]): ReviewGround[] {
  const body = gradingVerdict(passes)?.body;
  // A pass from before there were grades has none, and its gate stays as it was.
  if (body ? landsUnaided(body) : !passes.some((pass) => pass.body.external)) return [];
  const { proof = null, expect: expected = "change", why, unnoticed = [] } = body ?? {};
  const isUntested = (proof === null || proof === "untested") && (expected === "change" || expected === "refactor");
  const message = isUntested
    ? "no test is known to notice the change"
    : `the work should be ${WANTED[expected]}, and ${foundIn(body)}`;
  const advice = [
    !isUntested && `The work should be ${WANTED[expected]}, and ${foundIn(body)}.`,
    why && `${why}.`,
    unnoticed.length > 0 && `No test notices ${placesText(unnoticed)}.`,
    ADVICE[expected],
  ];
  return [{ kind: "unproved", message, expected, proof, advice: advice.filter(Boolean).join(" ") }];
}

function foundIn({ proof, expect, exemptAs }: Partial<VerdictBody> = {}): string {
  if (proof !== "exempt") return "it changes code";
  if (exemptAs === "docs") return "only prose or comments changed";
  if (expect === "docs") return "it changes tests or their settings";
  return expect === "tests" ? "it adds no test" : "no code changed";
}

export const needsPerson = (grounds: readonly ReviewGround[]): boolean =>
  grounds.some(({ kind }) => kind === "protected");

/** Whether a review that passed is enough for these grounds. A reviewer command's is not where a person is needed. */
export const answers = (policy: Policy, { actor, body }: Entry<"verdict">, grounds: readonly ReviewGround[]): boolean =>
  !needsPerson(grounds) || (!body.reviewer && (body.approver !== undefined || mayApprove(policy, actor)));

export const groundsText = (grounds: readonly ReviewGround[]): string =>
  grounds.map(({ message }) => message).join("; ");

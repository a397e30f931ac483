// Why a change needs a review. The gates, the views and the runner all ask here.

import type { Allowance, Expect, Flag, FlagKind, Proof, VerdictBody } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { plural } from "../../text/plain.js";
import { mayApprove } from "../actors.js";
import { GRAVE_FLAGS, requiresProof } from "../claims/classes.js";
import { landsUnaided } from "../claims/expect.js";
import { gradingVerdict, placesText } from "../claims/grades.js";

export type ReviewGround = { message: string } & (
  | { kind: "class" | "no-change" | "only-artifacts" | "failed-review" }
  | { kind: "flag"; flag: Flag }
  /** The run's reviewer has yet to check it against its request. */
  | { kind: "unjudged" }
  /** It fails its exam, or the reviewer has struck all that the exam showed. Only a person's review lets that in. */
  | { kind: "exam-fails" | "exam-void" }
  /** Unattended work edits the policy or CI. Only a person's review lets that in. */
  | { kind: "protected"; flag: Flag }
  /** The grade is too weak for the kind of work that was `expected`. `advice` tells an agent how to earn a better one. */
  | { kind: "unproved"; expected: Expect; proof: Proof | null; advice: string }
);

export const failsExam = (tests: number): string => `it fails ${plural(tests, "test")} of its exam`;

export const isProtected = ({ kind }: Flag): boolean => kind === "policy-edited" || kind === "ci-edited";

/** False for one that gives `reviewGrounds` nothing, whatever others it is weighed with. */
export const mayCallForReview = (policy: Policy, { type, body }: Entry<"verdict" | "draw">): boolean =>
  body.classes?.some((name) => policy.classes.get(name)?.review) ||
  (type === "verdict" &&
    Boolean(
      body.flags?.length || body.external || body.needsReviewer || body.exam || (body.proof && !landsUnaided(body)),
    ));

/** Empty when the change needs no review. `passes` are the verdicts that graded it, and `earlier` its claims' on other code. */
export function reviewGrounds(
  policy: Policy,
  classes: readonly string[],
  flags: readonly Flag[],
  passes: readonly Entry<"verdict">[] = [],
  earlier: readonly Entry<"verdict">[] = [],
): ReviewGround[] {
  const allowances = [...passes, ...earlier].flatMap(({ body }) => body.exam?.allows ?? []);
  const wanted = policy.config.review?.flags ?? GRAVE_FLAGS;
  const unattended = passes.some(({ body }) => body.unattended);
  const ofFlag = (flag: Flag): ReviewGround[] => {
    const { kind, message } = flag;
    if (unattended && isProtected(flag)) return [{ kind: "protected", message, flag }];
    const matters = typeof wanted === "boolean" ? wanted : wanted.includes(kind as FlagKind);
    return matters && !isAllowed(flag, allowances) ? [{ kind: "flag", message, flag }] : [];
  };
  return [
    ...classes
      .filter((name) => policy.classes.get(name)?.review)
      .map((name): ReviewGround => ({ kind: "class", message: `class ${name}` })),
    ...new Map(flags.flatMap(ofFlag).map((ground) => [ground.message, ground])).values(),
    ...(unattended || requiresProof(policy, classes) ? unproved(passes) : []),
    ...ofJudges(passes),
  ];
}

/** A flag names no more than this, so one that is full may stand for others. */
const MOST_NAMES = 50;

/** An old test may break if the examiner, who never saw the change, changed or removed that test too. */
function isAllowed({ kind, message, names = [] }: Flag, allowances: readonly Allowance[]): boolean {
  if (!GRAVE_FLAGS.includes(kind) || names.length >= MOST_NAMES) return false;
  return names.length > 0
    ? names.every((name) => allowances.some(({ tests }) => tests.includes(name)))
    : allowances.some(({ flags }) => flags.includes(message));
}

/** The runner's latest word holds: the exam may have been written again, or lost tests, since the earlier ones. */
function ofJudges(passes: readonly Entry<"verdict">[]): ReviewGround[] {
  const own = passes
    .filter(({ body }) => body.unattended && ["pass", "flaky"].includes(body.result))
    .map(({ body }) => body);
  const { exam: latest, needsReviewer } = own.at(-1) ?? {};
  const sittings = own.flatMap(({ exam }) =>
    exam && exam.id === latest?.id && exam.struck === latest.struck ? exam : [],
  );
  const failed = Math.max(0, ...sittings.map((exam) => exam.failed));
  const grounds: (ReviewGround | false | undefined)[] = [
    failed > 0 && { kind: "exam-fails", message: failsExam(failed) },
    latest &&
      sittings.every(({ failBefore }) => failBefore === 0) && {
        kind: "exam-void",
        message: "its reviewer struck every test of its exam that failed on the base",
      },
    needsReviewer && { kind: "unjudged", message: "no reviewer has passed it against its request" },
  ];
  return grounds.filter((ground) => typeof ground === "object");
}

/** What is left for others once the run's reviewer has passed the work. */
export const afterJudgesPass = (grounds: readonly ReviewGround[]): ReviewGround[] =>
  grounds.filter(
    (ground) =>
      ground.kind !== "unjudged" && !(ground.kind === "unproved" && isUntested(ground.proof, ground.expected)),
  );

const isUntested = (proof: Proof | null, expected: Expect): boolean =>
  (proof === null || proof === "untested") && (expected === "change" || expected === "refactor");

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
  const lacksATest = isUntested(proof, expected);
  const message = lacksATest
    ? "no test is known to notice the change"
    : `the work should be ${WANTED[expected]}, and ${foundIn(body)}`;
  const advice = [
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
  grounds.some(({ kind }) => kind === "protected" || kind === "exam-fails" || kind === "exam-void");

/** Whether a review that passed is enough for these grounds. A reviewer command's is not where a person is needed. */
export const answers = (policy: Policy, { actor, body }: Entry<"verdict">, grounds: readonly ReviewGround[]): boolean =>
  !needsPerson(grounds) || (!body.reviewer && (body.approver !== undefined || mayApprove(policy, actor)));

export const groundsText = (grounds: readonly ReviewGround[]): string =>
  grounds.map(({ message }) => message).join("; ");

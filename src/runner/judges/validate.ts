// Makes an exam of what the examiner left, if that fails on the base and passes on its throwaway fix.

import { describeDiff } from "../../change/diff.js";
import { overlay } from "../../change/overlay.js";
import { codeTreeOf, type Range } from "../../change/range.js";
import { textsAt } from "../../change/roles.js";
import { marksAFailure } from "../../evidence/failure.js";
import { keptOutput } from "../../evidence/output.js";
import type { JobResult } from "../../generated/types.js";
import { codeTree } from "../../git/trees.js";
import type { Policy } from "../../policy/policy.js";
import { type ExecuteOptions, execute } from "../../proof/execute.js";
import { planVerification } from "../../proof/verify/plan.js";
import { GRAVE_FLAGS } from "../../rules/claims/classes.js";
import { commandOfCheck, failureText } from "../../rules/commands.js";
import { runsTests } from "../../rules/proof/checks.js";
import { failingIn } from "../../rules/proof/failures.js";
import { FINDINGS } from "../../rules/proof/grade.js";
import { seenIn, verdictFor } from "../../rules/proof/verdict.js";
import type { Request } from "../../rules/requests/family.js";
import { checkResultOf } from "../../rules/run/blame.js";
import { type Exam, examTestsOf, rowsOf } from "../../rules/run/exam.js";
import { excerptOf } from "../../rules/run/excerpt.js";
import type { Setback } from "../../rules/run/setback.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import { excusing, optionsFor } from "../delivery/verify.js";

const WHEN_NOT_LOADED =
  "They only crashed there, which any use of a new name would do. Have a test fail on an assertion: about the value that " +
  "new code returns or, for a crash that is to be fixed, that the call does not throw.";

/** `reason` is for the ledger, and names no test. `details` are for the examiner alone. */
export type Objection = { reason: string; details?: string };

export interface Draft {
  base: string;
  tree: string;
  unfit: string[];
  rows?: Record<string, string[]>;
}

/** A linter has no say in whether an exam counts, only in whether its files land. */
const withTestsOnly = (policy: Policy): Policy => ({
  ...policy,
  checks: new Map([...policy.checks].filter(([, check]) => runsTests(policy, commandOfCheck(check)))),
});

export const outputOf = ({ session }: Landing, result: JobResult | undefined): string =>
  excerptOf(keptOutput(session.repo, result?.attempts.at(-1)?.output) ?? [], marksAFailure);

/** `secret` is the store's. The exam is proved as any change is, with the throwaway fix as its code. */
export async function examFrom(secret: Landing, request: Request, draft: Draft): Promise<Exam | Objection | Setback> {
  const { session } = secret;
  const { base } = draft;
  const policy = withTestsOnly(secret.policy);
  const tree = codeTree(session.repo, draft.tree, policy.notCode);
  const diff = describeDiff(session, policy, base, tree);
  const { tests, scripts, parts, added, code } = diff.roles;
  if (tests.length + parts.length === 0) return { reason: "it left no test among the project's tests" };
  const world = { ...worldFor(secret), policy };
  const range: Range = {
    ...diff,
    name: "",
    base,
    head: base,
    mergeBase: base,
    commits: [],
    tree,
    merged: { tree },
    world,
    carried: [],
  };
  const { plan } = await planVerification(session, { range, unattended: true, expect: "change", noAudit: true });
  const [target] = plan.targets;
  const steps = plan.proofs?.[0]?.steps.filter(({ grades }) => grades) ?? [];
  if (!target || steps.length === 0) return { reason: "no check of the policy's runs tests" };

  const run = async (amend?: ExecuteOptions["amend"]) =>
    seenIn(plan, await execute(session, plan, plan.jobs, { ...optionsFor(secret, 1), amend, later() {} }));
  const failingOn = (seen: Awaited<ReturnType<typeof run>>) =>
    steps.find(({ job }) => !checkResultOf(seen.result(job) as JobResult).passes);
  let seen = await run();
  const red = new Map(steps.map(({ check, base }) => [check, failingIn(seen.result(base)?.cases)]));
  // Tests that the base fails anyway are not the examiner's to mend.
  if (failingOn(seen) && [...red.values()].some(({ length }) => length > 0))
    seen = await run((job, ran) => excusing(red.get(job.check) ?? [], ran));
  const failed = failingOn(seen);
  if (failed) {
    const attempt = seen.result(failed.job)?.attempts.at(-1);
    if (attempt?.owner === "machine") return { cause: "error", text: attempt.reason ?? "" };
    const details = `${failureText({ ...attempt, run: failed.check ?? "" })}\n${outputOf(secret, seen.result(failed.job))}`;
    return {
      reason:
        code.length > 0
          ? "the checks do not pass with its tests and its throwaway fix"
          : "it left no throwaway fix to show that its tests can pass",
      details,
    };
  }

  const { flags = [] } = verdictFor(plan, target, seen)?.body ?? {};
  const outcomes = steps.map(
    ({ job, before }) => seen.result(before)?.findings?.find((finding) => finding.job === job)?.outcome,
  );
  if (!outcomes.includes("noticed")) {
    const outcome = outcomes.find((each) => each !== "passes-before") ?? "passes-before";
    return { reason: FINDINGS[outcome], details: outcome === "not-loaded" ? WHEN_NOT_LOADED : undefined };
  }
  const grave = flags.filter(({ kind }) => GRAVE_FLAGS.includes(kind));
  const replaced = grave.flatMap(({ names = [] }) => names);
  const texts = textsAt(session.repo, tree, [...tests, ...parts]);
  const own = steps.flatMap(({ check = "", ...step }) => {
    const [before, fixed] = [seen.result(step.before), seen.result(step.job)];
    return before && fixed ? examTestsOf(check, { base: seen.result(step.base), before, fixed }, texts, replaced) : [];
  });
  if (!own.some(({ failsBefore }) => failsBefore))
    return { reason: "none of its own tests is seen to fail on the old code" };

  const paths = [...tests, ...scripts];
  return {
    id: overlay(session.repo, codeTreeOf(session, base, policy.notCode), { tree, paths, parts }),
    base,
    paths,
    parts,
    lands: added.filter((path) => tests.includes(path) && !draft.unfit.includes(path)),
    tests: own,
    replaces: {
      names: replaced,
      titles: plan.proofs?.[0]?.tests?.edited ?? [],
      flags: grave.map(({ message }) => message),
    },
    rows: rowsOf(request, draft.rows ?? {}, own, texts),
  };
}

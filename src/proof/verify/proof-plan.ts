// The runs that say what a pass is worth: the base's tests on the new code, and the new tests on the base.

import type { AcceptanceStep, Probing, ProofPlan, ProofStep } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { runsTests } from "../../rules/proof/checks.js";
import { parseDuration } from "../../text/time.js";
import type { JobList, Runnable, Variant } from "./jobs.js";
import type { Revision } from "./select.js";

const budgetOf = ({ config }: Policy): number => parseDuration(config.proof?.budget ?? "2m");

/** The change with the tests and test scripts of its base. Undefined when those did not change. */
function withOldTests({ code, old, diff: { roles } }: Revision): Variant | undefined {
  const paths = [...roles.tests, ...roles.scripts];
  if (!old || paths.length + roles.parts.length === 0) return undefined;
  return { ...code, overlay: { ...old, paths, parts: roles.parts }, label: "with the base's tests" };
}

/** The runs of a plan that gives no grade: the checks alone, or the base's tests as well. */
export type Only = "checks" | "old-tests";

/** `promised` are the commands that a claimant says fail on the old code, whatever they are. */
export function proofPlanFor(
  jobs: JobList,
  policy: Policy,
  revision: Revision,
  commands: Runnable[],
  promised: Runnable[],
  only?: Only,
): ProofPlan {
  const { code, old, diff } = revision;
  const { tests, scripts, parts, other, added, deleted } = diff.roles;
  const changes = diff.roles.code.length > 0 ? "code" : diff.paths.length > 0 ? "no-code" : "nothing";
  const ungraded = only && true;
  if (!old || code.conflicts || only === "checks") return { changes, steps: [], ungraded };

  const oldTests = withOldTests(revision);
  const changedTests = [...tests, ...scripts, ...parts];
  // Everything but the code is the change's, so that only the code can be why a test fails.
  const paths = [...tests, ...scripts, ...other];
  const newTests: Variant = {
    ...old,
    overlay: { ...code, paths, parts },
    label: "on the base, with the change's tests",
  };
  const wanted = commands.filter(
    (command) => runsTests(policy, command) || promised.some(({ run }) => run === command.run),
  );

  const steps = wanted.map((command): ProofStep => {
    const job = jobs.add(code, command);
    const grades = runsTests(policy, command);
    const confirm = budgetOf(policy) > 0;
    const second =
      oldTests && grades && command.check !== undefined
        ? jobs.add(oldTests, command, { ifPassed: job, confirm })
        : undefined;
    // Tests inside a source file go with it, so only the base can say how many there were.
    const lostInside = second && deleted.some((path) => parts.includes(path));
    const base = jobs.add(
      { ...old, label: "on the base" },
      command,
      lostInside ? { ifPassed: job } : { ifFailed: second ?? job },
    );
    const isPromised = promised.some(({ run }) => run === command.run);
    const probing: Probing = {
      job,
      base,
      code: diff.roles.code,
      tests: changedTests,
      unreached: added.some((path) => parts.includes(path)) || undefined,
      budgetMs: Math.floor(budgetOf(policy) / wanted.length),
    };
    const triesBefore = isPromised || (!only && changes === "code" && changedTests.length > 0);
    const before = triesBefore ? jobs.add(newTests, command, { ifPassed: job, probing }) : undefined;
    return { check: command.check, job, base, oldTests: second, before, grades };
  });
  const exemptAs = changedTests.length === 0 ? "docs" : tests.length + parts.length > 0 ? "tests" : undefined;
  return {
    changes,
    exemptAs,
    steps,
    ungraded,
    lostFiles: deleted.length > added.length ? deleted.slice(0, 50) : undefined,
  };
}

/** The requester's tests go over the base's, so that nothing the change did to tests or scripts can keep them from running. */
export function acceptanceSteps(
  jobs: JobList,
  revision: Revision,
  request: Entry<"request">,
  commands: Runnable[],
): AcceptanceStep[] {
  const { code, old = code, head } = revision;
  const { accept, check } = request.body;
  const oldTests = withOldTests(revision);
  const named = commands.filter((command) => command.check === check && check !== undefined);
  return (named.length > 0 ? named : commands).map((command) => {
    const own = jobs.add(code, command);
    const add = (under: Variant, label: string, terms?: Parameters<JobList["add"]>[2]) =>
      jobs.add({ ...under, accept, label: `with the acceptance tests${label}` }, command, terms);
    const job = add(oldTests ?? code, "");
    const before = add(old, ", on the base", { ifPassed: job });
    return {
      request: request.id,
      check: command.check,
      job,
      oldTests: oldTests && jobs.add(oldTests, command, { ifPassed: own }),
      withNewTests: oldTests && add(code, " and the change's", { ifFailed: job }),
      before,
      base: jobs.add({ ...old, label: "on the base" }, command, { ifFailed: before }),
      head: head && add(head, ", on the branch alone", { ifFailed: job }),
    };
  });
}

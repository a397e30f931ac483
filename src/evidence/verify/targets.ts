// The verdicts that one trial is to give, and the jobs behind them.

import type { ProofPlan, Target } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { listedChecks, requiredChecks } from "../../rules/claims/classes.js";
import type { Command } from "../../rules/claims/commands.js";
import { commandFor, commandOfCheck } from "../../rules/claims/commands.js";
import { requestsToMeet } from "../../rules/proof/acceptance.js";
import { runsTests } from "../../rules/proof/checks.js";
import type { World } from "../../rules/world.js";
import type { Definitions } from "./definitions.js";
import type { Runnable } from "./jobs.js";
import { type JobList, stepFor } from "./jobs.js";
import type { Only } from "./proof-plan.js";
import { acceptanceSteps, proofPlanFor } from "./proof-plan.js";
import type { Trial } from "./select.js";

export const commandsOf = (policy: Policy, claim: Entry<"claim">): Command[] =>
  (claim.body.evidence ?? []).map((evidence) => commandFor(policy, evidence));

/** `toRun` are the trial's claims that the audit did not let through. */
export function targetsFor(
  { jobs, world, isRange, only }: { jobs: JobList; world: World; isRange: boolean; only?: Only },
  trial: Trial,
  { policy, agreed, redefined }: Definitions,
  toRun: Trial["claims"],
): { targets: Target[]; proof: ProofPlan } {
  const { code, head, diff } = trial;
  const { setup, reuse } = policy.config;
  const runnable = (command: Command): Runnable => ({
    ...command,
    setting: policy === world.policy ? undefined : { setup, reuse },
  });
  const evidenceOf = ({ claim }: Trial["claims"][number]) => commandsOf(policy, claim).map(runnable);

  const closesWork = isRange || trial.claims.some(({ claim }) => claim.body.closes?.length);
  const wanted = (closesWork ? requiredChecks : listedChecks)(policy, diff.classes);
  const cited = trial.claims.flatMap(evidenceOf).map(({ check }) => check);
  const required =
    isRange || trial.claims.length > 0
      ? wanted
          .filter(({ name }) => !cited.includes(name))
          .map(commandOfCheck)
          .map(runnable)
      : [];
  // A command that is also a check is run as that check.
  const all = [...toRun.flatMap(evidenceOf), ...required].toSorted(
    (a, b) => Number(a.check !== undefined) - Number(b.check !== undefined),
  );
  const commands = [...new Map(all.map((command) => [command.run, command])).values()];
  const testChecks = [...policy.checks.values()]
    .map(commandOfCheck)
    .filter((command) => runsTests(policy, command))
    .map(runnable);

  const target = (own: Runnable[], tried?: Trial["claims"][number]): Target => ({
    claim: tried?.claim.id,
    tree: code.tree,
    head: head?.tree,
    patch: diff.patch,
    classes: diff.classes,
    flags: diff.flags,
    agreed,
    required: wanted.map(({ name }) => name),
    reproduces: tried?.claim.body.reproduces,
    steps: own.map((command) => ({
      ...stepFor(jobs, trial, command, isRange, tried?.claimed),
      redefined: redefined.includes(command.check ?? "") || undefined,
    })),
    acceptance:
      tried &&
      requestsToMeet(world.records, tried.claim).flatMap((request) => {
        const inHand = testChecks.filter(({ check }) => commands.some((command) => command.check === check));
        return acceptanceSteps(jobs, trial, request, [inHand, testChecks, own].find(({ length }) => length > 0) ?? own);
      }),
  });
  const targets = [
    ...toRun.map((tried) => target(evidenceOf(tried), tried)),
    ...(required.length > 0 ? [target(required)] : []),
  ];
  const promised = toRun.filter(({ claim }) => claim.body.reproduces).flatMap(evidenceOf);
  return { targets, proof: proofPlanFor(jobs, policy, trial, commands, promised, only) };
}

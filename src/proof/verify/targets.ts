// The verdicts that one revision is to give, and the jobs behind them.

import type { Expect, ProofPlan, Target } from "../../generated/types.js";
import type { Repo } from "../../git/repo.js";
import type { Policy } from "../../policy/policy.js";
import type { Entry } from "../../records/record.js";
import { listedChecks, requiredChecks } from "../../rules/claims/classes.js";
import type { Command } from "../../rules/commands.js";
import { commandFor, commandOfCheck } from "../../rules/commands.js";
import { requestsToMeet } from "../../rules/proof/acceptance.js";
import { runsTests } from "../../rules/proof/checks.js";
import type { World } from "../../rules/world.js";
import type { Definitions } from "./definitions.js";
import type { Earnings } from "./earned.js";
import type { Runnable } from "./jobs.js";
import { type JobList, stepFor } from "./jobs.js";
import type { Only } from "./proof-plan.js";
import { acceptanceSteps, proofPlanFor, studyOf } from "./proof-plan.js";
import type { Revision } from "./select.js";

export const commandsOf = (policy: Policy, claim: Entry<"claim">): Command[] =>
  (claim.body.evidence ?? []).map((evidence) => commandFor(policy, evidence));

interface Planning {
  repo: Repo;
  jobs: JobList;
  world: World;
  isRange: boolean;
  only?: Only;
  expect?: Expect;
  earnings?: Earnings;
}

/** `toRun` are the revision's claims that the audit did not let through. */
export async function targetsFor(
  { repo, jobs, world, isRange, only, expect, earnings }: Planning,
  revision: Revision,
  { policy, agreed, redefined }: Definitions,
  toRun: Revision["claims"],
): Promise<{ targets: Target[]; proof: ProofPlan }> {
  const { code, head, diff } = revision;
  const { setup, reuse } = policy.config;
  const runnable = (command: Command): Runnable => ({
    ...command,
    setting: policy === world.policy ? undefined : { setup, reuse },
  });
  const evidenceOf = ({ claim }: Revision["claims"][number]) => commandsOf(policy, claim).map(runnable);

  const closesWork = isRange || revision.claims.some(({ claim }) => claim.body.closes?.length);
  const wanted = (closesWork ? requiredChecks : listedChecks)(policy, diff.classes);
  const cited = revision.claims.flatMap(evidenceOf).map(({ check }) => check);
  const required =
    isRange || revision.claims.length > 0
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

  const isStudied = commands.length > 0 && only !== "checks";
  const study = isStudied ? await studyOf(repo, { ...world, policy }, revision, expect) : undefined;

  const target = (own: Runnable[], tried?: Revision["claims"][number]): Target => ({
    claim: tried?.claim.id,
    tree: code.tree,
    head: head?.tree,
    patch: diff.patch,
    classes: diff.classes,
    flags: diff.flags,
    agreed,
    required: wanted.map(({ name }) => name),
    reproduces: tried?.claim.body.reproduces,
    earned: tried && earnings?.byClaim.get(tried.claim.id),
    steps: own.map((command) => ({
      ...stepFor(jobs, revision, command, isRange, tried?.claimed),
      redefined: redefined.includes(command.check ?? "") || undefined,
    })),
    acceptance:
      tried &&
      requestsToMeet(world.records, tried.claim).flatMap((request) => {
        const inHand = testChecks.filter(({ check }) => commands.some((command) => command.check === check));
        return acceptanceSteps(
          jobs,
          revision,
          study,
          request,
          [inHand, testChecks, own].find(({ length }) => length > 0) ?? own,
        );
      }),
  });
  const targets = [
    ...toRun.map((tried) => target(evidenceOf(tried), tried)),
    ...(required.length > 0 ? [target(required)] : []),
  ];
  const promised = toRun.filter(({ claim }) => claim.body.reproduces).flatMap(evidenceOf);
  const proof = proofPlanFor(jobs, policy, revision, study, { all: commands, promised }, { only, expect });
  return { targets, proof: { ...proof, requests: earnings?.requests } };
}

// `git loop land`: the queue, for branches that a person names.

import { readRange } from "../change/range.js";
import { badInput } from "../errors.js";
import type { Proof, RunStep } from "../generated/types.js";
import { deleteRefs, resolveCommit } from "../git/refs.js";
import { treeKey } from "../records/keys.js";
import { claimState } from "../rules/claims/claims.js";
import { requiresProof } from "../rules/claims/classes.js";
import { linkedClaims } from "../rules/claims/links.js";
import { rangeGate } from "../rules/gate/range.js";
import { runHistoryOf, workBranchOf } from "../rules/requests/runs.js";
import { requestState } from "../rules/requests/state.js";
import { getOf } from "../rules/world.js";
import type { Session } from "../session/session.js";
import { write } from "../session/write.js";
import type { Landing } from "./context.js";
import { exchangeRecords, landingFor } from "./context.js";
import { checkedOutAt } from "./git.js";
import { judge } from "./judge.js";
import type { Candidate, Queued } from "./queue.js";
import { Queue } from "./queue.js";
import { fetchTarget } from "./target.js";

export interface Landings {
  landed: { branch: string; commit: string; proof: Proof | null }[];
  waiting: { branch: string; reason: string; hint?: string }[];
  into: string;
}

export async function land(
  caller: Session,
  options: { branches: string[]; into?: string; push?: boolean },
): Promise<Landings> {
  const landing = await landingFor(caller, options);
  const { session, policy } = landing;
  const named = [...new Set(options.branches)].map((branch) => {
    const commit = resolveCommit(session.repo, branch);
    if (commit) return { branch, commit };
    throw badInput("bad-commit", `"${branch}" is not a branch in this clone`, "git branch -a lists them");
  });
  await exchangeRecords(landing);
  await fetchTarget(landing);
  const queue = new Queue(landing);
  const tip = await queue.tip();

  const result: Landings = { landed: [], waiting: [], into: landing.into };
  const ready: (Candidate & { branch: string; proof: Proof | null })[] = [];
  for (const { branch, commit } of named) {
    const range = await readRange(session, `${tip}..${commit}`, policy);
    const { world } = range;
    const states = linkedClaims(world.records, range.commits)
      .map((claim) => claimState(world, claim))
      .filter(({ live }) => live);
    // A run's branch that was merged by hand has no commits left to link.
    const own = world.records.idsFrom(branch.slice(-12), 1).filter((id) => branch.endsWith(workBranchOf(id)));
    const requests = [...new Set([...own, ...states.flatMap(({ claim }) => claim.about ?? [])])];
    const candidate = { branch, commit, requests, title: branch };
    // It may have been judged alone, or merged with an earlier tip. The queue's own run covers what came since.
    const trees = world.records
      .find(treeKey(range.tree), "verdict")
      .flatMap(({ body }) => (body.kind === "run" && body.tree) || []);
    const gates = [...new Set([...trees, range.tree])].map((tree) => rangeGate(world, { ...range, merged: { tree } }));
    const open = gates.find((gate) => gate.open);
    const isOnlyUnrun =
      trees.length === 0 && gates.every(({ reasons }) => reasons.every(({ code }) => code === "not-verified"));
    if (open || range.commits.length === 0) ready.push({ ...candidate, proof: open?.proof ?? null });
    else if (isOnlyUnrun && states.length === 0 && !requiresProof(policy, range.classes))
      ready.push({ ...candidate, proof: null, unproved: true });
    else {
      const judged = await judge(landing, tip, commit);
      if (judged.next === "land") ready.push({ ...candidate, proof: judged.proof });
      else result.waiting.push({ branch, reason: judged.reason, hint: judged.hint });
    }
  }

  const outcomes = await Promise.all(ready.map((candidate) => queue.submit(candidate)));
  for (const [at, { branch, proof, requests }] of ready.entries()) {
    const outcome = outcomes[at] as Queued;
    if (outcome.next !== "landed") result.waiting.push({ branch, reason: outcome.reason, hint: outcome.hint });
    else {
      result.landed.push({ branch, commit: outcome.commit, proof });
      await noteLanded(landing, requests, { branch, commit: outcome.commit, proof: proof ?? undefined });
      if (requests.some((id) => workBranchOf(id) === branch) && !checkedOutAt(session.repo, branch))
        deleteRefs(session.repo, [`refs/heads/${branch}`]);
    }
  }
  await exchangeRecords(landing);
  return result;
}

/** Only for a request that is now closed: a branch may have done some of its rows. */
async function noteLanded(
  landing: Landing,
  ids: string[],
  step: Pick<RunStep, "branch" | "commit" | "proof">,
): Promise<void> {
  if (ids.length === 0) return;
  await write<"event">(
    landing.session,
    (world) =>
      ids.flatMap((id) => {
        const request = getOf(world.records, id, "request");
        if (!request || !requestState(world, request).closed) return [];
        const { attempts, landed } = runHistoryOf(world, request);
        const run: RunStep = { ...step, step: "landed", attempt: attempts, into: landing.into };
        return landed ? [] : [{ type: "event" as const, about: [id], body: { kind: "progress" as const, run } }];
      }),
    { policy: landing.policy },
  );
}

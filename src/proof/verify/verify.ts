import { claimsMadeHere } from "../../change/snapshots.js";
import { keepingCheckouts } from "../../environment/checkouts.js";
import { expireOld } from "../../environment/expire.js";
import { lendingToOwnWork } from "../../environment/own-work.js";
import { escalate } from "../../exchange/escalate.js";
import type { JobResult } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { treeKey } from "../../records/keys.js";
import { type Draft, type Entry, newestFirst } from "../../records/record.js";
import { isAuthentic, sameName, whyNotCounted } from "../../rules/actors.js";
import { seenIn, verdictFor } from "../../rules/proof/verdict.js";
import type { Shown } from "../../rules/status/status.js";
import { getOf } from "../../rules/world.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { write } from "../../session/write.js";
import { shortId } from "../../text/plain.js";
import { execute } from "../execute.js";
import { keepFailures } from "../kept-failures.js";
import { type Planned, type PlanOptions, planVerification } from "./plan.js";

export interface VerifyOptions extends PlanOptions {
  /** How many commands run at once. */
  jobs?: number;
}

export interface Verification {
  /** The verdicts, and the audit's draws, newest first. */
  records: Shown<"verdict" | "draw">[];
  /** Claims whose evidence was not run, though it should be. */
  refused: { id: string; reason: string }[];
  /** Claims, or "required checks", that have no verdict because a result is missing. */
  incomplete: string[];
  /** The policy that they were judged under. */
  policy: Policy;
}

/** Re-runs evidence in fresh checkouts, and records a verdict for each claim. */
export async function verify(session: Session, options: VerifyOptions = {}): Promise<Verification> {
  expireOld(session);
  const planned = await planVerification(session, options);
  const { plan } = planned;
  const guardsKey = planned.writer.key !== undefined && !(await isOwnWork(session, planned));
  const lender = lendingToOwnWork(session, plan, planned.policy);
  const results = await keepingCheckouts(session, () => execute(lender, plan, plan.jobs, { ...options, guardsKey }));
  const verification = await recordResults(session, planned, results);
  // `attest` leaves this to `sync`, since it holds the key.
  await escalate(session);
  return verification;
}

/** Runs probes that were left until after the verdicts. If they found anything, the verdicts are given again with their lines. */
export async function recordProbes(session: Session, planned: Planned, probe: () => Promise<JobResult[]>) {
  const results = await probe();
  if (
    results.some(({ findings }) => findings?.some(({ unnoticed, noticed }) => unnoticed.length > 0 || noticed?.length))
  )
    await recordResults(session, planned, results);
}

/** Anyone can write a name, so a claim is the verifier's own only if it was made here. */
async function isOwnWork(session: Session, { plan, policy, writer }: Planned): Promise<boolean> {
  const { records } = await read(session, policy);
  const madeHere = claimsMadeHere(session);
  const claims = plan.targets.flatMap(({ claim }) => (claim ? [getOf(records, claim, "claim")] : []));
  return (
    claims.length > 0 &&
    claims.every(
      (claim) =>
        claim && madeHere.has(claim.id) && sameName(claim.actor.name, writer.actor.name) && isAuthentic(policy, claim),
    )
  );
}

/** `planId` is given when results could be handed in twice: a plan then earns each verdict only once. */
export async function recordResults(
  session: Session,
  planned: Planned,
  results: (JobResult & { external?: boolean })[],
  planId?: string,
): Promise<Verification> {
  const { plan, policy, writer } = planned;
  const seen = seenIn(plan, results);
  const judged = plan.targets.map((target) => ({ target, draft: verdictFor(plan, target, seen) }));
  const drafts = judged.flatMap(({ draft }) => (draft ? (planned.amend?.(draft) ?? draft) : []));
  for (const target of plan.targets) keepFailures(session.repo, plan, target, seen);
  const verdicts = await write<"verdict">(
    session,
    ({ records }) =>
      drafts.map((draft): Draft<"verdict"> | Entry<"verdict"> => {
        const sameWork = planId ? records.find(treeKey(draft.body.tree ?? ""), "verdict") : [];
        const earlier = sameWork.find(
          (held) =>
            held.body.plan === planId &&
            held.body.tree === draft.body.tree &&
            held.about?.[0] === draft.about?.[0] &&
            held.body.result !== "error" &&
            sameName(held.actor.name, writer.actor.name) &&
            isAuthentic(policy, held),
        );
        return earlier ?? { ...draft, body: { ...draft.body, plan: planId } };
      }),
    { policy, writer },
  );

  const { records } = await read(session, policy);
  for (const verdict of verdicts) {
    const claims = (verdict.about ?? []).flatMap((id) => getOf(records, id, "claim") ?? []);
    const why = whyNotCounted(policy, verdict, claims);
    if (why) session.say(`note: verdict ${shortId(verdict.id)} does not count (${why}); another actor must verify`);
  }
  return {
    records: [
      ...verdicts.toSorted(newestFirst).map((verdict) => ({ ...verdict, proof: verdict.body.proof ?? null })),
      ...planned.draws.toSorted(newestFirst),
    ],
    refused: planned.refused,
    policy,
    incomplete: judged.filter(({ draft }) => !draft).map(({ target }) => target.claim ?? "required checks"),
  };
}

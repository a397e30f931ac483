// Decides what is to be run. It may hold the key, so it runs none of the change's code.

import type { Range } from "../../change/range.js";
import { readRange } from "../../change/range.js";
import { claimsMadeHere } from "../../change/snapshots.js";
import { settingOf } from "../../environment/workspace.js";
import { couldNot } from "../../errors.js";
import type { Expect, Plan, ProofPlan, Target } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { isMark } from "../../records/marks.js";
import { type Draft, type Entry, idOf } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import { requiresProof } from "../../rules/claims/classes.js";
import { expectedOfClaims } from "../../rules/claims/expect.js";
import { cannotFail } from "../../rules/claims/hollow.js";
import { standsIn } from "../../rules/gate/range.js";
import { layered } from "../../rules/layered.js";
import { requestsToMeet } from "../../rules/proof/acceptance.js";
import type { World } from "../../rules/world.js";
import { currentWriter, type Writer } from "../../session/actor.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { writeAny } from "../../session/write.js";
import { clip, shortId } from "../../text/plain.js";
import type { Definitions } from "./definitions.js";
import { definitionsFor, isAgreed } from "./definitions.js";
import { drawFor } from "./draw.js";
import { earningsIn } from "./earned.js";
import { JobList } from "./jobs.js";
import type { Only } from "./proof-plan.js";
import { claimRevisions, mergeRevision, type Revision } from "./select.js";
import { commandsOf, targetsFor } from "./targets.js";

export interface PlanOptions {
  /** Without ids or a range: the pending claims made in this clone or linked to HEAD's history. */
  ids?: string[];
  /** `A..B` */
  range?: string | Range;
  /** Run commands that claims from other clones chose for themselves. */
  allowCommands?: boolean;
  /** Run every claim, whatever the audit would draw. */
  noAudit?: boolean;
  /** For `git loop run`, which has nobody to look at a pass before it lands. */
  unattended?: boolean;
  /** The kind of work, where the caller knows better than the claims and their requests. */
  expect?: Expect;
  /** For several changes at once: no claim is judged, and no grade is given. */
  only?: Only;
}

export interface Planned {
  plan: Plan;
  policy: Policy;
  writer: Writer;
  draws: Entry<"draw">[];
  /** Adds to each verdict what the caller knows beside the results. */
  amend?(draft: Draft<"verdict">): Draft<"verdict">;
  /** Claims whose evidence will not be run, though it should be. */
  refused: { id: string; reason: string }[];
}

export async function planVerification(session: Session, options: PlanOptions): Promise<Planned> {
  const { ids = [] } = options;
  const range = typeof options.range === "string" ? await readRange(session, options.range) : options.range;
  const world = range?.world ?? (await read(session));
  const { policy } = world;
  if (policy.doubt) throw couldNot(policy.doubt.code, policy.doubt.message, policy.doubt.hint);
  const writer = currentWriter(session, policy);
  if (range?.carried.length && session.repo.writable)
    await writeAny(session, () => range.carried, { policy, writer, to: "ledger" });

  const madeHere = claimsMadeHere(session);
  const revisions = range
    ? [mergeRevision(session, range, ids)]
    : claimRevisions(session, world, ids, writer.actor.name, madeHere);
  const refused: Planned["refused"] = [];
  const definitions = new Map<Revision, Definitions>();
  for (const revision of revisions) {
    const defined = range
      ? { policy, agreed: await isAgreed(session, policy, policy.commit ?? range.base), redefined: [] }
      : await definitionsFor(session, world, revision);
    definitions.set(revision, defined);
    if (options.only) revision.claims = [];
    revision.claims = revision.claims.filter(({ claim }) => {
      const mayRun = ({ id }: { id: string }) => options.allowCommands === true || madeHere.has(id);
      const reason =
        whyNotRun(defined.policy, claim, mayRun(claim)) ?? whyNotAccepted(requestsToMeet(world.records, claim), mayRun);
      if (reason) refused.push({ id: claim.id, reason });
      if (!claim.body.evidence?.length) session.say(`claim ${shortId(claim.id)} has only artifacts: it needs a review`);
      return !reason && claim.body.evidence?.length;
    });
  }

  // Only a claim to the whole change, resting on the policy's own checks, is the audit's to skip.
  const candidates = revisions.flatMap(({ code, head, diff, claims }) =>
    claims
      .filter(({ claim }) => diff.patch && claim.body.subject?.patch === diff.patch)
      .filter(({ claim }) => commandsOf(policy, claim).every(({ check }) => check !== undefined))
      .filter(({ claim }) => !requiresProof(policy, diff.classes) && requestsToMeet(world.records, claim).length === 0)
      .map(({ claim }) => ({ claim, change: { ...diff, tree: (head ?? code).tree } })),
  );
  const draws = options.noAudit ? [] : await drawFor(session, world, writer, candidates);
  const drawn: World = { ...world, records: layered(world.records, draws) };
  const isLetThrough = (claim: Entry<"claim">, { diff }: Revision) =>
    draws.some(({ about }) => about?.[0] === claim.id) && standsIn(drawn, claimState(drawn, claim), diff);

  const jobs = new JobList(session.repo);
  const proofs: ProofPlan[] = [];
  const targets: Target[] = [];
  for (const [revision, defined] of definitions) {
    const toRun = revision.claims.filter(({ claim }) => !isLetThrough(claim, revision));
    const claims = revision.claims.map(({ claim }) => claim);
    const { only, unattended } = options;
    const expect = options.expect ?? expectedOfClaims(world.records, claims) ?? (unattended ? "change" : undefined);
    const earnings = range && !unattended && !only ? earningsIn(range, claims) : undefined;
    const planning = { repo: session.repo, jobs, world, isRange: Boolean(range), only, expect, earnings };
    const made = await targetsFor(planning, revision, defined, toRun);
    targets.push(...made.targets.map((target) => ({ ...target, proof: proofs.length })));
    proofs.push(made.proof);
  }

  const plan: Plan = {
    v: 1,
    at: session.now().toISOString(),
    nonce: Buffer.from(session.random(12)).toString("base64url"),
    policy: policy.digest,
    range: range && { base: range.base, head: range.head },
    ...settingOf(policy),
    jobs: jobs.all(),
    targets,
    proofs,
    unattended: options.unattended || undefined,
  };
  return {
    plan: writer.key ? { ...plan, sigs: [writer.key.sign("plan", idOf(plan))] } : plan,
    policy,
    writer,
    draws,
    refused,
  };
}

/** A held-out test is here only if the verifier put it here. */
function whyNotAccepted(requests: Entry<"request">[], mayRun: (request: Entry) => boolean): string | undefined {
  const foreign = requests.find(
    (request) => request.body.accept?.some(({ text }) => text !== undefined) && !mayRun(request),
  );
  return (
    foreign &&
    `the acceptance tests of request ${shortId(foreign.id)} came from another clone; read them, then pass --allow-commands`
  );
}

function whyNotRun(policy: Policy, claim: Entry<"claim">, commandsAllowed: boolean): string | undefined {
  const commands = commandsOf(policy, claim);
  if (commands.some(({ run }) => isMark(run))) return "its command was erased; claim the work again";
  const hollow = commands.find(({ run }) => cannotFail(run));
  if (hollow) return `"${clip(hollow.run, 100)}" cannot fail, so it proves nothing`;
  const own = commandsAllowed ? undefined : commands.find(({ check }) => check === undefined);
  return own && `"${clip(own.run, 100)}" was chosen in another clone; read it, then pass --allow-commands`;
}

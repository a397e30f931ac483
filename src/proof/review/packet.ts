import { couldNot } from "../../errors.js";
import type { Artifact, Flag, TestCounts } from "../../generated/types.js";
import { diffText } from "../../git/diff.js";
import { describeObjects, emptyTree } from "../../git/objects.js";
import { treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { whyNotCounted } from "../../rules/actors.js";
import { claimState, type Outcome, outcomeOf } from "../../rules/claims/claims.js";
import { distinctFlags } from "../../rules/claims/classes.js";
import type { Proved } from "../../rules/claims/grades.js";
import { provedBy } from "../../rules/claims/grades.js";
import { type Command, commandFor } from "../../rules/commands.js";
import { sameRunAs } from "../../rules/gate/requirements.js";
import { getOf, type World } from "../../rules/world.js";
import type { Session } from "../../session/session.js";
import { shortId } from "../../text/plain.js";
import { type Reviewed, type ReviewTarget, reviewed } from "./subject.js";

/** What a reviewer is shown. It leaves out who did the work, their branch, their commit messages and their doubts. */
export interface Packet extends Proved {
  /** What is said to be done. */
  claims: string[];
  /** What was asked for. */
  requests: { title: string; description?: string; item?: string }[];
  evidence: PacketEvidence[];
  artifacts: Artifact[];
  flags: Flag[];
  tree: string;
  diff: string;
}

export interface PacketEvidence {
  check?: string;
  run: string;
  /** What verifiers saw on this code. The claimant's own run is left out. */
  result: Outcome | "not-run";
  tests?: TestCounts;
}

export async function reviewPacket(session: Session, target: ReviewTarget): Promise<Packet> {
  return packetOf(session, await reviewed(session, target));
}

export function packetOf({ repo }: Session, subject: Reviewed): Packet {
  const { world, claims, code, old, diff } = subject;
  if (!describeObjects(repo, [code.tree])[0]) {
    throw couldNot(
      "missing-code",
      `the claimed code (tree ${shortId(code.tree)}) is not in this clone`,
      "fetch its branch, or review it with --range A..B",
    );
  }
  const verdictsOn = (claim: Entry<"claim">) =>
    claimState(world, claim).runs.filter(({ body }) => (body.head ?? body.tree) === code.tree);
  const evidence = claims.flatMap((claim) =>
    (claim.body.evidence ?? []).map((item) =>
      evidenceOf(world, commandFor(world.policy, item), verdictsOn(claim), !subject.range),
    ),
  );
  // Those of the required checks name no claim.
  const verdicts = world.records
    .find(treeKey(code.tree), "verdict")
    .filter((verdict) => verdict.body.kind === "run" && !whyNotCounted(world.policy, verdict, claims));
  const requests = claims
    .flatMap(({ body }) => body.closes ?? [])
    .flatMap(({ request, item }) => {
      const asked = getOf(world.records, request, "request")?.body;
      return asked ? [{ title: asked.title, description: asked.description, item }] : [];
    });
  return {
    claims: claims.map(({ body }) => body.title),
    requests,
    evidence,
    artifacts: claims.flatMap(({ body }) => body.artifacts ?? []),
    flags: distinctFlags([...verdicts.flatMap(({ body }) => body.flags ?? []), ...diff.flags]),
    ...provedBy(verdicts),
    tree: code.tree,
    diff: diffText(repo, old?.tree ?? emptyTree(repo), code.tree, world.policy.notCode),
  };
}

/** As a gate weighs them: a range needs runs of today's definition, and a later pass hides no failure. */
function evidenceOf(
  { policy }: World,
  command: Command,
  verdicts: Entry<"verdict">[],
  anyAgreed: boolean,
): PacketEvidence {
  const seen = verdicts.flatMap(({ actor, body: { runs = [] } }) =>
    runs.filter(sameRunAs({ policy, anyAgreed }, command)).map((run) => ({ ...run, verifier: actor.name })),
  );
  const result = outcomeOf(seen) ?? "not-run";
  const tests = seen.findLast((run) => run.result === result)?.attempts.at(-1)?.tests;
  return { check: command.check, run: command.run, result, tests };
}

import type { Flag } from "../../generated/types.js";
import { clip, listOf, shortId } from "../../text/plain.js";
import { whyNotCounted } from "../actors.js";
import { type ClaimState, claimState } from "../claims/claims.js";
import { distinctFlags, requiredChecks, toleranceOf } from "../claims/classes.js";
import { isUnder } from "../claims/draw.js";
import { type CodeCommit, linkedClaims, uncoveredCompletions } from "../claims/links.js";
import { commandOfCheck } from "../commands.js";
import { doubtedTwin } from "../trust/audit.js";
import type { World } from "../world.js";
import type { Gate, Reason } from "./gate.js";
import {
  checkReasons,
  cites,
  claimReasons,
  gateFrom,
  newerRecordReasons,
  reviewReasons,
  reviewsOfCode,
  treeEvidenceFor,
} from "./requirements.js";
import { reviewGrounds } from "./review.js";

/** A range, as git tells it. */
export interface Change {
  /** `A..B`, for remedies. */
  name: string;
  commits: CodeCommit[];
  /** The code at B. */
  tree: string;
  /** What merging it into A gives, which is what is run. */
  merged: { tree: string; conflicts?: undefined } | { tree?: undefined; conflicts: string[] };
  patch: string | undefined;
  classes: string[];
  flags: Flag[];
}

export function rangeGate(world: World, change: Change): Gate {
  const { records, policy } = world;
  const linked = linkedClaims(records, change.commits);
  const states = linked.map((claim) => claimState(world, claim));
  const live = states.filter((state) => state.live);
  const range = `--range ${change.name}`;
  const reviews = [...live.flatMap((state) => state.reviews), ...reviewsOfCode(world, change.tree, linked)];
  const { tree = change.tree, conflicts } = change.merged;
  const known = { ...treeEvidenceFor(world, tree, reviews, range, ` ${range}`), reviewed: change.tree };
  if (conflicts) {
    const message = `it conflicts with its target in ${listOf(conflicts)}`;
    return gateFrom(
      known,
      [{ code: "conflict", message, hint: "merge the target into the branch, or rebase it" }],
      change.flags,
      [],
    );
  }
  const counting = known.runs.filter(
    (verdict) =>
      !whyNotCounted(policy, verdict, linked) || live.some(({ runs }) => runs.some(({ id }) => id === verdict.id)),
  );
  // Each request of a night keeps its own grade, and the range has the weakest.
  const passes = counting.map((verdict) => {
    const { rangeProof, ...body } = verdict.body;
    return rangeProof ? { ...verdict, body: { ...body, proof: rangeProof, expect: undefined } } : verdict;
  });
  const standIns = live.filter((state) =>
    standsIn(world, { ...state, draws: state.draws.filter((draw) => isUnder(policy, draw)) }, change),
  );
  const required = requiredChecks(policy, change.classes).map(commandOfCheck);
  const flags = distinctFlags([...change.flags, ...known.runs.flatMap(({ body }) => body.flags ?? [])]);
  const grounds = reviewGrounds(
    policy,
    change.classes,
    flags,
    passes,
    live.flatMap(({ runs }) => runs),
  );
  const reviewed = live.at(-1)?.claim;

  const reasons = [
    ...uncoveredReasons(world, change),
    ...states.flatMap(({ claim }) => newerRecordReasons(world, claim)),
    ...live.flatMap((state) => claimReasons(known, state, standIns.includes(state))),
    ...required
      .filter(({ check }) => !live.some((state) => cites(state, check)))
      .flatMap((command) => checkReasons(known, command, linked)),
    ...reviewReasons(known, grounds, reviewed, linked),
  ];
  if (live.length === 0 && (policy.config.gate?.requireClaim || required.length === 0)) {
    const message = policy.config.gate?.requireClaim
      ? "the policy requires a claim, and the range has no live one"
      : "the range has no live claim and requires no check, so nothing could prove it";
    reasons.push({ code: "no-claim", message, hint: 'git loop claim "<what is done>" --check <name>' });
  }
  // Once a reviewer has failed the code, there is no use in running it.
  const rejected = reasons.some(({ code }) => code === "review-failed");
  const left = reasons.filter(({ code }) => !rejected || !["not-verified", "review-needed"].includes(code));
  return gateFrom(known, left, flags, passes);
}

function uncoveredReasons(world: World, change: Change): Reason[] {
  return uncoveredCompletions(world, change.commits).map(({ commit, words, missing: [missing] }) =>
    missing === undefined
      ? {
          code: "uncovered",
          message: `commit ${shortId(commit.id)} says "${clip(words, 80)}", but no live claim covers it`,
          hint: 'on that branch: git loop claim "<what is done>" --check <name>',
        }
      : {
          code: "records-missing",
          message: `commit ${shortId(commit.id)} names claim ${shortId(missing)}, and its records are missing here`,
          hint: `git loop sync, in the author's clone and then here; from a fork: git loop files add ${shortId(missing)}`,
        },
  );
}

/** The audit's word covers only the very change that it drew for, and no twin of it may be awaiting its check. */
export function standsIn(
  world: Pick<World, "records" | "policy">,
  state: ClaimState,
  { patch, classes }: Pick<Change, "patch" | "classes">,
): boolean {
  if (state.status !== "unchecked" || !patch || toleranceOf(world.policy, classes) === 0) return false;
  if (state.claim.body.subject?.patch !== patch || !state.draws.some(({ body }) => body.patch === patch)) return false;
  return !doubtedTwin(world, patch);
}

// What the runner takes from an agent's own ledger, and the claim that it makes for an agent that made none.

import { describeDiff } from "../../change/diff.js";
import { codeTreeOf } from "../../change/range.js";
import type { ClaimBody } from "../../generated/types.js";
import { nameMark } from "../../records/marks.js";
import { type Draft, type Entry, oldestFirst } from "../../records/record.js";
import { sameName } from "../../rules/actors.js";
import { claimState } from "../../rules/claims/claims.js";
import { requiredChecks } from "../../rules/claims/classes.js";
import type { Request } from "../../rules/requests/family.js";
import { isQuestion } from "../../rules/requests/family.js";
import { requestState } from "../../rules/requests/state.js";
import { isOfRun, workBranchOf } from "../../rules/run/branches.js";
import { liveClaimsOf } from "../../rules/run/view.js";
import type { World } from "../../rules/world.js";
import { about } from "../../rules/world.js";
import type { Work } from "../delivery/base.js";
import { titleOf } from "../delivery/candidate.js";
import type { Landing } from "../delivery/landing.js";
import { worldFor } from "../delivery/landing.js";

/** Facts, questions and remarks. Verdicts, reviews and new work stay behind: an agent judges nothing, and hands out nothing. */
export const isWorthKeeping = (entry: Entry): boolean =>
  entry.type === "observation" ||
  entry.type === "identity" ||
  (entry.type === "request" && isQuestion(entry)) ||
  (entry.type === "event" && ["progress", "reply"].includes(entry.body.kind) && !entry.body.run);

const closesIt = (claim: Entry<"claim">, { id }: Request) =>
  claim.body.closes?.every(({ request }) => request === id) === true && claim.body.closes.length > 0;

/** The agent's own where it names the request, and otherwise the same words with that added. */
export function blockedClaim(said: Entry<"claim">, request: Request): Entry<"claim"> | Draft<"claim"> {
  return closesIt(said, request)
    ? said
    : { type: "claim", about: [request.id], body: { ...said.body, closes: [{ request: request.id }] } };
}

/** The rows that the agent has said it did: in this attempt, or in an earlier one whose claim did not fail. */
function rowsClaimed(world: World, request: Request, said: Entry<"claim">[]): Set<string> {
  const earlier = about(world.records, request.id, "claim").filter(
    (claim) => isOfRun(claim) && claimState(world, claim).status !== "failed",
  );
  const rows = new Set<string>();
  for (const { body } of [...earlier.sort(oldestFirst), ...said])
    for (const { request: id, item } of body.closes ?? []) {
      if (id !== request.id || item === undefined) continue;
      if (body.outcome === "done") rows.add(nameMark(item));
      else rows.delete(nameMark(item));
    }
  return rows;
}

/**
 * The claims to judge `commit` by: those of the agent's that are about this very code, and one made for it where they
 * fall short. Passing checks do not tell which rows were done, so that one closes only the rows that the agent named,
 * and those with a check that is there for them alone.
 */
export function claimsFor(
  landing: Landing,
  request: Request,
  { commit, base }: Work,
  said: Entry<"claim">[],
): (Entry<"claim"> | Draft<"claim">)[] {
  const { session, policy } = landing;
  const tree = codeTreeOf(session, commit, policy.notCode);
  const own = said.filter(
    (claim) => claim.body.subject?.tree === tree && claim.body.evidence?.length && closesIt(claim, request),
  );
  const hasRows = Boolean(request.body.items?.length);
  if (own.length > 0 && !hasRows) return own;

  const { patch, classes } = describeDiff(session, policy, base, tree);
  const world = worldFor(landing);
  const rows = requestState(world, request).work.map(({ row }) => row);
  const required = requiredChecks(policy, classes);
  const claimed = rowsClaimed(world, request, said);
  const covered = new Set(own.flatMap(({ body }) => body.closes?.map(({ item = "" }) => nameMark(item)) ?? []));
  const isOwnCheck = (check: string | undefined) =>
    check !== undefined &&
    required.length > 0 &&
    !required.some(({ name }) => name === check) &&
    rows.filter((row) => row.check === check).length === 1;
  const open = rows.filter(
    ({ name, check, closed }) =>
      !hasRows || (!closed && !covered.has(nameMark(name)) && (claimed.has(nameMark(name)) || isOwnCheck(check))),
  );
  if (own.length > 0 && open.length === 0) return own;

  const checks = [...policy.checks.values()].filter(
    (check) => required.length === 0 || required.includes(check) || open.some((row) => row.check === check.name),
  );
  const { title = titleOf(request), uncertain } = said.at(-1)?.body ?? {};
  const body: ClaimBody = {
    title,
    uncertain,
    outcome: "done",
    subject: { tree, base, patch, branch: workBranchOf(request.id) },
    evidence: checks.map(({ name, run }) => ({ check: name, run, observed: false })),
    closes:
      open.length > 0 ? open.map(({ name }) => ({ request: request.id, item: hasRows ? name : undefined })) : undefined,
  };
  return [...own, { type: "claim", about: [request.id], body }];
}

/** The claims of earlier attempts, which the next one replaces. A failure among them still counts. */
export const withdrawalsFor = (world: World, request: string, name: string, why: string): Draft<"withdrawal">[] =>
  liveClaimsOf(world, request)
    .filter((claim) => sameName(claim.actor.name, name))
    .map(({ id }) => ({ type: "withdrawal", about: [id], body: { why } }));

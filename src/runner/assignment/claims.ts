// What the runner takes from an agent's own ledger, and the claim that it makes for an agent that made none.

import { describeDiff } from "../../change/diff.js";
import { codeTreeOf, type Range } from "../../change/range.js";
import type { ClaimBody, VerdictBody } from "../../generated/types.js";
import { nameMark } from "../../records/marks.js";
import { type Draft, type Entry, oldestFirst } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import { requiredChecks } from "../../rules/claims/classes.js";
import { groupBy } from "../../rules/memo.js";
import type { Request } from "../../rules/requests/family.js";
import { isQuestion } from "../../rules/requests/family.js";
import { requestState } from "../../rules/requests/state.js";
import { isOfRun, workBranchOf } from "../../rules/run/branches.js";
import { liveClaimsOf } from "../../rules/run/view.js";
import type { World } from "../../rules/world.js";
import { about } from "../../rules/world.js";
import { clip } from "../../text/plain.js";
import { redact } from "../../text/secrets.js";
import type { Work } from "../delivery/base.js";
import { titleOf } from "../delivery/candidate.js";
import type { Landing } from "../delivery/landing.js";
import { worldFor } from "../delivery/landing.js";
import type { Assignment } from "./assignment.js";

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
    (claim) => isOfRun(claim) && !claim.body.byExam && claimState(world, claim).status !== "failed",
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
 * and those with a check that is there for them alone. Each other row that the exam has tests for gets a claim of its own.
 */
export function claimsFor(
  landing: Landing,
  request: Request,
  { commit, base }: Work,
  said: Entry<"claim">[],
  examined: readonly string[],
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
  const byExam = rows.filter(
    (row) => examined.includes(row.name) && !row.closed && !covered.has(nameMark(row.name)) && !open.includes(row),
  );

  const { title = titleOf(request), uncertain } = said.at(-1)?.body ?? {};
  const claimOf = (closed: typeof rows, more?: Partial<ClaimBody>): Draft<"claim"> => {
    const checks = [...policy.checks.values()].filter(
      (check) => required.length === 0 || required.includes(check) || closed.some((row) => row.check === check.name),
    );
    const body: ClaimBody = {
      title,
      uncertain,
      outcome: "done",
      subject: { tree, base, patch, branch: workBranchOf(request.id) },
      evidence: checks.map(({ name, run }) => ({ check: name, run, observed: false })),
      closes:
        closed.length > 0
          ? closed.map(({ name }) => ({ request: request.id, item: hasRows ? name : undefined }))
          : undefined,
      ...more,
    };
    return { type: "claim", about: [request.id], body };
  };
  return [
    ...byExam.map((row) => claimOf([row], { title: row.name, byExam: true })),
    ...own,
    ...(own.length > 0 && open.length === 0 ? [] : [claimOf(open)]),
  ];
}

/** Takes back the run's claims on it, each in its claimant's name. A failure among them still counts. */
export async function withdraw(
  { context, lease, request }: Assignment,
  why: string,
  isMeant = (_: Entry<"claim">) => true,
): Promise<void> {
  const claims = liveClaimsOf(worldFor(context.landing), request.id).filter(isMeant);
  for (const [name, own] of groupBy(claims, ({ actor }) => actor.name))
    await lease.store(
      own.map(({ id }) => ({ type: "withdrawal", about: [id], body: { why } })),
      lease.actorWith({ name }),
    );
}

/** A judge's word on the work, once for each claim that stands for it. */
export const reviewsBy = (
  landing: Landing,
  request: Request,
  range: Range,
  said: Pick<VerdictBody, "judge" | "reviewer" | "result" | "why">,
): Draft<"verdict">[] =>
  liveClaimsOf(worldFor(landing), request.id).map(({ id }) => ({
    type: "verdict",
    about: [id],
    body: {
      kind: "review",
      tree: range.tree,
      commit: range.head,
      patch: range.patch,
      classes: range.classes,
      policy: landing.policy.digest,
      ...said,
      why: said.why && clip(redact(said.why, landing.session.env), 2000),
    },
  }));

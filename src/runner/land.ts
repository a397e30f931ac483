// `git loop land`: the queue, for requests and branches that a person names.

import { join } from "node:path";
import { readRange } from "../change/range.js";
import { keepingCheckouts } from "../environment/checkouts.js";
import { lendingToBranches } from "../environment/own-work.js";
import { badInput } from "../errors.js";
import type { Proof, RunStep } from "../generated/types.js";
import { mergeBase, resolveCommit } from "../git/refs.js";
import { tryLock } from "../ledger/lock.js";
import { treeKey } from "../records/keys.js";
import { claimState } from "../rules/claims/claims.js";
import { requiresProof } from "../rules/claims/classes.js";
import { linkedClaims } from "../rules/claims/links.js";
import { rangeGate } from "../rules/gate/range.js";
import type { Request } from "../rules/requests/family.js";
import { hasPassed, requestState } from "../rules/requests/state.js";
import { WORK_BRANCHES, workBranchOf } from "../rules/run/branches.js";
import { remedyFor } from "../rules/run/remedy.js";
import { isSetback, type Setback } from "../rules/run/setback.js";
import { hasLanded, type PullLink, pullLinkOf, runStateOf } from "../rules/run/state.js";
import { about, getOf, type World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { write } from "../session/write.js";
import { shellWord, shortId } from "../text/plain.js";
import type { RunContext } from "./assignment/assignment.js";
import { workTreesRoot } from "./assignment/work-tree.js";
import { likelyTip } from "./delivery/base.js";
import { type Candidate, messageFor } from "./delivery/candidate.js";
import { passReview, proveWork } from "./delivery/gate.js";
import { type Landing, type LandingOptions, landingFor, worldFor } from "./delivery/landing.js";
import { Queue } from "./delivery/queue.js";
import { ConflictTurns } from "./delivery/turns.js";
import { type Terms, workOn } from "./worker.js";

type Named = { branch: string; request?: string; pr?: PullLink };
type Landed = Named & { commit: string; proof: Proof | null };
type Waiting = Named & { reason: string; hint?: string };

export interface Landings {
  landed: Landed[];
  waiting: Waiting[];
  into: string;
}

export async function land(caller: Session, options: LandingOptions & { branches: string[] }): Promise<Landings> {
  const world = await read(caller);
  const own = (name: string) => requestNamed(caller, world, name);
  const branch = options.pr && options.branches.find((name) => !own(name) && resolveCommit(caller.repo, name));
  if (branch)
    throw badInput(
      "usage",
      `--pr takes requests, and "${branch}" is a branch`,
      "push it, and open its pull request yourself",
    );
  // Work that a run made for a pull request goes on as one, so that `review --pass` needs no flag.
  const isForPull = (request?: Request) => request !== undefined && runStateOf(world, request).isForPull;
  const pr = options.pr ?? (options.into === undefined && options.branches.map(own).every(isForPull));
  const landing = await landingFor(caller, { ...options, pr });
  const { session, remote, into } = landing;
  await remote?.tryExchange();
  await remote?.fetch();
  const named = [...new Set(options.branches)].map((name) => ({
    name,
    request: requestNamed(session, worldFor(landing), name),
  }));
  const branches = named.flatMap(({ name, request }) => {
    const commit = request ? undefined : resolveCommit(session.repo, name);
    if (request || commit) return commit ? { branch: name, commit } : [];
    const hint = "git loop status lists the requests that a run has left, and git branch -a the branches";
    throw badInput(
      "bad-commit",
      `"${name}" is neither a branch in this clone nor a request that a run has worked on`,
      hint,
    );
  });

  landing.session = lendingToBranches(session, landing.policy, branches);
  const queue = new Queue(landing);
  const context: RunContext = {
    landing,
    queue,
    conflictTurns: new ConflictTurns(),
    agentsEnd: AbortSignal.abort(),
    spend() {},
    root: workTreesRoot(caller),
    preflight: async () => {},
  };
  const outcomes = pr ? [] : await keepingCheckouts(session, () => landBranches(landing, queue, branches));
  for (const request of new Map(
    named.flatMap(({ request }) => (request ? [[request.id, request] as const] : [])),
  ).values())
    outcomes.push(await landRequest(context, request));
  await remote?.tryExchange();
  return {
    landed: outcomes.filter((each) => "commit" in each),
    waiting: outcomes.filter((each) => "reason" in each),
    into,
  };
}

/** By its id or by its branch, once a run has worked on it. A branch of the same name comes first. */
function requestNamed({ repo }: Session, world: World, name: string): Request | undefined {
  const ofBranch = new RegExp(`(?:^|/)${WORK_BRANCHES}([\\da-f]{12})$`).exec(name)?.[1];
  const isId = /^[\da-f]{4,64}$/i.test(name) && !resolveCommit(repo, `refs/heads/${name}`);
  const prefix = ofBranch ?? (isId ? name.toLowerCase() : undefined);
  const [id = "", another] = prefix ? world.records.idsFrom(prefix, 2) : [];
  const request = another ? undefined : getOf(world.records, id, "request");
  return request && runStateOf(world, request).touchedAt ? request : undefined;
}

/** As a run would, with no agent to turn to. */
async function landRequest(context: RunContext, request: Request): Promise<Landed | Waiting> {
  const { landing, queue } = context;
  const { session } = landing;
  const named = { branch: workBranchOf(request.id), request: request.id };
  const tip = landing.asPulls ? likelyTip(landing) : await queue.tip();
  const world = worldFor(landing);
  const { cancel, hold } = requestState(world, request);
  if (cancel) return { ...named, reason: `it was cancelled by ${cancel.actor.name}`, hint: "make a new request" };
  const inHand = { ...named, reason: "a run is at work on it", hint: `git loop show ${shortId(request.id)}` };
  if (hold && !hold.released && !hasPassed(hold.until, world.now) && isRunning(session)) return inHand;

  const before = runStateOf(world, request);
  if (before.pr && !landing.asPulls)
    return {
      ...named,
      reason: `it is in pull request ${before.pr.url}`,
      hint: `git loop land --pr ${shortId(request.id)}`,
    };
  const commit = before.phase === "landed" && resolveCommit(session.repo, before.landing?.commit ?? "");
  if (!commit || mergeBase(session.repo, tip, commit) !== commit) {
    const signal = session.signal ?? new AbortController().signal;
    const terms: Terms = {
      signal,
      agentsEnd: context.agentsEnd,
      isPatient: false,
      watches: false,
      report() {},
    };
    const name = about(world.records, request.id, "event").findLast(
      ({ body }) => body.kind === "take" && body.unattended,
    )?.actor.name;
    if (!(await workOn(context, terms, { request, name: name ?? "agent", resumedBy: "land" }))) return inHand;
  }
  const state = runStateOf(worldFor(landing), request);
  const pr = pullLinkOf(state);
  if (hasLanded(state))
    return { ...named, pr, commit: state.landing?.commit ?? tip, proof: state.landing?.proof ?? null };
  return {
    ...named,
    pr,
    reason: state.setback?.text ?? (session.signal?.aborted ? "it was interrupted" : "its reviewer has not seen it"),
    hint: remedyFor(worldFor(landing), request, state),
  };
}

function isRunning({ repo }: Session): boolean {
  const unlock = tryLock(join(repo.stateDir, "run.db"));
  unlock?.();
  return !unlock;
}

/** A person's own commits are merged as they are. */
async function landBranches(
  landing: Landing,
  queue: Queue,
  branches: { branch: string; commit: string }[],
): Promise<(Landed | Waiting)[]> {
  const { session, policy, into } = landing;
  const tip = await queue.tip();
  const outcomes: (Landed | Waiting)[] = [];
  const waits = (branch: string, { cause, text }: Setback) => {
    const range = `${shortId(tip)}..${shellWord(branch)}`;
    const hints: Partial<Record<Setback["cause"], string>> = {
      review: `git loop review --range ${range}`,
      conflict: `git switch ${shellWord(branch)} && git merge ${shortId(tip)}`,
    };
    outcomes.push({ branch, reason: text, hint: hints[cause] ?? `git loop verify --range ${range} --allow-commands` });
  };

  const ready: (Candidate & { branch: string; proof: Proof | null; closes: string[] })[] = [];
  for (const { branch, commit } of branches) {
    const range = await readRange(session, `${tip}..${commit}`, policy);
    const { world } = range;
    const states = linkedClaims(world.records, range.commits)
      .map((claim) => claimState(world, claim))
      .filter(({ live }) => live);
    const closes = [...new Set(states.flatMap(({ claim }) => claim.about ?? []))];
    const work = { commit, base: range.mergeBase };
    const candidate = {
      ...work,
      branch,
      closes,
      merges: commit,
      message: () => messageFor(`Land: ${branch}`, { requests: closes }),
    };
    // It may have been verified alone, or merged with an earlier tip. The queue's own run covers what came since.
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
      const proved = await proveWork(landing, tip, work);
      const setback = isSetback(proved) ? proved : await passReview(landing, proved);
      if (setback) waits(branch, setback);
      else ready.push({ ...candidate, proof: proved.proof ?? null });
    }
  }

  const queued = await Promise.all(ready.map((candidate) => queue.submit(candidate)));
  for (const [at, { branch, proof, closes }] of ready.entries()) {
    const outcome = queued[at];
    if (!outcome) continue;
    if (isSetback(outcome)) waits(branch, outcome);
    else {
      outcomes.push({ branch, commit: outcome.commit, proof });
      await noteLanded(landing, closes, {
        step: "landed",
        branch,
        into,
        commit: outcome.commit,
        base: outcome.main,
        proof: proof ?? undefined,
      });
    }
  }
  return outcomes;
}

/** Only for a request that is now closed: a branch may have done some of its rows. */
async function noteLanded({ session, policy }: Landing, ids: string[], step: Omit<RunStep, "attempt">): Promise<void> {
  if (ids.length === 0) return;
  await write<"event">(
    session,
    (world) =>
      ids.flatMap((id) => {
        const request = getOf(world.records, id, "request");
        if (!request || !requestState(world, request).closed) return [];
        const state = runStateOf(world, request);
        const body = { kind: "progress" as const, run: { ...step, attempt: state.attempts } };
        return hasLanded(state) ? [] : [{ type: "event" as const, about: [id], body }];
      }),
    { policy },
  );
}

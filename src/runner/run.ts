// `git loop run`: sets a run up, lets the scheduler work, and says what came of it.

import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { driversFor } from "../drivers/choose.js";
import type { Driver } from "../drivers/driver.js";
import { Roster } from "../drivers/roster.js";
import { keepingCheckouts } from "../environment/checkouts.js";
import { removeTree } from "../environment/machine/files.js";
import { badInput, couldNot, type LoopError, toLoopError } from "../errors.js";
import { escalate } from "../exchange/escalate.js";
import { listRefs } from "../git/refs.js";
import { tryLock } from "../ledger/lock.js";
import { keysOfActor, sameName } from "../rules/actors.js";
import { resolveRecord } from "../rules/ids.js";
import { rounded } from "../rules/requests/budget.js";
import { requestState } from "../rules/requests/state.js";
import { WORK_BRANCHES } from "../rules/run/branches.js";
import { checkedBy } from "../rules/run/judges.js";
import { remedyFor } from "../rules/run/remedy.js";
import { hasLanded, pullLinkOf, runStateOf } from "../rules/run/state.js";
import { runsView } from "../rules/run/view.js";
import { getOf } from "../rules/world.js";
import type { Session } from "../session/session.js";
import { type Board, openBoard } from "./activity.js";
import type { RunContext } from "./assignment/assignment.js";
import { putAway } from "./assignment/let-go.js";
import { WorkTree, workTreesRoot } from "./assignment/work-tree.js";
import { likelyTip } from "./delivery/base.js";
import { titleOf } from "./delivery/candidate.js";
import type { ForgeLink } from "./delivery/forge.js";
import { type Landing, type LandingOptions, landingFor, worldFor } from "./delivery/landing.js";
import { Queue } from "./delivery/queue.js";
import { ConflictTurns } from "./delivery/turns.js";
import { expireExams } from "./judges/store.js";
import { Picker } from "./pick.js";
import type { RunResult } from "./result.js";
import { keepBusy } from "./scheduler.js";
import { baseProblem, requireInstalled, warnIfNotHeldOut, warnOfUnseenFiles } from "./stages/preflight.js";
import { sendSummary } from "./summary.js";
import type { Terms } from "./worker.js";

export interface RunOptions extends LandingOptions, Pick<Terms, "report" | "pause"> {
  requests?: string[];
  agent?: string;
  exec?: string;
  examiner?: string;
  reviewer?: string;
  timeout?: string;
  jobs?: number;
  until?: Date;
  maxCost?: number;
  watch?: boolean;
  /** For `issues`: gives what makes requests of them, each time that it is called. */
  importer?(forge: ForgeLink): () => Promise<void>;
}

export async function run(caller: Session, options: RunOptions): Promise<RunResult> {
  const quiet = (line: string) => /^(warning|hint):/.test(line) && caller.say(line);
  const [ending, agentsEnding] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([ending.signal, ...(caller.signal ? [caller.signal] : [])]);
  const root = workTreesRoot(caller);
  const scratch = join(root, "checkouts");
  const landing = await landingFor({ ...caller, say: quiet, signal, scratch }, options);
  const { session, policy, into } = landing;
  const workers = driversFor(policy, session.env, options, caller.say);
  const roster = new Roster(policy, session.env, workers, options);
  for (const driver of roster.all()) requirePrice(driver, options);
  const [name = ""] = workers.map((driver) => agentNameFor(caller, landing, driver));
  const started = session.now().toISOString();
  const named = (options.requests ?? []).map((id) => resolveRecord(worldFor(landing).records, id, "request").id);

  let cost = 0;
  let board: Board | undefined;
  const terms: Terms = {
    signal,
    agentsEnd: AbortSignal.any([signal, agentsEnding.signal]),
    isPatient: options.watch === true || options.until !== undefined,
    watches: options.watch === true,
    report(progress) {
      board?.report(progress);
      options.report(progress);
    },
    pause: options.pause,
  };
  const spend = (more: number) => {
    cost = rounded(cost + more);
    if (cost >= (options.maxCost ?? Number.POSITIVE_INFINITY)) agentsEnding.abort();
  };
  spend(0);
  const picker = new Picker(landing, terms, name, named);
  warnOfUnseenFiles(landing, likelyTip(landing), picker.pending(worldFor(landing)));
  if (options.dryRun)
    return { landed: [], leftOut: [], cost, into, ...planOf(landing, picker, roster.first), judges: roster.judges };
  warnIfNotHeldOut(landing, roster);

  const unlock = tryLock(join(session.repo.stateDir, "run.db"));
  if (!unlock)
    throw couldNot(
      "locked",
      "another git loop run is at work in this clone",
      "wait for it, or give that one more --jobs",
    );
  const untilMs =
    options.until && Math.min(Math.max(options.until.getTime() - session.now().getTime(), 0), 2 ** 31 - 1);
  const timer = untilMs === undefined ? undefined : setTimeout(() => ending.abort(), untilMs);
  try {
    board = openBoard(session);
    await removeTree(scratch);
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
    const watch =
      landing.forge && new (await import("./pulls/watch.js")).ForgeWatch(landing, options.importer?.(landing.forge));
    const schedule = {
      watch,
      jobs: options.jobs ?? 1,
      end: () => ending.abort(),
      endAgents: () => agentsEnding.abort(),
    };
    const landed = await keepingCheckouts(session, () =>
      keepBusy(
        contextFor({ landing, roster, root, spend, agentsEnd: terms.agentsEnd }, named),
        terms,
        picker,
        schedule,
      ),
    );
    const why = caller.signal?.aborted
      ? "the run was interrupted"
      : signal.aborted
        ? "the run's time was up"
        : "the run's budget was spent";
    await tidy(landing, root);
    await expireExams(landing);
    await escalate(session);
    const result = {
      landed: landedOf(landing, landed),
      waiting: leftOver(landing, picker, why),
      leftOut: leftOutSince(landing, started),
      cost,
      into,
    };
    await sendSummary(landing, () => result);
    return result;
  } catch (error) {
    // The ledger may be what failed.
    const soFar = () => ({ landed: landedOf(landing, board?.landed ?? []), waiting: [], leftOut: [], cost, into });
    await sendSummary(landing, soFar, toLoopError(error));
    throw error;
  } finally {
    board?.close();
    clearTimeout(timer);
    await removeTree(scratch).catch(() => {});
    unlock();
  }
}

function requirePrice({ name, givesPrice }: Driver, { maxCost }: RunOptions): void {
  if (maxCost === undefined || givesPrice) return;
  throw badInput(
    "no-price",
    `${name} reports tokens and no price, so --max-cost could not stop it`,
    "limit the run with --until, or the account's spending with its vendor",
  );
}

function agentNameFor(caller: Session, { session, policy }: Landing, driver: Driver): string {
  const name = caller.as && !sameName(caller.as, session.as ?? "") ? caller.as : driver.name;
  if (keysOfActor(policy, name).length === 0 && !sameName(name, session.as ?? "")) return name;
  throw badInput(
    "bad-actor",
    `an agent of a run holds no key and verifies nothing, so it cannot be ${name}`,
    "give it another name with --as",
  );
}

function contextFor(
  given: Required<Pick<RunContext, "landing" | "roster" | "root" | "spend" | "agentsEnd">>,
  named: readonly string[],
): RunContext {
  const { landing, roster } = given;
  const queue = new Queue(landing);
  let looked: Promise<LoopError | undefined> | undefined;
  return {
    ...given,
    queue,
    conflictTurns: new ConflictTurns(),
    async preflight(request) {
      for (const driver of roster.all()) requireInstalled(landing, driver);
      // A request that is named may be the one to mend the base.
      if (named.includes(request)) return;
      looked ??= (async () => baseProblem(landing, landing.asPulls ? likelyTip(landing) : await queue.tip()))();
      const problem = await looked.catch((error) => {
        looked = undefined;
        throw error;
      });
      if (problem) throw problem;
    },
  };
}

function landedOf(landing: Landing, ids: string[]): RunResult["landed"] {
  const world = worldFor(landing);
  return [...new Set(ids)].flatMap((id) => {
    const request = getOf(world.records, id, "request");
    const state = request && runStateOf(world, request);
    if (!request || !state || !hasLanded(state)) return [];
    const { commit = "", proof = null, reviewed = false } = state.landing ?? {};
    return {
      request: id,
      title: titleOf(request),
      commit,
      proof,
      attempts: state.attempts,
      reviewed,
      checked: checkedBy(request, state, proof ?? undefined),
      pr: pullLinkOf(state),
    };
  });
}

function leftOver(landing: Landing, picker: Picker, why: string): RunResult["waiting"] {
  const world = worldFor(landing);
  const tip = likelyTip(landing);
  return picker.pending(world).flatMap((request) => {
    const pick = picker.pick(world, request, tip);
    if (pick.is === "not-ours") return [];
    const { reason, hint } =
      pick.is === "held-up" ? pick : { reason: why, hint: "the next git loop run goes on from there" };
    return { request: request.id, title: titleOf(request), reason, hint, pr: pullLinkOf(runStateOf(world, request)) };
  });
}

function leftOutSince(landing: Landing, since: string): RunResult["leftOut"] {
  const world = worldFor(landing);
  return world.records.rows(runsView, world.policy, "left-out").flatMap(({ subject, at }) => {
    const request = at >= since ? getOf(world.records, subject, "request") : undefined;
    const state = request && runStateOf(world, request);
    return request && state
      ? {
          request: subject,
          title: titleOf(request),
          reason: state.setback?.text ?? "",
          hint: remedyFor(world, request, state),
        }
      : [];
  });
}

/** Those that could start now, and then those that would follow as each lands. */
function planOf(landing: Landing, picker: Picker, { command }: Driver): Pick<RunResult, "planned" | "waiting"> {
  const world = worldFor(landing);
  const tip = likelyTip(landing);
  const planned: NonNullable<RunResult["planned"]> = [];
  const first = () => {
    for (const request of picker.pending(world)) {
      const pick = picker.pick(world, request, tip);
      if (pick.is === "startable") return pick;
    }
    return undefined;
  };
  for (let next = first(); next; next = first()) {
    picker.supposeLanded(next.request.id);
    planned.push({ request: next.request.id, title: titleOf(next.request), actor: next.name, command });
  }
  return { planned, waiting: leftOver(landing, picker, "the run's budget is spent") };
}

/** The work trees and branches that a killed run left, of requests that have ended since. */
async function tidy(landing: Landing, root: string): Promise<void> {
  const world = worldFor(landing);
  const branches = [...listRefs(landing.session.repo, `refs/heads/${WORK_BRANCHES}`).keys()].map((ref) =>
    ref.slice(-12),
  );
  const trees = readdirSync(root);
  for (const name of new Set([...trees, ...branches].filter((each) => /^[0-9a-f]{12}$/.test(each)))) {
    const request = getOf(world.records, world.records.idsFrom(name, 1)[0] ?? "", "request");
    if (!request) continue;
    const isOver =
      hasLanded(runStateOf(world, request)) || (trees.includes(name) && !requestState(world, request).live);
    if (isOver) await putAway(landing, new WorkTree(landing, root, request.id), request);
  }
}

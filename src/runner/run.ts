// The unattended loop: it keeps its workers busy until nothing can be taken.

import { mkdirSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { badInput, couldNot } from "../errors.js";
import { escalate } from "../exchange/escalate.js";
import type { Proof } from "../generated/types.js";
import { tryLock } from "../ledger/lock.js";
import { sha256 } from "../records/record.js";
import { keysOfActor, sameName } from "../rules/actors.js";
import { resolveRecord } from "../rules/ids.js";
import { runHistoryOf } from "../rules/requests/runs.js";
import { requestState } from "../rules/requests/state.js";
import type { World } from "../rules/world.js";
import { getOf } from "../rules/world.js";
import type { Session } from "../session/session.js";
import { stateHome } from "../session/state-home.js";
import type { Agent } from "./agent.js";
import { agentFor } from "./agent.js";
import type { Landing } from "./context.js";
import { exchangeRecords, landingFor, worldFor } from "./context.js";
import type { Assignment } from "./pick.js";
import { Picker } from "./pick.js";
import { Queue } from "./queue.js";
import { fetchTarget, tipsOf } from "./target.js";
import type { Progress, Shift } from "./task.js";
import { Task } from "./task.js";
import { workOn } from "./worker.js";

export interface RunOptions {
  requests?: string[];
  agent?: string;
  exec?: string;
  timeout?: string;
  jobs?: number;
  into?: string;
  push?: boolean;
  until?: Date;
  maxCost?: number;
  watch?: boolean;
  dryRun?: boolean;
  report(progress: Progress): void;
  /** In place of waiting out a rate limit. */
  pause?: Shift["pause"];
}

export interface RunResult {
  landed: { request: string; title: string; commit: string; proof: Proof | null; attempts: number }[];
  waiting: { request: string; title: string; reason: string; hint?: string }[];
  cost: number;
  into: string;
  /** With `dryRun`, in order. */
  planned?: { request: string; title: string; actor: string; command: string }[];
}

/** How often idle workers look for new requests, and for other clones' landings. */
const LOOK_MS = 5000;

export async function run(caller: Session, options: RunOptions): Promise<RunResult> {
  const quiet = (line: string) => /^(warning|hint):/.test(line) && caller.say(line);
  const ending = new AbortController();
  const signal = AbortSignal.any([ending.signal, ...(caller.signal ? [caller.signal] : [])]);
  const root = join(stateHome(caller.env), "work", sha256(caller.repo.commonDir).slice(0, 16));
  const scratch = join(root, "checkouts");
  const landing = await landingFor({ ...caller, say: quiet, signal, scratch }, options);
  const { session, policy, into } = landing;
  const agent = agentFor(policy, options);
  const name = caller.as && !sameName(caller.as, session.as ?? "") ? caller.as : agent.name;
  if (keysOfActor(policy, name).length > 0 || sameName(name, session.as ?? "")) {
    throw badInput(
      "bad-actor",
      `an agent of a run holds no key and verifies nothing, so it cannot be ${name}`,
      "give it another name with --as",
    );
  }
  const named = (options.requests ?? []).map((id) => resolveRecord(worldFor(landing).records, id, "request").id);
  const picker = new Picker(landing, name, named);
  const result: RunResult = { landed: [], waiting: [], cost: 0, into };
  if (options.dryRun) return { ...result, ...planOf(landing, picker, agent) };

  const unlock = tryLock(join(session.repo.stateDir, "run.db"));
  if (!unlock)
    throw couldNot(
      "locked",
      "another git loop run is at work in this clone",
      "wait for it, or give that one more --jobs",
    );
  const timer =
    options.until &&
    setTimeout(
      () => ending.abort(),
      Math.min(Math.max(options.until.getTime() - session.now().getTime(), 0), 2 ** 31 - 1),
    );
  try {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
    const shift: Shift = {
      landing,
      queue: new Queue(landing),
      agent,
      root,
      signal,
      mayStart: () => !signal.aborted && result.cost < (options.maxCost ?? Number.POSITIVE_INFINITY),
      isPatient: options.watch === true || options.until !== undefined,
      isAsked: (id) => named.includes(id),
      spend(cost) {
        result.cost = Number((result.cost + cost).toPrecision(12));
      },
      report: options.report,
      pause: options.pause,
    };
    const stopped = await keepBusy(shift, picker, options, result, ending);
    const why = caller.signal?.aborted
      ? "the run was interrupted"
      : signal.aborted
        ? "the run's time was up"
        : "the run's budget was spent";
    for (const id of stopped) picker.seen.delete(id);
    result.waiting.push(...leftOver(landing, picker, why));
    await tidy(landing, root, stopped);
    await escalate(session);
    return result;
  } finally {
    clearTimeout(timer);
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
    unlock();
  }
}

/** Returns the requests that were given back unfinished. */
async function keepBusy(
  shift: Shift,
  picker: Picker,
  { jobs = 1, watch }: RunOptions,
  result: RunResult,
  ending: AbortController,
): Promise<string[]> {
  const { landing, queue, signal } = shift;
  const busy = new Set<Promise<void>>();
  const stopped: string[] = [];
  const failures: unknown[] = [];
  const start = (assignment: Assignment) => {
    const {
      id: request,
      body: { title },
    } = assignment.request;
    picker.seen.add(request);
    const working = workOn(new Task(shift, assignment))
      .then(async (outcome) => {
        result.waiting = result.waiting.filter((each) => each.request !== request);
        if (outcome?.step === "landed")
          result.landed.push({
            request,
            title,
            commit: outcome.commit,
            proof: outcome.proof,
            attempts: outcome.attempts,
          });
        else if (outcome?.step === "waiting")
          result.waiting.push({ request, title, reason: outcome.reason, hint: outcome.hint });
        else if (outcome) stopped.push(request);
        else {
          // Two clones that both gave way must not meet again.
          await sleep(4 * (landing.session.random(1)[0] ?? 0));
          picker.seen.delete(request);
        }
      })
      .catch((error) => {
        failures.push(error);
        ending.abort();
      })
      .finally(() => busy.delete(working));
    busy.add(working);
  };

  for (let looked = Number.NEGATIVE_INFINITY; ; ) {
    let isAwaited = false;
    if (shift.mayStart() && busy.size < jobs) {
      if (busy.size === 0 || performance.now() - looked > LOOK_MS) {
        const reached = await exchangeRecords(landing);
        if (!reached && busy.size === 0 && !shift.isPatient)
          throw couldNot("unreachable", "the remote cannot be reached", "check the network, or leave --push out");
        await fetchTarget(landing).catch(() => {});
        looked = performance.now();
      }
      const tip = await queue.tip();
      const world = worldFor(landing);
      if (watch) reconsider(world, picker, result);
      for (const request of picker.pending(world)) {
        if (busy.size >= jobs) break;
        const assignment = picker.assign(request);
        if (!picker.obstacleTo(world, assignment, tip)) start(assignment);
        else isAwaited ||= picker.awaitsAnotherRun(world, request);
      }
    }
    if (busy.size === 0 && !((watch || isAwaited) && shift.mayStart())) break;
    const tick = new AbortController();
    await Promise.race([
      ...busy,
      sleep(LOOK_MS, undefined, { signal: busy.size > 0 ? tick.signal : AbortSignal.any([tick.signal, signal]) }).catch(
        () => {},
      ),
    ]);
    tick.abort();
  }
  if (failures.length > 0) throw failures[0];
  return stopped;
}

/** A person may have replied to, or reviewed, what this run left for them. */
function reconsider(world: World, picker: Picker, { waiting }: RunResult): void {
  for (const { request: id } of waiting) {
    const request = getOf(world.records, id, "request");
    const history = request && runHistoryOf(world, request);
    if (
      history &&
      (!history.waiting || picker.wasReviewed(world, history)) &&
      history.last?.body.run.step === "waiting"
    )
      picker.seen.delete(id);
  }
}

function leftOver(landing: Landing, picker: Picker, why: string): RunResult["waiting"] {
  const world = worldFor(landing);
  const { tip } = tipsOf(landing);
  return picker.pending(world).flatMap((request) => {
    const { reason, hint } = picker.obstacleTo(world, picker.assign(request), tip) ?? {
      reason: why,
      hint: "git loop run goes on from there",
    };
    return reason ? [{ request: request.id, title: request.body.title, reason, hint }] : [];
  });
}

/** Those that could start now, and then those that would follow as each lands. */
function planOf(landing: Landing, picker: Picker, { command }: Agent): Pick<RunResult, "planned" | "waiting"> {
  const world = worldFor(landing);
  const { tip } = tipsOf(landing);
  const planned: NonNullable<RunResult["planned"]> = [];
  for (;;) {
    const next = picker
      .pending(world)
      .map((request) => picker.assign(request))
      .find((assignment) => !picker.obstacleTo(world, assignment, tip));
    if (!next) return { planned, waiting: leftOver(landing, picker, "") };
    picker.supposeLanded(next.request.id);
    planned.push({ request: next.request.id, title: next.request.body.title, actor: next.name, command });
  }
}

/** Work trees that a killed run left, and whose requests have ended since. */
async function tidy(landing: Landing, root: string, stopped: readonly string[]): Promise<void> {
  const world = worldFor(landing);
  for (const name of readdirSync(root).filter(
    (each) => /^[0-9a-f]{12}$/.test(each) && !stopped.some((id) => id.startsWith(each)),
  )) {
    const request = getOf(world.records, world.records.idsFrom(name, 1)[0] ?? "", "request");
    const hasEnded = !request || runHistoryOf(world, request).landed || !requestState(world, request).live;
    if (hasEnded) await rm(join(root, name), { recursive: true, force: true });
  }
}

// Keeps the workers busy until nothing can be taken, within the run's jobs, cost and time.

import { setTimeout as sleep } from "node:timers/promises";
import { couldNot } from "../errors.js";
import { runStateOf } from "../rules/run/state.js";
import type { RunContext } from "./assignment/assignment.js";
import { likelyTip } from "./delivery/base.js";
import { worldFor } from "./delivery/landing.js";
import { probeNext } from "./delivery/verify.js";
import type { Pick, Picker } from "./pick.js";
import type { ForgeWatch } from "./pulls/watch.js";
import { type Terms, workOn } from "./worker.js";

/** How often idle workers look for new requests, and how often busy ones hear from the remote. */
const LOOK_MS = { idle: 5000, busy: 30_000, forge: 120_000 };

export interface Schedule {
  jobs: number;
  /** Ends what is under way. */
  end(): void;
  /** Lets what is under way finish, and starts no more agents. */
  endAgents(): void;
  /** Brings word from the forge. */
  watch?: ForgeWatch;
}

/** Returns the requests that landed, in that order. */
export async function keepBusy(
  context: RunContext,
  terms: Terms,
  picker: Picker,
  schedule: Schedule,
): Promise<string[]> {
  const { landing, queue } = context;
  const busy = new Set<Promise<void>>();
  const landed: string[] = [];
  const failures: unknown[] = [];
  const fail = (error: unknown) => {
    failures.push(error);
    schedule.end();
  };

  const start = (pick: Extract<Pick, { is: "startable" }>, tip: string) => {
    const { request } = pick;
    picker.inHand.add(request.id);
    const working = workOn(context, terms, pick)
      .then(async (why) => {
        if (why) picker.noteTried(request.id, tip);
        if (why === "landed") landed.push(request.id);
        // Two clones that both gave way must not meet again.
        if (!why) await sleep(4 * (landing.session.random(1)[0] ?? 0));
        if (why !== "refused") return;
        const words = runStateOf(worldFor(landing), request).setback?.text ?? "the agent cannot work";
        failures.push(
          couldNot(
            "bad-login",
            words,
            "run that agent by hand until it works, and then this again; no attempt was spent",
          ),
        );
        schedule.endAgents();
      })
      .catch(fail)
      .finally(() => {
        busy.delete(working);
        picker.inHand.delete(request.id);
      });
    busy.add(working);
  };

  let heard = Number.NEGATIVE_INFINITY;
  /** Nothing is taken while the remote cannot be told, so an outage adds no records. */
  const hearFromRemote = async (): Promise<boolean> => {
    const { remote } = landing;
    const usual = busy.size === 0 ? 0 : busy.size < schedule.jobs ? LOOK_MS.idle : LOOK_MS.busy;
    // A forge limits fetches too, so they keep the pace of its polls.
    const wait = !schedule.watch ? usual : schedule.watch.isDue ? 0 : LOOK_MS.forge;
    if (!remote || (performance.now() - heard < wait && remote.isUp)) return true;
    try {
      await remote.exchangeRecords();
      await remote.fetch();
      heard = performance.now();
      return true;
    } catch (error) {
      if (busy.size === 0 && !terms.isPatient) throw error;
      return false;
    }
  };

  /** Returns whether there is something to wait for. */
  const fill = async (): Promise<boolean> => {
    if (!(await hearFromRemote())) return true;
    const polled = await schedule.watch?.poll(picker.inHand, terms.isPatient);
    if (polled === "recovered") picker.retrySoon();
    if (busy.size >= schedule.jobs) return true;
    const tip = landing.asPulls ? likelyTip(landing) : await queue.tip();
    const world = worldFor(landing);
    let isAwaited = false;
    for (const request of picker.pending(world)) {
      if (busy.size >= schedule.jobs) break;
      const pick = picker.pick(world, request, tip);
      if (pick.is === "startable") start(pick, tip);
      else isAwaited ||= picker.awaitsAnotherRun(world, request);
    }
    return isAwaited;
  };

  for (;;) {
    const isAwaited = !terms.signal.aborted && failures.length === 0 && (await fill().catch((error) => survive(error)));
    const goesOn = (terms.watches || isAwaited) && !terms.agentsEnd.aborted;
    // Probes that no grade needed wait until nothing else does, so that they delay no landing.
    const isIdle = busy.size === 0 && failures.length === 0 && !terms.signal.aborted;
    if (isIdle && (await probeNext(landing).catch(survive))) continue;
    if (busy.size === 0 && !goesOn) break;
    const tick = new AbortController();
    const signal = busy.size > 0 ? tick.signal : terms.agentsEnd;
    await Promise.race([...busy, sleep(LOOK_MS.idle, undefined, { signal }).catch(() => {})]);
    tick.abort();
  }
  if (failures.length > 0) throw failures[0];
  return landed;

  /** Those at work meet the same trouble in their own time, and keep their work. */
  function survive(error: unknown): false {
    if (!terms.signal.aborted && busy.size === 0) fail(error);
    return false;
  }
}

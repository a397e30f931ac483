// Runs that share a machine can share a port or a database too. So a failure is believed only if it happened alone.
import { setTimeout as sleep } from "node:timers/promises";
import type { Runner } from "../evidence/attempt.js";
import type { Pausable } from "../evidence/command.js";
import type { Repo } from "../git/repo.js";
import { freeze, listeningSockets, socketsHeldBy, thaw } from "./machine/processes.js";

export interface Trying<T> {
  /** For messages. */
  label: string;
  /** `isRepeat` says that an earlier try may have left things behind. */
  run(isRepeat: boolean): Promise<T>;
  failed(result: T): boolean;
  outputOf(result: T): string;
  /** It is expected to fail, so it is cheaper to run it alone at once. */
  alone?: boolean;
}

interface Turn {
  /** What may not run beside it: nothing, other checks, or agents as well. */
  excludes: "nothing" | "checks" | "all";
  hadCompany: boolean;
}

const IN_USE = /EADDRINUSE|address (is )?already in use|port \S+ is (already )?(in use|used|allocated)/i;
/** How long an agent gets to close a port that the failure does not mention. */
const PORT_WAIT_MS = 10_000;
const MOST_WAITS = 10;

class Turns {
  private readonly running = new Set<Turn>();
  private readonly waiting: { turn: Turn; start(): void }[] = [];
  /** Each with its processes, while it is paused. */
  private readonly agents = new Map<Pausable, number[] | undefined>();
  /** Sockets that agents keep open for good, such as a client's own. */
  private readonly lasting = new Set<string>();
  private takesTurns = false;

  /** Counts an agent among the things that run, until the function that it returns is called. */
  admit(agent: Pausable): () => void {
    this.agents.set(agent, undefined);
    if ([...this.running].some(({ excludes }) => excludes === "all")) this.pauseAgents();
    else for (const turn of this.running) turn.hadCompany = true;
    return () => {
      thaw(this.agents.get(agent) ?? []);
      this.agents.delete(agent);
    };
  }

  /** The result of a run, or of running it again alone if it failed beside others. */
  async believed<T>({ say, signal }: Pick<Runner, "say" | "signal">, trying: Trying<T>): Promise<T> {
    const { label, run, failed, alone } = trying;
    if (!alone) {
      const turn: Turn = { excludes: "nothing", hadCompany: false };
      const result = await this.take(turn, () => run(false));
      if (!failed(result) || !turn.hadCompany) return result;
      say(`${label} failed beside other runs, so it runs again alone`);
    }
    const result = await this.runAlone(trying, signal);
    if (!alone && !failed(result) && !this.takesTurns) {
      this.takesTurns = true;
      say(`warning: ${label} failed beside other runs and passed alone, so checks take turns from here on`);
      say("hint: they may share a port or a database; under services in the policy, each run gets its own");
    }
    return result;
  }

  /** A paused agent still holds its ports. It is let go on until it has closed them, and the run is tried again. */
  private async runAlone<T>({ run, failed, outputOf, alone }: Trying<T>, signal: AbortSignal | undefined): Promise<T> {
    for (let waits = 0; ; waits++) {
      let held = new Map<string, number>();
      const result = await this.take({ excludes: "all", hadCompany: false }, () => {
        if (this.agents.size > 0) held = socketsHeldBy([...this.agents.values()].flatMap((pids) => pids ?? []));
        return run(!alone || waits > 0);
      });
      if (!failed(result) || held.size === 0 || waits === MOST_WAITS) return result;
      const output = outputOf(result);
      const named = [...held].filter(([, port]) => IN_USE.test(output) && new RegExp(`\\b${port}\\b`).test(output));
      const suspects = named.length > 0 ? named : [...held].filter(([socket]) => !this.lasting.has(socket));
      const stillOpen = () => {
        const open = listeningSockets();
        return suspects.filter(([socket]) => open.has(socket));
      };
      const deadline = performance.now() + (named.length > 0 ? Number.POSITIVE_INFINITY : PORT_WAIT_MS);
      while (stillOpen().length > 0 && performance.now() < deadline && !signal?.aborted) await sleep(50);
      const left = stillOpen();
      for (const [socket] of left) this.lasting.add(socket);
      if (left.length === suspects.length) return result;
    }
  }

  private async take<T>(turn: Turn, work: () => Promise<T>): Promise<T> {
    await new Promise<void>((start) => {
      this.waiting.push({ turn, start });
      this.startNext();
    });
    try {
      return await work();
    } finally {
      this.running.delete(turn);
      this.resumeAgents();
      this.startNext();
    }
  }

  /** In the order in which they came, so that a run which must be alone does not wait for ever. */
  private startNext(): void {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      const { turn, start } = next;
      if (this.takesTurns && turn.excludes === "nothing") turn.excludes = "checks";
      const together = [turn, ...this.running];
      if (together.length > 1 && together.some(({ excludes }) => excludes !== "nothing")) return;
      this.waiting.shift();
      this.running.add(turn);
      if (turn.excludes === "all") this.pauseAgents();
      else if (together.length + this.agents.size > 1) for (const each of together) each.hadCompany = true;
      start();
    }
  }

  private pauseAgents(): void {
    for (const [agent, pids] of this.agents) {
      if (pids) continue;
      this.agents.set(agent, freeze(agent.pid));
      agent.onPause(true);
    }
  }

  private resumeAgents(): void {
    for (const [agent, pids] of this.agents) {
      if (!pids) continue;
      thaw(pids);
      this.agents.set(agent, undefined);
      agent.onPause(false);
    }
  }
}

const byClone = new Map<string, Turns>();

/** One for all that this process runs for a clone. */
export function turnsIn({ commonDir }: Pick<Repo, "commonDir">): Turns {
  const turns = byClone.get(commonDir) ?? new Turns();
  byClone.set(commonDir, turns);
  return turns;
}

// The agents of a run, by role, and which of them are limited or refused.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { ClientFault } from "../agents/client.js";
import type { Judges } from "../generated/types.js";
import type { Policy } from "../policy/policy.js";
import { backoffMs } from "../rules/run/next.js";
import { chooseAgent, REFUSED, spareInMs } from "../rules/run/roster.js";
import type { Environment } from "../text/secrets.js";
import { BUILT_IN, driverFor } from "./choose.js";
import type { Driver } from "./driver.js";

export type Judge = "examiner" | "reviewer";
export type Role = "worker" | Judge;

type Given = Partial<Record<Judge | "exec" | "timeout", string>>;

export class Roster {
  private readonly roles: Record<Role, Driver[]>;
  /** The judges that nobody named. They are the workers' own clients. */
  private readonly byDefault: Judge[] = [];
  private readonly down = new Map<string, number>();
  private readonly faults = new Map<string, number>();

  constructor(policy: Policy, env: Environment, workers: Driver[], given: Given) {
    const agents = new Map(Object.entries(policy.config.agents ?? {}));
    const judges = (role: Judge): Driver[] => {
      const said = (given[role] ?? policy.config.roles?.[role])?.trim();
      if (said === undefined) {
        this.byDefault.push(role);
        // Nothing says that a command knows what to do with a judge's prompt.
        return given.exec === undefined ? workers.filter(({ name }) => !agents.get(name)?.run) : [];
      }
      if (said === "none") return [];
      const names = said.split(",").map((name) => name.trim());
      const isProgram = (word: string) => env.PATH?.split(delimiter).some((dir) => existsSync(join(dir, word)));
      const isName = (word: string) =>
        agents.has(word) || BUILT_IN.includes(word) || (/^[\w-]*$/.test(word) && !isProgram(word));
      if (names.every(isName)) return names.map((agent) => driverFor(policy, { agent, timeout: given.timeout }));
      return [{ ...driverFor(policy, { exec: said, timeout: given.timeout }), name: role }];
    };
    this.roles = { worker: workers, examiner: judges("examiner"), reviewer: judges("reviewer") };
  }

  /** The worker that is preferred. */
  get first(): Driver {
    return this.roles.worker[0] as Driver;
  }

  all(): Driver[] {
    return [
      ...new Map(
        Object.values(this.roles).flatMap((drivers) => drivers.map((driver) => [driver.name, driver])),
      ).values(),
    ];
  }

  /** The names of each judge's agents. A role that is off has none. */
  get judges(): Judges {
    const namesOf = (role: Judge) => this.namesOf(role).join(",") || undefined;
    return { examiner: namesOf("examiner"), reviewer: namesOf("reviewer") };
  }

  /** Another than `last` takes the turn if one can: a worker's last attempt, or judging by default what `last` wrote. */
  choose(role: Role, now: Date, last?: string): Driver {
    const avoided = role === "worker" || this.byDefault.includes(role) ? last : undefined;
    const name = chooseAgent(this.namesOf(role), this.down, now.getTime(), avoided);
    return this.roles[role].find((driver) => driver.name === name) as Driver;
  }

  spareInMs(role: Role, failed: string, now: Date): number | undefined {
    return spareInMs(this.namesOf(role), this.down, now.getTime(), failed);
  }

  /** After each turn, with the fault that ended it, if one did. */
  note({ name }: Driver, now: Date, fault?: ClientFault): void {
    const faults = fault ? (this.faults.get(name) ?? 0) + 1 : 0;
    this.faults.set(name, faults);
    if (!fault) this.down.delete(name);
    else
      this.down.set(
        name,
        fault.kind === "refused" ? REFUSED : Math.max(fault.resetsAt ?? 0, now.getTime() + backoffMs(faults)),
      );
  }

  private namesOf(role: Role): string[] {
    return this.roles[role].map(({ name }) => name);
  }
}

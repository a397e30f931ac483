// One request in a worker's hands, and what the stages of a run share.

import type { Role, Roster } from "../../drivers/roster.js";
import { couldNot } from "../../errors.js";
import type { Request } from "../../rules/requests/family.js";
import { type RunState, runStateOf } from "../../rules/run/state.js";
import { getOf } from "../../rules/world.js";
import type { Environment } from "../../text/secrets.js";
import type { Work } from "../delivery/base.js";
import type { Proved } from "../delivery/gate.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import type { Queue } from "../delivery/queue.js";
import type { ConflictTurns } from "../delivery/turns.js";
import { tipUnder } from "../pulls/branch.js";
import { Lease } from "./lease.js";
import { WorkTree } from "./work-tree.js";

export interface RunContext {
  landing: Landing;
  queue: Queue;
  conflictTurns: ConflictTurns;
  /** `land` has none. */
  roster?: Roster;
  /** Ends once no more agents are to start, so that nobody waits out a limit for nothing. */
  agentsEnd: AbortSignal;
  spend(cost: number): void;
  /** Holds the work trees. */
  root: string;
  /** Throws what would spoil the night. Called before each agent starts. */
  preflight(request: string): Promise<void>;
}

export type ProvedWork = Proved & { work: Work; wantsReviewer: boolean };

export class Assignment {
  readonly tree: WorkTree;
  readonly lease: Lease;
  /** The paths that `prepare` left in conflict, for `work`. */
  conflicts: string[] = [];
  /** What `prove` found, for `review` and `land`. */
  proved: ProvedWork | undefined;
  /** The latest turn, if its client's fault ended it. */
  failedTurn: { role: Role; name: string } | undefined;

  constructor(
    readonly context: RunContext,
    private readonly taken: Request,
    /** The name that it is worked under. */
    readonly name: string,
    /** Ends what is under way for it. */
    readonly signal: AbortSignal,
  ) {
    this.tree = new WorkTree(context.landing, context.root, taken.id);
    this.lease = new Lease(context.landing, taken, name, context.roster?.first.model);
  }

  /** As the ledger has it now, so that what has been erased meanwhile is never written again. */
  get request(): Request {
    return getOf(worldFor(this.context.landing).records, this.taken.id, "request") ?? this.taken;
  }

  /** The run's, where cancelling this request ends the commands too. */
  get landing(): Landing {
    const { landing } = this.context;
    return { ...landing, session: { ...landing.session, signal: this.signal } };
  }

  /** What its work starts from, and is proved against. */
  async tip(): Promise<string> {
    const { landing, queue } = this.context;
    return landing.asPulls ? tipUnder(landing, this.taken) : queue.tip();
  }

  requireProved(): ProvedWork {
    if (this.proved) return this.proved;
    throw couldNot("internal", "work went on unproved", "this is a fault in git loop");
  }

  state(): RunState {
    return runStateOf(worldFor(this.context.landing), this.taken);
  }

  /** For the agent, and for `setup` in its work tree. */
  get env(): Environment {
    const { LOOP_HELD_OUT: _, LOOP_TOKEN: __, ...env } = this.lease.session.env;
    return { ...env, LOOP_ACTOR: this.name, LOOP_REQUEST: this.taken.id };
  }
}

// One request in a worker's hands, and what the stages of a run share.

import type { Driver } from "../../drivers/driver.js";
import type { Request } from "../../rules/requests/family.js";
import { type RunState, runStateOf } from "../../rules/run/state.js";
import { getOf } from "../../rules/world.js";
import type { Environment } from "../../text/secrets.js";
import type { Proved } from "../delivery/gate.js";
import { type Landing, worldFor } from "../delivery/landing.js";
import type { Queue } from "../delivery/queue.js";
import type { ConflictTurns } from "../delivery/turns.js";
import { Lease } from "./lease.js";
import { WorkTree } from "./work-tree.js";

export interface RunContext {
  landing: Landing;
  queue: Queue;
  conflictTurns: ConflictTurns;
  /** `land` has none. */
  driver?: Driver;
  /** Holds the work trees. */
  root: string;
  /** Throws what would spoil the night. Called before each agent starts. */
  preflight(request: string): Promise<void>;
}

export class Assignment {
  readonly tree: WorkTree;
  readonly lease: Lease;
  /** The paths that `prepare` left in conflict, for `work`. */
  conflicts: string[] = [];
  /** What `prove` found, for `review` and `land`. */
  proved: (Proved & { work: { commit: string; base: string } }) | undefined;

  constructor(
    readonly context: RunContext,
    private readonly taken: Request,
    /** The name that it is worked under. */
    readonly name: string,
    /** Ends what is under way for it. */
    readonly signal: AbortSignal,
  ) {
    this.tree = new WorkTree(context.landing, context.root, taken.id);
    this.lease = new Lease(context.landing, taken, name, context.driver?.model);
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

  state(): RunState {
    return runStateOf(worldFor(this.context.landing), this.taken);
  }

  /** For the agent, and for `setup` in its work tree. */
  get env(): Environment {
    const { LOOP_HELD_OUT: _, LOOP_TOKEN: __, ...env } = this.lease.session.env;
    return { ...env, LOOP_ACTOR: this.name, LOOP_REQUEST: this.taken.id };
  }
}

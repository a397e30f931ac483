import type { RunStep } from "../generated/types.js";
import type { Request } from "../rules/requests/family.js";
import type { RunHistory } from "../rules/requests/runs.js";
import { runHistoryOf, workBranchOf } from "../rules/requests/runs.js";
import type { Agent } from "./agent.js";
import type { Landing } from "./context.js";
import { worldFor } from "./context.js";
import { Lease } from "./lease.js";
import type { Assignment } from "./pick.js";
import type { Queue } from "./queue.js";
import { WorkTree } from "./work-tree.js";

export interface Shift {
  landing: Landing;
  queue: Queue;
  agent: Agent;
  /** Holds the work trees. */
  root: string;
  signal: AbortSignal;
  /** Whether there is time and money for another attempt. */
  mayStart(): boolean;
  /** A limit on the run says how long to wait out a rate limit. */
  isPatient: boolean;
  /** The user named the request, so its attempts are counted afresh. */
  isAsked(id: string): boolean;
  spend(cost: number): void;
  report(progress: Progress): void;
  pause?(ms: number): Promise<unknown>;
}

export interface Progress {
  request: string;
  title: string;
  step:
    | "preparing"
    | "working"
    | "rate limited"
    | "judging"
    | "landing"
    | "retrying"
    | "landed"
    | "waiting"
    | "stopped";
  attempt: number;
  cost: number;
  /** It may quote records. */
  detail?: string;
}

const DEFAULT_ATTEMPTS = 3;

export class Task {
  readonly tree: WorkTree;
  readonly lease: Lease;
  readonly request: Request;
  readonly branch: string;
  /** The number of the latest. */
  attempt: number;
  readonly lastAttempt: number;

  constructor(
    readonly shift: Shift,
    readonly assignment: Assignment,
  ) {
    const { landing, root, agent } = shift;
    this.request = assignment.request;
    this.branch = workBranchOf(this.request.id);
    this.tree = new WorkTree(landing, root, this.request.id);
    this.lease = new Lease(landing, assignment, agent.model);
    const { attempts, sinceReply, waiting } = this.history();
    const spent = waiting && shift.isAsked(this.request.id) ? 0 : sinceReply;
    this.attempt = attempts;
    this.lastAttempt = this.request.body.budget?.attempts ?? attempts - spent + DEFAULT_ATTEMPTS;
  }

  history(): RunHistory {
    return runHistoryOf(worldFor(this.shift.landing), this.request);
  }

  step(step: RunStep["step"]): RunStep {
    return { step, attempt: this.attempt, branch: this.branch };
  }

  report(step: Progress["step"], detail?: string, attempt = this.attempt): void {
    const { id, body } = this.request;
    this.shift.report({ request: id, title: body.title, step, attempt, cost: this.history().cost, detail });
  }
}

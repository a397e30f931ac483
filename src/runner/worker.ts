// One request, from its take to its landing. Each step is in the ledger before the next begins.

import { setTimeout as sleep } from "node:timers/promises";
import { couldNot, LoopError, toLoopError } from "../errors.js";
import { attempt as attemptCommand } from "../evidence/attempt.js";
import { keptOutput } from "../evidence/output.js";
import { agentSandbox } from "../evidence/sandbox/agent.js";
import { SETUP_TIMEOUT_MS } from "../evidence/workspace.js";
import type { Proof, RunStep } from "../generated/types.js";
import { changedPaths } from "../git/diff.js";
import { deleteRefs, isAncestor, mergeBase, resolveCommit } from "../git/refs.js";
import { sameName } from "../rules/actors.js";
import { claimState } from "../rules/claims/claims.js";
import { contextOf } from "../rules/context/context.js";
import { provedBy } from "../rules/proof/proofs.js";
import { costOf } from "../rules/requests/budget.js";
import type { Request } from "../rules/requests/family.js";
import type { RunHistory } from "../rules/requests/runs.js";
import { remedyFor, runHistoryOf, workBranchOf } from "../rules/requests/runs.js";
import { hasPassed, requestState } from "../rules/requests/state.js";
import { about } from "../rules/world.js";
import { write } from "../session/write.js";
import { clip, listOf, plural } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import { span } from "../text/time.js";
import type { Agent, Worked } from "./agent.js";
import { actorFieldsOf, runAgent } from "./agent.js";
import { blockedClaim, claimsFor, isWorthKeeping, withdrawalsFor } from "./claims.js";
import type { Landing } from "./context.js";
import { worldFor } from "./context.js";
import { checkedOutAt, gitIn } from "./git.js";
import type { Setback } from "./judge.js";
import { judge } from "./judge.js";
import { Lease } from "./lease.js";
import type { Assignment } from "./pick.js";
import { promptFor } from "./prompt.js";
import type { Queue } from "./queue.js";
import { landedAs } from "./target.js";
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

export type Outcome =
  | { step: "landed"; commit: string; proof: Proof | null; attempts: number }
  | { step: "waiting"; reason: string; hint?: string }
  /** Given back as it was. */
  | { step: "stopped" };

const DEFAULT_ATTEMPTS = 3;
const BACKOFF = { firstMs: 10_000, mostMs: 300_000, tries: 8 };

export class Worker {
  private readonly tree: WorkTree;
  private readonly lease: Lease;
  private readonly request: Request;
  private readonly branch: string;
  private attempt: number;
  private readonly lastAttempt: number;

  constructor(
    private readonly shift: Shift,
    private readonly assignment: Assignment,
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

  /** Undefined when someone else has the request. */
  async run(): Promise<Outcome | undefined> {
    if (!(await this.lease.take())) return undefined;
    try {
      const outcome = await this.work();
      if (outcome.step === "stopped") await this.lease.giveBack();
      this.report(
        outcome.step,
        outcome.step === "waiting"
          ? outcome.reason
          : outcome.step === "landed"
            ? (outcome.proof ?? undefined)
            : undefined,
      );
      return outcome;
    } catch (error) {
      const stops = this.shift.signal.aborted || (error instanceof LoopError && error.code === "bad-login");
      if (!stops) {
        const { message, hint } = toLoopError(error);
        this.report("waiting", message);
        return this.wait({ next: "machine", reason: hint ? `${message} (${hint})` : message });
      }
      await this.lease.giveBack();
      if (!this.shift.signal.aborted) throw error;
      return { step: "stopped" };
    }
  }

  private async work(): Promise<Outcome> {
    const { landing, queue } = this.shift;
    const { repo } = landing.session;
    const { last, waiting } = this.history();
    const ended = last?.body.run;
    const isJudged =
      ended &&
      (ended.step === "worked" ||
        (ended.step === "waiting" && ended.waitsFor !== "person" && (waiting || ended.waitsFor === "machine")));
    // A person may have added to the branch since.
    let commit = isJudged && ended.commit ? resolveCommit(repo, `refs/heads/${this.branch}`) : undefined;
    let setback: Setback | undefined =
      last && !commit ? { next: ended?.wantsTest ? "untested" : "again", reason: last.body.text ?? "" } : undefined;
    const tip = await queue.tip();
    const already =
      landedAs(repo, tip, this.request.id) ?? (commit && isAncestor(repo, commit, tip) ? commit : undefined);
    if (already)
      return this.landed(
        already,
        provedBy(
          about(worldFor(landing).records, this.request.id, "claim").flatMap(
            (claim) => claimState(worldFor(landing), claim).runs,
          ),
        ).proof,
      );

    for (;;) {
      if (this.lease.isLost()) return { step: "stopped" };
      if (!commit) {
        const spent = this.spent(setback);
        if (spent) return this.wait(spent);
        if (!this.shift.mayStart()) return { step: "stopped" };
      }
      const made = commit ?? (await this.attemptIt(setback));
      const result = typeof made === "string" ? await this.judgeAndLand(made) : made;
      if ("step" in result) return result;
      if (result.next !== "again" && result.next !== "untested")
        return this.wait(result, typeof made === "string" ? made : undefined);
      await this.lease.note(
        { ...this.step("failed"), wantsTest: result.next === "untested" || undefined },
        { text: result.reason },
      );
      if (!this.spent(result)) this.report("retrying", result.reason);
      [setback, commit] = [result, undefined];
    }
  }

  private spent(last: Setback | undefined): Setback | undefined {
    const world = worldFor(this.shift.landing);
    const { spent } = requestState(world, this.request);
    const what =
      this.attempt >= this.lastAttempt
        ? plural(this.attempt, "attempt")
        : hasPassed(spent?.at, world.now) && `its budget of ${spent?.what}`;
    return what
      ? { next: "person", reason: `gave up after ${what}${last?.reason ? `: ${last.reason}` : ""}` }
      : undefined;
  }

  /** Has the agent work once. Returns the commit to judge, with its claim stored. */
  private async attemptIt(last: Setback | undefined): Promise<string | Setback> {
    const { landing, queue } = this.shift;
    const { session, policy } = landing;
    const { request, lease } = this;
    this.report("preparing");
    await write<"withdrawal">(lease.session, (world) => withdrawalsFor(world, request, this.assignment.name), {
      policy,
    });
    const tip = await queue.tip();
    const conflicts = await this.tree.prepare(tip);
    const unprepared = await this.tree.setUp((command) => this.setUp(command));
    if (unprepared) return { next: "machine", reason: `setup failed: ${unprepared}` };

    const start = session.now().toISOString();
    const worked = await this.startAgent(conflicts, last);
    if ("next" in worked) return worked;
    lease.speakFor(actorFieldsOf(this.shift.agent, worked));
    const written = (await this.tree.recordsSince(start)).filter(({ actor }) =>
      sameName(actor.name, this.assignment.name),
    );
    const said = written.filter((entry) => entry.type === "claim");
    const collected = await this.tree.collect(said.at(-1)?.body.title ?? request.body.title, conflicts);
    const commit = typeof collected === "string" ? collected : undefined;
    const from = commit && mergeBase(session.repo, tip, commit);
    const changed =
      commit && from && changedPaths(session.repo, from, commit, policy.notCode).length > 0 ? commit : undefined;
    const blocked = said.at(-1)?.body.outcome === "blocked" ? said.at(-1) : undefined;
    const claims = blocked
      ? [blockedClaim(blocked, request)]
      : changed
        ? claimsFor(landing, request, tip, changed, said)
        : [];

    const kept = written.filter(isWorthKeeping);
    const reported = costOf(kept.filter((entry) => entry.type === "event"));
    const cost = reported > 0 ? undefined : worked.cost;
    this.attempt++;
    this.shift.spend(cost ?? reported);
    const run: RunStep = {
      ...this.step("worked"),
      commit: blocked ? undefined : changed,
      output: worked.output,
      tokens: worked.tokens,
    };
    await lease.note(run, { cost }, [...kept, ...claims]);

    if (blocked) return { next: "person", reason: `blocked: ${blocked.body.reason}` };
    const why =
      typeof collected === "string"
        ? `the agent changed no code${worked.oddly ? `; ${worked.oddly}` : ""}`
        : collected.problem;
    return changed ?? { next: "again", reason: why };
  }

  private async startAgent(conflicts: string[], last: Setback | undefined): Promise<Worked | Setback> {
    const { landing, agent, signal, isPatient, pause = (ms) => sleep(ms, undefined, { signal }) } = this.shift;
    const { request } = this;
    const world = worldFor(landing);
    const { name } = this.assignment;
    const attempt = this.attempt + 1;
    // Of the agent's context, what bears on this request: the others are for other workers.
    const context = contextOf(world, { actor: name, budget: 4000, onlyFacts: true }).text;
    const prompt = promptFor(world, request, {
      attempt,
      of: this.lastAttempt,
      conflicts,
      context,
      last: last && { ...last, wantsTest: last.next === "untested" },
    });
    const env = { ...this.env(), LOOP_ATTEMPT: String(attempt) };
    const { spent } = requestState(world, request);
    const mostMs =
      request.body.budget?.time && spent
        ? Math.max(Date.parse(spent.at) - world.now.getTime(), 1)
        : Number.POSITIVE_INFINITY;

    const wrap = await this.sandbox();

    for (let tries = 0; ; tries++) {
      this.report("working", undefined, attempt);
      const worked = await runAgent(landing.session, agent, { dir: this.tree.dir, env, prompt, wrap, mostMs, signal });
      const said = keptOutput(landing.session.repo, worked.output)?.at(-1) ?? "";
      if (worked.trouble === "login" || (worked.exit === 127 && /not found|No such file/.test(said) && attempt === 1)) {
        throw couldNot(
          "bad-login",
          `${agent.name} cannot start: ${clip(said, 300)}`,
          `run ${agent.name} by hand, and log in; then run this again`,
        );
      }
      if (!worked.trouble) return worked;
      this.shift.spend(worked.cost ?? 0);
      if (worked.cost) await this.lease.note(this.step("failed"), { cost: worked.cost, text: last?.reason });
      if (!isPatient && tries === BACKOFF.tries)
        return { next: "machine", reason: `${agent.name} is still rate limited or down: ${clip(said, 200)}` };
      const ms = Math.min(BACKOFF.firstMs * 2 ** tries, BACKOFF.mostMs);
      this.report("rate limited", `trying again in ${span(ms)}`, attempt);
      await pause(ms);
    }
  }

  private async judgeAndLand(commit: string): Promise<Outcome | Setback> {
    const { landing, queue } = this.shift;
    this.report("judging");
    const mayAskForTest = !this.history().events.some(({ body }) => body.run.wantsTest) && !this.spent(undefined);
    const tip = await queue.tip();
    const judged = await judge(landing, tip, commit, { unattended: true, mayAskForTest });
    if (judged.next !== "land") return judged;
    const open = requestState(worldFor(landing), this.request)
      .work.map(({ row }) => row)
      .filter(({ closed }) => !closed);
    if (open.length > 0) return { next: "again", reason: `no claim closes ${listOf(open.map(({ name }) => name))}` };
    if (this.lease.isLost()) return { step: "stopped" };

    this.report("landing");
    const queued = await queue.submit({
      commit,
      title: this.request.body.title,
      requests: [this.request.id],
      judgedOn: tip,
    });
    return queued.next === "landed" ? this.landed(queued.commit, judged.proof) : queued;
  }

  private async landed(commit: string, proof: Proof | null): Promise<Outcome> {
    const { session, into } = this.shift.landing;
    await this.tree.remove();
    if (!checkedOutAt(session.repo, this.branch)) deleteRefs(session.repo, [`refs/heads/${this.branch}`]);
    await this.lease.giveBack({ ...this.step("landed"), commit, into, proof: proof ?? undefined });
    return { step: "landed", commit, proof, attempts: this.attempt };
  }

  /** The work keeps its branch, and loses its work tree. */
  private async wait({ next, reason, proof }: Setback, commit?: string): Promise<Outcome> {
    const { session, remote } = this.shift.landing;
    await this.tree.remove();
    const ref = `refs/heads/${this.branch}`;
    if (remote && resolveCommit(session.repo, ref)) {
      await gitIn(session.repo.cwd, session.env)
        .push(remote, `+${ref}:${ref}`)
        .catch(() => session.say(`warning: could not push ${this.branch}`));
    }
    const waitsFor = next === "review" || next === "machine" ? next : "person";
    await this.lease.giveBack({ ...this.step("waiting"), commit, waitsFor, proof }, reason);
    return { step: "waiting", reason, hint: remedyFor(worldFor(this.shift.landing), this.request, this.history()) };
  }

  private async setUp(run: string): Promise<string | undefined> {
    const { session } = this.shift.landing;
    const { attempt: ran } = await attemptCommand(
      { ...session, signal: this.shift.signal },
      { run, timeoutMs: SETUP_TIMEOUT_MS },
      this.tree.dir,
      this.env(),
      await this.sandbox(),
    );
    return ran.result === "pass"
      ? undefined
      : [ran.reason, ...(keptOutput(session.repo, ran.output)?.slice(-3) ?? [])].join("; ");
  }

  private sandbox(): Promise<string[] | undefined> {
    return agentSandbox(this.shift.landing.session, { dir: this.tree.dir, hide: this.shift.root });
  }

  private env(): Environment {
    const { LOOP_HELD_OUT: _, LOOP_TOKEN: __, ...env } = this.lease.session.env;
    return { ...env, LOOP_ACTOR: this.assignment.name, LOOP_REQUEST: this.request.id };
  }

  private history(): RunHistory {
    return runHistoryOf(worldFor(this.shift.landing), this.request);
  }

  private step(step: RunStep["step"]): RunStep {
    return { step, attempt: this.attempt, branch: this.branch };
  }

  private report(step: Progress["step"], detail?: string, attempt = this.attempt): void {
    const { id, body } = this.request;
    this.shift.report({ request: id, title: body.title, step, attempt, cost: this.history().cost, detail });
  }
}

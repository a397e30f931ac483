// Runs checks for the runner, and finds out whose fault a failure is before anything is recorded.

import { codeTreeOf, type Range } from "../../change/range.js";
import { settingOf } from "../../environment/workspace.js";
import type { Attempted } from "../../evidence/attempt.js";
import type { Attempt, Expect, Job, JobResult, VerdictBody } from "../../generated/types.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Check } from "../../policy/policy.js";
import { type ExecuteOptions, execute } from "../../proof/execute.js";
import { JobList } from "../../proof/verify/jobs.js";
import { type Planned, type PlanOptions, planVerification } from "../../proof/verify/plan.js";
import { recordProbes, recordResults } from "../../proof/verify/verify.js";
import { treeKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { sameName } from "../../rules/actors.js";
import { standingRuns } from "../../rules/claims/claims.js";
import { commandOfCheck, failureText } from "../../rules/commands.js";
import { failsOnBase } from "../../rules/proof/old-tests.js";
import { seenIn, verdictFor } from "../../rules/proof/verdict.js";
import { type Blame, blame, checkResultOf, isAmong } from "../../rules/run/blame.js";
import { failureIn } from "../../rules/run/judgement.js";
import type { Setback } from "../../rules/run/setback.js";
import { signingKey } from "../../session/actor.js";
import { write } from "../../session/write.js";
import { listOf, plural } from "../../text/plain.js";
import type { Landing } from "./landing.js";

/** The code is never the verifier's own, so its key is always guarded. */
export const optionsFor = ({ session }: Landing, jobs?: number): ExecuteOptions => ({
  jobs,
  guardsKey: signingKey(session) !== undefined,
});

const lastAttempt = (result: JobResult | undefined): Attempt | undefined => result?.attempts.at(-1);

/** How these checks fare on a commit now, by their names. One that fails is run again before that is believed. */
export async function checksOn(
  landing: Landing,
  commit: string,
  checks: readonly Check[],
): Promise<Map<string, JobResult>> {
  const { session, policy } = landing;
  const code = { tree: codeTreeOf(session, commit, policy.notCode), commit, label: "on the base" };
  const results = new Map<string, JobResult>();
  for (const _ of ["first", "again"]) {
    const jobs = new JobList(session.repo);
    const open = checks.filter(
      ({ name }) => !results.has(name) || !checkResultOf(results.get(name) as JobResult).passes,
    );
    const ids = open.map((check) => jobs.add(code, commandOfCheck(check)));
    const ran = await execute(session, settingOf(policy), jobs.all(), optionsFor(landing, 1));
    for (const [at, { name }] of open.entries()) results.set(name, ran.find(({ job }) => job === ids[at]) as JobResult);
  }
  return results;
}

/** The runner's verdicts on a tree. */
export const ownVerdicts = ({ session }: Landing, tree: string): Entry<"verdict">[] =>
  standingRuns(
    session.ledger
      .records()
      .find(treeKey(tree), "verdict")
      .filter(
        ({ actor, body }) =>
          body.kind === "run" && body.tree === tree && !actor.inRun && sameName(actor.name, session.as ?? ""),
      ),
  );

/** What the request's judges add to the runner's verdicts. */
export interface Judging {
  request: string;
  expect: Expect;
  /** False for a verdict that was made with another exam, or other judges. */
  isCurrent(body: VerdictBody): boolean;
  /** Called once the checks have passed. It runs the exam. */
  amendFor(range: Range): Promise<Planned["amend"] | Setback>;
}

export interface VerifyTerms extends Pick<PlanOptions, "unattended" | "only"> {
  judging?: Judging;
  /** Each part has been proved, so a failure is the merge's, and the base's own failures may stay. */
  isProved?: boolean;
}

/**
 * Verifies a range. A pass is recorded, and so is a failure of the work; the gate then says which it was. A failure with any
 * other owner is returned instead, so that it counts against nobody and is never reused.
 */
export async function verifyRange(landing: Landing, range: Range, terms: VerifyTerms): Promise<Setback | undefined> {
  const { unattended, only } = terms;
  const planned = await planVerification(landing.session, {
    range,
    unattended,
    only,
    expect: terms.judging?.expect,
    allowCommands: unattended,
    noAudit: true,
  });
  const [refused] = planned.refused;
  if (refused) return { cause: "gate-closed", text: refused.reason };
  return new Verification(landing, range, planned, terms).decide();
}

const laterProbes = new WeakMap<Ledger, Map<string, () => Promise<void>>>();

/** Runs a request's probes that no grade needed, or else the oldest, and records what no test notices. False if none is left. */
export async function probeNext(landing: Landing, request?: string): Promise<boolean> {
  const left = laterProbes.get(landing.session.ledger);
  const [work = ""] = request ? [request] : (left?.keys() ?? []);
  const probe = left?.get(work);
  left?.delete(work);
  await probe?.();
  return probe !== undefined;
}

class Verification {
  /** Those of the latest run of the plan. */
  private probes: (() => Promise<JobResult[]>) | undefined;

  constructor(
    private readonly landing: Landing,
    private readonly range: Range,
    private readonly planned: Planned,
    private readonly terms: VerifyTerms,
  ) {}

  async decide(): Promise<Setback | undefined> {
    const first = await this.runPlan();
    const failure = this.failureOf(first);
    if (!failure)
      return this.earlierFailures().length > 0 ? this.afterAFlake(this.checksIn(first)) : this.record(first);
    const failed = this.decisive(first).filter((result) => !checkResultOf(result).passes);
    if (failed.some((result) => lastAttempt(result)?.owner === "machine")) return { cause: "error", ...failure };

    // The base is run between the two, so that an outage which ends meanwhile is not taken for the work's fault.
    const onChange = this.byCheck(first);
    const checks = [...this.landing.policy.checks.values()].filter(({ name }) => onChange.has(name));
    const failsACheck = [...onChange.values()].some(({ passes }) => !passes);
    const onBase = await checksOn(this.landing, this.range.base, failsACheck ? checks : []);
    const again = await this.runAlone(failed);
    if (failed.length > 0 && again.every((result) => checkResultOf(result).passes))
      return this.afterAFlake(failed, failure.text);

    const base = new Map([...onBase].map(([name, result]) => [name, checkResultOf(result)]));
    const found: Blame = failsACheck ? blame(onChange, base) : { on: "work" };
    if (found.on === "work") return this.againstTheWork(first);
    if (found.on === "base-broken") return this.onTheBase("base-broken", found.check, onBase);
    const [red = ""] = found.known.keys();
    if (!found.breaksNone || !(found.fixesSome || this.terms.isProved)) return this.onTheBase("base-red", red, onBase);
    for (const target of this.planned.plan.targets)
      target.flags = [
        ...target.flags,
        ...[...found.known.keys()].map((check) => failsOnBase(check, onBase.get(check))),
      ];
    const lenient = await this.runPlan((job, ran) => excusing(found.known.get(job.check ?? "") ?? [], ran));
    return this.failureOf(lenient) ? this.againstTheWork(lenient) : this.record(lenient);
  }

  /** One failure and one pass could be chance either way. A second pass is believed, and a second failure is for a person. */
  private async afterAFlake(suspects: JobResult[], what?: string): Promise<Setback | undefined> {
    const results = await this.runPlan();
    if (!this.failureOf(results)) {
      if (what)
        this.landing.session.say(`warning: a flaky test, or an outage: it failed once and then passed twice: ${what}`);
      return this.record(results);
    }
    const passed: Attempt = { result: "pass", exit: 0, ms: 0 };
    const isSuspect = ({ job }: JobResult) => suspects.some((each) => each.job === job);
    const isAgain = results.some((result) => isSuspect(result) && !checkResultOf(result).passes);
    if (!isAgain) return this.againstTheWork(results);
    const text = `a review of this code is needed: it both passed and failed: ${this.failureOf(results)?.text}`;
    const flaky = results.map((result) =>
      isSuspect(result) ? { ...result, attempts: [passed, ...result.attempts] } : result,
    );
    return (await this.record(flaky)) ?? { cause: "review", text };
  }

  private async againstTheWork(results: JobResult[]): Promise<Setback | undefined> {
    const { into } = this.landing;
    const failure = this.failureOf(results);
    if (failure && this.terms.isProved)
      return { cause: "clash", ...failure, text: `once merged with ${into}: ${failure.text}` };
    if (failure?.passesAlone)
      return { cause: "clash", ...failure, text: `it passes alone, and not once merged with ${into}: ${failure.text}` };
    return this.record(results);
  }

  private onTheBase(cause: "base-red" | "base-broken", check: string, onBase: Map<string, JobResult>): Setback {
    const attempt = lastAttempt(onBase.get(check));
    const what = failureText({ ...attempt, run: check });
    const text = `${this.landing.defaultBranch} fails without this change too: ${what}`;
    return { cause: attempt?.owner === "machine" ? "error" : cause, text, output: attempt?.output };
  }

  private runPlan(amend?: ExecuteOptions["amend"]): Promise<JobResult[]> {
    const { plan } = this.planned;
    this.probes = undefined;
    return execute(this.landing.session, plan, plan.jobs, {
      ...optionsFor(this.landing, this.terms.unattended ? 1 : undefined),
      amend,
      later: (probes) => {
        this.probes = probes;
      },
    });
  }

  private runAlone(results: JobResult[]): Promise<JobResult[]> {
    const { plan } = this.planned;
    const jobs = plan.jobs
      .filter(({ id }) => results.some(({ job }) => job === id))
      .map((job): Job => ({ ...job, ifFailed: undefined, ifPassed: undefined, probings: undefined }));
    return execute(this.landing.session, plan, jobs, optionsFor(this.landing, 1));
  }

  private failureOf(results: JobResult[]) {
    const { plan } = this.planned;
    const seen = seenIn(plan, results);
    const bodies = plan.targets.flatMap((target) => verdictFor(plan, target, seen)?.body ?? []);
    const bad = bodies.filter(({ result }) => result === "fail" || result === "error");
    const failure = bad[0] && failureIn(bad[0]);
    return failure && { ...failure, passesAlone: bad.every(({ onHead }) => onHead === "pass") };
  }

  /** The runs that a verdict is made of. The others grade it, or explain it. */
  private decisive(results: JobResult[]): JobResult[] {
    const ids = this.planned.plan.targets.flatMap(({ steps, acceptance = [] }) =>
      [...steps, ...acceptance].map(({ job }) => job),
    );
    return results.filter(({ job }) => ids.includes(job));
  }

  private checksIn(results: JobResult[]): JobResult[] {
    const steps = this.planned.plan.targets.flatMap(({ steps }) => steps);
    return results.filter(({ job }) => steps.some((step) => step.job === job));
  }

  /** A claim's own command has no name, and nothing is known of it on the base. */
  private byCheck(results: JobResult[]) {
    const steps = this.planned.plan.targets.flatMap(({ steps }) => steps);
    return new Map(
      steps.flatMap(({ job, check = job }) => {
        const result = results.find((each) => each.job === job);
        return result ? [[check, checkResultOf(result)] as const] : [];
      }),
    );
  }

  private earlierFailures(): Entry<"verdict">[] {
    return ownVerdicts(this.landing, this.range.merged.tree ?? "").filter(({ body }) => body.result === "fail");
  }

  private async record(results: JobResult[]): Promise<Setback | undefined> {
    const { session, policy } = this.landing;
    const earlier = this.earlierFailures();
    const amend = this.failureOf(results) ? undefined : await this.terms.judging?.amendFor(this.range);
    if (typeof amend === "object") return amend;
    const planned = { ...this.planned, amend };
    const { records } = await recordResults(session, planned, results);
    const passes = records.filter((each) => each.type === "verdict");
    const { probes } = this;
    const left = laterProbes.get(session.ledger) ?? new Map();
    laterProbes.set(session.ledger, left);
    // Probes give their verdicts again, so those of an earlier attempt or exam must not be run.
    const work = this.terms.judging?.request ?? this.range.head;
    left.delete(work);
    if (probes && passes.every(({ body }) => body.result === "pass"))
      left.set(work, () => recordProbes(session, planned, probes));
    if (earlier.length === 0 || passes.length === 0 || passes.some(({ body }) => body.result !== "pass"))
      return undefined;
    // Each claim's status is made of the verdicts about it, so each gets its own.
    const passFor = ({ about }: Entry<"verdict">) =>
      passes.find((pass) => Boolean(pass.about) === Boolean(about)) ?? passes[0];
    await write<"verdict">(
      session,
      () =>
        earlier.map((old) => ({
          type: "verdict",
          about: old.about,
          body: { ...(passFor(old) as Entry<"verdict">).body, overturns: old.id },
        })),
      { policy, writer: this.planned.writer },
    );
    return undefined;
  }
}

/** A run that fails only tests which the base fails too counts as a pass, and says so. */
export function excusing(known: readonly string[], ran: Attempted): Attempted {
  const { failing } = checkResultOf({ job: "", attempts: [ran.attempt], cases: ran.cases });
  if (ran.attempt.result !== "fail" || failing.length === 0 || !isAmong(failing, known)) return ran;
  const reason = `${plural(failing.length, "test")} failed, as on the base: ${listOf(failing, 3)}`;
  return { ...ran, attempt: { ...ran.attempt, result: "pass", reason } };
}

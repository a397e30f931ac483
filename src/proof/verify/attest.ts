// The last of CI's three steps. It holds the key, and treats results as what they are: the word of the change's own code.

import { resolve } from "node:path";
import { codeTreeOf, readRange } from "../../change/range.js";
import { badInput, refused } from "../../errors.js";
import { assess } from "../../evidence/attempt.js";
import { withoutDetails } from "../../evidence/held-out.js";
import { readReport } from "../../evidence/report.js";
import type { Attempt, JobResult, Place, Plan, Results } from "../../generated/types.js";
import { isAncestor, resolveCommit } from "../../git/refs.js";
import type { Policy } from "../../policy/policy.js";
import { STDOUT } from "../../policy/policy.js";
import { canonical, idOf } from "../../records/record.js";
import { isValidSignature } from "../../records/signatures.js";
import { keysOfActor, may } from "../../rules/actors.js";
import { isHeldOut } from "../../rules/proof/acceptance.js";
import { currentWriter, requireOwnKey, type Writer } from "../../session/actor.js";
import { loadPolicy, policyAt } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { clip, plural, shortId } from "../../text/plain.js";
import { redact } from "../../text/secrets.js";
import { type Planned, planVerification } from "./plan.js";
import { recordResults, type Verification } from "./verify.js";

export interface AttestOptions {
  /** What `verify --from` wrote: one for each shard. */
  results?: Results[];
  /** The plan, from a source that you trust. By default the one inside the results, if your key signed it. */
  plan?: Plan;
  /** Plan this range afresh instead, for results whose plan was made without the key, as on a fork. */
  range?: string;
  allowCommands?: boolean;
  /** Checks that another CI job has already run. `report` defaults to the check's own path. */
  external?: { check: string; exit: number; report?: string }[];
  /** The commit that that job ran on; HEAD by default. */
  commit?: string;
}

export async function attest(session: Session, options: AttestOptions): Promise<Verification> {
  const { results = [], range, allowCommands } = options;
  // What has already been run is not drawn for: a draw could only throw a failure away.
  const noAudit = Boolean(options.external?.length) || results.some((file) => !file.plan.sigs?.length);
  const planned = range
    ? await planVerification(session, { range: await pinnedRange(session, range, results), allowCommands, noAudit })
    : await trustedPlan(session, options);
  const { plan, policy, writer } = planned;
  requireVerifier(policy, writer);
  if (!range && results.some((file) => idOf(file.plan) !== idOf(plan))) {
    throw refused("other-plan", "these results were made for another plan", "attest each plan's results on their own");
  }
  const external = await externalResults(session, plan, options);
  const reported = [...results.flatMap((file) => file.results), ...external];
  const asked = reported.filter(({ job }) => plan.jobs.some(({ id }) => id === job));
  if (asked.length < reported.length)
    session.say(`ignored ${plural(reported.length - asked.length, "result")} that the plan did not ask for`);
  return recordResults(
    session,
    planned,
    merged(asked).map((result) => ({
      ...cleaned(session, plan, result),
      external: external.some(({ job }) => job === result.job),
    })),
    idOf(range && results[0] ? results[0].plan : plan),
  );
}

/**
 * The range as it was when these results were planned, so that a busy target does not spoil a run in progress. The
 * change's code wrote that down, so it is taken only from the target's own recent history, and under the same policy.
 */
export async function pinnedRange(session: Session, spec: string, results: readonly Results[]): Promise<string> {
  const pinned = results[0]?.plan.range;
  const { repo } = session;
  if (!pinned || !resolveCommit(repo, pinned.base)) return spec;
  const { base, head, mergeBase, world } = await readRange(session, spec);
  const isRecent =
    pinned.head === head &&
    pinned.base !== base &&
    isAncestor(repo, pinned.base, base) &&
    isAncestor(repo, mergeBase, pinned.base);
  return isRecent && (await policyAt(session, pinned.base)).digest === world.policy.digest
    ? `${pinned.base}..${head}`
    : spec;
}

/** Otherwise a CI job that lacks its key would pass, having recorded verdicts that count for nothing. */
function requireVerifier(policy: Policy, writer: Writer): void {
  const { name } = writer.actor;
  if (!may(policy, name, "verify"))
    throw refused("may-not-verify", `the policy does not let ${name} verify`, "give a verifier's name with --as");
  requireOwnKey(policy, writer);
}

async function trustedPlan(session: Session, { plan: given, results = [] }: AttestOptions): Promise<Planned> {
  const plan = given ?? results[0]?.plan;
  if (!plan)
    throw badInput(
      "usage",
      "there is nothing to attest",
      "git loop attest results.json, or --plan FILE --result NAME=EXIT",
    );
  const base = plan.range && resolveCommit(session.repo, plan.range.base);
  const policy = base ? await policyAt(session, base) : await loadPolicy(session);
  const writer = currentWriter(session, policy);
  const signatures = (plan.sigs ?? []).filter((sig) => isValidSignature(sig, "plan", idOf(plan)));
  // The plan names the commit that this policy came from, so only the policy in force may vouch for another key.
  const keys = [
    writer.key?.publicKey,
    ...(signatures.length > 0 ? keysOfActor(await loadPolicy(session), writer.actor.name) : []),
  ];
  const tampered = signatures.length < (plan.sigs?.length ?? 0);
  if (tampered || (writer.key && !given && !signatures.some(({ key }) => keys.includes(key)))) {
    throw refused(
      "unsigned-plan",
      tampered
        ? "the plan was changed after it was signed"
        : "the plan inside these results was not signed by your key",
      "make the plan with the key (git loop verify --plan FILE), or plan again here with: git loop attest --range A..B FILE",
    );
  }
  return { plan, policy, writer, draws: [], refused: [] };
}

async function externalResults(
  session: Session,
  plan: Plan,
  { external = [], commit = "HEAD" }: AttestOptions,
): Promise<JobResult[]> {
  if (external.length === 0) return [];
  const ran = resolveCommit(session.repo, commit);
  if (!ran)
    throw badInput(
      "bad-commit",
      `"${commit}" is not a commit in this clone`,
      "pass --commit with the commit that the job ran on",
    );
  const tree = codeTreeOf(session, ran, plan.notCode);
  const results: JobResult[] = [];
  for (const { check, exit, report } of external) {
    const job = plan.jobs.find(
      (candidate) => candidate.check === check && candidate.tree === tree && !candidate.overlay && !candidate.accept,
    );
    if (!job) {
      session.say(`ignored the result of ${check}: the plan does not ask for it on ${shortId(ran)}`);
      if (plan.jobs.some(({ merge }) => merge))
        session.say("hint: the target has moved, so that job must run on the merge with it");
      continue;
    }
    const path = report
      ? resolve(session.dir, report)
      : job.report && job.report !== STDOUT && resolve(session.repo.cwd, job.report);
    const { attempt, cases } = assess(
      { exit, ms: 0 },
      path ? await readReport(path, session.repo.cwd) : undefined,
      session.env,
    );
    results.push({ job: job.id, attempts: [attempt], cases });
  }
  return results;
}

/** Two shards can both run a follow-up job. All that they saw is kept, and a file given twice counts once. */
function merged(results: JobResult[]): JobResult[] {
  const byJob = new Map<string, JobResult>();
  for (const result of new Map(results.map((each) => [canonical(each), each])).values()) {
    byJob.set(result.job, {
      ...result,
      findings: result.findings ?? byJob.get(result.job)?.findings,
      attempts: [...(byJob.get(result.job)?.attempts ?? []), ...result.attempts],
    });
  }
  return [...byJob.values()];
}

/** Only known fields are signed, text is bounded, and a "pass" must agree with the numbers beside it. */
function cleaned(
  { env }: Session,
  plan: Plan,
  { job, attempts, cases, partial, findings, sandbox }: JobResult,
): JobResult {
  const { accept, probings = [] } = plan.jobs.find(({ id }) => id === job) ?? {};
  const isChanged = ({ path }: Place) => probings.some(({ code }) => code.includes(path));
  const safe = (text: string) => clip(redact(text, env), 200);
  const clean = ({ result, exit, ms, output, reason, tests, failing }: Attempt): Attempt => ({
    result: result === "pass" && (exit !== 0 || tests?.failed || tests?.passed === 0) ? "fail" : result,
    exit,
    ms,
    output,
    reason: reason && safe(reason),
    tests: tests && { total: tests.total, passed: tests.passed, failed: tests.failed, skipped: tests.skipped },
    failing: failing?.slice(0, 20).map(safe),
  });
  return {
    job,
    sandbox,
    partial,
    attempts: attempts
      .map(clean)
      .map((attempt) => (isHeldOut(accept) ? withoutDetails({ attempt }, []).attempt : attempt)),
    findings: findings?.map(({ job, outcome, unnoticed, noticed }) => ({
      job,
      outcome,
      unnoticed: unnoticed.filter(isChanged).map(({ path, line }) => ({ path, line })),
      noticed: noticed?.filter(isChanged).map(({ path, line }) => ({ path, line })),
    })),
    cases: cases?.map(({ name, outcome, cause }) => ({ name: safe(name), outcome, cause })),
  };
}

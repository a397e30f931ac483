import { writeFileSync } from "node:fs";
import { parsePlan, runPlan } from "../proof/verify/files.js";
import { planVerification } from "../proof/verify/plan.js";
import { type Verification, verify } from "../proof/verify/verify.js";
import { summaryOf } from "../records/summary.js";
import { verificationLines } from "../render/verification.js";
import { readInput } from "../session/input.js";
import { read } from "../session/read.js";
import { plain, plural, shortId } from "../text/plain.js";
import { count, flag, type Given, text } from "./define/options.js";
import { type Call, type Output, usageError, verb } from "./define/verb.js";
import { noteMissing } from "./define/view.js";

const takes = {
  ids: text("ids", "the claims to verify", { many: true, offers: ["claim"] }),
  range: text("A..B", "verify a branch against its target"),
  allowCommands: flag("run --run commands and acceptance tests that were written in another clone"),
  noAudit: flag("run every claim, even those that the audit would skip"),
  jobs: count("n", "commands to run at once (default: the number of cores, up to 4)", { short: "j" }),
  plan: text("file", "choose what to run and write that plan; run nothing", { on: ["cli"] }),
  from: text("file", "run a plan; record nothing", { on: ["cli"] }),
  shard: text("I/N", "with --from: run the I-th of N parts, counting from 1", { on: ["cli"] }),
  out: text("file", "with --from: where to write the results", { on: ["cli"] }),
};
type VerifyOptions = Given<typeof takes>;

function sayRefused({ say }: Call, refused: Verification["refused"]): void {
  for (const { id, reason } of refused) say(`not run: claim ${shortId(id)}: ${reason}`);
}

async function writePlanFile(call: Call, options: VerifyOptions, file: string): Promise<Output> {
  const { plan, draws, refused } = await planVerification(call.session, options);
  writeFileSync(file, `${JSON.stringify(plan, null, 2)}\n`);
  sayRefused(call, refused);
  const jobs = plan.jobs.filter((job) => !job.ifFailed).length;
  // A refusal does not stop the pipeline here: the rest is still worth running, and the gate stays closed.
  return {
    json: draws,
    text: () => [...draws.map((draw) => summaryOf(draw)), `planned ${plural(jobs, "job")} in ${plain(file)}`],
  };
}

/** Failing evidence is a result like any other, so that the step which attests it still runs. */
async function runPlanFile({ session }: Call, options: VerifyOptions, file: string): Promise<Output> {
  const example = "verify --from plan.json --shard 1/4 --out results.json";
  const { out } = options;
  if (!out || options.plan || options.range || options.ids)
    throw usageError("--from takes --out, and no claims, range or --plan", example);
  const [index = 0, of = 0] =
    /^(\d+)\/(\d+)$/
      .exec(options.shard ?? "1/1")
      ?.slice(1)
      .map(Number) ?? [];
  if (index < 1 || index > of) throw usageError("--shard is I/N, with I from 1 to N", example);
  const results = await runPlan(session, parsePlan(await readInput(session.dir, file)), {
    jobs: options.jobs,
    shard: { index, of },
  });
  writeFileSync(out, `${JSON.stringify(results)}\n`);
  return {
    json: results.results,
    text: () => [`wrote ${plural(results.results.length, "result")} to ${plain(out)}`],
  };
}

export async function verificationOutput(call: Call, verification: Verification): Promise<Output> {
  const { records, refused, incomplete, policy } = verification;
  sayRefused(call, refused);
  for (const name of incomplete) call.say(`no verdict for ${name}: a result is missing`);
  const results = records.flatMap((entry) => (entry.type === "verdict" ? [entry.body.result] : []));
  const no = refused.length > 0 || results.includes("fail") || results.includes("flaky");
  const world = await read(call.session, policy);
  return {
    json: records,
    exit: no ? 1 : incomplete.length > 0 || results.includes("error") ? 3 : 0,
    text: () => verificationLines(world, verification),
  };
}

export default verb({
  name: "verify",
  summary: "run the evidence in a fresh checkout, and grade what it proves",
  details:
    "With no arguments: the pending claims made in this clone or linked to HEAD's history, each on its own tree. " +
    "With --range A..B: the claims linked to the range and the checks that its diff requires, on the merge of A and B, under A's " +
    "policy. Where tests changed, it also runs the old tests on the new code and the new tests on the old, and grades each pass. " +
    "Exits 1 if anything failed, was flaky or was refused, and 3 if something could not be run.\n\n" +
    "In CI, split it so that no step which runs the change's code holds a key: --plan, then --from with --out, " +
    "then attest.",
  takes,
  args: ["ids"],
  examples: ["verify", "verify --range origin/main..HEAD", "verify --from plan.json --shard 1/4 --out results-1.json"],
  interruptible: true,
  method: [],
  async run(session, given) {
    const { records, refused } = await verify(session, given);
    return { records, refused };
  },
  async command(call, given) {
    if (given.jobs === 0) throw usageError("--jobs must be at least 1", "verify --jobs 2");
    if (given.from) return runPlanFile(call, given, given.from);
    if (given.shard || given.out)
      throw usageError("--shard and --out go with --from", "verify --from plan.json --out results.json");
    if (given.plan) return writePlanFile(call, given, given.plan);
    const verification = await verify(call.session, given);
    if (verification.records.length === 0)
      noteMissing(await read(call.session, verification.policy), call.say, call.session);
    return verificationOutput(call, verification);
  },
  mcp: false,
});

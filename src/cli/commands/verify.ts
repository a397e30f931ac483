import { writeFileSync } from "node:fs";
import type { Verification } from "../../evidence/verify/verify.js";
import { summaryOf } from "../../records/summary.js";
import { getOf } from "../../rules/world.js";
import { readInput } from "../../session/input.js";
import { read } from "../../session/read.js";
import { plain, plural, shortId } from "../../text/plain.js";
import { type Call, type Command, type Output, usageError } from "../command.js";
import { verdictLines } from "../render/record.js";
import { indent, yellow } from "../style.js";
import { hintAtSync } from "../world.js";

export const verifyCommand: Command = {
  usage: "verify [ids...]",
  summary: "re-run evidence in a fresh checkout, and record verdicts",
  details:
    "With no arguments: the pending claims made in this clone or linked to HEAD's history, each on its own tree. " +
    "With --range A..B: the claims linked to the range and the checks that its diff requires, on B, under A's policy. " +
    "Exits 1 if anything failed, was flaky or was refused, and 3 if something could not be run.\n\n" +
    "In CI, split it so that no step which runs the change's code holds a key: --plan, then --from with --out, then attest.",
  options: [
    ["--range <A..B>", "verify a branch against its target"],
    ["--allow-commands", "run --run commands that were written in another clone"],
    ["--no-audit", "run every claim, whatever the audit would draw"],
    ["-j, --jobs <n>", "commands to run at once (default: the number of cores, up to 4)", "count"],
    ["--plan <file>", "draw, and write what is to be run; run nothing"],
    ["--from <file>", "run a plan; record nothing"],
    ["--shard <I/N>", "with --from: run the I-th of N parts, counting from 1"],
    ["--out <file>", "with --from: where to write the results"],
  ],
  examples: ["verify", "verify --range origin/main..HEAD", "verify --from plan.json --shard 1/4 --out results-1.json"],
  interruptible: true,
  async run(call) {
    const { args: ids, options } = call;
    if (options.jobs === 0) throw usageError("--jobs must be at least 1", "verify --jobs 2");
    if (options.from) return runPlanFile(call);
    if (options.shard || options.out)
      throw usageError("--shard and --out go with --from", "verify --from plan.json --out results.json");
    if (options.plan) return writePlanFile(call);
    const { verify } = await import("../../evidence/verify/verify.js");
    const verification = await verify(call.session, { ...options, ids });
    if (verification.records.length === 0) hintAtSync(call, await read(call.session, verification.policy));
    return verificationOutput(call, verification);
  },
};

export const attestCommand: Command = {
  usage: "attest [files...]",
  summary: "sign and record the results of a plan",
  details:
    "Records only what the plan asked for, and runs nothing. The plan is the one inside the results, if your key signed " +
    "it; or the file given with --plan; or, with --range, one made afresh. It refuses an actor whose verdicts would " +
    "not count, and otherwise exits as verify does.",
  options: [
    ["--plan <file>", "the plan, from a source that you trust"],
    ["--range <A..B>", "plan again here, for results planned without the key"],
    ["--allow-commands", "with --range: accept results of --run commands"],
    ["--result <name=exit>", "a check that another CI job ran, and its exit status (repeatable)", "many"],
    ["--report <name=file>", "that check's report, if not at its own path (repeatable)", "many"],
    ["--commit <rev>", "the commit that that job ran on (default: HEAD)"],
  ],
  examples: ["attest results-*.json", "attest --plan plan.json --result test=0 --report test=junit.xml"],
  async run(call) {
    const { session, args, options } = call;
    const { parsePlan, parseResults } = await import("../../evidence/verify/files.js");
    const { attest } = await import("../../evidence/verify/attest.js");
    const results = await Promise.all(args.map(async (file) => parseResults(await readInput(session.dir, file))));
    const plan = options.plan && parsePlan(await readInput(session.dir, options.plan));
    const reports = new Map(pairs(options.report, /^(.+?)=(.+)$/));
    const external = pairs(options.result, /^(.+)=(\d{1,3})$/).map(([check, exit]) => ({
      check,
      exit: Number(exit),
      report: reports.get(check),
    }));
    return verificationOutput(call, await attest(session, { ...options, results, plan, external }));
  },
};

function pairs(given: string[] | undefined, shape: RegExp): [string, string][] {
  return (given ?? []).map((text) => {
    const [, name, value] = shape.exec(text) ?? [];
    if (name && value) return [name, value];
    throw usageError(`"${text}" is not NAME=VALUE`, "attest --plan plan.json --result test=0 --report test=junit.xml");
  });
}

function sayRefused({ say }: Call, refused: Verification["refused"]): void {
  for (const { id, reason } of refused) say(`not run: claim ${shortId(id)}: ${reason}`);
}

async function writePlanFile(call: Call): Promise<Output> {
  const { planVerification } = await import("../../evidence/verify/plan.js");
  const { plan, draws, refused } = await planVerification(call.session, { ...call.options, ids: call.args });
  writeFileSync(call.options.plan, `${JSON.stringify(plan, null, 2)}\n`);
  sayRefused(call, refused);
  const jobs = plan.jobs.filter((job) => !job.ifFailed).length;
  // A refusal does not stop the pipeline here: the rest is still worth running, and the gate stays closed.
  return {
    json: draws,
    text: () => [
      ...draws.map((draw) => summaryOf(draw)),
      `planned ${plural(jobs, "job")} in ${plain(call.options.plan)}`,
    ],
  };
}

/** Failing evidence is a result like any other, so that the step which attests it still runs. */
async function runPlanFile({ session, args, options }: Call): Promise<Output> {
  const example = "verify --from plan.json --shard 1/4 --out results.json";
  if (!options.out || options.plan || options.range || args.length > 0)
    throw usageError("--from takes --out, and no claims, range or --plan", example);
  const [index = 0, of = 0] =
    /^(\d+)\/(\d+)$/
      .exec(options.shard ?? "1/1")
      ?.slice(1)
      .map(Number) ?? [];
  if (index < 1 || index > of) throw usageError("--shard is I/N, with I from 1 to N", example);
  const { parsePlan, runPlan } = await import("../../evidence/verify/files.js");
  const results = await runPlan(session, parsePlan(await readInput(session.dir, options.from)), {
    jobs: options.jobs,
    shard: { index, of },
  });
  writeFileSync(options.out, `${JSON.stringify(results)}\n`);
  return {
    json: results.results,
    text: () => [`wrote ${plural(results.results.length, "result")} to ${plain(options.out)}`],
  };
}

async function verificationOutput(call: Call, { records, refused, incomplete, policy }: Verification): Promise<Output> {
  sayRefused(call, refused);
  for (const name of incomplete) call.say(`no verdict for ${name}: a result is missing`);
  const results = records.flatMap((entry) => (entry.type === "verdict" ? [entry.body.result] : []));
  const no = refused.length > 0 || results.includes("fail") || results.includes("flaky");
  const world = await read(call.session, policy);
  return {
    json: records,
    exit: no ? 1 : incomplete.length > 0 || results.includes("error") ? 3 : 0,
    *text() {
      if (records.length + refused.length + incomplete.length === 0) yield "nothing to verify";
      for (const entry of records) {
        if (entry.type === "draw" && results.length > 0 && entry.body.checked) continue;
        const [id] = entry.about ?? [];
        const claim = id && getOf(world.records, id, "claim");
        yield id ? `${yellow(`claim ${shortId(id)}`)} ${claim ? summaryOf(claim) : ""}` : yellow("required checks");
        yield* indent(entry.type === "verdict" ? verdictLines(world, entry) : [`audit     ${summaryOf(entry)}`]);
      }
    },
  };
}

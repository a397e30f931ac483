import { attest, pinnedRange } from "../proof/verify/attest.js";
import { parsePlan, parseResults } from "../proof/verify/files.js";
import { readInput } from "../session/input.js";
import type { Session } from "../session/session.js";
import { flag, type Given, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";
import { verificationOutput } from "./verify.js";

const takes = {
  files: text("files", "the results that verify --from wrote", { many: true }),
  plan: text("file", "the plan, from a source that you trust"),
  range: text("A..B", "plan again here, for results planned without the key"),
  allowCommands: flag("with --range: accept results of --run commands"),
  result: text("name=exit", "a check that another CI job ran, and its exit status", { many: true }),
  report: text("name=file", "that check's report, if not at its own path", { many: true }),
  printRange: flag("with --range: print the range as it was when the results were planned; record nothing", {
    on: ["cli"],
  }),
  commit: text("rev", "the commit that that job ran on (default: HEAD)"),
};
type AttestOptions = Given<typeof takes>;

const resultsIn = ({ dir }: Session, files: string[] = []) =>
  Promise.all(files.map(async (file) => parseResults(await readInput(dir, file))));

async function attestFiles(session: Session, { files, ...options }: AttestOptions) {
  const results = await resultsIn(session, files);
  const plan = options.plan ? parsePlan(await readInput(session.dir, options.plan)) : undefined;
  const reports = new Map(pairs(options.report, /^(.+?)=(.+)$/));
  const external = pairs(options.result, /^(.+)=(\d{1,3})$/).map(([check, exit]) => ({
    check,
    exit: Number(exit),
    report: reports.get(check),
  }));
  return attest(session, { ...options, results, plan, external });
}

function pairs(given: string[] | undefined, shape: RegExp): [string, string][] {
  return (given ?? []).map((text) => {
    const [, name, value] = shape.exec(text) ?? [];
    if (name && value) return [name, value];
    throw usageError(`"${text}" is not NAME=VALUE`, "attest --plan plan.json --result test=0 --report test=junit.xml");
  });
}

export default verb({
  name: "attest",
  summary: "sign and record the results that CI jobs produced",
  details:
    "Records only what the plan asked for, and runs nothing. The plan is the one inside the results, if your key " +
    "signed it; or the file given with --plan; or, with --range, one made afresh. It refuses an actor whose " +
    "verdicts would not count, and otherwise exits as verify does.",
  takes,
  args: ["files"],
  examples: ["attest results-*.json", "attest --plan plan.json --result test=0 --report test=junit.xml"],
  method: [],
  async run(session, given) {
    const { records, refused } = await attestFiles(session, given);
    return { records, refused };
  },
  async command(call, given) {
    if (!given.printRange) return verificationOutput(call, await attestFiles(call.session, given));
    if (!given.range) throw usageError("--print-range needs --range", "attest --range A..B --print-range results.json");
    const range = await pinnedRange(call.session, given.range, await resultsIn(call.session, given.files));
    return { json: { range }, text: () => [range] };
  },
  mcp: false,
});

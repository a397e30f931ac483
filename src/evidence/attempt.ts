import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Attempt, TestCase } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { STDOUT } from "../policy/policy.js";
import { clip, plural } from "../text/plain.js";
import { type Environment, redactor } from "../text/secrets.js";
import { elapsed } from "../text/time.js";
import { isFailing } from "./cases.js";
import { runCommand } from "./command.js";
import { Output } from "./output.js";
import { existing, isUnder } from "./paths.js";
import { type Report, readPrinted, readReport } from "./report.js";
import { reportFiles } from "./report-files.js";

/** What running commands needs of its caller. */
export interface Runner {
  repo: Repo;
  /** The caller's own, whose secrets must not reach a record. */
  env: Environment;
  /** Where the caller's relative paths start. */
  dir?: string;
  signal: AbortSignal | undefined;
  /** Where checkouts go, in place of the system's temporary directory. */
  scratch?: string;
  /** Files and folders that hold a forge's token. No sandbox shows them. */
  secretFiles?: readonly string[];
  say(line: string): void;
}

export interface Attempted {
  attempt: Attempt;
  cases?: TestCase[];
  /** The output, where it was not kept. */
  text?: string;
}

/** Runs a command once in `cwd`, keeps its output, and says whether it is a pass. */
export async function attempt(
  runner: Runner,
  command: { run: string; timeoutMs: number; report?: string; discard?: boolean },
  cwd: string,
  env: Environment,
  wrap?: string[],
): Promise<Attempted> {
  const printed = command.report === STDOUT ? new Output() : undefined;
  const reportPath = command.report && !printed && join(cwd, command.report);
  const before = reportPath ? await reportFiles(reportPath, cwd) : undefined;
  const output = new Output();
  const onOutput = (chunk: Buffer, stream: string) => {
    output.add(chunk);
    if (stream === "stdout") printed?.add(chunk);
  };
  const options = { cwd, env, timeoutMs: command.timeoutMs, signal: runner.signal, wrap, onOutput };
  const { exit, timedOut, ms } = await runCommand(command.run, options);
  const facts = { exit, ms, output: command.discard ? undefined : output.keep(runner.repo, runner.env) };
  if (timedOut)
    return { attempt: { ...facts, result: "error", reason: `it timed out after ${elapsed(command.timeoutMs)}` } };
  const report = reportPath
    ? (wrap && (await leadsOutside(reportPath, cwd))) || (await readReport(reportPath, cwd, before))
    : await (printed && readPrinted(printed.text(), cwd));
  return {
    ...assess(facts, report, runner.env),
    text: command.discard ? stripVTControlCharacters(output.text()) : undefined,
  };
}

/** We read a report with our own rights, so a link must not lead us to what the sandbox hid. */
async function leadsOutside(path: string, cwd: string): Promise<Report | undefined> {
  const files = existing([...(await reportFiles(path, cwd)).keys()]);
  return files.every((file) => isUnder(cwd, file)) ? undefined : { problem: "its report lies outside the checkout" };
}

/** An exit status of 0 is not enough where there is a report: it must show that tests ran, and that none failed. */
export function assess(
  facts: Pick<Attempt, "exit" | "ms" | "output">,
  report: Report | undefined,
  env: Environment,
): Attempted {
  const mask = redactor(env);
  const safe = (text: string) => clip(mask(text), 200);
  const cases =
    report &&
    (report.cases ?? []).map(({ name, outcome, message, cause }) => ({
      name: safe(name),
      outcome,
      ...(cause && { cause }),
      ...(message && { message: clipBeforePlace(mask(message)) }),
    }));
  const failing = cases?.filter(isFailing) ?? [];
  const tests = report?.counts;

  const reason = [
    tests && tests.failed > 0 && `${plural(tests.failed, "test")} failed`,
    facts.exit === undefined && "a signal ended it",
    facts.exit !== 0 && `it exited with ${facts.exit}`,
    report?.problem && safe(report.problem),
    tests?.total === 0 && "no tests ran",
    tests?.passed === 0 && "every test was skipped",
  ].find((text) => typeof text === "string");
  const names = failing.length > 0 ? failing.slice(0, 20).map(({ name }) => name) : undefined;
  return {
    attempt: { ...facts, result: reason ? "fail" : "pass", reason, tests, failing: names },
    cases: report?.problem ? undefined : cases,
  };
}

/** A message ends with its file and line, which a long one must not lose. */
function clipBeforePlace(message: string): string {
  const [place = ""] = / \([^\s()]{1,200}:\d+\)$/.exec(message) ?? [];
  return clip(message.slice(0, message.length - place.length), 200) + place;
}

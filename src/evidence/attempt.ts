import { join } from "node:path";
import type { Attempt, TestCase } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { clip, plural } from "../text/plain.js";
import { type Environment, redactor } from "../text/secrets.js";
import { elapsed } from "../text/time.js";
import { isFailing } from "./cases.js";
import { runCommand } from "./command.js";
import { Output } from "./output.js";
import { type Report, readReport } from "./report.js";
import { reportFiles } from "./report-files.js";

/** What running commands needs of its caller. */
export interface Runner {
  repo: Repo;
  /** The caller's own, whose secrets must not reach a record. */
  env: Environment;
  signal: AbortSignal | undefined;
  say(line: string): void;
}

export interface Attempted {
  attempt: Attempt;
  cases?: TestCase[];
}

/** Without a report, only the output can tell a test that failed from one that never ran. */
const LOAD_ERROR =
  /Cannot find (module|package)|ERR_MODULE_NOT_FOUND|SyntaxError|ImportError|ModuleNotFoundError|error(\[E\d+\]|: could not compile)|\[(build|setup) failed\]|command not found|No such file or directory/;

/** Runs a command once in `cwd`, keeps its output, and says whether it is a pass. */
export async function attempt(
  runner: Runner,
  command: { run: string; timeoutMs: number; report?: string },
  cwd: string,
  env: Environment,
): Promise<Attempted> {
  const reportPath = command.report && join(cwd, command.report);
  const before = reportPath ? await reportFiles(reportPath, cwd) : undefined;
  const output = new Output();
  const options = { cwd, env, timeoutMs: command.timeoutMs, signal: runner.signal, onOutput: output.add };
  const { exit, timedOut, ms } = await runCommand(command.run, options);
  const facts = { exit, ms, output: output.keep(runner.repo, runner.env) };
  if (timedOut)
    return { attempt: { ...facts, result: "error", reason: `it timed out after ${elapsed(command.timeoutMs)}` } };
  if (reportPath) return assess(facts, await readReport(reportPath, cwd, before), runner.env);
  const neverRan = exit !== 0 && LOAD_ERROR.test(output.text());
  return { ...assess(facts, undefined, runner.env), cases: neverRan ? [] : undefined };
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
    (report.cases ?? []).map(({ name, outcome, message }) => ({
      name: safe(name),
      outcome,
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

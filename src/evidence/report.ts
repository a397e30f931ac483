import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { messageOf } from "../errors.js";
import type { TestCase } from "../generated/types.js";
import { MAX_INPUT_BYTES } from "../records/validate.js";
import { decodeLoosely } from "../text/decode.js";
import { type Counts, isTestFile, type Parsed, SCRIPT } from "./cases.js";
import { reportFiles, withoutCopies } from "./report-files.js";

export type Report =
  | { cases: TestCase[]; counts: Counts; problem?: undefined }
  | { cases?: undefined; counts?: undefined; problem: string };

/** The tests in the reports at `path` that were written since `before` was taken. `cwd` is where the tests ran. */
export async function readReport(path: string, cwd: string, before = new Map<string, string>()): Promise<Report> {
  const found = [...(await reportFiles(path, cwd))];
  const fresh = withoutCopies(found.filter(([file, mark]) => before.get(file) !== mark).map(([file]) => file));
  if (fresh.length === 0) return { problem: `it wrote no fresh report at ${relative(cwd, path)}` };
  const runs: Parsed[] = [];
  let passedOver: string | undefined;
  for (const file of fresh) {
    const name = relative(cwd, file);
    try {
      if (statSync(file).size > MAX_INPUT_BYTES) return { problem: `its report ${name} is larger than 256 MiB` };
      const text = decodeLoosely(readFileSync(file));
      if (!text.trim()) return { problem: `its report ${name} is empty` };
      if (isOtherXml(text)) passedOver ??= name;
      else for (const run of await parseReport(text)) runs.push(withoutEmptyFiles(run, cwd));
    } catch (error) {
      return { problem: `its report ${name} cannot be read: ${messageOf(error)}` };
    }
  }
  if (runs.length === 0) return { problem: `its report ${passedOver} cannot be read: it has no <testsuite>` };
  return joined(runs, cwd);
}

/** The tests in what a check printed. */
export async function readPrinted(text: string, cwd: string): Promise<Report> {
  try {
    return joined(
      (await parseReport(text)).map((run) => withoutEmptyFiles(run, cwd)),
      cwd,
    );
  } catch (error) {
    return { problem: `its output cannot be read as a report: ${messageOf(error)}` };
  }
}

function joined(runs: Parsed[], cwd: string): Report {
  const sum = (key: keyof Counts) => runs.reduce((total, { counts }) => total + counts[key], 0);
  const root = `${realpathSync(cwd)}/`;
  const local = (text: string) => text.replaceAll(`file://${root}`, "").replaceAll(root, "");
  return {
    cases: runs
      .flatMap(({ cases }) => cases)
      .map(({ name, outcome, message, cause }) => ({
        name: local(name),
        outcome,
        ...(cause && { cause }),
        ...(message && { message: local(message) }),
      })),
    counts: { total: sum("total"), passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") },
  };
}

/** Each run in a report's text. */
export async function parseReport(text: string): Promise<Parsed[]> {
  if (/^\s*</.test(text)) return [(await import("./junit.js")).parseJunit(text)];
  const native = (await import("./native-reports.js")).parseNative(text);
  return native ? [native] : (await import("./tap.js")).parseTap(text);
}

/** Summaries and coverage lie beside reports. NUnit's, xUnit's and MSTest's results may hold a failure, so they are not passed over. */
function isOtherXml(text: string): boolean {
  if (!/^\s*</.test(text)) return false;
  const [, root] = /<([\w:.-]+)[\s/>]/.exec(text.slice(0, 10_000).replace(/<!--.*?(-->|$)/gs, "")) ?? [];
  return root !== undefined && !/^(testsuites?|test-run|test-results|assemblies|TestRun)$/.test(root);
}

/** Node passes a file that holds no test, as one test named by its path: absolute in Node 20, and relative later. */
function withoutEmptyFiles(run: Parsed, cwd: string): Parsed {
  if (!run.byNode) return run;
  const files = new Set<string>();
  const cases = run.cases.filter(({ name, outcome }) => {
    const isFile = isTestFile(name) || (isAbsolute(name) && SCRIPT.test(name) && run.cases.length === 1);
    if (outcome !== "passed" || !isFile || name.includes("\0")) return true;
    const path = resolve(cwd, name);
    return !existsSync(path) || files.size === files.add(path).size;
  });
  const { total, passed } = run.counts;
  const empty = Math.min(files.size, passed);
  return { cases, counts: { ...run.counts, total: total - empty, passed: passed - empty } };
}

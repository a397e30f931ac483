// How to get a report, and some files only, from the test runner behind a package's `test` script.
import { posix } from "node:path";
import type { NodePackage } from "../../environment/dependencies/manifests.js";
import { STDOUT } from "../../policy/policy.js";
import { type Files, reportOf, type TestCheck, takingFiles } from "./project.js";

export interface Manager {
  name: "npm" | "pnpm" | "yarn" | "bun";
  /** Yarn 2 or later. */
  isBerry: boolean;
  /** The command that runs a script in each workspace that has it. */
  inEach(script: string, members: readonly NodePackage[]): string;
}

export const scriptOf = ({ manifest }: NodePackage, name: string): string => {
  const script = manifest.scripts?.[name];
  return typeof script === "string" && !script.includes("no test specified") ? script.trim() : "";
};

type TestRunner = "vitest" | "jest" | "mocha" | "bun" | "tape" | "node";

/** A report is asked for only where the script runs one runner, once, and chooses no reporter itself. */
function runnerOf(pack: NodePackage, name = "test"): TestRunner | undefined {
  // Mocha takes the last reporter that it is given, and these only print.
  const own = scriptOf(pack, name).replace(
    /(\b_?mocha\b.*) (?:--reporter[ =]|-R )(?:dot|spec|list|min|progress)\b/,
    "$1",
  );
  // Arguments reach only the last command of the script itself. What is printed comes through from any depth.
  const script = own.replace(
    /\b(?:npm|pnpm|yarn|bun(?= run)) (?:run )?([\w:-]+)/g,
    (call, called) => scriptOf(pack, called) || call,
  );
  if (/reporter|--json| -R |NODE_OPTIONS|\bcd /.test(script)) return undefined;
  const last = /(?:^|&& *)(?:(?:npx|nyc|c8|cross-env|\w+=\S+) )*(vitest|jest|_?mocha|bun test)(?: [^;&|<>#\n]*)?$/.exec(
    own,
  )?.[1];
  if (last && script.match(/\b(vitest|jest|_?mocha|bun test)( |$)/g)?.length === 1)
    return last.replace(/^_| test$/, "") as TestRunner;
  if (/(^|[ &])tape [^|>]*$/.test(script)) return "tape";
  return script.match(/\b(node|tsx) ([^;&|]* )?--test([ "']|$)/g)?.length === 1 ? "node" : undefined;
}

const FORMATS = { jest: "report.json" } as Partial<Record<TestRunner, string>>;

/** `run`, with what has that runner write its report to a file. */
function reporting(run: string, runner: TestRunner, report: string): string | undefined {
  const to = (reporter: string, file: string) => `--test-reporter=${reporter} --test-reporter-destination=${file}`;
  // Node takes no flag after a file name, so they cannot be appended.
  if (runner === "node") return `NODE_OPTIONS="$NODE_OPTIONS ${to("spec", "stdout")} ${to("junit", report)}" ${run}`;
  const flags = {
    vitest: `--reporter=default --reporter=junit --outputFile.junit=${report}`,
    jest: `--json --outputFile=${report}`,
    mocha: report === STDOUT ? "--reporter tap" : `--reporter xunit --reporter-option output=${report}`,
    bun: `--reporter=junit --reporter-outfile=${report}`,
    tape: undefined,
  }[runner];
  return flags && `${run}${run.startsWith("npm ") ? " --" : ""} ${flags}`;
}

const FANS_OUT = / (-r|--recursive|-ws|--workspaces|--filter)\b|^(npx )?(yarn workspaces|turbo|lerna|nx) /;

export function nodeTest(
  files: Files,
  manager: Manager,
  root: NodePackage,
  members: NodePackage[],
): TestCheck | undefined {
  const script = scriptOf(root, "test");
  const tested = members.filter((each) => scriptOf(each, "test"));
  const isOneCommand = !/[;&|]/.test(script);
  const inMembers = tested.length > 0 && (!script || (isOneCommand && FANS_OUT.test(script)));
  const fannedOut = inMembers ? inWorkspaces(manager, root, members, tested) : undefined;
  if (fannedOut?.report || !script) return fannedOut ?? bunOnItsOwn(files, manager);

  const run = manager.name === "bun" ? "bun run test" : `${manager.name} test`;
  const check = ofScript(root, "test", run);
  return check.report ? check : (ofLastCalled(root) ?? check);
}

/** For `npm run lint && npm run mocha`, whose last script no argument reaches. The linter is a check of its own. */
function ofLastCalled(root: NodePackage): TestCheck | undefined {
  const steps = scriptOf(root, "test").split(/ *&& */);
  const names = steps.map((step) => /^(?:npm|pnpm|yarn|bun) run ([\w:-]+)$/.exec(step)?.[1]);
  const [name, last] = [names.at(-1), steps.at(-1)];
  if (!name || !last || names.includes(undefined) || scriptOf(root, "pretest") || scriptOf(root, "posttest"))
    return undefined;
  const before = steps.slice(0, -1).filter((_, at) => names[at] !== "lint");
  if (before.some((step) => /test|spec/.test(step))) return undefined;
  const { run, only, report } = ofScript(root, name, last);
  const after = (command: string) => [...before, command].join(" && ");
  return report ? { run: after(run), only: only && after(only), report } : undefined;
}

/** The check that `run` is, which starts the script of that name. */
function ofScript(root: NodePackage, name: string, run: string): TestCheck {
  const script = scriptOf(root, name);
  const runner = runnerOf(root, name);
  // No argument reaches the first of several commands, so they are spelled out.
  const [, first, rest] = /^(bun test[^;&|]*?)((?: && (?:npm|bun|node) [^;&|]+)+)$/.exec(script) ?? [];
  if (!runner && first && !/reporter/.test(first))
    return { run: `${reporting(first, "bun", reportOf("bun"))}${rest}`, report: reportOf("bun") };
  if (!runner) return { run };
  if (runner === "tape")
    return { run, only: /^tape [^-]*$/.test(script) ? "npx --no tape {files}" : undefined, report: STDOUT };
  const report = runner === "mocha" ? STDOUT : reportOf(runner, FORMATS[runner]);
  const reported = reporting(run, runner, report) ?? run;
  // Jest would read a path as a regular expression.
  if (runner === "jest") return { run: reported, only: `${reported} --runTestsByPath {files}`, report };
  if (runner !== "node") return takingFiles(reported, report);
  // Node runs every file that it is given, so those that the script names have to go.
  const flags = /^(node|tsx)((?: (?:(?:--import|--require|-r|--loader) \S+|--\S+))+)(?: [^-;&|][^;&|]*)?$/.exec(script);
  const direct =
    flags && !scriptOf(root, `pre${name}`) && `${flags[1] === "tsx" ? "node_modules/.bin/tsx" : "node"}${flags[2]}`;
  return { run: reported, only: direct ? `${reporting(direct, runner, report)} {files}` : undefined, report };
}

function bunOnItsOwn(files: Files, { name }: Manager): TestCheck | undefined {
  if (name !== "bun" || !files.paths.some((path) => /[._](test|spec)\.[cm]?[jt]sx?$/.test(path))) return undefined;
  return takingFiles(reporting("bun test", "bun", reportOf("bun")) as string, reportOf("bun"));
}

/** Each package writes a report in its own folder. */
function inWorkspaces(manager: Manager, root: NodePackage, members: NodePackage[], tested: NodePackage[]): TestCheck {
  const before = scriptOf(root, "pretest") ? `${manager.name} run pretest && ` : "";
  const each = manager.inEach("test", members);
  const [runner, ...others] = new Set(tested.map((member) => runnerOf(member)));
  const name = runner && `${runner}.${FORMATS[runner] ?? "junit.xml"}`;
  const run = runner && name && others.length === 0 && reporting(each, runner, name);
  if (!run) return { run: before + each };
  const folders = [...new Set(tested.map(({ dir }) => posix.join(posix.dirname(dir), "*")))];
  const report = `${folders.length === 1 ? folders[0] : `{${folders.join(",")}}`}/${name}`;
  // Each package is given every file, by its whole path, and runs those that are its own.
  const some = `${before}set -- {files} && ${run} --passWithNoTests "\${@/#/$PWD/}"`;
  return { run: before + run, only: runner === "vitest" || runner === "jest" ? some : undefined, report };
}

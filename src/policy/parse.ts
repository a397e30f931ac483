import { policy as validate } from "../generated/file-validators.js";
import type { Config } from "../generated/types.js";
import { fold } from "../text/plain.js";
import { firstProblem, type Problem, problemInFile } from "../text/problems.js";
import { parseYaml } from "../text/yaml.js";

/** Reads a policy, or throws an error that names the file, the line and the field. */
export function parsePolicy(text: string, file: string): Config {
  const [document, second] = parseYaml(text, file);
  const fail = (line: number, problem: Problem) =>
    problemInFile("bad-policy", file, line, problem, "fix that line; docs/policy.md in the package lists every key");
  if (second) throw fail(second.lineOf([]), { path: [], message: "a policy is one YAML document" });
  if (!document) return {};
  const config = withoutEmptySections(document.value) as Config;
  const problem = bareCommand(config) ?? firstProblem(validate, config) ?? meaningProblems(config).next().value;
  if (problem) throw fail(document.lineOf(problem.path), problem);
  return config;
}

/** `checks:` with every line under it commented out is no mistake. */
const withoutEmptySections = (value: unknown): unknown =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).filter(([, section]) => section !== null))
    : value;

/** `test: npm test` is the likeliest slip, and the schema would say only "must be object". */
function bareCommand(config: Config | null): Problem | undefined {
  const checks = config?.checks;
  if (typeof checks !== "object" || Array.isArray(checks)) return undefined;
  const name = Object.keys(checks).find((each) => typeof checks[each] === "string");
  return name === undefined ? undefined : { path: ["checks", name], message: "must be written { run: COMMAND }" };
}

const leavesTheTree = (path: string) => /^([/\\]|[A-Za-z]:|[./]*$)|(^|[/\\])(\.\.|\.git)([/\\]|$)/.test(path);

/** What a schema cannot say. */
function* meaningProblems(config: Config): Generator<Problem, undefined> {
  const inside = "must be a path inside the repository";
  for (const [name, { report }] of Object.entries(config.checks ?? {})) {
    const path = ["checks", name, "report"];
    if (report && leavesTheTree(report)) yield { path, message: inside };
    else if (report && /^[*?./]+$/.test(report)) yield { path, message: "matches every file; try reports/*.xml" };
  }
  for (const key of ["paths", "lockfiles"] as const) {
    if (config.reuse?.[key].some(leavesTheTree)) yield { path: ["reuse", key], message: inside };
  }
  for (const [name, { checks = [], paths }] of Object.entries(config.classes ?? {})) {
    if (!paths && name !== "default") yield { path: ["classes", name, "paths"], message: "is missing" };
    const missing = checks.find((check) => !Object.hasOwn(config.checks ?? {}, check));
    if (missing) yield { path: ["classes", name, "checks"], message: `names "${missing}", which is not under checks` };
  }
  const names = Object.keys(config.actors ?? {});
  for (const [index, name] of names.entries()) {
    const twin = names.slice(0, index).find((other) => fold(other) === fold(name));
    if (twin) yield { path: ["actors", name], message: `is the same name as "${twin}": case does not matter` };
  }
  for (const [index, pattern] of (config.completion?.patterns ?? []).entries()) {
    try {
      new RegExp(pattern);
    } catch {
      yield { path: ["completion", "patterns", String(index)], message: "is not a valid regular expression" };
    }
  }
  return undefined;
}

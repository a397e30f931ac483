import { badInput } from "../errors.js";
import type { ActorConfig, ClassConfig, Config } from "../generated/types.js";
import { digestOf } from "../records/record.js";
import { fold } from "../text/plain.js";
import { parseDuration } from "../text/time.js";

export const POLICY_DIR = ".loopstate";
export const POLICY_FILE = ".loopstate/config.yaml";
/** The policy under any of its names, as a git pathspec and as a test. */
export const POLICY_PATHSPEC = ":(top,icase,glob).loopstate/config.y*ml";
export const isPolicyFile = (path: string): boolean => /^\.loopstate\/config\.ya?ml$/i.test(path);
export const RECORDS_DIR = ".loopstate/records";
export const SCHEMAS_DIR = ".loopstate/schemas";
/** As a check's `report`: it prints one. */
export const STDOUT = "stdout";

export const DEFAULT_TIMEOUT_MS = 600_000;

/** The closing keywords of GitHub, GitLab and Gitea, before an issue's number or address. */
const CLOSING_KEYWORDS =
  "\\b(clos(e[sd]?|ing)|fix(e[sd]|ing)?|resolv(e[sd]?|ing)|implement(s|ed|ing)?):? +(issues? +)?" +
  "(([\\w.-]+/)*[\\w.-]*#\\d+|GH-\\d+|https?://\\S+/issues/\\d+)";

const TEST_PATHS = [
  "**/{test,tests,__tests__,spec,e2e,testdata,test-data,test_data,fixtures,__fixtures__,__mocks__,__snapshots__}/**",
  "**/*{.test,.test-d,.spec,_test,_spec,-test}.*",
  "**/{test_*.py,test_*.sh,test-*.js,test-*.mjs,conftest.py,test.*,tests.*,*Test.java,*Test.kt,*Tests.cs,*.bats,*.snap}",
];

export interface Check {
  name: string;
  run: string;
  /** The same for some test files, with `{files}` in it. */
  only?: string;
  timeoutMs: number;
  retries: number;
  report?: string;
}

export interface Policy {
  /** The file as written. Rules that own a section, such as `audit`, apply its defaults. */
  config: Config;
  digest: string;
  checks: ReadonlyMap<string, Check>;
  classes: ReadonlyMap<string, ClassConfig>;
  /** By folded name. */
  actors: ReadonlyMap<string, ActorConfig>;
  /** Paths that are never part of the code: record files and declared reports. */
  notCode: string[];
  completionPatterns: string[];
  testPaths: string[];
  sync: { remote: string; ref: string };
  /** The default branch's commit that it was read from. A policy from the work tree has none. */
  commit?: string;
  /** Why it may not be the policy that is meant. No gate opens under it. */
  doubt?: { code: string; message: string; hint: string };
}

/** Which of the files in the policy's directory is the policy, if any. `where` is for messages. */
export function policyAmong(names: readonly string[], where = ""): string | undefined {
  const [file, twin] = names.filter((name) => /^config\.ya?ml$/i.test(name)).sort();
  const path = (name: string) => `${where}${POLICY_DIR}/${name}`;
  if (file && twin)
    throw badInput("bad-policy", `${path(file)} and ${path(twin)} are both policies`, "keep one of them");
  const stray = file ? undefined : names.find((name) => /^(config|policy)(\.(ya?ml|json|toml|txt))*$/i.test(name));
  if (stray) throw badInput("bad-policy", `${path(stray)} is not read as a policy`, `rename it to ${POLICY_FILE}`);
  return file && `${POLICY_DIR}/${file}`;
}

export function policyFrom(config: Config): Policy {
  const checks = Object.entries(config.checks ?? {}).map(
    ([name, { run, only, timeout, retries = 0, report }]): Check => ({
      name,
      run,
      only,
      retries,
      timeoutMs: timeout ? parseDuration(timeout) : DEFAULT_TIMEOUT_MS,
      report: report === "-" ? STDOUT : report?.replace(/^(\.\/)+|\/+$/g, ""),
    }),
  );
  return {
    config,
    digest: digestOf(config),
    checks: new Map(checks.map((check) => [check.name, check])),
    classes: new Map(Object.entries(config.classes ?? {})),
    actors: new Map(Object.entries(config.actors ?? {}).map(([name, actor]) => [fold(name), actor])),
    notCode: [
      ...new Set([
        RECORDS_DIR,
        ...checks.flatMap(({ report }) => (report && report !== STDOUT && !/[*?{]/.test(report) ? report : [])),
      ]),
    ],
    completionPatterns: config.completion?.patterns ?? [CLOSING_KEYWORDS],
    testPaths: config.tests?.paths ?? TEST_PATHS,
    sync: { remote: config.sync?.remote ?? "origin", ref: config.sync?.ref ?? "refs/loop/ledger" },
  };
}

/** Equal for two runs exactly when they are the same test of a tree. */
export const definitionOf = (command: { run: string; report?: string }, setup: string | undefined): string =>
  digestOf({ run: command.run, report: command.report, setup });

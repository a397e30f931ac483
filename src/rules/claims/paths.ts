// What a change's paths say about it.

import picomatch from "picomatch";
import type { Flag, FlagKind } from "../../generated/types.js";
import { isPolicyFile, type Policy, SCHEMAS_DIR } from "../../policy/policy.js";
import { clip, plural } from "../../text/plain.js";
import { DEFAULT_CLASS } from "./classes.js";

/** Outside a group such as `@(js|ts)`, picomatch would read these as a regular expression's, and miss `app/(auth)`. */
const withPlainMarks = (glob: string): string =>
  /[@?*+!]\(/.test(glob) ? glob : glob.replace(/\\.|\[[^\]]*\]|([()|+])/g, (text, mark) => (mark ? `\\${mark}` : text));

/** Globs match from the top of the repository, dot files too. A directory's name matches all that is under it. */
export function matcher(globs: readonly string[]): (path: string) => boolean {
  const expand = (glob: string) => {
    const bare = withPlainMarks(glob.replace(/^\.?\/|\/$/g, ""));
    return /[*?]/.test(bare) ? [bare] : [bare, `${bare}/**`];
  };
  const ignore = globs.filter((glob) => glob.startsWith("!")).flatMap((glob) => expand(glob.slice(1)));
  const matches = picomatch(globs.filter((glob) => !glob.startsWith("!")).flatMap(expand), { dot: true, ignore });
  return (path) => matches(path);
}

export function classesOf(policy: Policy, paths: readonly string[]): string[] {
  const classes = [...policy.classes].map(([name, config]) => ({
    name,
    matches: config.paths ? matcher(config.paths) : () => false,
  }));
  const names = paths.flatMap((path) => {
    const matched = classes.filter(({ matches }) => matches(path)).map(({ name }) => name);
    return matched.length > 0 ? matched : [DEFAULT_CLASS];
  });
  return [...new Set(names)].sort();
}

export const testFilesAmong = (policy: Policy, paths: readonly string[]): string[] =>
  paths.filter(matcher(policy.testPaths));

const CI_PATHS = [
  "{.github,.gitea,.forgejo}/{workflows,actions}/**",
  "{.ci,.circleci,.buildkite,.gitlab/ci}/**",
  "{.gitlab-ci.yml,.travis.yml,Jenkinsfile,azure-pipelines.yml}",
  // CI may install git loop itself from here.
  ".loopstate/git-loop.tgz",
];

const RUNNER_PATHS = [
  "**/{Makefile,GNUmakefile,justfile,tox.ini,pytest.ini,noxfile.py,phpunit.xml*,.mocharc*,.npmrc}",
  "**/{vitest,jest,playwright,karma}.{config,workspace,conf}.*",
];

/** A word of a command that names a program in the repository, rather than its data. */
const SCRIPT_WORD = /^\.\/|^(scripts?|bin|tools)\/|\.(sh|bash|[cm]?[jt]s|py|rb|pl)$/;

export const flag = (kind: FlagKind, message: string, names: readonly string[]): Flag => ({
  kind,
  message,
  names: names.slice(0, 50).map((name) => clip(name, 200)),
});

/** Edits to what judges the change. `scripts` are the manifests whose scripts it edits. */
export function pathFlags(policy: Policy, paths: readonly string[], scripts: readonly string[]): Flag[] {
  const commands = [policy.config.setup ?? "", ...[...policy.checks.values()].map(({ run }) => run)];
  const words = commands.flatMap((run) => run.split(/[\s"'=;&|()<>]+/));
  const named = new Set(words.filter((word) => SCRIPT_WORD.test(word)).map((word) => word.replace(/^\.\//, "")));
  const tests = new Set(testFilesAmong(policy, paths));
  const isRunner = matcher(RUNNER_PATHS);
  const runners = paths.filter(
    (path) => scripts.includes(path) || isRunner(path) || (named.has(path) && !tests.has(path)),
  );
  const groups: [FlagKind, string, string[]][] = [
    ["tests-edited", "test file", [...tests]],
    ["scripts-edited", "test script", runners],
    ["ci-edited", "CI file", paths.filter(matcher(CI_PATHS))],
    ["policy-edited", "policy file", paths.filter((path) => isPolicyFile(path) || path.startsWith(`${SCHEMAS_DIR}/`))],
  ];
  return groups
    .filter(([, , names]) => names.length > 0)
    .map(([kind, noun, names]) => flag(kind, `${plural(names.length, noun)} edited`, names));
}

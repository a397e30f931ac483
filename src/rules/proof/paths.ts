// What a change's paths say about it.

import picomatch from "picomatch";
import type { Flag, FlagKind } from "../../generated/types.js";
import { isPolicyFile, type Policy, SCHEMAS_DIR } from "../../policy/policy.js";
import { clip, plural } from "../../text/plain.js";
import { DEFAULT_CLASS } from "../claims/classes.js";
import { scriptsBehind } from "./checks.js";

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

export function classifier(policy: Policy): (path: string) => string[] {
  const classes = [...policy.classes].flatMap(([name, { paths }]) =>
    paths ? [{ name, matches: matcher(paths) }] : [],
  );
  return (path) => {
    const matched = classes.filter(({ matches }) => matches(path)).map(({ name }) => name);
    return matched.length > 0 ? matched : [DEFAULT_CLASS];
  };
}

export const classesOf = (policy: Policy, paths: readonly string[]): string[] =>
  [...new Set(paths.flatMap(classifier(policy)))].sort();

export const testFilesAmong = (policy: Policy, paths: readonly string[]): string[] =>
  paths.filter(matcher(policy.testPaths));

const CI_PATHS = [
  "{.github,.gitea,.forgejo}/{workflows,actions}/**",
  "{.ci,.circleci,.buildkite,.gitlab/ci}/**",
  "{.gitlab-ci.yml,.travis.yml,Jenkinsfile,azure-pipelines.yml}",
  // CI may install git loop itself from here.
  ".loopstate/git-loop.tgz",
];

export const RUNNER_PATHS = [
  "**/{Makefile,GNUmakefile,justfile,tox.ini,pytest.ini,.pytest.ini,pytest.toml,noxfile.py,phpunit.xml*,.mocharc*,.taprc,.rspec,.npmrc}",
  "**/{vitest,vite,jest,ava,playwright,karma}.{config,workspace,conf,setup}.*",
  "**/{.config/nextest.toml,.cargo/config.toml}",
];

export const flag = (kind: FlagKind, message: string, names: readonly string[]): Flag => ({
  kind,
  message,
  names: names.slice(0, 50).map((name) => clip(name, 200)),
});

/** Edits to what judges the change. */
export function pathFlags(policy: Policy, paths: readonly string[], tests: string[], scripts: string[]): Flag[] {
  // Those of linters too, which no proof needs.
  const named = scriptsBehind(
    [...policy.checks.values()].map(({ run }) => run),
    () => undefined,
  );
  const isTest = new Set(tests);
  const groups: [FlagKind, string, string[]][] = [
    ["tests-edited", "test file", tests],
    [
      "scripts-edited",
      "test script",
      [...new Set([...scripts, ...paths.filter((path) => named.has(path) && !isTest.has(path))])].sort(),
    ],
    ["ci-edited", "CI file", paths.filter(matcher(CI_PATHS))],
    ["policy-edited", "policy file", paths.filter((path) => isPolicyFile(path) || path.startsWith(`${SCHEMAS_DIR}/`))],
  ];
  return groups
    .filter(([, , names]) => names.length > 0)
    .map(([kind, noun, names]) => flag(kind, `${plural(names.length, noun)} edited`, names));
}

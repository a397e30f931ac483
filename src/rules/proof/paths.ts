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

const CI_PATHS = [
  "{.github,.gitea,.forgejo}/{workflows,actions}/**",
  "{.ci,.circleci,.buildkite,.gitlab/ci}/**",
  "{.gitlab-ci.yml,.travis.yml,Jenkinsfile,azure-pipelines.yml}",
  // CI may install git loop itself from here.
  ".loopstate/git-loop.tgz",
];

const SETTINGS = [
  "{Makefile,GNUmakefile,justfile,tox.ini,pytest.ini,.pytest.ini,pytest.toml,noxfile.py,phpunit.xml*,.mocharc*,.taprc,.rspec,.npmrc}",
  "{vitest,vite,jest,ava,playwright,karma}.{config,workspace,conf,setup}.*",
  "{.config/nextest.toml,.cargo/config.toml,.nycrc*,.c8rc*,.coveragerc}",
  "{tsconfig*.json,jsconfig.json,.eslintrc*,.eslintignore,.prettierrc*,.prettierignore,.stylelintrc*,.oxlintrc.json,biome.json*}",
  "{eslint,prettier,stylelint,xo,knip}.config.*",
  "{.flake8,.pylintrc,pylintrc,mypy.ini,.mypy.ini,ruff.toml,.ruff.toml,pyrightconfig.json,.golangci.*,staticcheck.conf}",
  "{clippy.toml,.clippy.toml,rustfmt.toml,.rustfmt.toml,.rubocop*.yml,.clang-tidy,.clang-format,.shellcheckrc,checkstyle*.xml,phpstan.neon*}",
].map((names) => `**/${names}`);

/** Globs are compiled when they are first matched, which most commands never do. */
function lazily(globs: readonly string[]): (path: string) => boolean {
  let matches: ((path: string) => boolean) | undefined;
  return (path) => {
    matches ??= matcher(globs);
    return matches(path);
  };
}

/** The settings of a test runner, a linter or a type checker. */
export const isSetting = lazily(SETTINGS);

const isCi = lazily(CI_PATHS);

/** A workflow that is named `test.yml` is no test. A check may well run tests that are kept beside CI's files. */
export function testMatcher(policy: Policy): (path: string) => boolean {
  const matches = matcher(policy.testPaths);
  return (path) => matches(path) && !(/\.ya?ml$/.test(path) && isCi(path));
}

const PROSE =
  /\.(md|markdown|mdx|rst|adoc)$|(^|\/)(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGELOG|CHANGES|HISTORY|NEWS)(\.txt)?$|^docs?\/.*\.(txt|png|jpe?g|gif|svg|pdf)$/i;

export const isProse = (path: string): boolean => PROSE.test(path);

const MANIFEST =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|(yarn|bun|deno|Cargo|Gemfile|Pipfile|poetry|pdm|uv|composer|mix|pubspec|flake)\.lockb?|go\.(mod|sum|work(\.sum)?)|Cargo\.toml|pyproject\.toml|setup\.(cfg|py)|Pipfile|(requirements|constraints)[\w.-]*\.(txt|in)|Gemfile|[\w-]+\.(gemspec|csproj)|composer\.json|pom\.xml|(build|settings)\.gradle(\.kts)?|gradle\.lockfile|libs\.versions\.toml|CMakeLists\.txt|meson\.build|pubspec\.yaml)$/;

/** What says how the project is built, and with which versions of its dependencies. */
export const isManifest = (path: string): boolean => MANIFEST.test(path);

const UPKEEP =
  /(^|\/)\.(git(ignore|attributes)|(npm|docker)ignore|editorconfig|mailmap|bumpversion\.cfg|pre-commit-config\.yaml)$|^(\.(github|vscode|idea|loopstate)\/|renovate\.json)/;

/** Files about the repository itself, which neither the product nor a check reads. */
export const isUpkeep = (path: string): boolean => UPKEEP.test(path) || (/\.ya?ml$/.test(path) && isCi(path));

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
    ["ci-edited", "CI file", paths.filter(isCi)],
    ["policy-edited", "policy file", paths.filter((path) => isPolicyFile(path) || path.startsWith(`${SCHEMAS_DIR}/`))],
  ];
  return groups
    .filter(([, , names]) => names.length > 0)
    .map(([kind, noun, names]) => flag(kind, `${plural(names.length, noun)} edited`, names));
}

// What each changed path is to a proof: code, a test, a test script, or none of those.

import { describeObjects, readObjects } from "../git/objects.js";
import { remembered } from "../git/remembered.js";
import type { GitContext } from "../git/run.js";
import type { Policy } from "../policy/policy.js";
import { commandOfCheck } from "../rules/commands.js";
import { runsTests, scriptsBehind } from "../rules/proof/checks.js";
import { classifier, isProse, isSetting, testMatcher } from "../rules/proof/paths.js";
import { mixedKindOf } from "../rules/proof/test-parts.js";

export interface Roles {
  code: string[];
  /** Whole files that decide what a check runs and expects. */
  tests: string[];
  /** With the settings of runners, linters and type checkers. */
  scripts: string[];
  /** Files that hold both code and tests, and whose tests changed. */
  parts: string[];
  /** Prose, and the paths of classes that need no test. */
  other: string[];
  /** Of `tests` and `parts`. */
  added: string[];
  deleted: string[];
}

const MAX_TEXT_BYTES = 1024 * 1024;

/** The text of each of these files that a tree has. */
export const textsAt = (repo: GitContext, tree: string, paths: readonly string[]): Map<string, string> =>
  textsIn(repo, [tree], paths)[0] ?? new Map();

/** The same for several trees, at the cost of one. */
export function textsIn(repo: GitContext, trees: string[], paths: readonly string[]): Map<string, string>[] {
  const named = paths.filter((path) => !path.includes("\n"));
  const wanted = trees.flatMap((tree, side) => named.map((path) => ({ name: `${tree}:${path}`, side, path })));
  const infos = describeObjects(
    repo,
    wanted.map(({ name }) => name),
  );
  const found = wanted.flatMap((file, at) => {
    const info = infos[at];
    return info?.type === "blob" && info.size <= MAX_TEXT_BYTES ? [{ ...file, ...info }] : [];
  });
  const contents = readObjects(repo, found);
  const texts = trees.map(() => new Map<string, string>());
  for (const { side, path } of found) texts[side]?.set(path, String(contents.next().value));
  return texts;
}

export function rolesOf(repo: GitContext, policy: Policy, from: string, to: string, paths: readonly string[]): Roles {
  const tests = new Set(paths.filter(testMatcher(policy)));
  const rest = paths.filter((path) => !tests.has(path));
  const commands = [
    policy.config.setup ?? "",
    ...[...policy.checks.values()]
      .map(commandOfCheck)
      .filter((command) => runsTests(policy, command))
      .map(({ run }) => run),
  ];
  // The base says which scripts there are, or a change could call its code a script.
  const scripts = () => scriptsBehind(commands, (path) => textsAt(repo, from, [path]).get(path));
  const called = rest.length > 0 ? remembered(repo, [from], ["scripts", commands], scripts) : new Set();
  const isExempt = exemptPaths(policy);
  const mixed = rest.filter(mixedKindOf);
  const [before, after] = textsIn(repo, [from, to], mixed);

  const roles: Roles = { code: [], tests: [...tests], scripts: [], parts: [], other: [], added: [], deleted: [] };
  for (const path of rest) {
    const [was, is] = [before, after].map((texts) => mixedKindOf(path)?.split(texts?.get(path) ?? ""));
    if (was?.tests !== is?.tests) roles.parts.push(path);
    if (was?.tests !== is?.tests && was?.code === is?.code) continue;
    if (!was && (isSetting(path) || called.has(path))) roles.scripts.push(path);
    else (isProse(path) || isExempt(path) ? roles.other : roles.code).push(path);
  }
  const testing = [...roles.tests, ...roles.parts.filter((path) => path.endsWith(".rs"))].filter(
    (path) => !path.includes("\n"),
  );
  const lacking = (tree: string) => {
    const held = describeObjects(
      repo,
      testing.map((path) => `${tree}:${path}`),
    );
    return testing.filter((_, at) => !held[at]);
  };
  return { ...roles, added: lacking(from), deleted: lacking(to) };
}

/** Where a path has several classes, the strictest wins. */
function exemptPaths(policy: Policy): (path: string) => boolean {
  if (![...policy.classes.values()].some(({ requireProof }) => requireProof === false)) return () => false;
  const classesOfPath = classifier(policy);
  return (path) => classesOfPath(path).every((name) => policy.classes.get(name)?.requireProof === false);
}

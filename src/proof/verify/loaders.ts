// Who loads a file: the product, or only what judges it.

import { posix } from "node:path";
import { textsAt } from "../../change/roles.js";
import type { Repo } from "../../git/repo.js";
import { askGit, splitLines } from "../../git/run.js";
import type { Policy } from "../../policy/policy.js";
import {
  isSource,
  loads,
  type Mention,
  namesOf,
  type Suspect,
  servesTests,
  suspectOf,
} from "../../rules/proof/judges.js";
import { isManifest, isProse, isSetting, isUpkeep, testMatcher } from "../../rules/proof/paths.js";
import { mixedKindOf } from "../../rules/proof/test-parts.js";

const MOST_SOUGHT = 200;

interface Loaded {
  tests: string[];
  others: Mention[];
}

/** For each path, the test files of a tree that load it, and the lines of other files that do. */
export function loadersAt(repo: Repo, policy: Policy, tree: string, paths: readonly string[]): Map<string, Loaded> {
  const names = [...new Set(paths.flatMap(namesOf))].filter((name) => !name.includes("\n"));
  if (names.length === 0) return new Map();
  const options = "-I -z -F -w --no-color --no-line-number --no-column --no-textconv --full-name".split(" ");
  const found = askGit(repo, ["grep", ...options, "--no-recurse-submodules", "-f", "-", tree, "--", ":(top)"], {
    input: names.join("\n"),
    env: { GIT_LITERAL_PATHSPECS: undefined },
  });
  const mentions = splitLines(found ?? "").flatMap((row): Mention[] => {
    const [where = "", line = ""] = row.split("\0");
    const path = where.slice(tree.length + 1);
    // A very long line is minified, or is data.
    return line.length < 1000 && !isProse(path) && !isUpkeep(path) ? [{ path, line }] : [];
  });
  const isTest = testMatcher(policy);
  return new Map(
    paths.map((path) => {
      const sought = namesOf(path);
      const loading = mentions.filter((each) => sought.some((name) => each.line.includes(name)) && loads(each, path));
      const tests = [...new Set(loading.map((each) => each.path).filter((each) => isTest(each) && isSource(each)))];
      return [path, { tests, others: loading.filter((each) => !isTest(each.path)) }];
    }),
  );
}

/** Those of the changed paths that the base has, and that its product does not load. The change has no say in that. */
export function suspectsAt(repo: Repo, policy: Policy, tree: string, changed: readonly string[]): Suspect[] {
  const possible = changed.filter((path) => !isManifest(path) && !isUpkeep(path));
  const own = textsAt(repo, tree, possible);
  const paths = [...own.keys()].slice(0, MOST_SOUGHT);
  const loaded = loadersAt(repo, policy, tree, paths);
  const loaders = [...new Set([...loaded.values()].flatMap(({ others }) => others.map(({ path }) => path)))];
  const texts = textsAt(repo, tree, loaders.slice(0, MOST_SOUGHT));
  const commands = [...policy.checks.values()].map(({ run }): Mention => ({ path: "a check", line: run }));

  const isProduct = ({ path, line }: Mention, of: string): boolean => {
    if (!isManifest(path)) return isSource(path) && !isSetting(path) && !servesTests(path, texts.get(path));
    // A manifest names the product's entry points, and also what its scripts run.
    const { tests = "" } = mixedKindOf(path)?.split(texts.get(path) ?? "") ?? {};
    return isSource(of) && !tests.includes(/: *"(.*)",?\s*$/.exec(line)?.[1] ?? line.trim());
  };
  return paths.flatMap((path) => {
    const { tests = [], others = [] } = loaded.get(path) ?? {};
    const product = others.filter((each) => isProduct(each, path));
    const judges = [
      ...others.filter((each) => !product.includes(each)),
      ...commands.filter((each) => loads(each, path)),
    ];
    const named = (mentions: Mention[]) => [...new Set(mentions.map((each) => each.path))];
    const uses = paths.filter((used) => loaded.get(used)?.others.some((each) => each.path === path));
    const loadedBy = { product: named(product), judges: [...tests, ...named(judges)], uses };
    return suspectOf(path, own.get(path) ?? "", loadedBy, isProse(path)) ?? [];
  });
}

/** Prose that lies among the sources and that one of them reads, such as a template or a prompt, is part of the product. */
export function proseLoadedAt(repo: Repo, policy: Policy, tree: string, changed: readonly string[]): string[] {
  const inside = changed.filter((path) => isProse(path) && /^(?!docs?\/).*\/(?!README|CHANGE)[^/]*$/i.test(path));
  const isRead = ({ path, line }: Mention, prose: string) =>
    isSource(path) && !servesTests(path) && line.includes(posix.basename(prose));
  return [...loadersAt(repo, policy, tree, inside.slice(0, MOST_SOUGHT))].flatMap(([prose, { others }]) =>
    others.some((each) => isRead(each, prose)) ? prose : [],
  );
}

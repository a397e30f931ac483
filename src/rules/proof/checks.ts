// Which commands run tests, and which scripts decide what they run.
import { posix } from "node:path";
import type { Check, Policy } from "../../policy/policy.js";
import { isObject } from "../../records/validate.js";
import type { Command } from "../commands.js";
import { manifestIn } from "./test-parts.js";

const RUNNER =
  /\b(vitest|jest|mocha|tape|tap|ava|uvu|jasmine|karma|playwright|pytest|unittest|tox|nox|rspec|phpunit|ctest|bats|prove|nextest|gotestsum)\b|(^|[\s:/_.-])(tests?|specs?)\b/;
const NOT_A_RUNNER =
  /\b(\w*lint\w*|format|fmt|gofmt|prettier|biome|ruff|flake8|black|isort|clippy|vet|shellcheck|rubocop|tsc|mypy|pyright|type-?check|types|style|audit|docs?|spell\w*|knip)\b/;
const BUILDS = /\b(build|compile)\b/;
/** A command that starts a runner, rather than one that only has "test" among its arguments. */
const CALLS_RUNNER =
  /\b(vitest|jest|mocha|pytest|unittest|rspec|phpunit|ctest|bats|nextest)\b|\b(npm|pnpm|yarn|bun|deno|go|cargo|make|just|rake|mix|dotnet)( run)? test\b|\bnode .*--test\b|\b(gradlew?|mvnw?) .*\b(build|check|test|verify|package|install)\b/;

/** The command says more than the name. One that nothing is known of is taken to, or an edit could hide a break. */
export function runsTests(policy: Policy, { check, run, report }: Command): boolean {
  // A claimant can write any command, and one that greps for the change also fails on the old code.
  if (check === undefined)
    return (
      !/[;&|`$\n]|^\s*(!|\[|test|[ef]?grep|rg|cat|ls|git|diff|cmp|stat|find|wc)(\s|$)| -[cep] /.test(run) &&
      RUNNER.test(run)
    );
  const guess = (each: Pick<Check, "name" | "run" | "report">): boolean | undefined => {
    const said = policy.config.checks?.[each.name]?.tests;
    const name = each.name.toLowerCase();
    if (said !== undefined) return said;
    if (each.report !== undefined || CALLS_RUNNER.test(each.run) || RUNNER.test(name)) return true;
    if (NOT_A_RUNNER.test(name)) return false;
    if (RUNNER.test(each.run)) return true;
    return NOT_A_RUNNER.test(each.run) ? false : BUILDS.test(each.run) ? undefined : true;
  };
  // A build often runs the tests too, and is taken to where no other check does.
  return guess({ name: check, run, report }) ?? ![...policy.checks.values()].some(guess);
}

const wordsOf = (command: string): string[] => command.split(/[\s"'`=;&|()<>,]+/).filter(Boolean);
const asPath = (word: string): string => word.replace(/^(\$\{?\w+\}?\/|\.\/)+/, "");

/** A word of a command that names a program in the repository, rather than its data. */
const SCRIPT_WORD = /^\.\/|^(scripts?|bin|tools)\/|\.(sh|bash|[cm]?[jt]s|py|rb|pl)$/;
/** A test script also calls the program that it tests. That is code, and going back to the base's would prove nothing. */
const SERVES_TESTS =
  /^(scripts?|tools|\.?ci|hack|dev|make|mk)\/|(^|[/._-])(run[_-]?)?(tests?|checks?|ci|specs?|runner|setup)([/._-]|$)/i;
const MOST_READ = 100;

/** The scripts that these commands name, and those that they call in turn. `read` gives a file's text. */
export function scriptsBehind(commands: readonly string[], read: (path: string) => string | undefined): Set<string> {
  const scripts = new Set(
    commands
      .flatMap(wordsOf)
      .filter((word) => SCRIPT_WORD.test(word))
      .map(asPath),
  );
  const npmScripts = manifestIn(read("package.json") ?? "")?.scripts;
  const texts = [...commands];
  const seen = new Set<string>();
  const follow = (name: string, text: () => unknown) => {
    const found = seen.size < MOST_READ && seen.size < seen.add(name).size ? text() : undefined;
    if (typeof found === "string") texts.push(found);
  };
  const followFile = (path: string) =>
    // Imports and includes are relative to the file.
    follow(path, () =>
      read(path)?.replace(/(?<=["' ])\.\.?\/[\w./-]+/g, (near) => `${near} ${posix.join(posix.dirname(path), near)}`),
    );
  for (const path of scripts) followFile(path);
  for (const text of texts) {
    const words = wordsOf(text);
    if (words.includes("make")) for (const file of ["Makefile", "GNUmakefile"]) followFile(file);
    const callsNpm =
      isObject(npmScripts) && words.some((word) => /^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$/.test(word));
    for (const word of words) {
      if (callsNpm)
        for (const name of [word, `pre${word}`, `post${word}`])
          if (Object.hasOwn(npmScripts, name)) follow(`npm ${name}`, () => npmScripts[name]);
      const path = asPath(word);
      if (
        !/[./]/.test(word) ||
        !SERVES_TESTS.test(path) ||
        !/^[\w.][\w./-]*\w$/.test(path) ||
        /^(src|lib|\.\.)\//.test(path)
      )
        continue;
      for (const each of /\.\w+$/.test(path) ? [path] : [path, `${path}.js`]) {
        scripts.add(each);
        followFile(each);
      }
    }
  }
  return scripts;
}

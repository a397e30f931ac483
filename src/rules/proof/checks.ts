// Which commands run tests, and which scripts decide what they run.
import { posix } from "node:path";
import type { Policy } from "../../policy/policy.js";
import { isObject } from "../../records/validate.js";
import type { Command } from "../commands.js";
import { manifestIn } from "./test-parts.js";

const RUNNER =
  /\b(vitest|jest|mocha|tape|tap|ava|uvu|jasmine|karma|playwright|pytest|unittest|tox|nox|rspec|phpunit|ctest|bats|prove|nextest|gotestsum)\b|(^|[\s:/_.-])(tests?|specs?)\b/;
const NOT_A_RUNNER =
  /\b(\w*lint\w*|format|fmt|gofmt|prettier|biome|ruff|flake8|black|isort|clippy|vet|shellcheck|rubocop|tsc|mypy|pyright|type-?check|types|style|build|compile|audit|docs?|spell\w*|knip)\b/;

/** A command that nothing is known of is taken to, since skipping it would let an edit hide a break. */
export function runsTests(policy: Policy, { check, run, report }: Command): boolean {
  // A claimant can write any command, and one that greps for the change also fails on the old code.
  if (check === undefined)
    return (
      !/[;&|`$\n]|^\s*(!|\[|test|[ef]?grep|rg|cat|ls|git|diff|cmp|stat|find|wc)(\s|$)| -[cep] /.test(run) &&
      RUNNER.test(run)
    );
  const said = policy.config.checks?.[check]?.tests;
  if (said !== undefined) return said;
  if (NOT_A_RUNNER.test(check.toLowerCase()) && !RUNNER.test(check.toLowerCase())) return false;
  return report !== undefined || RUNNER.test(`${check} ${run}`) || !NOT_A_RUNNER.test(run);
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

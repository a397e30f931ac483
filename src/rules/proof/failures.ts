// What a failed run shows. Any test that calls something new fails on the old code, whether or not it looks at the result.

import type { Attempt, TestCase } from "../../generated/types.js";

/** `failed`: a test found a wrong result. `crashed`: the code threw. `silent`: something did not load, build or exist. */
export type Reaction = "passed" | "failed" | "crashed" | "silent";

const ABSENT =
  /is not a (function|constructor)|is not defined|(?<!'NoneType' object )has no attribute|\b(Name|Import|ModuleNotFound|Syntax|Indentation|NoMethod|NoSuchMethod|NoClassDefFound)Error|cannot import name|Cannot find (module|package)|ERR_MODULE_NOT_FOUND|does not provide an export|Failed to (load|resolve)|uninitialized constant|unexpected keyword argument|positional arguments? but|No such file or directory|ENOENT|not found$/m;
const NOT_BUILT =
  /error(\[E\d+\]|: could not compile)|\[(build|setup) failed\]|error TS\d+|: (fatal )?error: |COMPILATION ERROR|✖ \d+ problems?|Code style issues|undefined reference/;
const THROWN =
  /\b(?!Assertion)[A-Z]\w*(Error|Exception)\b|^\s*Error: (?!expect)|Cannot (read|set) propert|is not iterable|Maximum call stack|^\s*panic: |index out of (bounds|range)|attempt to \w+ with overflow|called `\w+::unwrap/m;
const ASSERTED = /Assertion(Failed)?Error|ERR_ASSERTION|^\s*(assert|expect)|DID NOT RAISE/im;

const reactionTo = (message: string): Reaction =>
  ABSENT.test(message) ? "silent" : THROWN.test(message) && !ASSERTED.test(message) ? "crashed" : "failed";

export interface Reacted {
  reaction: Reaction;
  /** The tests that reacted so, where a report names them. */
  names: string[];
}

/** The strongest reaction among the tests that `counts`. `output` speaks only where no report does. */
export function reactionOf(
  { attempt, cases }: { attempt: Attempt; cases?: TestCase[] },
  {
    hasReport,
    output,
    counts = () => true,
  }: { hasReport: boolean; output: string; counts?: (name: string) => boolean },
): Reacted {
  if (attempt.result !== "fail") return { reaction: attempt.result === "pass" ? "passed" : "silent", names: [] };
  if (!cases) {
    const reaction = NOT_BUILT.test(output) ? "silent" : reactionTo(output);
    // A runner that wrote no report, and names no test, did not get as far as one.
    return {
      reaction: reaction === "failed" && hasReport && !/^\s*not ok/m.test(output) ? "silent" : reaction,
      names: [],
    };
  }
  const failing = cases.filter(({ name, outcome }) => outcome === "failed" && counts(name));
  for (const reaction of ["failed", "crashed"] as const) {
    const names = failing.filter(({ message = "" }) => reactionTo(message) === reaction).map(({ name }) => name);
    if (names.length > 0) return { reaction, names };
  }
  return { reaction: "silent", names: [] };
}

/** Whether a report's name for a test is written in some test code. Runners add suites, classes and parameters to it. */
export function isNamedIn(text: string, name: string): boolean {
  const bare = (part: string) =>
    (/^Test\w*\//.test(part)
      ? part.split("/")[0]
      : part
          .replace(/\[.*\]$/, "")
          .split("::")
          .at(-1)) ?? "";
  const parts = name.split(" > ");
  // Go puts the package's path first, and that is in every file that imports it.
  return parts.some(
    (part, at) => (at === parts.length - 1 || !part.includes("/")) && bare(part) && text.includes(bare(part)),
  );
}

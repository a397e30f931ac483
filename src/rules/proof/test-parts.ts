// Some files hold both code and what tests it: Rust sources, package.json, and the project files of Python and Rust.

import { canonical } from "../../records/record.js";
import { isObject } from "../../records/validate.js";

interface Mixed {
  /** For comparing only. */
  split(text: string): { code: string; tests: string };
  /** `code`, with the tests that `tests` has in place of its own. */
  join(code: string, tests: string): string;
}

function inBlocks(block: RegExp): Mixed {
  const blocksOf = (text: string) => text.match(block) ?? [];
  return {
    split: (text) => ({
      code: text
        .replace(block, "")
        .replace(/\n\s*\n/g, "\n")
        .trim(),
      tests: blocksOf(text).join("").trim(),
    }),
    join(code, tests) {
      const blocks = blocksOf(tests).map((text) => (text.endsWith("\n") ? text : `${text}\n`));
      const kept = code.replace(block, () => blocks.shift() ?? "");
      return [kept, ...blocks].join("\n");
    },
  };
}

/** As rustfmt lays it out: an item at the margin ends with a brace at the margin. */
const RUST_TESTS =
  /^#\[(?:test\]|cfg\((?:all\()?test\b).*\r?\n(?:(?:#\[|\/\/).*\r?\n)*[\w ()]*\b(?:mod|fn) .*(?:[;}]|\{\r?\n[\s\S]*?^\})[ \t]*(?:\r?\n|$)/gm;
/** The sections, of a TOML or an INI file, that hold the settings of test runners, linters and type checkers. */
const TOOL_SETTINGS =
  /^\[\[?(?:tool[.:]|workspace\.)?(?:pytest|tox|coverage|mypy|pyright|ruff|pylint|flake8|pycodestyle|black|isort|lints)\b[^\]\n]*\].*\r?\n(?:(?!\[[\w"]).*\r?\n|(?!\[[\w"]).+$)*/gm;

const MANIFEST_KEYS = [
  "scripts",
  "jest",
  "mocha",
  "ava",
  "tap",
  "nyc",
  "c8",
  "eslintConfig",
  "eslintIgnore",
  "prettier",
  "xo",
];

/** One that is not JSON counts as code. */
export function manifestIn(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text || "{}");
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

const entriesOf = (text: string, ofTests: boolean) =>
  Object.entries(manifestIn(text) ?? {}).filter(([key]) => MANIFEST_KEYS.includes(key) === ofTests);

const manifest: Mixed = {
  split: (text) => ({
    code: manifestIn(text) ? canonical(Object.fromEntries(entriesOf(text, false))) : text,
    tests: canonical(Object.fromEntries(entriesOf(text, true))),
  }),
  join(code, tests) {
    const own = manifestIn(code);
    if (!own || !manifestIn(tests)) return code;
    // A linter may check the order of the keys, and the indentation.
    const joined = {
      ...own,
      ...Object.fromEntries([...MANIFEST_KEYS.map((key) => [key, undefined]), ...entriesOf(tests, true)]),
    };
    return `${JSON.stringify(joined, null, /^[ \t]+/m.exec(code)?.[0])}\n`;
  },
};

export function mixedKindOf(path: string): Mixed | undefined {
  if (path.endsWith(".rs")) return inBlocks(RUST_TESTS);
  if (/(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml)$/.test(path)) return inBlocks(TOOL_SETTINGS);
  return /(^|\/)package\.json$/.test(path) ? manifest : undefined;
}

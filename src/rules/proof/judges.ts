// Which changed files may judge the change, though no name says so: helpers and expected output, wherever they are kept.

import { posix } from "node:path";
import { languageOf } from "../syntax/tree.js";

/** A line, in another file, that has a file's name in it. */
export interface Mention {
  path: string;
  line: string;
}

const OTHER_SOURCE = /\.(kt|scala|cs|swift|dart|php|pl|pm|lua|exs?|vue|svelte|zig|hs|ml|clj|m)$/;
/** In these, files are built together and need not name one another. */
const BUILT_TOGETHER = /\.(go|java|kt|scala|cs|swift|c|cc|cpp|cxx|m|exs?)$/;
const ENTRY = /^((src|lib)\/)?(index|main|lib)\.\w+$|(^|\/)(__init__|__main__)\.py$|(^|\/)src\/(lib|main)\.rs$/;
const SUPPORT_NAME =
  /(?<![a-z])(test|spec|mock|fake|stub|fixture|golden|expect|assert|baseline)(s|ed|ing|ions?|ations?|util\w*|help\w*)?(?![a-z])|(^|\/)(support|helpers?)\//i;
const USES_TESTING =
  /\b(require|import|from|use|include)\b.*\b(assert|chai|node:test|vitest|jest|pytest|unittest|junit|minitest|rspec)\b|^\s*(import )?"testing"$/m;
const COMMENT = /^\s*(\/\/(?!go:)|\/?\*|#(?!\s*include|\[)|--)/;

export const isSource = (path: string): boolean => languageOf(path) !== undefined || OTHER_SOURCE.test(path);

const withoutExtension = (path: string): string => path.replace(/(?<=[^/.])\.\w+$/, "");

/** The name that a module is imported by. */
const moduleOf = (path: string): string => withoutExtension(path).replace(/\/(index|__init__|mod)$/, "");

/** The words to search for, to find the lines that may load a file. */
export const namesOf = (path: string): string[] =>
  [moduleOf(path), ...(isSource(path) ? [] : [posix.dirname(path)])]
    .map((each) => posix.basename(each))
    .filter((name) => name !== ".");

/** Whether this line imports or reads the file. Data may also be read by its folder's name. */
export function loads({ path: from, line }: Mention, path: string): boolean {
  if (from === path || COMMENT.test(line)) return false;
  const targets = [path, moduleOf(path), withoutExtension(path)];
  const folder = isSource(path) ? undefined : posix.dirname(path);
  const isPathTo = (word: string): boolean => {
    const near = posix.join(posix.dirname(from), word);
    const bare = word.replace(/^(\.{0,2}\/|[@~]\/)+/, "");
    const endsIn = (whole: string | undefined, end: string) => `/${whole}`.endsWith(`/${end}`);
    const isFolder = bare.endsWith("/") || /join|resolve|[dD]ir|Path|glob|embed/.test(line);
    if (folder && isFolder && endsIn(folder, bare.replace(/\/$/, ""))) return true;
    if (!/[./]/.test(word)) return false;
    // TypeScript imports a file by the name of what it compiles to.
    if (targets.includes(near) || near.replace(/js(x?)$/, "ts$1") === path) return true;
    // A relative import starts at the file that has it. Any other path may start anywhere.
    const isImport = word.startsWith(".") && isSource(path) && languageOf(path) !== "bash";
    return !isImport && targets.some((target) => endsIn(target, bare));
  };
  const imported =
    /^\s*(from|import|(pub(\(\w+\))? )?(use|mod)|require\w*)\b/.test(line) && /\.(py|rs|rb|php|lua|pm)$/.test(path);
  const quotesPaths = isSource(from) && languageOf(from) !== "bash" && !line.includes("go:embed");
  const words =
    (quotesPaths ? (line.match(/"[^"]*"|'[^']*'|`[^`]*`/g) ?? []).join(" ") : line).match(/[\w@~./-]+/g) ?? [];
  return words.some(isPathTo) || (imported && line.split(/\W+/).includes(posix.basename(moduleOf(path))));
}

/** Whether a source file is written to serve tests. */
export const servesTests = (path: string, text = ""): boolean => SUPPORT_NAME.test(path) || USES_TESTING.test(text);

/** A changed file that the product's own code does not load. */
export interface Suspect {
  path: string;
  /** It is data, or it serves tests. Otherwise it is more likely a module that only the product's users load. */
  isLikely: boolean;
  /** The tests, scripts and helpers that load it. */
  readers: string[];
}

export interface Loaders {
  product: string[];
  judges: string[];
  /** The changed files that it loads itself. */
  uses: string[];
}

/** Undefined for a file that is the product's, or that nothing which judges could load. */
export function suspectOf(
  path: string,
  text: string,
  { product, judges, uses }: Loaders,
  isProse: boolean,
): Suspect | undefined {
  const isLikely = !isSource(path) || servesTests(path, text);
  if (product.length > 0 || ENTRY.test(path)) return undefined;
  // A module at the product's edge is loaded only by tests too. Its old version need not work with its new neighbours.
  const rootOf = (each: string) => /^[^/]*\//.exec(each)?.[0] ?? "";
  if (!isLikely && uses.some((used) => /^(src|lib)\//.test(path) || rootOf(used) === rootOf(path))) return undefined;
  // A runner or a linter may find data by a convention of its own. Source and prose have to be named.
  const isReachable = BUILT_TOGETHER.test(path) ? isLikely : judges.length > 0 || !(isSource(path) || isProse);
  return isReachable ? { path, isLikely, readers: judges } : undefined;
}

const MOST_GROUPS = 5;

/**
 * Each group is put back in a run of its own: put back together, a judge and the code that it would catch agree again.
 * Data goes by its folder.
 */
export function groupsOf(suspects: readonly Suspect[]): Suspect[][] {
  const groups = new Map<string, Suspect[]>();
  for (const suspect of suspects.toSorted((a, b) => Number(b.isLikely) - Number(a.isLikely))) {
    const own = isSource(suspect.path) || suspects.length <= MOST_GROUPS ? suspect.path : posix.dirname(suspect.path);
    const key = groups.has(own) || groups.size < MOST_GROUPS ? own : `the rest, ${suspect.isLikely}`;
    groups.set(key, [...(groups.get(key) ?? []), suspect]);
  }
  return [...groups.values()];
}

const READS_FILES =
  /\b(readFile\w*|ReadFile|read_text|read_to_string|include_str|grep|cat)\b|\bopen\(|Files?\.read|\?raw/;
const READS_FUNCTIONS =
  /\bgetsource|(match|includes|contain).*\w\.toString\(\)|\w\.toString\(\).*(match|includes|contain)/i;

/** A script at the start of a shell command is run, so a `grep` after it looks at its output. */
const RUNS_SCRIPT =
  /(?:^|[|;&!`]|\$\(|\bif |\bthen |(?:exec|run|system|output)\w*\(["'])\s*(?:(?:bash|sh|node|python3?|ruby|source|\.) +"?|\.\/)[\w$./{}][\w$./{}-]*/g;

/** Whether some test code may look at the text of these files, rather than run them. */
export function readsSource(tests: string, paths: readonly string[]): boolean {
  const lines = tests
    .split("\n")
    .filter((line) => !/\brequire\(.*\);?\s*$|^\s*(import|#include)\b(?!.*\?raw)/.test(line) || READS_FILES.test(line))
    .map((line) => line.replace(RUNS_SCRIPT, " "));
  const isNamed = (path: string) => isSource(path) && lines.some((line) => line.includes(posix.basename(path)));
  return READS_FUNCTIONS.test(tests) || (READS_FILES.test(tests) && paths.some(isNamed));
}

const ASKS_IF_THERE =
  /\b(typeof|toBeDefined|toBeTypeOf|existsSync|hasattr|callable|respond_to|isfile|is_file)\b|\.exists\(/;

/** The lines of some test code that only ask whether something is there. An empty stub passes those. */
export const presenceChecksIn = (tests: string): string[] =>
  tests.split("\n").filter((line) => ASKS_IF_THERE.test(line));

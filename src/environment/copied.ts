// The ignored files that a checkout needs, such as .env: which they are, and the values in them that must stay secret.
import { copyFileSync, existsSync, lstatSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { maskingVariable } from "../evidence/command.js";
import { defaultBranchTip } from "../git/refs.js";
import { type Repo, workTreesOf } from "../git/repo.js";
import { asLines, type GitContext, git, runGit, splitLines, splitNul } from "../git/run.js";
import { withScratchDir } from "../git/scratch.js";
import { fileAt } from "../git/trees.js";
import type { Policy } from "../policy/policy.js";
import { matcher } from "../rules/proof/paths.js";
import { decodeLoosely } from "../text/decode.js";
import { listOf } from "../text/plain.js";
import { type Environment, isSecretName } from "../text/secrets.js";
import { leadsAway } from "./machine/files.js";
import { isDependency } from "./redirect.js";

const INCLUDE_FILE = ".worktreeinclude";

export interface Copied {
  /** `path` is from the top of the repository. */
  files: { path: string; from: string }[];
  /** What the policy names, and the work tree lacks. */
  missing: string[];
  /** To lay over the environment that output is masked by. */
  masks: Environment;
}

export const whyNotCopied = ({ missing }: Copied): string | undefined =>
  missing.length > 0
    ? `the policy's copy names ${listOf(missing)}, which this clone's work tree lacks: put it there, or take it off the list`
    : undefined;

/** Undefined where neither the policy nor `.worktreeinclude` lists anything. Both are the default branch's. */
export function copiedFiles(repo: Repo, policy: Policy): Copied | undefined {
  const { copy = [], setup, defaultBranch } = policy.config;
  const tip = policy.commit ?? defaultBranchTip(repo, policy.sync.remote, defaultBranch);
  const included = tip ? fileAt(repo, tip, INCLUDE_FILE) : undefined;
  if (copy.length === 0 && !included) return undefined;

  // A linked work tree may lack what the main one has.
  const tops = [...new Set([repo.workTree, workTreesOf(repo)[0]])].flatMap((top) =>
    top && existsSync(join(top, ".git")) ? top : [],
  );
  const wanted = copy.map((path) => path.replace(/^(!?)\.?\/|\/+$/g, "$1"));
  const files = new Map<string, string>();
  for (const top of tops) {
    const context = { cwd: top, env: { ...repo.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined } };
    // A pattern such as .env also matches inside packages, which `setup` installs afresh.
    const fromFile = (included ? includedIn(context, included) : []).filter((path) => !setup || !isDependency(path));
    for (const path of [...listedIn(context, wanted), ...fromFile]) {
      const from = join(top, path);
      if (!files.has(path) && statSync(from, { throwIfNoEntry: false })?.isFile()) files.set(path, from);
    }
  }
  const found = [...files].map(([path, from]) => ({ path, from }));
  return {
    files: found,
    missing: wanted.filter((path) => !/^!|[*?[{]/.test(path) && !tops.some((top) => existsSync(join(top, path)))),
    masks: masksFor(repo, tip, found),
  };
}

function listedIn(context: GitContext, globs: readonly string[]): string[] {
  const roots = globs.filter((glob) => !glob.startsWith("!")).map((glob) => glob.replace(/[^/]*[*?[{].*/, "") || ".");
  if (roots.length === 0) return [];
  return splitNul(git(context, ["--literal-pathspecs", "ls-files", "-z", "--others", "--", ...roots])).filter(
    matcher(globs),
  );
}

/** As other tools read the file: patterns like those of `.gitignore`, which select among the files that git ignores. */
function includedIn(context: GitContext, patterns: Buffer): string[] {
  const matched = withScratchDir((dir) => {
    writeFileSync(join(dir, "patterns"), decodeLoosely(patterns));
    return git(context, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${join(dir, "patterns")}`]);
  });
  const env = { GIT_LITERAL_PATHSPECS: undefined };
  return splitNul(runGit(context, ["check-ignore", "-z", "--stdin"], { input: matched, env }).stdout.toString());
}

/** Settings and keys are small. A larger file is data, and so are the files of a long list. */
const MASKED = { bytes: 65_536, files: 100 };

/** A name such as app_test, or an address on this machine. Honest code and tests repeat those. */
const ORDINARY = /^([a-z]+([_.-][a-z]+)?|(\w+:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?(\/[a-z_\d]{0,15})?)$/;

/** `NAME=value` as in .env, `name: value` as in YAML and JSON, or else a line that is one word, as in a key. */
function valuesIn(text: string): [name: string, value: string][] {
  return text.split(/\r?\n/).flatMap((line): [string, string][] => {
    const [, name = "a line", rest = line.trim()] =
      /^\s*(?:export +)?["']?([\w./:-]+?)["']?\s*(?:=(?!=*$)|:\s|(?<=["']):)\s*(.*)$/.exec(line) ?? [];
    const value = /^(["'`])(.*)\1/.exec(rest)?.[2] ?? rest.replace(/(^|\s)#.*|,$/, "").trim();
    if (value.length < 8 || value.includes("\0") || (name === "a line" && /\s/.test(value))) return [];
    if (!isSecretName(name) && ORDINARY.test(value)) return [];
    const password = /:\/\/[^\s:/@]*:([^\s/@]+)@/.exec(value)?.[1];
    return [[name, value], ...(password ? [[`${name}'s password`, password] as [string, string]] : [])];
  });
}

function masksFor(repo: Repo, tip: string | undefined, files: Copied["files"]): Environment {
  const values = files
    .toSorted((a, b) => a.path.split("/").length - b.path.split("/").length)
    .slice(0, MASKED.files)
    .filter(({ from }) => statSync(from).size <= MASKED.bytes)
    .flatMap(({ path, from }) =>
      valuesIn(decodeLoosely(readFileSync(from))).map(([name, value]) => ({ name, path, value })),
    );
  if (values.length === 0) return {};
  // A value that is committed, as in .env.example, is no secret, and masking it would garble tests' names.
  const search = ["grep", "-h", "-o", "-I", "-F", "--no-line-number", "--no-column", "--no-color", "-f", "-"];
  const input = asLines(values.map(({ value }) => value));
  const known = new Set(tip ? splitLines(runGit(repo, [...search, tip, "--", ":/"], { input }).stdout.toString()) : []);
  const masks: Record<string, string> = {};
  for (const { name, path, value } of values.filter((each) => !known.has(each.value))) {
    let variable = maskingVariable(name, path);
    for (let count = 2; variable in masks; count++) variable = maskingVariable(`${name} ${count}`, path);
    masks[variable] = value;
  }
  return masks;
}

/** Returns the paths that it wrote. The tree's own files stay, and no link of the tree's is followed. */
export function copyInto(dir: string, { files }: Copied): string[] {
  return files.flatMap(({ path, from }) => {
    const to = join(dir, path);
    if (leadsAway(dir, path)) return [];
    try {
      mkdirSync(dirname(to), { recursive: true });
    } catch {
      // The tree has a file where the work tree has a folder.
      return [];
    }
    if (lstatSync(to, { throwIfNoEntry: false }) || !existsSync(from)) return [];
    copyFileSync(from, to);
    return path;
  });
}

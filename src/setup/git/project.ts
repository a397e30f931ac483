// What a project's own files say about how to prepare and test it. Nothing is run.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../errors.js";
import type { Config } from "../../generated/types.js";
import { decodeLoosely } from "../../text/decode.js";

export interface Project {
  /** The tool that it was known by. */
  tool: string;
  setup?: string;
  reuse?: Config["reuse"];
  test?: { run: string; report?: string };
  /** Further checks, which are only suggested: each named check becomes a condition of every gate. */
  others?: Record<string, string>;
}

interface Files {
  has(...names: string[]): boolean;
  /** Empty when there is no such file. */
  text(name: string): string;
  list(dir: string): string[];
}

/** Reports go beside the policy, in a directory that every checkout has. */
const reportOf = (runner: string): string => `.loopstate/${runner}.junit.xml`;
export const REPORT_PATTERN = "*.junit.xml";

export function projectsIn(workTree: string, say: (line: string) => void): Project[] {
  const stats = (name: string) => statSync(join(workTree, name), { throwIfNoEntry: false });
  const files: Files = {
    has: (...names) => names.some((name) => existsSync(join(workTree, name))),
    text: (name) => (stats(name)?.isFile() ? decodeLoosely(readFileSync(join(workTree, name))) : ""),
    list: (dir) => (stats(dir)?.isDirectory() ? readdirSync(join(workTree, dir)) : []),
  };
  const found = [node, cargo, go, pytest].flatMap((find) => {
    try {
      return find(files) ?? [];
    } catch (error) {
      say(`warning: no ${find.name} check is proposed: ${messageOf(error)}`);
      return [];
    }
  });
  // A Makefile's target usually calls one of the others.
  return found.some(({ test }) => test) ? found : [...found, ...make(files)];
}

function node(files: Files): Project | undefined {
  if (!files.has("package.json")) return undefined;
  const manifest = parseManifest(files.text("package.json"));
  const locks = { pnpm: ["pnpm-lock.yaml"], yarn: ["yarn.lock"], npm: ["package-lock.json", "npm-shrinkwrap.json"] };
  const tools = ["pnpm", "yarn", "npm"] as const;
  const tool =
    tools.find((name) => String(manifest.packageManager).startsWith(`${name}@`)) ??
    tools.find((name) => files.has(...locks[name])) ??
    "npm";
  const lockfile = locks[tool].find((name) => files.has(name));
  const frozen = {
    npm: "npm ci",
    pnpm: "pnpm install --frozen-lockfile",
    yarn: `yarn install ${files.text("yarn.lock").includes("__metadata:") ? "--immutable" : "--frozen-lockfile"}`,
  };
  const needsInstall =
    manifest.workspaces || Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  const scripts: Record<string, unknown> = manifest.scripts ?? {};
  // Workspaces and install scripts make more than node_modules, and keeping only that would skip them.
  const makesMore =
    manifest.workspaces || ["preinstall", "install", "postinstall", "prepare"].some((name) => scripts[name]);
  const hasTests =
    typeof scripts.test === "string" && scripts.test.trim() && !scripts.test.includes("no test specified");
  return {
    tool,
    setup: lockfile ? frozen[tool] : needsInstall ? `${tool} install` : undefined,
    reuse:
      tool === "npm" && lockfile && needsInstall && !makesMore
        ? { paths: ["node_modules"], lockfiles: [lockfile] }
        : undefined,
    test: hasTests ? nodeTest(tool, String(scripts.test).trim()) : undefined,
    others: Object.fromEntries(
      ["lint", "typecheck", "build"].filter((name) => scripts[name]).map((name) => [name, `${tool} run ${name}`]),
    ),
  };
}

function parseManifest(text: string) {
  try {
    return JSON.parse(text) ?? {};
  } catch (error) {
    throw new Error(`package.json is not JSON: ${messageOf(error)}`);
  }
}

/** A report is asked for only where the script runs one runner, once, and chooses no reporter itself. */
function nodeTest(tool: string, script: string): Project["test"] {
  const run = `${tool} test`;
  if (/reporter|NODE_OPTIONS|\bcd /.test(script)) return { run };
  if (/^vitest( [^;&|<>#\n]*)?$/.test(script)) {
    const report = reportOf("vitest");
    const flags = `--reporter=default --reporter=junit --outputFile.junit=${report}`;
    return { run: `${run}${tool === "npm" ? " --" : ""} ${flags}`, report };
  }
  if (script.match(/\b(node|tsx) ([^;&|]* )?--test( |$)/g)?.length === 1) {
    const report = reportOf("node");
    const to = (reporter: string, file: string) => `--test-reporter=${reporter} --test-reporter-destination=${file}`;
    // Node takes no flag after a file name, so they cannot be appended.
    return { run: `NODE_OPTIONS="$NODE_OPTIONS ${to("spec", "stdout")} ${to("junit", report)}" ${run}`, report };
  }
  return { run };
}

function cargo(files: Files): Project | undefined {
  if (!files.has("Cargo.toml")) return undefined;
  const all = /^\s*\[workspace\]/m.test(files.text("Cargo.toml")) ? " --workspace" : "";
  return { tool: "cargo", setup: "cargo fetch", test: { run: `cargo test${all}` } };
}

function go(files: Files): Project | undefined {
  if (!files.has("go.mod")) return undefined;
  // Without -count=1, go answers from its cache and runs nothing.
  return {
    tool: "go",
    setup: "go mod download",
    test: { run: "go test -count=1 ./..." },
    others: { vet: "go vet ./..." },
  };
}

function pytest(files: Files): Project | undefined {
  const settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const uses =
    files.has("pytest.ini", "conftest.py") ||
    settings.some((name) => files.text(name).includes("pytest")) ||
    [".", "tests", "test"].some((dir) => files.list(dir).some((name) => /^test_.*\.py$|_test\.py$/.test(name)));
  if (!uses) return undefined;
  // A bare `pip install` would change the verifier's own Python, so only tools with their own environment get a set-up.
  // Poetry otherwise finds its environment by the checkout's path, and checks may run in copies of that checkout.
  const [setup, python] = files.has("uv.lock")
    ? ["uv sync --locked", "uv run python"]
    : files.has("poetry.lock")
      ? ["POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", "poetry run python"]
      : [undefined, "python3"];
  const report = reportOf("pytest");
  return { tool: "pytest", setup, test: { run: `${python} -m pytest --junitxml=${report}`, report } };
}

function make(files: Files): Project[] {
  const text = ["GNUmakefile", "makefile", "Makefile"].map(files.text).find(Boolean) ?? "";
  const target = ["test", "check"].find((name) =>
    new RegExp(`^([\\w-]+ +)*${name}( +[\\w-]+)* *:(?!:?=)`, "m").test(text),
  );
  return target ? [{ tool: "make", test: { run: `make ${target}` } }] : [];
}

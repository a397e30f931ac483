// What a project's own files say about how to prepare and test it. Nothing is run.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../errors.js";
import type { Config } from "../../generated/types.js";
import { STDOUT } from "../../policy/policy.js";
import { decodeLoosely } from "../../text/decode.js";

export interface Project {
  /** The tool that it was known by. */
  tool: string;
  setup?: string;
  reuse?: Config["reuse"];
  test?: { run: string; report?: string };
  /** What could not be proposed, and what is lost by that. */
  lacks?: string[];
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
const reportOf = (runner: string, format = "junit.xml"): string => `.loopstate/${runner}.${format}`;

const NO_REPORT =
  "no report: a skipped or emptied test goes unseen, a break names no test, and a run of no tests passes";
const NO_REUSE = "no reuse: setup runs again for each of a proof's runs";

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
  return (found.some(({ test }) => test) ? found : [...found, ...make(files)]).map((project) => ({
    ...project,
    lacks: [
      ...(project.test && !project.test.report ? [NO_REPORT] : []),
      ...(project.setup && !project.reuse ? [NO_REUSE] : []),
    ],
  }));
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
    manifest.workspaces ||
    files.has("pnpm-workspace.yaml") ||
    ["preinstall", "install", "postinstall", "prepare"].some(
      (name) => scripts[name] && !ONLY_HOOKS.test(String(scripts[name])),
    );
  const isPlugAndPlay =
    frozen.yarn.endsWith("--immutable") && tool === "yarn" && !files.text(".yarnrc.yml").includes("node-modules");
  const hasTests =
    typeof scripts.test === "string" && scripts.test.trim() && !scripts.test.includes("no test specified");
  return {
    tool,
    setup: lockfile ? frozen[tool] : needsInstall ? `${tool} install` : undefined,
    reuse:
      (lockfile || needsInstall) && !makesMore && !isPlugAndPlay
        ? { paths: ["node_modules"], lockfiles: [lockfile ?? "package.json"] }
        : undefined,
    test: hasTests ? nodeTest(tool, scripts) : undefined,
    others: Object.fromEntries(
      ["lint", "typecheck", "build"].filter((name) => scripts[name]).map((name) => [name, `${tool} run ${name}`]),
    ),
  };
}

const ONLY_HOOKS = /^(npx )?(husky|simple-git-hooks|lefthook)( install)?$/;

function parseManifest(text: string) {
  try {
    return JSON.parse(text) ?? {};
  } catch (error) {
    throw new Error(`package.json is not JSON: ${messageOf(error)}`);
  }
}

/** A report is asked for only where the script runs one runner, once, and chooses no reporter itself. */
function nodeTest(tool: string, scripts: Record<string, unknown>): Project["test"] {
  const run = `${tool} test`;
  const own = String(scripts.test).trim();
  // Arguments reach only the last command of the script itself. What is printed comes through from any depth.
  const script = own.replace(/\b(?:npm|pnpm|yarn) (?:run )?([\w:-]+)/g, (call, name) => String(scripts[name] ?? call));
  const last = /(?:^|&& *)(?:(?:npx|nyc|c8|cross-env(?: \w+=\S+)+) )*(vitest|jest|_?mocha)(?: [^;&|<>#\n]*)?$/.exec(
    own,
  )?.[1];
  const given = (flags: string, report: string) => ({ run: `${run}${tool === "npm" ? " --" : ""} ${flags}`, report });
  if (/reporter|--json| -R |NODE_OPTIONS|\bcd /.test(script)) return { run };
  if (last && script.match(/\b(vitest|jest|_?mocha)( |$)/g)?.length === 1) {
    const report = reportOf(last, last === "jest" ? "report.json" : undefined);
    if (last === "vitest") return given(`--reporter=default --reporter=junit --outputFile.junit=${report}`, report);
    return last === "jest" ? given(`--json --outputFile=${report}`, report) : given("--reporter tap", STDOUT);
  }
  if (/(^|[ &])tape [^|>]*$/.test(script)) return { run, report: STDOUT };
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
  // The crates go to cargo's own cache, so nothing of the checkout is kept.
  const reuse = { paths: [], lockfiles: ["Cargo.toml", "Cargo.lock"] };
  // Cargo would stop at the first binary that fails, and the tests after it would seem to be gone.
  return {
    tool: "cargo",
    setup: "cargo fetch",
    reuse,
    test: { run: `cargo test${all} --no-fail-fast`, report: STDOUT },
  };
}

function go(files: Files): Project | undefined {
  if (!files.has("go.mod")) return undefined;
  // Without -count=1, go answers from its cache and runs nothing.
  return {
    tool: "go",
    // Only what `setup` compiles is kept between sandboxed runs.
    setup: "go mod download && go list -e -test -deps -export ./... >/dev/null",
    reuse: { paths: [], lockfiles: ["go.mod", "go.sum"] },
    test: { run: "go test -count=1 -v ./...", report: STDOUT },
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
  // The project's own package is installed by its path, which `uv run` puts right by itself.
  const reuse = files.has("uv.lock") ? { paths: [], lockfiles: ["uv.lock"] } : undefined;
  return { tool: "pytest", setup, reuse, test: { run: `${python} -m pytest --junitxml=${report}`, report } };
}

function make(files: Files): Project[] {
  const text = ["GNUmakefile", "makefile", "Makefile"].map(files.text).find(Boolean) ?? "";
  const target = ["test", "check"].find((name) =>
    new RegExp(`^([\\w-]+ +)*${name}( +[\\w-]+)* *:(?!:?=)`, "m").test(text),
  );
  return target ? [{ tool: "make", test: { run: `make ${target}` } }] : [];
}

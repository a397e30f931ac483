import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { parsePolicy } from "../../src/policy/parse.ts";
import { init } from "../../src/setup/git/init.ts";
import { setupServer } from "../../src/setup/git/server.ts";
import { filesIn, projectsIn } from "../../src/setup/projects/all.ts";
import { proposePolicy } from "../../src/setup/projects/propose.ts";
import { claimIt, hooked, lastMessage, recordsIn } from "../support/hooks.js";
import { ROOT, sandbox } from "../support/sandbox.js";

const manifest = (test, more) => JSON.stringify({ scripts: { test }, ...more });
const withDeps = { devDependencies: { a: "1" } };

const LOCKED = { "package-lock.json": "{}" };
const npm = (script) => ({ "package.json": manifest(script, withDeps), ...LOCKED });

function proposed(files) {
  const { dir, env } = sandbox().empty().write(files);
  const projects = projectsIn(filesIn({ cwd: dir, env }), () => {});
  return parsePolicy(proposePolicy(projects, { settings: [] }, false), "proposed");
}

const PYPROJECT = '[project]\nname = "a"\n[project.optional-dependencies]\ntest = ["pytest>=8"]\n';
const MEMBER = { "packages/a/package.json": manifest("vitest run") };

test.each([
  [
    "node:test",
    npm("node --test test/"),
    "npm ci",
    /--test-reporter=junit .*" npm test$/,
    /" node --test \{files\}$/,
    /node\.junit/,
  ],
  [
    "vitest",
    npm("vitest run"),
    "npm ci",
    /^npm test -- .*junit=\S+vitest\.junit\.xml$/,
    /xml \{files\}$/,
    /vitest\.junit/,
  ],
  ["jest", npm("jest"), "npm ci", /^npm test -- --json --outputFile=/, /--runTestsByPath \{files\}$/, /jest\.report/],
  ["mocha", npm("nyc mocha"), "npm ci", /^npm test -- --reporter tap$/, /tap \{files\}$/, /^stdout$/],
  [
    "a script that calls others",
    {
      ...LOCKED,
      "package.json": JSON.stringify({
        scripts: {
          test: "npm run lint && npm run build && npm run mocha",
          lint: "eslint .",
          build: "rollup -c",
          mocha: "mocha --reporter dot",
        },
      }),
    },
    "npm ci",
    /^npm run build && npm run mocha -- --reporter tap$/,
    /^npm run build && npm run mocha -- --reporter tap \{files\}$/,
    /^stdout$/,
  ],
  ["tape", npm("tape test/*.js"), "npm ci", /^npm test$/, /tape \{files\}$/, /^stdout$/],
  [
    "an ignored lockfile",
    { ...npm("jest"), ".gitignore": "package-lock.json" },
    "npm install",
    /^npm test/,
    /files/,
    /jest/,
  ],
  [
    "Bun",
    { "package.json": manifest("bun test"), "bun.lock": "" },
    "bun install --frozen-lockfile",
    /^bun run test --reporter=junit/,
    /files/,
    /bun\.junit/,
  ],
  [
    "pnpm workspaces",
    { "package.json": "{}", "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: [packages/*]", ...MEMBER },
    "pnpm install --frozen-lockfile",
    /^pnpm -r --no-bail run test --reporter/,
    /files/,
    /^packages\/\*\/vitest/,
  ],
  [
    "npm workspaces",
    { "package.json": manifest("npm test -ws", { workspaces: ["packages/*"] }), ...LOCKED, ...MEMBER },
    "npm ci",
    /--workspaces --if-present -- --reporter/,
    /files/,
    /^packages\/\*\/vitest/,
  ],
  [
    "uv",
    { "pyproject.toml": PYPROJECT, "uv.lock": "" },
    "uv sync --locked --all-extras",
    /^uv run .*--junitxml=/,
    /files/,
    /pytest/,
  ],
  [
    "Poetry",
    { "pyproject.toml": PYPROJECT, "poetry.lock": "" },
    "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --all-extras",
    /^poetry run /,
    /files/,
    /pytest/,
  ],
  [
    "pip",
    { "pyproject.toml": PYPROJECT },
    'python3 -m venv .venv && .venv/bin/pip install -e ".[test]"',
    /^\.venv\/bin\/python -m pytest/,
    /files/,
    /pytest/,
  ],
  ["Go", { "go.mod": "" }, expect.stringMatching(/^go mod download/), /^go test -count=1 -v /, /files/, /^stdout$/],
  [
    "Cargo",
    { "Cargo.toml": "[workspace]\n", "Cargo.lock": "" },
    "cargo fetch --locked",
    /--workspace --no-fail-fast$/,
    /^$/,
    /^stdout$/,
  ],
  [
    "Maven",
    { "pom.xml": "", mvnw: "" },
    expect.stringContaining("go-offline"),
    /^\.\/mvnw -B test$/,
    /-Dtest=/,
    /surefire-reports/,
  ],
  [
    "Gradle",
    { "build.gradle.kts": "" },
    expect.stringContaining("dependencies"),
    /cleanTest test$/,
    /--tests/,
    /test-results/,
  ],
  [
    "RSpec",
    { Gemfile: "", ".rspec": "" },
    "bundle install",
    /^bundle exec rspec .*--format json/,
    /files/,
    /rspec\.report/,
  ],
  [
    "CMake",
    { "CMakeLists.txt": "enable_testing()", Makefile: "test:\n" },
    undefined,
    /ctest .*--output-junit/,
    /^$/,
    /ctest\.junit/,
  ],
])("its own install, tests and report are proposed for %s", (_, files, setup, ...patterns) => {
  const policy = proposed(files);
  const { run, only = "", report } = policy.checks.test;
  expect([policy.setup, run, only, report]).toEqual([setup, ...patterns.map((each) => expect.stringMatching(each))]);
});

test.each([
  [npm("vitest run && tsc"), [/^warning: npm: no report: a skipped or emptied test goes unseen/]],
  [
    { ...npm("jest"), ".gitignore": ".env", ".env": "", "compose.yaml": "" },
    [/ignores \.env.* copy/, /compose\.yaml.* services/],
  ],
  [npm("jest"), []],
])("init says what a fresh checkout will lack, and where it proposes no report: %j", async (files, warnings) => {
  const said = [];
  await sandbox()
    .empty()
    .write(files)
    .do(init, {}, { onProgress: (line) => said.push(line) });
  expect(said).toEqual(warnings.map((warning) => expect.stringMatching(warning)));
});

test.each([
  [
    {
      "package.json": `\ufeff${JSON.stringify({ scripts: { lint: "eslint --fix .", types: "tsc", prepare: "tsc" } })}`,
      ...LOCKED,
    },
    "npm ci --ignore-scripts && npm rebuild && npm run prepare",
    { lint: "npx --no -- eslint .", typecheck: "npm run types" },
  ],
  [
    { "package.json": manifest("vitest run && tsc"), "yarn.lock": "__metadata:\n" },
    "yarn install --immutable",
    { test: "yarn test" },
  ],
  [{ "package.json": manifest('echo "Error: no test specified" && exit 1') }, undefined, {}],
  [
    { "package.json": "{", Makefile: "all:\r\ncheck: all\r\nlint:\r\n" },
    undefined,
    { test: "make check", lint: "make lint" },
  ],
  [{ Makefile: "test := 1\n" }, undefined, {}],
  [
    { "Cargo.toml": "", "go.mod": "", Makefile: "test:\n" },
    "cargo fetch && go mod download && go list -e -test -deps -export ./... >/dev/null",
    { test: "cargo test --no-fail-fast", "test-go": "go test -count=1 -v ./...", vet: "go vet ./..." },
  ],
])("the commands proposed for %j", (files, setup, commands) => {
  const policy = proposed(files);
  const runs = Object.entries(policy.checks ?? {}).map(([name, { run }]) => [name, run]);
  expect([policy.setup, Object.fromEntries(runs)]).toEqual([setup, commands]);
});

test("in an empty repository, the proposed check runs, counts its tests and covers the first commit", () => {
  const box = sandbox();
  const repo = box.empty().write({
    "package.json": manifest("node --test test/a.js"),
    "test/a.js": 'require("node:test")("one", () => {});\n',
  });
  const { status, stdout } = box.at("repo/test").loop("init");
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /^created \.loopstate\/config\.yaml \(checks: test\)\n.*Next:\n.*git loop claim .* --check test/s,
  );
  const claim = repo.json("claim", "Start", "--check", "test");
  expect(claim.body.evidence[0].tests).toMatchObject({ passed: 1 });
  repo.commit("Fixes #1");
  expect(lastMessage(repo)).toContain(claim.id);
  expect(repo.git("ls-files")).not.toContain("junit");
});

test("a fresh clone gets the ledger, and keeps its policy, work tree and refspecs", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  const remote = box.remote(repo);
  const { id } = await claimIt(repo);
  await repo.do(sync);
  const clone = box.clone(remote, "clone");
  const remotes = clone.git("config", "--get-regexp", "^remote");
  expect(await clone.do(init)).toMatchObject({ policy: "kept", checks: ["test"], fetched: 1 });
  expect(await recordsIn(clone, "claim")).toMatchObject([{ id }]);
  expect(clone.git("status", "--short")).toBe("");
  expect(clone.git("config", "--get-regexp", "^remote")).toBe(remotes);
  expect(await clone.do(init)).toMatchObject({ changed: [], fetched: 0 });
});

test("an unreachable remote is a warning", async () => {
  const box = sandbox();
  const repo = box.repo();
  repo.git("remote", "add", "origin", box.at("nowhere").dir);
  const said = [];
  expect(await repo.do(init, {}, { onProgress: (line) => said.push(line) })).toMatchObject({ fetched: 0 });
  expect(said.join("\n")).toMatch(/warning: cannot fetch.*git loop sync/s);
});

test("--observe sets the mode and keeps the rest; attributes keep their line endings", async () => {
  const policy = "# ours\r\nchecks:\r\n  test: { run: make test }\r\n";
  const repo = sandbox().repo("repo", { policy, files: { ".gitattributes": "*.png binary\r\n*.gif binary" } });
  expect(await repo.do(init, { observe: true })).toMatchObject({ policy: "changed", mode: "observe" });
  expect(repo.read(".loopstate/config.yaml")).toBe(`${policy}mode: observe\r\n`);
  expect(repo.read(".gitattributes")).toBe(
    "*.png binary\r\n*.gif binary\r\n.loopstate/records/*.jsonl merge=union\r\n",
  );
  expect(await repo.do(init)).toMatchObject({ policy: "kept", mode: "observe" });
});

test("a bad policy, a linked file or the wrong kind of repository is refused before anything is written", async () => {
  const box = sandbox();
  const repo = box.repo("repo", { policy: "cheks: 1\n" });
  await expect(repo.do(init)).rejects.toMatchObject({ code: "bad-policy" });
  symlinkSync("../elsewhere", repo.policy({}).path(".gitattributes"));
  await expect(repo.do(init)).rejects.toMatchObject({ code: "symbolic-link" });
  await expect(repo.do(setupServer)).rejects.toMatchObject({ code: "not-bare" });
  expect([repo.path(".git/hooks/commit-msg"), repo.path("../elsewhere")].filter(existsSync)).toEqual([]);
  await expect(box.empty("bare", "--bare").do(init)).rejects.toMatchObject({
    hint: expect.stringContaining("setup server"),
  });
});

test("the example is a valid policy, with valid schemas", async () => {
  const example = join(ROOT, ".loopstate.example");
  const files = readdirSync(example, { recursive: true }).filter((name) => /\.(yaml|json)$/.test(name));
  expect(files).toContain("config.yaml");
  const repo = await hooked(sandbox());
  repo.write(Object.fromEntries(files.map((name) => [`.loopstate/${name}`, readFileSync(join(example, name))])));
  repo.commit("Use the example");
  expect(repo.loop("set", "service/api", "owner=payments", "tier=9").status).not.toBe(0);
  expect(repo.loop("set", "service/api", "owner=payments", "status=live")).toMatchObject({ status: 0 });
});

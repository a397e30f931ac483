// Dependencies that are installed once, checkouts that are updated, and runs that are tried again alone.
import { expect, test, vi } from "vitest";
import { keepingCheckouts } from "../../src/environment/checkouts.ts";
import { splitSetup } from "../../src/environment/dependencies/split.ts";
import { turnsIn } from "../../src/environment/turns.ts";
import { Workspace } from "../../src/environment/workspace.ts";
import { runCommand } from "../../src/evidence/command.ts";
import { keptOutput } from "../../src/evidence/output.ts";
import { sandbox } from "../support/sandbox.js";

const codeAt = (repo, commit) => ({ commit, tree: repo.git("rev-parse", `${commit}^{tree}`) });

/** The result and the output of one run in a workspace of its own. */
async function runIn(session, setting, code, run) {
  const workspace = new Workspace(session, { notCode: [], ...setting }, code, false);
  const { attempt } = await workspace.run({ run, timeoutMs: 60_000 }, session.env).finally(() => workspace.dispose());
  return [attempt.result, ...(keptOutput(session.repo, attempt.output) ?? [])].join(" ");
}

const PREPARES = { "package.json": '{ "scripts": { "prepare": "tsc" } }' };

test.each([
  ["npm ci", {}, "npm ci", undefined],
  ["npm ci && npm run build", {}, "npm ci", "npm run build"],
  [
    "corepack enable\npnpm install --frozen-lockfile\nmake all",
    {},
    "corepack enable && pnpm install --frozen-lockfile",
    "make all",
  ],
  ["cd web && yarn && make", {}, "cd web && yarn", "cd web && make"],
  [
    "npm ci",
    { "package.json": '{ "scripts": { "prepare": "husky" } }', "test/a/package.json": PREPARES["package.json"] },
    "npm ci",
    undefined,
  ],
  ["npm ci --ignore-scripts && npm run prepare", PREPARES, "npm ci --ignore-scripts", "npm run prepare"],
  ["uv sync --locked", { "pyproject.toml": 'build-backend = "hatchling.build"' }, "uv sync --locked", undefined],
  [
    "python3 -m venv .venv && .venv/bin/pip install -r r.txt",
    { "r.txt": "six" },
    expect.stringContaining("r.txt"),
    undefined,
  ],
])("of %j, the install runs once and the rest for each tree", (setup, files, install, build) => {
  expect(splitSetup(setup, { paths: Object.keys(files), texts: new Map(Object.entries(files)) })).toMatchObject({
    install,
    build,
  });
});

test.each([
  ["npm ci", PREPARES],
  ["npm ci", { "package.json": '{ "workspaces": ["p/*"] }', "p/a/package.json": PREPARES["package.json"] }],
  ["make && npm ci", {}],
  ["npm ci || npm install", {}],
  ["npm ci | tee log", {}],
  ["echo $(cat src/a) >node_modules && npm ci", {}],
  ["uv sync", { "pyproject.toml": 'build-backend = "maturin"' }],
  [".venv/bin/pip install .", {}],
  ["pip install -r r.txt", {}],
])("all of %j runs for each tree, since it may build from the source: %j", (setup, files) => {
  expect(splitSetup(setup, { paths: Object.keys(files), texts: new Map(Object.entries(files)) })).toEqual({
    build: setup,
  });
});

test("an install runs once for each state of the manifests, and no run's edits or build reach another", async () => {
  const box = sandbox();
  const npm =
    "#!/bin/sh\necho ci >>~/log; mkdir -p node_modules/a; cp package.json node_modules/a/index; pwd >node_modules/place";
  box.at("bin").write({ npm });
  const repo = box.repo("repo", { files: { "package.json": "1\n", src: "one\n" } });
  const commits = [{}, { src: "two\n" }, { src: "three\n" }, { "package.json": "2\n" }].map((files) =>
    repo.commit("More", files),
  );
  const look = 'cat built node_modules/a/index; ls node_modules; test "$(cat node_modules/place)" = "$PWD"';
  const litter = ["touch node_modules/new", "echo 9 >node_modules/a/index", "true", "true"];
  const seen = await repo.do((session) =>
    keepingCheckouts(session, async () => {
      const results = [];
      for (const [at, commit] of commits.entries())
        results.push(
          await runIn(
            session,
            { setup: "npm ci && cat src >>built" },
            codeAt(repo, commit),
            `${look} && ${litter[at]}`,
          ),
        );
      return results;
    }),
  );
  expect(seen).toEqual(["one 1", "two 1", "three 1", "three 2"].map((each) => `pass ${each} a place`));
  expect(box.at("home").read("log")).toBe("ci\nci\n");
});

test("an updated checkout has nothing of the run before, and its other files are not written again", async () => {
  const repo = sandbox().repo("repo", {
    files: { "src/a": "a\n", "src/b": "b\n", "lib/c": "c\n", same: "", ".gitignore": "out\n" },
  });
  const [first, second] = [repo.commit("One"), repo.commit("Two", { "src/b": "2\n" })].map((commit) =>
    codeAt(repo, commit),
  );
  const spoil = `touch -r src/a time; echo x >src/a; touch -r time src/a; mkdir -p out/x src/.git; chmod 500 out; mkfifo src/pipe
    rm -r lib; ln -s src lib; git config a.b c; git update-index --assume-unchanged src/a; ls -i same`;
  const look = "cat src/a src/b lib/c; ls -A . src; git config a.b; git status -s; ls -i same";
  const [before, after] = await repo.do((session) =>
    keepingCheckouts(session, async () => [
      await runIn(session, {}, first, spoil),
      await runIn(session, {}, second, look),
    ]),
  );
  expect(after).toBe(
    `pass a 2 c .: .git .gitignore .loopstate app.txt lib same src  src: a b ${before.slice("pass ".length)}`,
  );
});

test("runs that collide are run again alone, in a fresh checkout, and then take turns", async () => {
  const box = sandbox();
  const repo = box.repo();
  // The first to come holds the lock until the other has found it taken.
  const holds = `test ! -e left && touch left && { mkdir ~/lock || { touch ~/met; exit 1; }; }
    until [ -e ~/met ]; do sleep 0.05; done; sleep 0.1; rmdir ~/lock`;
  const said = [];
  const all = (count) => (session) =>
    Promise.all(Array.from({ length: count }, () => runIn(session, {}, codeAt(repo, "HEAD"), `set -e; ${holds}`)));
  expect(await repo.do(all(2), {}, { onProgress: (line) => said.push(line) })).toEqual(["pass", "pass"]);
  expect(await repo.do(all(3), {}, { onProgress: (line) => said.push(line) })).toEqual(["pass", "pass", "pass"]);
  expect(said.filter((line) => line.includes("beside other runs"))).toEqual([
    expect.stringContaining("again alone"),
    expect.stringContaining("take turns"),
  ]);
});

test("an agent, and what it started, is paused while a failure is tried alone", async () => {
  const box = sandbox();
  const [repo, home] = [box.repo(), box.at("home").write({ ticks: "" })];
  const ticking = "set -m; while [ ! -e ~/done ]; do echo x >>~/ticks; sleep 0.01; done & wait";
  await repo.do(async (session) => {
    const admit = (agent) => turnsIn(session.repo).admit(agent);
    const agent = runCommand(ticking, { cwd: home.dir, env: box.env, timeoutMs: 60_000, admit, onOutput() {} });
    await vi.waitUntil(() => home.read("ticks"), 30_000);
    const quiet = "test -e ~/tried || { touch ~/tried; exit 1; }; sleep 0.1; cp ~/ticks a; sleep 0.3; cmp ~/ticks a";
    const result = await runIn(session, {}, codeAt(repo, "HEAD"), quiet);
    home.write({ done: "" });
    expect([result, (await agent).exit]).toEqual(["pass", 0]);
  });
});

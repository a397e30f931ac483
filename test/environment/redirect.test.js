// The tree under test is what runs, whatever on the machine points at the work tree.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { verify } from "../../src/proof/verify/verify.ts";
import { claimIt } from "../support/hooks.js";
import { hasBubblewrap, sandbox } from "../support/sandbox.js";

const python = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).stdout?.trim();

/** The results of a claim that breaks `file` and of one that does not, each while the work tree is the other way. */
async function results(repo, file) {
  const good = repo.read(file);
  const bad = good.replace("good", "bad");
  const seen = [];
  for (const [claimed, inWorkTree] of [
    [bad, good],
    [good, bad],
  ]) {
    const { id } = await claimIt(repo.write({ [file]: claimed }), { noRun: true });
    const { records } = await repo
      .write({ [file]: inWorkTree })
      .as("ci")
      .do(verify, { ids: [id] });
    seen.push(records[0].body.result);
  }
  return seen;
}

const MODES = hasBubblewrap ? ["off", "auto"] : ["off"];

describe.skipIf(!python).each(MODES)("Python, with sandbox.mode %s", (mode) => {
  const FILE = "src/calc/__init__.py";
  const finder = (dir) => `import sys, importlib.util
MAPPING = {"calc": "${dir}/src/calc"}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING: return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")
sys.meta_path.append(Finder)
`;
  const INSTALLS = {
    "a .pth file": (dir) => ({ "calc.pth": `${dir}/src\n` }),
    "a finder": (dir) => ({
      "calc.pth": "import __editable___calc_finder\n",
      "__editable___calc_finder.py": finder(dir),
    }),
  };

  function project(box, install, prefix = "", pointedAt = box.at("repo").dir) {
    const files = {
      [FILE]: "state = 'good'\n",
      "tests/run.py": "import calc\nassert calc.state == 'good'\n",
      ".gitignore": "env\n",
    };
    const repo = box.repo("repo", {
      files,
      policy: { sandbox: { mode }, checks: { test: { run: `${prefix}python3 tests/run.py` } } },
    });
    repo.run(python, ["-m", "venv", "--without-pip", "env"]);
    const site = repo.run("env/bin/python3", ["-c", "import site; print(site.getsitepackages()[0])"]).stdout.trim();
    box.at(site.slice(box.dir.length)).write(INSTALLS[install]?.(pointedAt) ?? {});
    return repo.with({ PATH: `${repo.path("env/bin")}:${repo.env.PATH}`, PYTHONDONTWRITEBYTECODE: "1" });
  }

  test.each(Object.keys(INSTALLS))("an editable install through %s leads to the tree under test", async (install) => {
    expect(await results(project(sandbox(), install), FILE)).toEqual(["fail", "pass"]);
  });

  test("so does PYTHONPATH", async () => {
    const repo = project(sandbox());
    expect(await results(repo.with({ PYTHONPATH: repo.path("src") }), FILE)).toEqual(["fail", "pass"]);
  });

  test("so does an install of another clone", async () => {
    const box = sandbox();
    const repo = project(box, "a .pth file", "", box.at("other").dir);
    // The sandbox shows a clone in a temporary folder only if something names it.
    const OTHER = box.clone(repo, "other").dir;
    expect(await results(repo.with({ OTHER }), FILE)).toEqual(["fail", "pass"]);
  });

  test.each(Object.keys(INSTALLS))("a module that the change deletes is not found through %s", async (install) => {
    const repo = project(sandbox(), install);
    rmSync(repo.path("src"), { recursive: true });
    await claimIt(repo, { noRun: true });
    repo.git("checkout", "src");
    expect((await repo.as("ci").do(verify, {})).records[0].body.result).toBe("fail");
  });

  // In the sandbox, the work tree's own path leads to the tree under test.
  const unguarded = mode === "off" ? ["error", "error"] : ["fail", "pass"];
  test.each([
    ["PYTHONPATH=tests ", "a .pth file", unguarded],
    ["PYTHONPATH=tests ", "a finder", unguarded],
    ["PYTHONPATH=src ", "a .pth file", ["fail", "pass"]],
    ["PYTHONPATH=./src ", "none", ["fail", "pass"]],
    ["PYTHONPATH=tests:$PYTHONPATH ", "a finder", ["fail", "pass"]],
  ])("a command that starts %s, with %s, gives %s", async (prefix, install, expected) => {
    expect(await results(project(sandbox(), install, prefix), FILE)).toEqual(expected);
  });
});

describe.each(MODES)("Node, with sandbox.mode %s", (mode) => {
  const FILE = "calc/index.js";
  const files = { [FILE]: "#!/usr/bin/env node\nprocess.exit('good'.length - 4)\n" };

  test.each([
    ["NODE_PATH", "node -r calc -e 0", (repo) => ({ NODE_PATH: repo.dir })],
    ["a linked package", "node -r calc -e 0", (repo) => ({ NODE_PATH: repo.path("../global") })],
    ["a linked program", "calc-cli", (repo) => ({ PATH: `${repo.path("../global")}:${repo.env.PATH}` })],
    ["PATH", "index.js", (repo) => ({ PATH: `${repo.path("calc")}:${repo.env.PATH}` })],
    [
      "a link that setup makes",
      "node -r calc -e 0",
      (repo) => ({ GLOBAL: repo.path("../global") }),
      'mkdir node_modules && ln -s "$GLOBAL/calc" node_modules',
    ],
  ])("%s leads to the tree under test", async (_, run, envOf, setup) => {
    const repo = sandbox().repo("repo", { files, policy: { sandbox: { mode }, setup, checks: { test: { run } } } });
    mkdirSync(repo.path("../global"));
    symlinkSync(repo.path("calc"), repo.path("../global/calc"));
    symlinkSync(repo.path(FILE), repo.path("../global/calc-cli"));
    expect(await results(repo.with(envOf(repo)), FILE)).toEqual(["fail", "pass"]);
  });
});

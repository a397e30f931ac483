import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import { expect, test } from "vitest";
import { init } from "../../src/setup/git/init.ts";
import { whyNotFiring } from "../../src/setup/git/probe.ts";
import { fill, script } from "../../src/setup/git/scripts.ts";
import { uninstall } from "../../src/setup/uninstall.ts";
import { claimIt, hooked, recordsIn, tryCommit, tryPush, watchNode } from "../support/hooks.js";
import { sandbox } from "../support/sandbox.js";

const NO_WIP = '#!/bin/sh\necho ran >>"$HOME/ran"\n! grep -q WIP "$1"\n';
const KEEPS_INPUT = '#!/bin/sh\ncat >"$HOME/input"\necho "$1" >>"$HOME/input"\n! grep -q blocked "$HOME/input"\n';
const inDir = (dir) => ({ [`${dir}/commit-msg`]: NO_WIP, [`${dir}/pre-push`]: KEEPS_INPUT });

/** Names, modes, link targets and bytes. */
const contentsOf = (place, dir) =>
  readdirSync(place.path(dir), { recursive: true })
    .sort()
    .map((name) => {
      const file = `${dir}/${name}`;
      const stats = lstatSync(place.path(file));
      return [
        name,
        stats.mode,
        stats.isSymbolicLink() ? readlinkSync(place.path(file)) : stats.isFile() && place.read(file),
      ];
    });

/** The layout that husky 9 writes on every `npm install`. */
function husky(repo) {
  const entry = '#!/usr/bin/env sh\n. "$(dirname "$0")/h"';
  const names = ["pre-commit", "commit-msg", "post-commit", "post-merge", "pre-push"];
  repo.write({
    ".husky/_/.gitignore": "*",
    ".husky/_/h":
      'script="$(dirname "$0")/../$(basename "$0")"\n[ -f "$script" ] || exit 0\nexec sh -e "$script" "$@"\n',
    ...Object.fromEntries(names.map((name) => [`.husky/_/${name}`, entry])),
  });
  repo.git("config", "core.hooksPath", ".husky/_");
}

/** The layout that `lefthook install` writes: its script, which sources `rc`, in place of any other. */
function lefthook(repo) {
  const settings = existsSync(repo.path("lefthook-local.yml")) ? repo.read("lefthook-local.yml") : "";
  const rc = /^rc: '(.*)'/m.exec(settings)?.[1];
  for (const name of ["commit-msg", "pre-push"]) {
    const lines = ["#!/bin/sh", rc ? `[ -f ${rc} ] && . ${rc}` : "", `call_lefthook() { jobs/${name} "$@"; }`];
    repo.write({ [`.git/hooks/${name}`]: `${lines.join("\n")}\ncall_lefthook "$@"\n` });
  }
}

const LAYOUTS = {
  "the git directory": { dir: ".git/hooks", arrange: (repo) => repo.write(inDir(".git/hooks")) },
  "a tracked core.hooksPath": {
    dir: ".githooks",
    arrange: (repo) => repo.write(inDir(".githooks")).git("config", "core.hooksPath", ".githooks"),
  },
  "a tracked directory of other programs": {
    dir: "tools",
    arrange(repo) {
      const program =
        '#!/usr/bin/env node\nprocess.exit(require("child_process").spawnSync("tools/check", process.argv.slice(2)).status)\n';
      repo.write({ "tools/commit-msg": program, "tools/check": NO_WIP, "tools/pre-push": KEEPS_INPUT });
      repo.git("config", "core.hooksPath", "tools");
    },
  },
  "a core.hooksPath that repositories share": {
    dir: "../home/hooks",
    arrange: (repo) => repo.write(inDir("../home/hooks")).git("config", "--global", "core.hooksPath", "~/hooks"),
  },
  husky: {
    dir: ".husky",
    arrange: (repo) =>
      husky(repo.write({ ".husky/commit-msg": NO_WIP.slice(10), ".husky/pre-push": KEEPS_INPUT.slice(10) })),
    regenerate: husky,
  },
  lefthook: {
    dir: "jobs",
    arrange: (repo) => lefthook(repo.write({ "lefthook.yml": "commit-msg: {}\n", ...inDir("jobs") })),
    regenerate: lefthook,
  },
};

test.each(Object.keys(LAYOUTS))("in %s, both sets of hooks run and block, and uninstall restores", async (name) => {
  const { dir, arrange, regenerate } = LAYOUTS[name];
  const box = sandbox();
  const repo = box.repo();
  box.remote(repo);
  arrange(repo);
  const state = () => [contentsOf(repo, dir), repo.read(".git/config"), contentsOf(repo, ".git/info")];
  const before = state();
  await repo.do(init);
  expect((await repo.do(init)).changed).toEqual([]);
  regenerate?.(repo);

  expect(await repo.do(whyNotFiring, "commit-msg")).toBeUndefined();
  expect(existsSync(repo.path("../home/ran"))).toBe(false);
  expect(tryCommit(repo, "WIP").status).toBe(1);
  expect(tryCommit(repo, "Fine").status).toBe(0);
  expect(repo.read("../home/ran")).toBe("ran\nran\n");
  expect(tryCommit(repo, "Fixes #1").stderr).toContain("no claim covers");
  expect(tryPush(repo, "origin", "main:blocked").status).toBe(1);
  expect(repo.read("../home/input")).toMatch(/^refs\/heads\/main \w+ refs\/heads\/blocked 0+\norigin\n$/);
  tryCommit(repo, "Fixes #1", "--no-verify");
  expect(tryPush(repo).stderr).toContain("no live claim covers");

  await repo.do(uninstall);
  expect(state()).toEqual(before);
  expect(readdirSync(repo.path(".git")).filter((file) => /hooks/.test(file))).toEqual(["hooks"]);
  expect(tryCommit(repo, "Fixes #2").status).toBe(0);
  expect(tryCommit(repo, "WIP").status).toBe(1);
});

test("a hook that goes by its own name, its neighbours or a relative link still finds them", async () => {
  const repo = sandbox().repo();
  repo.write({
    "dispatch.sh": '#!/bin/sh\nexec "$(dirname "$0")/$(basename "$0").d/one" "$@"\n',
    ".git/hooks/commit-msg.d/one": NO_WIP,
  });
  repo.write({ ".git/hooks/pre-commit": "exit 1 # not executable, so git skips it\n" });
  symlinkSync("../../dispatch.sh", repo.path(".git/hooks/commit-msg"));
  const before = contentsOf(repo, ".git/hooks");
  await repo.do(init);
  expect([tryCommit(repo, "WIP").status, tryCommit(repo, "Fine").status]).toEqual([1, 0]);
  await repo.do(uninstall);
  expect(contentsOf(repo, ".git/hooks")).toEqual(before);
});

test("what other tools later write over or append to our hooks survives init and uninstall", async () => {
  const repo = sandbox().repo().write({ ".git/hooks/commit-msg": "#!/bin/sh\n# the first\n" });
  await repo.do(init);
  const appended = 'echo >"$HOME/appended"\n';
  repo.write({
    ".git/hooks/commit-msg": NO_WIP,
    ".git/hooks/pre-commit": repo.read(".git/hooks/pre-commit") + appended,
  });
  await repo.do(init);
  expect(tryCommit(repo, "WIP").status).toBe(1);
  expect(existsSync(repo.path("../home/appended"))).toBe(true);
  await repo.do(uninstall);
  expect(repo.read(".git/hooks/commit-msg")).toBe(NO_WIP);
  expect(repo.read(".git/hooks/pre-commit")).toBe(`#!/bin/sh\n${appended}`);
  expect(repo.read(".git/hooks.before-loop/commit-msg.1")).toContain("the first");
});

test("a manager that renames our hook and calls it is not called back", async () => {
  const manager =
    '#!/bin/sh\necho ran >>"$HOME/ran"\n[ -z "$INSIDE" ] || exit 1\n[ ! -x "$0.legacy" ] || INSIDE=1 "$0.legacy" "$@"\n';
  const repo = sandbox().repo().write({ ".git/hooks/commit-msg": manager });
  await repo.do(init);
  renameSync(repo.path(".git/hooks/commit-msg"), repo.path(".git/hooks/commit-msg.legacy"));
  repo.write({ ".git/hooks/commit-msg": manager });
  expect(tryCommit(repo, "Fine").status).toBe(0);
  expect(repo.read("../home/ran")).toBe("ran\n");
  expect(tryCommit(repo, "Fixes #1").stderr).toContain("no claim covers");
});

test("lefthook's script starts Node once when it has both our line and rc", async () => {
  const box = sandbox();
  const repo = box.repo().write({ "lefthook.yml": "", ...inDir("jobs") });
  await repo.do(init);
  lefthook(repo);
  const [first, ...rest] = repo.read(".git/hooks/commit-msg").split("\n");
  const line = script("line", { NAME: "commit-msg" });
  repo.write({ ".git/hooks/commit-msg": [first, line, ...rest].join("\n") });
  const started = watchNode(box);
  expect(tryCommit(repo, "See #1").status).toBe(0);
  expect(started()).toEqual(["commit-msg"]);
});

test("with a bare PATH the hook still runs; when git-loop is gone it prints the remedy", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  mkdirSync(box.at("bare").dir);
  symlinkSync(repo.run("sh", ["-c", "command -v git"]).stdout.trim(), box.at("bare").path("git"));
  const gui = repo.with({ PATH: box.at("bare").dir });
  expect(tryCommit(gui, "Fixes #1")).toMatchObject({ status: 1, stderr: expect.stringContaining("no claim covers") });
  const runner = ".git/loop-hooks/run.sh";
  repo.write({ [runner]: repo.read(runner).replace(/^loop_script=.*/m, "loop_script=/gone") });
  expect(tryCommit(gui, "Fixes #1")).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/nothing was checked.*git loop init/s),
  });
  expect(await gui.do(whyNotFiring, "commit-msg")).toContain("cannot find git-loop");
});

test("hooks run in a checkout with CRLF", async () => {
  expect(fill("#!/bin/sh\r\nx=@NAME@\r\n", { NAME: "$&" })).toBe("#!/bin/sh\nx=$&\n");
  const box = sandbox();
  for (const [name, arrange] of [
    ["plain", (place) => place.git("config", "core.hooksPath", ".githooks")],
    ["husky", husky],
  ]) {
    const repo = box.repo(name);
    arrange(repo);
    await repo.do(init);
    repo.commit("Set up");
    const clone = box.clone(repo, `${name}-crlf`, "-c", "core.autocrlf=true");
    arrange(clone);
    await clone.do(init);
    expect(clone.read("app.txt")).toBe("good\r\n");
    expect(tryCommit(clone, "Fine")).toMatchObject({ status: 0, stderr: "" });
    expect(tryCommit(clone, "Fixes #1").stderr).toContain("no claim covers");
    await clone.do(uninstall);
    expect(clone.git("status", "--short")).toBe("");
  }
});

test("a tracked hook that git skips is not switched on", async () => {
  const repo = sandbox().repo().write(inDir(".githooks"));
  chmodSync(repo.path(".githooks/commit-msg"), 0o644);
  repo.git("config", "core.hooksPath", ".githooks");
  await repo.do(init);
  expect([tryCommit(repo, "WIP").status, tryCommit(repo, "Fixes #1").status]).toEqual([0, 1]);
});

test("hooks that are switched off are reported as missing", async () => {
  const repo = sandbox().empty();
  repo.git("config", "core.hooksPath", "/dev/null");
  expect(await repo.do(whyNotFiring, "commit-msg")).toBe("/dev/null/commit-msg is missing");
});

test("uninstall undoes setup too, keeps the records, and is safe to repeat", async () => {
  const repo = await hooked(sandbox());
  const { id } = await claimIt(repo);
  repo.json("setup", "claude");
  expect(repo.json("uninstall").changed).toEqual(
    expect.arrayContaining([".git/hooks/commit-msg", ".claude/settings.json"]),
  );
  expect(repo.git("status", "--short")).toBe("");
  expect(await recordsIn(repo, "claim")).toMatchObject([{ id }]);
  expect(await repo.do(uninstall)).toEqual({ changed: [] });
});

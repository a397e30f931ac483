import { expect, test } from "vitest";
import { init } from "../../src/setup/git/init.ts";
import { upgradeBeforePush } from "../../src/setup/git/upgrade.ts";
import { tryPush } from "../support/hooks.js";
import { sandbox } from "../support/sandbox.js";
import { hasLfs } from "../support/submodules.js";

const STEPS = {
  init: (repo) => repo.do(init),
  install: (repo) => repo.run("git", ["lfs", "install"]),
  "tracked hooks": (repo) => repo.git("config", "core.hooksPath", ".githooks"),
  "shared hooks": (repo) => repo.git("config", "core.hooksPath", repo.path("../shared")),
  "old hooks": async (repo) => {
    repo.write({ ".git/loop-hooks/run.sh": ": version 0.1\n", ".git/lfs/tmp/x": "" });
    await expect(repo.do(upgradeBeforePush, [])).rejects.toMatchObject({ code: "old-hooks" });
  },
};

test
  .skipIf(!hasLfs)
  .each([
    "init, install",
    "install, init",
    "tracked hooks, init, install",
    "shared hooks, init, install",
    "init, install, old hooks",
  ])("a push sends Git LFS files after %s", async (steps) => {
  const box = sandbox();
  const repo = box.repo();
  const remote = box.remote(repo);
  repo.git("remote", "set-url", "origin", `file://${remote.dir}`);
  for (const step of steps.split(", ")) await STEPS[step](repo);
  repo.git("lfs", "track", "*.bin");
  repo.commit("Add a model", { "model.bin": "weights" });
  expect(tryPush(repo, "origin", "main").status).toBe(0);
  expect(box.clone(remote, "other").read("model.bin")).toBe("weights");
});

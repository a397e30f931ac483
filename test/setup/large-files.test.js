import { expect, test } from "vitest";
import { init } from "../../src/setup/git/init.ts";
import { tryPush } from "../support/hooks.js";
import { sandbox } from "../support/sandbox.js";
import { hasLfs } from "../support/submodules.js";

const STEPS = {
  init: (repo) => repo.do(init),
  install: (repo) => repo.run("git", ["lfs", "install"]),
  "tracked hooks": (repo) => repo.git("config", "core.hooksPath", ".githooks"),
  "shared hooks": (repo) => repo.git("config", "core.hooksPath", repo.path("../shared")),
};

test
  .skipIf(!hasLfs)
  .each(["init, install", "install, init", "tracked hooks, init, install", "shared hooks, init, install"])(
  "a push sends Git LFS files after %s",
  async (steps) => {
    const box = sandbox();
    const repo = box.repo();
    const remote = box.remote(repo);
    repo.git("remote", "set-url", "origin", `file://${remote.dir}`);
    for (const step of steps.split(", ")) await STEPS[step](repo);
    repo.git("lfs", "track", "*.bin");
    repo.commit("Add a model", { "model.bin": "weights" });
    expect(tryPush(repo, "origin", "main").status).toBe(0);
    expect(box.clone(remote, "other").read("model.bin")).toBe("weights");
  },
);

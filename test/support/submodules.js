// Repositories with submodules and large files.
import { spawnSync } from "node:child_process";
import { sync } from "../../src/exchange/sync.ts";
import { claim } from "../../src/verbs/claim.ts";

export const hasLfs = spawnSync("git", ["lfs", "version"]).status === 0;

/** Git takes a submodule from a local path only when told to. */
export const allowLocalSubmodules = (box) => box.at(".").git("config", "--global", "protocol.file.allow", "always");

export function addSubmodule(repo, url, path) {
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", url, path);
  repo.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive");
  repo.commit(`Add ${path}`);
}

/** Claims a change on the branch `fix`, and sends both to origin. */
export async function pushClaim(repo, files = { "more.txt": "x" }) {
  repo.git("switch", "-qc", "fix");
  const made = await repo
    .write(files)
    .as("builder")
    .do(claim, { title: "Work", check: ["test"], noRun: true });
  repo.commit("Fixes #1");
  repo.git("push", "-q", "origin", "fix");
  await repo.do(sync);
  return made;
}

// Clones with the hooks installed.
import { existsSync } from "node:fs";
import { read } from "../../src/session/read.ts";
import { init } from "../../src/setup/git/init.ts";
import { claim } from "../../src/verbs/claim.ts";

/** A repository after `init`, with what that wrote committed. */
export async function hooked(box, options, name = "repo") {
  const repo = box.repo(name, options);
  await repo.do(init);
  repo.git("add", "-A");
  repo.git("commit", "-q", "--no-verify", "-m", "Set up");
  return repo;
}

export const claimIt = (repo, options, session) =>
  repo.do(claim, { title: "Work", check: ["test"], ...options }, session);

/** `{ status, stdout, stderr }` of a commit of all tracked changes. */
export const tryCommit = (repo, message, ...flags) =>
  repo.run("git", ["commit", "-qa", "--allow-empty", "-m", message, ...flags]);

export const tryPush = (repo, ...args) => repo.run("git", ["push", "-q", ...args]);

export const lastMessage = (repo) => repo.git("log", "-1", "--format=%B");

export const recordsIn = (repo, type) =>
  repo.do(async (session) => [...(await read(session)).records.newest({ type })]);

/** Puts a `node` on the sandbox's PATH that notes each start. Returns a function that gives the hooks started since. */
export function watchNode(box) {
  const top = box.at(".");
  top.write({ "bin/node": `#!/bin/sh\necho "$3" >>"${top.path("starts")}"\nexec "${process.execPath}" "$@"\n` });
  return () => {
    const starts = existsSync(top.path("starts")) ? top.read("starts").split("\n").filter(Boolean) : [];
    top.write({ starts: "" });
    return starts;
  };
}

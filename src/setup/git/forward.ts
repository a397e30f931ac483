// A hooks directory that other repositories share is not ours to edit. This clone gets its own, which passes hooks on.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Repo } from "../../git/repo.js";
import type { Plan } from "../edits/plan.js";
import { ownDir, quoted, script } from "./scripts.js";

const ALWAYS = [
  ...["applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg"],
  ...["commit-msg", "post-commit", "pre-rebase", "post-checkout", "post-merge", "pre-push", "post-rewrite"],
  ...["pre-auto-gc", "sendemail-validate", "pre-receive", "update", "post-receive", "post-update"],
];

/** Git runs these very often, or behaves differently when they exist. */
const IF_PRESENT = [
  ...["reference-transaction", "post-index-change", "push-to-checkout", "proc-receive"],
  ...["p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"],
];

export const forwardingDir = (repo: Repo): string => join(ownDir(repo), "hooks");

/** `shared` is as `core.hooksPath` gave it: a relative path starts from wherever the hook runs. */
export function forward(plan: Plan, shared: string, ours: readonly string[]): void {
  for (const name of [...ALWAYS, ...IF_PRESENT.filter((each) => existsSync(resolve(plan.repo.cwd, shared, each)))]) {
    const text = script(ours.includes(name) ? "wrapper" : "forward", {
      NAME: name,
      FIRST: quoted(`${shared}/${name}`),
    });
    plan.put(join(forwardingDir(plan.repo), name), text, { executable: true });
  }
  plan.config("core.hooksPath", forwardingDir(plan.repo));
}

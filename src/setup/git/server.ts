import { couldNot } from "../../errors.js";
import { requireWritable } from "../../git/repo.js";
import type { Session } from "../../session/session.js";
import { Plan } from "../edits/plan.js";
import { installHooks } from "./hook-files.js";
import { SERVER_HOOKS } from "./scripts.js";

/** Installs `pre-receive` in the repository that people push to. */
export function setupServer({ repo, say }: Session): { hooks: string[]; changed: string[] } {
  if (repo.workTree) {
    throw couldNot(
      "not-bare",
      "this is a working clone, and pre-receive runs where pushes arrive",
      "run this on the server, in the bare repository; for a clone, git loop init",
    );
  }
  requireWritable(repo);
  const plan = new Plan(repo);
  installHooks(plan, SERVER_HOOKS, say);
  return { hooks: [...SERVER_HOOKS], changed: plan.apply() };
}

import { requireWritable } from "../git/repo.js";
import type { Session } from "../session/session.js";
import { removeClients } from "./client.js";
import { Plan } from "./edits/plan.js";
import { removePipelines } from "./forge.js";
import { removeHooks } from "./git/hook-files.js";
import { deselectDriver } from "./git/merge-driver.js";

/** Undoes `init` and every `setup`. Records, the ledger and the policy stay. */
export async function uninstall({ repo, say }: Session): Promise<{ changed: string[] }> {
  requireWritable(repo);
  const plan = new Plan(repo);
  removeHooks(plan, say);
  deselectDriver(plan);
  if (repo.workTree) {
    removeClients(plan);
    await removePipelines(plan, say);
  }
  return { changed: plan.apply() };
}

import { requireWritable } from "../../git/repo.js";
import type { Session } from "../../session/session.js";
import { removeHooks, shownPaths } from "./hook-files.js";
import { deselectDriver } from "./merge-driver.js";

export interface UninstallOptions {
  /** What else to undo. Each returns the files that it changed or removed. */
  also?: ((session: Session) => Promise<string[]>)[];
}

/** Takes out the hooks and the merge driver. Records, the ledger and the policy stay. */
export async function uninstall(
  session: Session,
  { also = [] }: UninstallOptions = {},
): Promise<{ changed: string[] }> {
  requireWritable(session.repo);
  const changed = [...removeHooks(session), ...deselectDriver(session.repo)];
  for (const undo of also) changed.push(...(await undo(session)));
  return { changed: shownPaths(session.repo, changed) };
}

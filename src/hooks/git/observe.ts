import { join } from "node:path";
import { toLoopError } from "../../errors.js";
import { workTreeFiles } from "../../git/trees.js";
import { POLICY_PATHSPEC } from "../../policy/policy.js";
import { loadPolicy } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { bytesOf } from "../../setup/edits/files.js";

/** Says what went wrong, without stopping git. */
export function warn({ say }: Session, thrown: unknown): void {
  const { message, hint } = toLoopError(thrown);
  for (const [at, line] of message.split("\n").entries()) say(`${at === 0 ? "warning:" : "        "} ${line}`);
  for (const line of hint.split("\n")) say(`hint:    ${line}`);
}

/** Runs a hook of a clone. Under `mode: observe`, whatever it throws becomes a warning. */
export async function unlessObserving(session: Session, hook: () => Promise<unknown>): Promise<void> {
  try {
    await hook();
  } catch (error) {
    if (!(await isObserving(session))) throw error;
    warn(session, error);
  }
}

async function isObserving(session: Session): Promise<boolean> {
  try {
    return (await loadPolicy(session)).config.mode === "observe";
  } catch {
    // A mistake elsewhere in the policy must not start the refusals.
    const says = (file: string) =>
      /^(\xef\xbb\xbf)?mode: *["']?observe\b/m.test(bytesOf(join(session.repo.cwd, file)) ?? "");
    return workTreeFiles(session.repo, [POLICY_PATHSPEC]).some(says);
  }
}

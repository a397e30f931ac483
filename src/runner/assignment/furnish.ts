// What a work tree needs before an agent of any role can work in it.

import { copyInto, whyNotCopied } from "../../environment/copied.js";
import { SETUP_TIMEOUT_MS } from "../../environment/executor.js";
import { agentSandbox } from "../../environment/sandbox/agent.js";
import { openSandbox } from "../../environment/sandbox/sandbox.js";
import { type Code, type Lender, settingOf } from "../../environment/setting.js";
import { Workspace } from "../../environment/workspace.js";
import { attempt } from "../../evidence/attempt.js";
import type { Attempt } from "../../generated/types.js";
import { resolve } from "../../git/refs.js";
import { graft, mergeTrees } from "../../git/replay.js";
import type { Environment } from "../../text/secrets.js";
import type { Work } from "../delivery/base.js";
import type { Landing } from "../delivery/landing.js";
import type { WorkTree } from "./work-tree.js";

/**
 * Gives a work tree the copied files and the dependencies, and runs the rest of `setup` there, unless that has been
 * done since its last merge. Returns the error if that fails.
 */
export async function furnish(
  landing: Landing,
  tree: WorkTree,
  { tip, work, env, hide }: { tip: string; work?: Work; env: Environment; hide: readonly string[] },
): Promise<Attempt | undefined> {
  const { policy } = landing;
  const session: Lender = landing.session;
  if (tree.notes()?.isSetUp || !(policy.config.setup || session.copiedFor)) return undefined;
  const code = codeOf(landing, tip, work);
  const copied = session.copiedFor?.(code);
  const reason = copied && whyNotCopied(copied);
  if (reason) return { result: "error", owner: "machine", ms: 0, reason };

  return tree.setUp(async () => {
    if (copied) copyInto(tree.dir, copied);
    if (!policy.config.setup) return undefined;
    const setting = settingOf(policy);
    const clean = new Workspace(session, setting, code, false, openSandbox(session, setting));
    const installed = await clean.installIn(tree.dir).finally(() => clean.dispose());
    if ("attempt" in installed) return installed.attempt;
    if (!installed.rest) return undefined;
    const sandbox = agentSandbox(session, policy, { dir: tree.dir, hide });
    const command = { run: installed.rest, timeoutMs: SETUP_TIMEOUT_MS };
    const variables = { ...env, ...sandbox?.env, ...installed.env };
    const { attempt: ran } = await attempt(session, command, tree.dir, variables, sandbox?.wrap);
    return ran.result === "pass" ? undefined : { ...ran, result: "error", reason: `setup failed: ${ran.reason}` };
  });
}

/** What the work tree holds, as this clone has it: the work merged with the tip, or the tip where the two conflict. */
function codeOf({ session: { repo } }: Landing, tip: string, work: Work | undefined): Code {
  const at = (commit: string) => ({ tree: resolve(repo, `${commit}^{tree}`) ?? commit, commit });
  if (!work || work.base === tip) return at(work?.commit ?? tip);
  const { tree, conflicts } = mergeTrees(repo, work.commit, graft(repo, tip, work.base));
  return conflicts.length > 0 ? at(tip) : { tree, commit: tip };
}

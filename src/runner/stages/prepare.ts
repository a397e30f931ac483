// Makes the work tree ready for an agent's turn: on the tip, with the files that are copied in, and set up.

import { copyInto, whyNotCopied } from "../../environment/copied.js";
import { SETUP_TIMEOUT_MS } from "../../environment/executor.js";
import { agentSandbox } from "../../environment/sandbox/agent.js";
import { openSandbox } from "../../environment/sandbox/sandbox.js";
import { type Code, type Lender, settingOf } from "../../environment/setting.js";
import { Workspace } from "../../environment/workspace.js";
import { attempt } from "../../evidence/attempt.js";
import { keptOutput } from "../../evidence/output.js";
import type { Attempt } from "../../generated/types.js";
import { resolve } from "../../git/refs.js";
import { graft, mergeTrees } from "../../git/replay.js";
import type { RunState } from "../../rules/run/state.js";
import type { Environment } from "../../text/secrets.js";
import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import type { WorkTree } from "../assignment/work-tree.js";
import { type Work, workOf } from "../delivery/base.js";
import type { Landing } from "../delivery/landing.js";

export async function prepare(assignment: Assignment, state: RunState): Promise<Outcome> {
  const { context, tree, landing, env } = assignment;
  const { id, erased } = assignment.request;
  if (erased)
    return { setback: { cause: "erased", text: "its words were erased, so no agent can be told what to do" } };
  if (tree.notes()?.finished?.attempt === state.attempts + 1) return {};
  await context.preflight(id);
  if (state.feedback?.paths) await context.conflictTurns.take(id, state.feedback.paths);
  const tip = await context.queue.tip();
  const work = state.touchedAt || tree.notes() ? workOf(landing, id, tip, state.work?.base) : undefined;
  assignment.conflicts = await tree.prepare(tip, work);
  const failed = await furnish(landing, tree, { tip, work, env, hide: [context.root] });
  // Where the agent's own edits or a conflict may be why, it is the agent's to mend.
  if (!failed || (work && failed.owner !== "machine")) return {};
  const lines = keptOutput(landing.session.repo, failed.output)?.slice(-3) ?? [];
  return { setback: { cause: "error", text: [failed.reason, ...lines].join("; "), output: failed.output } };
}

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

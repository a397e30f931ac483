// Evidence that a claimant runs where they work, with their own rights.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Attempted, attempt, type Runner } from "../evidence/attempt.js";
import { ownEnvironment } from "../evidence/command.js";
import { requireWorkTree } from "../git/repo.js";
import type { Policy } from "../policy/policy.js";

/** It gets the policy's services, and the values of the files under `copy` are masked in what it prints. */
export async function attemptInWorkTree(
  caller: Runner,
  policy: Policy,
  command: Parameters<typeof attempt>[1],
): Promise<Attempted> {
  const { copy, services = {}, sandbox } = policy.config;
  const [cwd, env] = [requireWorkTree(caller.repo), ownEnvironment(caller.env)];
  // Claiming is an everyday command, so it loads none of this unless the project uses it.
  const copies = copy || existsSync(join(cwd, ".worktreeinclude"));
  const masks = copies && (await import("./copied.js")).copiedFiles(caller.repo, policy)?.masks;
  const runner = masks ? { ...caller, env: { ...caller.env, ...masks } } : caller;
  if (Object.keys(services).length === 0) return attempt(runner, command, cwd, env);

  const [{ Services }, { findSandbox }] = await Promise.all([import("./services.js"), import("./sandbox/find.js")]);
  const tool = sandbox?.mode === "off" ? undefined : findSandbox(caller.env);
  // This forbids nothing. It is there so that a server which leaves its process group still ends with the run.
  const wrap = tool?.kind === "bubblewrap" ? tool.wrap({ machine: "write", rules: [], network: true, cwd }) : undefined;
  const started = new Services(runner, services);
  return started.around({ cwd, env, wrap }, (more) => attempt(runner, command, cwd, { ...env, ...more }));
}

// Which repository a hook is about. An agent wanders into submodules, nested clones and folders outside its project.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { commonDirAt } from "../../git/repo.js";
import { POLICY_DIR } from "../../policy/policy.js";
import { type Conversation, conversationFile } from "../../session/harness.js";
import type { Environment } from "../../text/secrets.js";

/** The work trees that hold `dir`, innermost first. */
function workTreesAround(dir: string): string[] {
  const outer = dirname(dir) === dir ? [] : workTreesAround(dirname(dir));
  return existsSync(join(dir, ".git")) ? [dir, ...outer] : outer;
}

/** The nearest work tree of the repository in which the conversation began; at its beginning, the nearest with a policy. */
export function workingDir(started: string, named: string[], { harness, id }: Conversation, env: Environment): string {
  const dirs = named.map((dir) => resolve(started, dir));
  // Of a workspace's several roots, the one whose settings started the hook.
  const holdsHook = (dir: string) => `${realpathSync(started)}${sep}`.startsWith(`${dir}${sep}`);
  const here = dirs.find(holdsHook) ?? dirs[0] ?? started;
  const project = env[`${harness.toUpperCase()}_PROJECT_DIR`];
  const candidates = [...new Set([here, ...(project ? [resolve(started, project)] : [])].flatMap(workTreesAround))];
  if (candidates.length < 2) return candidates[0] ?? here;
  const knowsConversation = (dir: string) => {
    const commonDir = commonDirAt(dir, env);
    return commonDir !== undefined && existsSync(join(commonDir, "loop", conversationFile({ harness, id }, "turn")));
  };
  return candidates.find(knowsConversation) ?? candidates.find((dir) => existsSync(join(dir, POLICY_DIR))) ?? here;
}

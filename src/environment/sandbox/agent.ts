import { mkdirSync, realpathSync } from "node:fs";
import { heldOutDir } from "../../evidence/held-out.js";
import { existing, isUnder } from "../../evidence/paths.js";
import { workTreesOf } from "../../git/repo.js";
import { loadPolicy } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { findSandbox } from "./find.js";
import { ownSecrets } from "./secrets.js";
import { rulesFor } from "./view.js";

/**
 * `runCommand`'s `wrap` for an agent that works in `dir`; undefined where there is no sandbox, or the policy wants none.
 * The agent keeps the machine, its network and its login. Of `hide` it sees only `dir`. Both must exist.
 */
export async function agentSandbox(
  session: Session,
  places: { dir: string; hide: string },
): Promise<string[] | undefined> {
  const { repo, env } = session;
  if ((await loadPolicy(session)).config.sandbox?.mode === "off") return undefined;
  const tool = findSandbox(env);
  if (tool.kind === "none") return undefined;
  const [dir, hide] = [realpathSync(places.dir), realpathSync(places.hide)];
  try {
    // Only what exists can be hidden, and tests may be held out while the agent works.
    mkdirSync(heldOutDir(env), { recursive: true, mode: 0o700 });
  } catch {
    // Then none can be put there either.
  }
  const own = existing([...workTreesOf(repo), repo.commonDir, repo.stateDir]).filter((path) => !isUnder(hide, path));
  return tool.wrap({
    machine: "write",
    network: true,
    cwd: dir,
    rules: [
      ...rulesFor("read", own),
      ...rulesFor("hidden", [hide, ...ownSecrets(env, session.dir)]),
      { path: dir, is: "write" },
    ],
  });
}

import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Runner } from "../../evidence/attempt.js";
import { heldOutDir } from "../../evidence/held-out.js";
import { existing, isUnder } from "../../evidence/paths.js";
import { workTreesOf } from "../../git/repo.js";
import type { Policy } from "../../policy/policy.js";
import type { Environment } from "../../text/secrets.js";
import { pnpmStoreIn, writableCaches } from "./caches.js";
import { canNest, findSandbox } from "./find.js";
import { homeOf, ownSecrets } from "./secrets.js";
import { type Rule, rulesFor } from "./view.js";

export interface AgentPlace {
  /** Where it works. */
  dir: string;
  /** Folders of which it sees only `dir` and `writable`. */
  hide: readonly string[];
  /** More folders that it may write. */
  writable?: readonly string[];
  /** What it may read all the same. */
  readable?: readonly string[];
  /** For a judge: the state of clients, as in `state`. It finds their logins and settings, and leaves the rest in `scratch`. */
  forgets?: { state: readonly string[]; scratch: string };
  /**
   * For a named client: where it keeps its login and its conversations, from HOME. A folder's name ends in a slash.
   * Without this the agent is a command, and keeps the user's rights.
   */
  state?: readonly string[];
}

export interface AgentSandbox {
  wrap: string[];
  env: Environment;
  /** It confines the client's writes, and the client's own sandbox cannot start inside it. */
  replacesOwn: boolean;
}

/** Undefined where there is no sandbox, or the policy wants none. The agent keeps the network, and can read the machine. */
export function agentSandbox(
  { repo, env, dir: cwd = repo.cwd, secretFiles = [] }: Runner,
  { config: { sandbox } }: Policy,
  { state, forgets, ...place }: AgentPlace,
): AgentSandbox | undefined {
  const tool = sandbox?.mode === "off" ? undefined : findSandbox(env);
  if (!tool || tool.kind === "none") return undefined;
  const [dir, hide, home] = [realpathSync(place.dir), existing(place.hide), homeOf(env)];
  // Only what exists can be hidden, and tests may be held out while the agent works.
  make(`${heldOutDir(env)}/`);
  const own = existing([...workTreesOf(repo), repo.commonDir, repo.stateDir]).filter(
    (path) => !hide.some((top) => isUnder(top, path)),
  );
  const fromHome = (path: string) => resolve(home, path) + (path.endsWith("/") ? "/" : "");
  const allowed = state && [
    ...[...state, ...writableCaches(env, dir)].map(fromHome),
    ...(sandbox?.write ?? []).map((path) => `${path.replace(/^~/, () => home)}/`),
  ];
  const hidden = [...hide, ...ownSecrets(env, cwd), ...existing(secretFiles)];
  const confined: Rule[] = allowed
    ? [
        ...rulesFor("write", existing(["/tmp", "/var/tmp", "/dev/shm", tmpdir(), env.TMPDIR])),
        // HOME can lie in a temporary folder.
        ...rulesFor("read", existing([home])),
        ...rulesFor(
          "write",
          existing(allowed.map(make)).filter((path) => ![...own, ...hidden].some((top) => isUnder(top, path))),
        ),
      ]
    : [];
  const wrap = tool.wrap({
    machine: allowed ? "read" : "write",
    isAgent: true,
    network: true,
    cwd: dir,
    rules: [
      ...confined,
      ...(tool.kind === "bubblewrap" && forgets
        ? existing(forgets.state.filter((path) => path.endsWith("/")).map(fromHome)).flatMap((path) =>
            forgetting(path, forgets.scratch),
          )
        : []),
      ...rulesFor("read", [...own, ...existing(place.readable ?? [])]),
      ...rulesFor("hidden", hidden),
      ...rulesFor("write", [dir, ...existing(place.writable ?? [])]),
    ],
  });
  return { wrap, env: pnpmStoreIn(home, dir), replacesOwn: allowed !== undefined && !canNest(tool, wrap) };
}

/** Conversations, their indexes, and instructions that a worker could have written. */
const REMEMBERED = /\.(jsonl|sqlite\d?|db|log|md)(-\w+)?$/i;
/** Where a client's own installer puts it. */
const PROGRAMS = ["bin", "local", "packages", "node_modules", "versions"];

const LOGIN = /auth|cred|token/i;

/**
 * A stand-in for a client's own folder, with copies of the files at its top: a client may replace one by renaming, which
 * a mounted file does not allow. Only a login is the real file, since it must be renewed where it is kept.
 */
function forgetting(dir: string, scratch: string): Rule[] {
  const copy = mkdtempSync(join(scratch, "client-"));
  const kept = readdirSync(dir).flatMap((name): Rule[] => {
    const path = join(dir, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return PROGRAMS.includes(name) ? [{ path, is: "read" }] : [];
    if (!stats?.isFile() || REMEMBERED.test(name)) return [];
    if (LOGIN.test(name)) return [{ path, is: "write" }];
    copyFileSync(path, join(copy, name));
    return [];
  });
  return [{ path: dir, is: "write", from: copy }, ...kept];
}

/** What is missing cannot be made from inside, where the folder above it is read-only. Returns its path. */
function make(wanted: string): string {
  const path = join(wanted, ".").replace(/(?<=.)\/$/, "");
  try {
    if (existsSync(path)) return path;
    if (wanted.endsWith("/")) mkdirSync(path, { recursive: true, mode: 0o700 });
    else if (path.endsWith(".json") && existsSync(dirname(path))) writeFileSync(path, "{}\n", { mode: 0o600 });
  } catch {
    // Then nothing could have been put there anyway.
  }
  return path;
}

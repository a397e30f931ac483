// What `.gitmodules` says, and where a submodule's commit can be had.
import { existsSync, lstatSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../records/record.js";
import type { Repo } from "./repo.js";
import { type GitContext, git, gitOverNetwork, runGit, splitNul, withoutRepositoryVariables } from "./run.js";
import { configMatching } from "./settings.js";

export interface Submodule {
  name: string;
  path: string;
  url?: string;
  update?: string;
  ignore?: string;
}

/** A repository that files can be checked out from. */
export type Source = Pick<Repo, "cwd" | "env" | "gitDir" | "commonDir" | "workTree" | "objectDirs">;

const FETCH_MS = 600_000;

/** Submodules that this clone lacked, and that a verification fetched. */
export const fetchedModulesDir = (repo: Repo): string => join(repo.stateDir, "modules");

/** Those that the `.gitmodules` in `dir` names, with this clone's own settings over it. */
export function submodulesIn(repo: GitContext, dir: string): Submodule[] {
  const file = join(dir, ".gitmodules");
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  const declared = splitNul(runGit(repo, ["config", "-z", "--file", file, "--list"]).stdout.toString());
  const byName = new Map<string, Partial<Submodule>>();
  const own = configMatching(repo, "^submodule\\..*\\.(url|update|ignore)$");
  for (const [key = "", value] of [...declared.map((entry) => entry.split("\n")), ...own]) {
    const [, name, field] = /^submodule\.(.+)\.(path|url|update|ignore)$/.exec(key) ?? [];
    if (name && field) byName.set(name, { ...byName.get(name), [field]: value });
  }
  return [...byName].flatMap(([name, { path, ...rest }]) => (path ? [{ ...rest, name, path }] : []));
}

/** As git does, it reads `./` and `../` from the superproject's remote, or from its folder where it has none. */
function addressOf(parent: Source, url: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  const remotes = configMatching(parent, "^remote\\..*\\.url$");
  const [, remote] = remotes.find(([key]) => key === "remote.origin.url") ?? remotes[0] ?? [];
  const home = parent.workTree ?? parent.commonDir;
  let address = (remote?.startsWith(".") ? join(home, remote) : (remote ?? home)).replace(/\/*$/, "/");
  for (const step of url.split("/").filter((part) => part && part !== "."))
    address = step === ".." ? address.replace(/[^/:]*\/$/, "") : `${address}${step}/`;
  return address.replace(/\/$/, "");
}

/** `dir` stands in for its work tree, which may be gone. */
function holding(parent: Source, gitDir: string, commit: string, dir: string, workTree?: string): Source | undefined {
  if (!existsSync(gitDir)) return undefined;
  const context = { cwd: dir, env: { ...withoutRepositoryVariables(parent.env), GIT_DIR: gitDir, GIT_WORK_TREE: dir } };
  const questions = ["--path-format=absolute", "--git-dir", "--git-common-dir", `${commit}^{tree}`];
  const { status, stdout } = runGit(context, ["rev-parse", ...questions]);
  const [own = "", commonDir = ""] = stdout.toString().split("\n");
  if (status !== 0) return undefined;
  return { ...context, gitDir: own, commonDir, workTree, objectDirs: [join(commonDir, "objects")] };
}

/** A repository that has the commit: one of this clone's, or else one that is fetched. Otherwise why there is none. */
export async function sourceOf(
  repo: Repo,
  parent: Source,
  { name, path, url, update }: Submodule,
  commit: string,
  dir: string,
): Promise<Source | { problem: string } | "not-wanted"> {
  const workTree = parent.workTree && join(parent.workTree, path);
  const stored = name.split(/[/\\]/).includes("..") ? [] : [parent.gitDir, parent.commonDir];
  for (const gitDir of [
    ...(workTree ? [join(workTree, ".git")] : []),
    ...stored.map((at) => join(at, "modules", name)),
  ]) {
    const source = holding(parent, gitDir, commit, dir, workTree);
    if (source) return source;
  }
  if (update === "none") return "not-wanted";
  if (!url) return { problem: ".gitmodules gives it no url" };

  const address = addressOf(parent, url);
  const cache = join(fetchedModulesDir(repo), sha256(address).slice(0, 32));
  const outside = { cwd: repo.cwd, env: withoutRepositoryVariables(repo.env) };
  // The address is the change's choice, so git is told to allow only what it allows any submodule.
  const inCache = { cwd: cache, env: { ...outside.env, GIT_DIR: cache, GIT_PROTOCOL_FROM_USER: "0" } };
  if (!existsSync(join(cache, "HEAD")))
    git(outside, ["init", "--quiet", "--bare", "--template=", `--object-format=${repo.objectFormat}`, cache]);
  git(inCache, ["config", "--", "remote.origin.url", address]);
  utimesSync(cache, new Date(), new Date());
  let source = holding(parent, cache, commit, dir);
  let problem = "";
  // Not every server gives out a commit by its id.
  for (const refspec of [`${commit}:refs/held/${commit}`, "+refs/*:refs/origin/*"]) {
    if (source) break;
    const fetch = ["fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "origin", refspec];
    const { status, stderr } = await gitOverNetwork(inCache, fetch, { unattendedMs: FETCH_MS });
    source = holding(parent, cache, commit, dir);
    problem = status === 0 ? `its remote lacks commit ${commit.slice(0, 12)}` : (stderr.split("\n")[0] ?? "");
    if (status === null) break;
  }
  return source ?? { problem };
}

import { redact } from "../text/secrets.js";
import { defaultBranch } from "./default-branch.js";
import {
  askGit,
  DURABLE,
  type GitContext,
  gitOverNetwork,
  type NetworkOptions,
  type NetworkResult,
  NO_PROMPTS,
  runGit,
  splitLines,
  withoutPrivateObjects,
} from "./run.js";

const QUIET_FETCH = [
  "--quiet",
  "--no-tags",
  "--no-prune",
  "--no-write-fetch-head",
  "--no-recurse-submodules",
  "--no-auto-gc",
];

export const remoteUrl = (repo: GitContext, name: string): string | undefined =>
  askGit(repo, ["config", "--get", `remote.${name}.url`]);

/** Code goes where the default branch does, which need not be where the ledger is kept. */
export function codeRemote(
  repo: GitContext,
  { sync, config }: { sync: { remote: string }; config: { defaultBranch?: string } },
): string {
  const name = defaultBranch(repo, sync.remote, config.defaultBranch)?.name;
  return (name && askGit(repo, ["config", "--get", `branch.${name}.remote`])) || "origin";
}

/** Where a remote's ref is; `tip` is undefined when it has no such ref. */
export async function remoteTip(
  repo: GitContext,
  remote: string,
  ref: string,
  options: NetworkOptions,
): Promise<NetworkResult & { tip?: string }> {
  const result = await gitOverNetwork(repo, ["ls-remote", "--", remote, ref], options);
  const line = splitLines(result.stdout).find((candidate) => candidate.endsWith(`\t${ref}`));
  return { ...result, tip: line?.split("\t")[0] };
}

/** Fetches one ref whole, whatever the user's refspecs and filters say. `known` are commits that we have of it. */
export function fetchRef(
  repo: GitContext,
  remote: string,
  refspec: string,
  known: readonly string[],
  options: NetworkOptions,
): Promise<NetworkResult> {
  // Offering the code's history to a remote that was asked for a ledger would only waste round trips.
  const negotiation = known.length > 0 ? [] : ["-c", "fetch.negotiationAlgorithm=noop"];
  const tips = known.map((commit) => `--negotiation-tip=${commit}`);
  const settings = [...DURABLE, ...negotiation, "-c", "fetch.writeCommitGraph=false"];
  return gitOverNetwork(
    repo,
    [...settings, "fetch", ...QUIET_FETCH, "--refmap=", "--no-filter", ...tips, "--", remote, refspec],
    options,
  );
}

/** Forces only over `lease`, if the remote is still there. Hooks are skipped: they are for code, and ours would call this again. */
export function pushCommit(
  repo: GitContext,
  remote: string,
  commit: string,
  ref: string,
  options: NetworkOptions,
  lease?: string,
): Promise<NetworkResult> {
  const flags = ["--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
  if (lease) flags.push(`--force-with-lease=${ref}:${lease}`);
  const notMirror = /^[\w.-]+$/.test(remote) ? ["-c", `remote.${remote}.mirror=false`] : [];
  return gitOverNetwork(repo, [...notMirror, "push", ...flags, "--", remote, `${commit}:${ref}`], options);
}

const UNSHALLOW_MS = 600_000;

/**
 * Fetches the rest of a shallow clone's history, and returns git's complaint, if any. The empty refmap keeps the user's
 * remote branches where they are.
 */
export function unshallow(repo: GitContext, remote: string, commits: readonly string[]): string {
  const args = ["fetch", ...QUIET_FETCH, "--unshallow", "--refmap=", "--", remote, "HEAD", ...commits];
  const { stderr } = runGit(withoutPrivateObjects(repo), args, { env: NO_PROMPTS, timeoutMs: UNSHALLOW_MS });
  return redact(stderr.toString().trim(), repo.env);
}

import { couldNot } from "../errors.js";
import { resolveCommit } from "../git/refs.js";
import { fetchRef } from "../git/remote.js";
import { LOCAL_REFS } from "../git/repo.js";
import type { Session } from "../session/session.js";

const FETCH_MS = 600_000;

/**
 * Fetches the target branch and the pull request's commit, and returns `A..B`. Nothing is checked out, so a job that
 * holds the key can read the change without having its files.
 */
export async function fetchPullRange(
  { repo }: Session,
  remote: string,
  { target, head, headRef }: { target: string; head: string; headRef: string },
): Promise<string> {
  if (!/^[0-9a-f]{40,64}$/.test(head)) throw couldNot("forge-failed", "the forge named no commit", "run it again");
  const known = [resolveCommit(repo, "HEAD")].filter((commit) => commit !== undefined);
  const fetch = (from: string, name: string) =>
    fetchRef(repo, remote, `+${from}:${LOCAL_REFS}/pull/${name}`, known, { unattendedMs: FETCH_MS });
  const failed = (what: string, said: string) =>
    couldNot(
      "unreachable",
      `cannot fetch ${what} from ${remote}: ${said}`,
      "check that this job can read the repository",
    );

  const { status, stderr } = await fetch(`refs/heads/${target}`, "target");
  if (status !== 0) throw failed(target, stderr);
  if (!resolveCommit(repo, head)) await fetch(headRef, "head");
  // After a forced push the commit is on no ref, but forges still serve it.
  if (!resolveCommit(repo, head)) {
    const byId = await fetch(head, "head");
    if (byId.status !== 0) throw failed(`commit ${head}`, byId.stderr);
  }
  return `${resolveCommit(repo, `${LOCAL_REFS}/pull/target`)}..${head}`;
}

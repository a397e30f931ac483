import { mergedCode } from "../change/merge.js";
import { codeTreeOf } from "../change/range.js";
import { couldNot } from "../errors.js";
import { isAncestor, resolveCommit } from "../git/refs.js";
import { fetchRef } from "../git/remote.js";
import { LOCAL_REFS } from "../git/repo.js";
import type { Session } from "../session/session.js";
import type { Queued } from "./shared/forge.js";

const FETCH_MS = 600_000;

/**
 * Fetches the target branch and the pull request's commit, and returns `A..B`. Nothing is checked out, so a job that
 * holds the key can read the change without having its files.
 */
export async function fetchPullRange(
  session: Session,
  remote: string,
  { target, head, headRef, queued }: { target: string; head: string; headRef: string; queued?: Queued },
): Promise<string> {
  const { repo } = session;
  const named = [head, ...(queued ? [queued.commit, queued.base] : [])];
  if (!named.every((commit) => /^[0-9a-f]{40,64}$/.test(commit)))
    throw couldNot("forge-failed", "the forge named no commit", "run it again");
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
  const obtain = async (commit: string, ref: string, name: string) => {
    if (!resolveCommit(repo, commit)) await fetch(ref, name);
    // After a forced push the commit is on no ref, but forges still serve it.
    if (resolveCommit(repo, commit)) return;
    const byId = await fetch(commit, name);
    if (byId.status !== 0) throw failed(`commit ${commit}`, byId.stderr);
  };
  await obtain(head, headRef, "head");
  if (!queued) return `${resolveCommit(repo, `${LOCAL_REFS}/pull/target`)}..${head}`;
  await obtain(queued.commit, queued.ref, "queued");
  return queuedRange(session, head, queued);
}

/** Reviews are of the pull request's own commit, so the range ends there whenever its merge is the code that will land. */
function queuedRange(session: Session, head: string, { base, commit }: Queued): string {
  const { repo } = session;
  if (!resolveCommit(repo, base) || !isAncestor(repo, base, commit)) {
    throw couldNot("forge-failed", `the queue's commit ${commit} is not built on ${base}`, "queue it again");
  }
  const isMerge = mergedCode(repo, base, head, []).tree === codeTreeOf(session, commit, []);
  return `${base}..${isMerge ? head : commit}`;
}

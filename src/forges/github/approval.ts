// Whose approval counts on GitHub, and for which code.

import type { Api } from "../shared/api.js";
import type { Pull } from "../shared/forge.js";

export async function mayWrite(api: Api, repo: string, login: string): Promise<boolean> {
  const path = `/repos/${repo}/collaborators/${encodeURIComponent(login)}/permission`;
  return ["admin", "write"].includes((await api.find<{ permission: string }>(path))?.permission ?? "");
}

/**
 * GitHub moves a review's `commit_id` to a newer commit, so only the time shows which code was approved. The branch's
 * activity has the time of the push. A token may not see that of a private fork, and then the latest forced push and
 * the commit's own date stand in for it.
 */
export async function arrivalOf(api: Api, repo: string, { number, source }: Pull, commit: string): Promise<number> {
  const query = new URLSearchParams({ ref: `refs/heads/${source?.branch}`, per_page: "100" });
  const activity = source && (await api.probe("GET", `/repos/${source.repo}/activity?${query}`));
  if (activity?.status === 200) {
    const pushes: { after: string; timestamp: string }[] = JSON.parse(activity.text);
    const push = pushes.find(({ after }) => after === commit);
    // A push that is not listed yet is later than any review.
    return push ? Date.parse(push.timestamp) : Number.POSITIVE_INFINITY;
  }
  const made = await api.find<{ commit: { committer: { date?: string } | null } }>(`/repos/${repo}/commits/${commit}`);
  const events = made
    ? await api.all<{ event: string; created_at: string }>(`/repos/${repo}/issues/${number}/events`)
    : [];
  const forced = events.filter(({ event }) => event === "head_ref_force_pushed").map(({ created_at }) => created_at);
  return Math.max(0, ...[made?.commit.committer?.date ?? [], forced].flat().map(Date.parse));
}

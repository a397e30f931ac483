// Pull requests and issues in GitHub's API, as far as Gitea follows it.

import { sameName } from "../../rules/actors.js";
import type { Account, Job, Remark } from "../../rules/pulls/news.js";
import type { Api } from "../shared/api.js";
import { type Issue, type Project, type PullRequest, withoutDraftPrefix } from "../shared/project.js";

export type UserJson = { login: string; id?: number; type?: string } | null | undefined;

export interface PullJson {
  number: number;
  node_id?: string;
  html_url: string;
  title: string;
  body: string | null;
  state: string;
  draft?: boolean;
  merged_at?: string | null;
  merge_commit_sha?: string | null;
  updated_at: string;
  user: UserJson;
  head: { sha: string; ref: string; label?: string; repo?: { id?: number } | null };
  base: { ref: string; repo?: { id?: number } | null };
}

interface IssueJson {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
  labels: (string | { name?: string })[];
  user: UserJson;
  updated_at: string;
  pull_request?: object | null;
}

interface CommentJson {
  id: number;
  body?: string | null;
  user: UserJson;
  created_at: string;
}

export interface LineCommentJson extends CommentJson {
  pull_request_review_id: number | null;
  path: string;
}

export interface ReviewJson {
  id: number;
  state: string;
  body?: string | null;
  user: UserJson;
  submitted_at?: string;
  /** Gitea's. */
  dismissed?: boolean;
  comments_count?: number;
}

export interface StatusJson {
  context: string;
  /** Gitea calls it `status`. */
  state?: string;
  status?: string;
  description?: string | null;
  target_url?: string | null;
}

export interface RepositoryJson {
  html_url: string;
  default_branch: string;
  private?: boolean;
  archived?: boolean;
  permissions?: { push?: boolean };
}

/** Gitea's own accounts, such as the one of its jobs, have ids below 0. */
export const accountOf = (user: UserJson): Account | undefined =>
  user ? { login: user.login, isBot: user.type === "Bot" || (user.id ?? 0) < 0 } : undefined;

export const pullOf = ({ head, base, ...pull }: PullJson): PullRequest => ({
  number: pull.number,
  nodeId: pull.node_id,
  url: pull.html_url,
  title: withoutDraftPrefix(pull.title),
  body: pull.body ?? "",
  state: pull.state === "open" ? "open" : pull.merged_at ? "merged" : "closed",
  isDraft: pull.draft === true,
  // Once the branch is deleted, Gitea has its name only in the label.
  branch: head.repo?.id === base.repo?.id ? (head.ref.startsWith("refs/pull/") ? head.label : head.ref) : undefined,
  head: head.sha,
  target: base.ref,
  author: pull.user?.login,
  updatedAt: pull.updated_at,
  mergeCommit: (pull.merged_at && pull.merge_commit_sha) || undefined,
});

export function jobOf({ context: name, state, status = state }: StatusJson): Job {
  return {
    name,
    state: status === "pending" ? status : status === "failure" || status === "error" ? "failed" : "passed",
  };
}

/** All that a service outside the forge says of a failure. */
export const wordsOf = ({ description, target_url }: Pick<StatusJson, "description" | "target_url">): string =>
  [description, target_url].filter(Boolean).join("\n");

/** A job's log up to its last error, without the times that its lines start with. What follows is its clean-up. */
export function jobLog(text: string): string {
  const error = text.lastIndexOf("##[error]");
  const end = error < 0 ? -1 : text.indexOf("\n", error);
  return text.slice(0, end < 0 ? undefined : end).replace(/^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "");
}

/** No branch has this name, so a forge that lets the token open pull requests goes on to refuse this one for that. */
export const mayOpenPulls = async (api: Api, repo: string, base: string): Promise<boolean> =>
  (await api.probe("POST", `${repo}/pulls`, { title: "git loop", head: "loop/pr/none", base })).status !== 403;

const remarkOf = (kind: string, { id, body, user, created_at }: CommentJson): Remark => ({
  kind,
  id,
  at: created_at,
  by: accountOf(user),
  text: body ?? "",
});

export interface Dialect {
  /** The query that lists pull requests with the latest to change first. */
  byChange: Record<string, string>;
  /** More of the query for issues. */
  onlyIssues?: Record<string, string>;
  /** The comments that these reviews made, each with its line where it has one. */
  lineComments(pull: number, reviews: ReviewJson[]): Promise<(LineCommentJson & { line?: number | null })[]>;
}

type Shared = Pick<Project, "pull" | "recentPulls" | "close" | "remarks" | "comment" | "issues">;

/** `repo` is the repository's path in the API. */
export function sharedProject(api: Api, repo: string, dialect: Dialect): Shared {
  async function reviewRemarks(number: number): Promise<Remark[]> {
    // A token sees its own user's review while that is still being written.
    const reviews = (await api.all<ReviewJson>(`${repo}/pulls/${number}/reviews`)).filter(
      ({ state, dismissed }) => !dismissed && !["PENDING", "DISMISSED", "REQUEST_REVIEW"].includes(state),
    );
    const summaries = reviews.map(({ state, submitted_at: created_at = "", ...review }): Remark => {
      const verdict = state === "APPROVED" ? "approves" : /CHANGES/.test(state) ? "wants-changes" : undefined;
      return { ...remarkOf("review", { ...review, created_at }), verdict };
    });
    const onLines = (await dialect.lineComments(number, reviews))
      .filter(({ pull_request_review_id: id }) => !id || reviews.some((review) => review.id === id))
      .map((comment) => ({ ...remarkOf("line", comment), place: [comment.path, comment.line || []].flat().join(":") }));
    return [...summaries, ...onLines];
  }

  return {
    pull: async (number) => pullOf(await api.get(`${repo}/pulls/${number}`)),
    async *recentPulls() {
      for await (const page of api.pages<PullJson>(`${repo}/pulls`, { state: "all", ...dialect.byChange }))
        yield page.map(pullOf);
    },
    close: ({ number }) => api.set("PATCH", `${repo}/pulls/${number}`, { state: "closed" }),
    async remarks({ kind, number }) {
      const comments = await api.all<CommentJson>(`${repo}/issues/${number}/comments`);
      const all = [
        ...comments.map((comment) => remarkOf("comment", comment)),
        ...(kind === "pull" ? await reviewRemarks(number) : []),
      ];
      return all.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
    },
    comment: ({ number }, body) => api.create(`${repo}/issues/${number}/comments`, { body }),
    async issues(label) {
      const found = await api.all<IssueJson>(`${repo}/issues`, { state: "open", labels: label, ...dialect.onlyIssues });
      // GitHub lists pull requests too, and Gitea lists every issue for a label that does not exist.
      return found
        .filter(({ pull_request }) => !pull_request)
        .map(issueOf)
        .filter(({ labels }) => labels.some((each) => sameName(each, label)));
    },
  };
}

const issueOf = ({ number, html_url, title, body, labels, user, updated_at }: IssueJson): Issue => ({
  number,
  url: html_url,
  title,
  body: body ?? "",
  labels: labels.map((label) => (typeof label === "string" ? label : (label.name ?? ""))),
  author: accountOf(user),
  updatedAt: updated_at,
});

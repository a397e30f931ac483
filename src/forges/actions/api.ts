// The API and the CI job of GitHub, which Gitea follows in all that the bot uses.
import { readFileSync } from "node:fs";
import { badInput, messageOf, refused } from "../../errors.js";
import type { Environment } from "../../text/secrets.js";
import type { Api } from "../shared/api.js";
import type { Comment, Forge, Pull, Site } from "../shared/forge.js";

interface PullJson {
  number: number;
  state: string;
  user?: { login: string } | null;
  head: { sha: string; ref?: string; repo?: { full_name: string } | null };
  base: { ref: string; repo: { default_branch: string } };
}

interface CommentJson {
  id: number;
  body?: string;
  user: { login: string } | null;
}

export interface ReviewJson {
  state: string;
  commit_id: string;
  submitted_at?: string;
  user: { login: string; type?: string } | null;
  /** Gitea's. */
  dismissed?: boolean;
  official?: boolean;
}

/** Where a forge departs from the others that have this API. */
export interface Dialect {
  /** A job's own token may not ask who it is, and writes under one of these names. */
  jobAccounts(): Promise<string[]>;
  runUrl(): Promise<string | undefined>;
  isByWriter(review: ReviewJson, login: string): Promise<boolean>;
  /** When the commit became the pull request's, in milliseconds, on a forge that moves old reviews to new commits. */
  arrivalOf?(pull: Pull, commit: string): Promise<number>;
}

interface ActionsEvent {
  merge_group?: { head_sha: string; head_ref: string };
  pull_request?: PullJson;
  workflow_run?: {
    event?: string;
    head_sha: string;
    head_branch: string;
    head_repository: { owner: { login: string } } | null;
  };
  inputs?: { pr?: string };
}

export const headRef = (number: number): string => `refs/pull/${number}/head`;

const pullOf = ({ number, state, user, head, base }: PullJson): Pull => ({
  number,
  head: head.sha,
  target: base.ref,
  defaultBranch: base.repo.default_branch,
  open: state === "open",
  author: user?.login,
  source: head.repo && head.ref ? { repo: head.repo.full_name, branch: head.ref } : undefined,
});

const commentOf = ({ id, body = "", user }: CommentJson): Comment => ({ id, body, author: user?.login });

/** A reviewer's last review in one of these states is where they stand. A remark changes nothing. */
const DECISIONS = ["APPROVED", "CHANGES_REQUESTED", "REQUEST_CHANGES", "DISMISSED"];

export function connect(api: Api, site: Site, dialect: Dialect): Forge {
  const repo = `/repos/${site.repo}`;
  return {
    commentLimit: 65_536,
    pull: async () => (site.number ? pullOf(await api.get(`${repo}/pulls/${site.number}`)) : pullFrom(api, site)),
    async self() {
      const user = await api.getIfAllowed<{ login: string }>("/user");
      return user ? [user.login] : dialect.jobAccounts();
    },
    async approvers(pull, commit) {
      const { number } = pull;
      const latest = new Map<string, ReviewJson>();
      for await (const review of api.list<ReviewJson>(`${repo}/pulls/${number}/reviews`)) {
        if (review.user && DECISIONS.includes(review.state)) latest.set(review.user.login, review);
      }
      const approvers: string[] = [];
      const standing = [...latest].filter(
        ([, review]) => review.state === "APPROVED" && !review.dismissed && review.commit_id === commit,
      );
      const arrival = standing.length > 0 ? await dialect.arrivalOf?.(pull, commit) : undefined;
      for (const [login, review] of standing) {
        const isEarlier = arrival !== undefined && Date.parse(review.submitted_at ?? "") <= arrival;
        if (!isEarlier && (await dialect.isByWriter(review, login))) approvers.push(login);
      }
      return approvers;
    },
    async *comments({ number }) {
      for await (const comment of api.list<CommentJson>(`${repo}/issues/${number}/comments`)) yield commentOf(comment);
    },
    addComment: async ({ number }, body) => commentOf(await api.create(`${repo}/issues/${number}/comments`, { body })),
    editComment: (_, id, body) => api.set("PATCH", `${repo}/issues/comments/${id}`, { body }),
    setStatus: async (commit, { name, open, description }) =>
      api.set("POST", `${repo}/statuses/${commit}`, {
        context: name,
        state: open ? "success" : "failure",
        description,
        target_url: await dialect.runUrl(),
      }),
  };
}

/** A `workflow_run` event lists no pull request for a fork, and an artifact's word for one cannot be trusted. */
async function pullFrom(api: Api, { repo, head, source = "" }: Site): Promise<Pull> {
  const open = async (query: Record<string, string>) => {
    const found: Pull[] = [];
    for await (const pull of api.list<PullJson>(`/repos/${repo}/pulls`, { state: "open", ...query })) {
      found.push(pullOf(pull));
    }
    return found;
  };
  const isHere = (pull: Pull) => pull.head === head;
  const fromSource = await open({ head: source });
  // A run that a review started may name this repository as the source, and not the fork.
  const atCommit = (fromSource.some(isHere) ? fromSource : await open({})).filter(isHere);
  const pulls = atCommit.length > 0 ? atCommit : fromSource;
  const pull = pulls.find(({ target, defaultBranch }) => target === defaultBranch) ?? pulls[0];
  if (pull) return pull;
  throw refused("no-pull", `no open pull request comes from ${source}`, "if it was closed, there is nothing to do");
}

/** Only the name of a merge queue's branch tells whose turn it is, and on top of what. */
function queueIn({ merge_group: group, workflow_run: run }: ActionsEvent): Partial<Site> | undefined {
  const ref = group?.head_ref ?? (run?.event === "merge_group" ? `refs/heads/${run.head_branch}` : "");
  const [, target, number, base] = /^refs\/heads\/gh-readonly-queue\/(.+)\/pr-(\d+)-([0-9a-f]{40,})$/.exec(ref) ?? [];
  const commit = group?.head_sha ?? run?.head_sha;
  if (!base || !commit) return undefined;
  return { number: Number(number), target, head: undefined, queued: { commit, base, ref } };
}

export function jobIn(env: Environment): Partial<Site> {
  const event = readEvent(env.GITHUB_EVENT_PATH);
  const { pull_request: pull, workflow_run: run, inputs } = event;
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repo } = env;
  const runUrl = (id: string | undefined) => server && id && `${server}/${repo}/actions/runs/${id}`;
  return {
    api: env.GITHUB_API_URL,
    repo,
    number: pull?.number ?? (Number(inputs?.pr) || undefined),
    head: pull?.head.sha ?? run?.head_sha,
    target: pull?.base.ref,
    source: run?.head_repository ? `${run.head_repository.owner.login}:${run.head_branch}` : undefined,
    page: server && `${server}/${repo}`,
    summaryFile: env.GITHUB_STEP_SUMMARY,
    runUrl: runUrl(env.GITHUB_RUN_ID),
    numberedRunUrl: runUrl(env.GITHUB_RUN_NUMBER),
    ...queueIn(event),
  };
}

function readEvent(path: string | undefined): ActionsEvent {
  try {
    return path ? JSON.parse(readFileSync(path, "utf8")) : {};
  } catch (error) {
    throw badInput("bad-event", `cannot read the job's event: ${messageOf(error)}`, "check GITHUB_EVENT_PATH");
  }
}

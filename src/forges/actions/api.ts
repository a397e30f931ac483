// The API and the CI job of GitHub, which Gitea follows in all that the bot uses.
import { readFileSync } from "node:fs";
import { badInput, messageOf, refused } from "../../errors.js";
import type { Environment } from "../../text/secrets.js";
import type { Api } from "../api.js";
import type { Comment, Forge, Pull, Site } from "../forge.js";

interface PullJson {
  number: number;
  state: string;
  head: { sha: string };
  base: { ref: string; repo: { default_branch: string } };
}

interface CommentJson {
  id: number;
  body?: string;
  user: { login: string } | null;
}

interface ActionsEvent {
  pull_request?: PullJson;
  workflow_run?: { head_sha: string; head_branch: string; head_repository: { owner: { login: string } } | null };
  inputs?: { pr?: string };
}

export const headRef = (number: number): string => `refs/pull/${number}/head`;

const pullOf = ({ number, state, head, base }: PullJson): Pull => ({
  number,
  head: head.sha,
  target: base.ref,
  defaultBranch: base.repo.default_branch,
  open: state === "open",
});

const commentOf = ({ id, body = "", user }: CommentJson): Comment => ({ id, body, author: user?.login });

/** A job's own token may not ask who it is, and writes as `jobAccount`. */
export function connect(api: Api, site: Site, jobAccount: string): Forge {
  const repo = `/repos/${site.repo}`;
  return {
    commentLimit: 65_536,
    pull: async () => (site.number ? pullOf(await api.get(`${repo}/pulls/${site.number}`)) : pullFrom(api, site)),
    self: async () => (await api.getIfAllowed<{ login: string }>("/user"))?.login ?? jobAccount,
    async *comments({ number }) {
      for await (const comment of api.list<CommentJson>(`${repo}/issues/${number}/comments`)) yield commentOf(comment);
    },
    addComment: async ({ number }, body) => commentOf(await api.create(`${repo}/issues/${number}/comments`, { body })),
    editComment: (_, id, body) => api.set("PATCH", `${repo}/issues/comments/${id}`, { body }),
    setStatus: (commit, { name, open, description }) =>
      api.set("POST", `${repo}/statuses/${commit}`, {
        context: name,
        state: open ? "success" : "failure",
        description,
        target_url: site.runUrl,
      }),
  };
}

/** A `workflow_run` event lists no pull request for a fork, and an artifact's word for one cannot be trusted. */
async function pullFrom(api: Api, { repo, source = "" }: Site): Promise<Pull> {
  const pulls: Pull[] = [];
  for await (const pull of api.list<PullJson>(`/repos/${repo}/pulls`, { state: "open", head: source })) {
    pulls.push(pullOf(pull));
  }
  const pull = pulls.find(({ target, defaultBranch }) => target === defaultBranch) ?? pulls[0];
  if (pull) return pull;
  throw refused("no-pull", `no open pull request comes from ${source}`, "if it was closed, there is nothing to do");
}

export function jobIn(env: Environment, runId: string | undefined): Partial<Site> {
  const { pull_request: pull, workflow_run: run, inputs } = readEvent(env.GITHUB_EVENT_PATH);
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repo } = env;
  return {
    api: env.GITHUB_API_URL,
    repo,
    number: pull?.number ?? (Number(inputs?.pr) || undefined),
    head: pull?.head.sha ?? run?.head_sha,
    target: pull?.base.ref,
    source: run?.head_repository ? `${run.head_repository.owner.login}:${run.head_branch}` : undefined,
    page: server && `${server}/${repo}`,
    summaryFile: env.GITHUB_STEP_SUMMARY,
    runUrl: server && runId && `${server}/${repo}/actions/runs/${runId}`,
  };
}

function readEvent(path: string | undefined): ActionsEvent {
  try {
    return path ? JSON.parse(readFileSync(path, "utf8")) : {};
  } catch (error) {
    throw badInput("bad-event", `cannot read the job's event: ${messageOf(error)}`, "check GITHUB_EVENT_PATH");
  }
}

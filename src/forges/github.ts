// GitHub, and Gitea, whose API follows it in all that the bot uses.
import { refused } from "../errors.js";
import type { Api } from "./api.js";
import type { Comment, Forge, ForgeKind, Pull, Site } from "./forge.js";

export interface PullJson {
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

export const github: ForgeKind = {
  tokenVariables: ["GITHUB_TOKEN", "GH_TOKEN"],
  needs: "pull-requests: write and statuses: write; a fork's pull_request job has neither",
  apiAt: (origin) => (origin === "https://github.com" ? "https://api.github.com" : `${origin}/api/v3`),
  headRef: (number) => `refs/pull/${number}/head`,
  connect: (api, site) => connect(api, site, "github-actions[bot]"),
};

export const gitea: ForgeKind = {
  tokenVariables: ["GITEA_TOKEN"],
  needs: "the scopes write:repository, write:issue and read:user",
  apiAt: (origin) => `${origin}/api/v1`,
  headRef: github.headRef,
  connect: (api, site) => connect(api, site, "gitea-actions"),
};

const pullOf = ({ number, state, head, base }: PullJson): Pull => ({
  number,
  head: head.sha,
  target: base.ref,
  defaultBranch: base.repo.default_branch,
  open: state === "open",
});

const commentOf = ({ id, body = "", user }: CommentJson): Comment => ({ id, body, author: user?.login });

/** A job's own token may not ask who it is, and writes as `jobAccount`. */
function connect(api: Api, site: Site, jobAccount: string): Forge {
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

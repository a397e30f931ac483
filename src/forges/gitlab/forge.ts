import type { Environment } from "../../text/secrets.js";
import type { Api } from "../shared/api.js";
import { type Comment, type ForgeKind, inUrl, type Site } from "../shared/forge.js";
import { isPersonWhoWrites } from "./members.js";

interface MergeRequestJson {
  iid: number;
  state: string;
  sha: string;
  target_branch: string;
  author?: { username: string } | null;
}

interface NoteJson {
  id: number;
  body: string;
  author: { username: string } | null;
  system?: boolean;
  created_at: string;
}

const commentOf = ({ id, body, author }: NoteJson): Comment => ({ id, body, author: author?.username });

export const gitlab: ForgeKind = {
  summary: "GitLab CI jobs that verify and gate merge requests",
  home: "https://gitlab.com",
  tokenVariables: ["GITLAB_TOKEN"],
  needs: "the api scope and the Developer role; CI_JOB_TOKEN cannot comment",
  client: {
    program: "glab",
    printsToken: (host) => ["config", "get", "token", "--host", host],
    renews: (host) => ["auth", "status", "--hostname", host],
  },
  landmark: "/version",
  apiAt: (origin) => `${origin}/api/v4`,
  headRef: (number) => `refs/merge-requests/${number}/head`,
  job: (env) => (env.GITLAB_CI ? jobIn(env) : undefined),
  lineUrl: (page, commit, { path, line }) => `${page}/-/blob/${commit}/${inUrl(path)}#L${line}`,
  project: () => import("./project.js"),
  pipeline: () => import("./pipeline.js"),
  connect(api, { repo, number, pipeline, runUrl }) {
    const project = `/projects/${encodeURIComponent(repo)}`;
    const request = `${project}/merge_requests/${number}`;
    return {
      commentLimit: 1_000_000,
      async pull() {
        const { iid, state, sha, target_branch, author } = await api.get<MergeRequestJson>(request);
        const { default_branch } = await api.get<{ default_branch: string }>(project);
        return {
          number: iid,
          head: sha,
          target: target_branch,
          defaultBranch: default_branch,
          open: state === "opened",
          author: author?.username,
        };
      },
      self: async () => [(await api.get<{ username: string }>("/user")).username],
      approvers: (_, commit) => approversOf(api, project, request, commit),
      async *comments() {
        for await (const note of api.list<NoteJson>(`${request}/notes`, { sort: "asc" })) yield commentOf(note);
      },
      addComment: async (_, body) => commentOf(await api.create(`${request}/notes`, { body })),
      editComment: (_, id, body) => api.set("PUT", `${request}/notes/${id}`, { body }),
      // A status that matches no pipeline starts one, whose success would stand in for the real pipeline's.
      setStatus: (commit, { name, open, description }) =>
        api.set("POST", `${project}/statuses/${pipeline?.commit ?? commit}`, {
          name,
          state: open ? "success" : "failed",
          description,
          target_url: runUrl,
          pipeline_id: pipeline?.id,
        }),
    };
  },
};

/** An approval names no commit and may outlive a push, so it must be later than the push that brought the commit. */
async function approversOf(api: Api, project: string, request: string, commit: string): Promise<string[]> {
  type Approvals = { approved_by?: { user: { id: number; username: string } }[] };
  const { approved_by: approvals = [] } = await api.get<Approvals>(`${request}/approvals`);
  if (approvals.length === 0) return [];
  const approvedAt = new Map<string | undefined, number>();
  for await (const note of api.list<NoteJson>(`${request}/notes`, { sort: "asc" })) {
    if (note.system && note.body === "approved this merge request") {
      approvedAt.set(note.author?.username, Date.parse(note.created_at));
    }
  }
  const [newest] = await api.get<{ head_commit_sha: string; created_at: string }[]>(`${request}/versions`);
  if (newest?.head_commit_sha !== commit) return [];
  const approvers: string[] = [];
  for (const { user } of approvals) {
    if ((approvedAt.get(user.username) ?? 0) <= Date.parse(newest.created_at)) continue;
    if (await isPersonWhoWrites(api, project, user.id)) approvers.push(user.username);
  }
  return approvers;
}

function jobIn(env: Environment): Partial<Site> {
  const commit = env.CI_COMMIT_SHA;
  const number = Number(env.CI_MERGE_REQUEST_IID) || undefined;
  const base = env.CI_MERGE_REQUEST_EVENT_TYPE === "merge_train" && env.CI_MERGE_REQUEST_TARGET_BRANCH_SHA;
  return {
    queued: base && commit ? { commit, base, ref: `refs/merge-requests/${number}/train` } : undefined,
    api: env.CI_API_V4_URL,
    repo: env.CI_MERGE_REQUEST_PROJECT_ID ?? env.CI_PROJECT_ID,
    number,
    // A merged-results pipeline runs on a merge commit, and names the request's own commit apart.
    head: env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || commit,
    target: env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME,
    page: env.CI_MERGE_REQUEST_PROJECT_URL ?? env.CI_PROJECT_URL,
    runUrl: env.CI_JOB_URL,
    pipeline: commit && env.CI_PIPELINE_ID ? { id: Number(env.CI_PIPELINE_ID), commit } : undefined,
  };
}

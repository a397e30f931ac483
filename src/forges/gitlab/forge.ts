import type { Environment } from "../../text/secrets.js";
import { type Comment, type ForgeKind, inUrl, type Site } from "../forge.js";

interface MergeRequestJson {
  iid: number;
  state: string;
  sha: string;
  target_branch: string;
}

interface NoteJson {
  id: number;
  body: string;
  author: { username: string } | null;
}

const commentOf = ({ id, body, author }: NoteJson): Comment => ({ id, body, author: author?.username });

export const gitlab: ForgeKind = {
  summary: "GitLab CI jobs that verify and gate merge requests",
  home: "https://gitlab.com",
  tokenVariables: ["GITLAB_TOKEN"],
  needs: "the api scope and the Developer role; CI_JOB_TOKEN cannot comment",
  apiAt: (origin) => `${origin}/api/v4`,
  headRef: (number) => `refs/merge-requests/${number}/head`,
  job: (env) => (env.GITLAB_CI ? jobIn(env) : undefined),
  lineUrl: (page, commit, { path, line }) => `${page}/-/blob/${commit}/${inUrl(path)}#L${line}`,
  pipeline: () => import("./pipeline.js"),
  connect(api, { repo, number, pipeline, runUrl }) {
    const project = `/projects/${encodeURIComponent(repo)}`;
    const request = `${project}/merge_requests/${number}`;
    return {
      commentLimit: 1_000_000,
      async pull() {
        const { iid, state, sha, target_branch } = await api.get<MergeRequestJson>(request);
        const { default_branch } = await api.get<{ default_branch: string }>(project);
        return {
          number: iid,
          head: sha,
          target: target_branch,
          defaultBranch: default_branch,
          open: state === "opened",
        };
      },
      self: async () => (await api.get<{ username: string }>("/user")).username,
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

function jobIn(env: Environment): Partial<Site> {
  const commit = env.CI_COMMIT_SHA;
  const number = Number(env.CI_MERGE_REQUEST_IID) || undefined;
  return {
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

import type { Comment, ForgeKind } from "./forge.js";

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
  tokenVariables: ["GITLAB_TOKEN"],
  needs: "the api scope and the Developer role; CI_JOB_TOKEN cannot comment",
  apiAt: (origin) => `${origin}/api/v4`,
  headRef: (number) => `refs/merge-requests/${number}/head`,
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

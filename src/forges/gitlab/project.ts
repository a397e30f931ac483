import { sameName } from "../../rules/actors.js";
import type { IssueHistory } from "../../rules/pulls/issues.js";
import type { Account, Job, Remark } from "../../rules/pulls/news.js";
import type { Api } from "../shared/api.js";
import {
  type CiJob,
  type Issue,
  type Lack,
  type Project,
  type Proposal,
  type PullRequest,
  type Thread,
  withoutDraftPrefix,
} from "../shared/project.js";
import { isDeveloper, isPersonWhoWrites } from "./members.js";

type UserJson = { id: number; username: string } | null | undefined;

interface MergeRequestJson {
  iid: number;
  web_url: string;
  title: string;
  description: string | null;
  state: string;
  draft?: boolean;
  source_branch: string;
  target_branch: string;
  source_project_id: number;
  target_project_id: number;
  sha: string;
  merge_commit_sha?: string | null;
  squash_commit_sha?: string | null;
  updated_at: string;
  author: UserJson;
  head_pipeline?: { sha: string } | null;
}

interface IssueJson
  extends Pick<MergeRequestJson, "iid" | "web_url" | "title" | "description" | "updated_at" | "author"> {
  labels: string[];
  confidential?: boolean;
}

interface NoteJson {
  id: number;
  body: string;
  author: UserJson;
  created_at: string;
  updated_at?: string;
  system?: boolean;
  internal?: boolean;
  position?: { new_path?: string; old_path?: string; new_line?: number | null; old_line?: number | null } | null;
}

interface StatusJson {
  id: number;
  name: string;
  status: string;
  allow_failure?: boolean;
  description?: string | null;
  target_url?: string | null;
}

const accountOf = (user: UserJson): Account | undefined => (user ? { login: user.username, id: user.id } : undefined);

const pullOf = (request: MergeRequestJson): PullRequest => ({
  number: request.iid,
  url: request.web_url,
  title: withoutDraftPrefix(request.title),
  body: request.description ?? "",
  // One is `locked` while it is being merged.
  state: request.state === "merged" || request.state === "closed" ? request.state : "open",
  isDraft: request.draft === true,
  branch: request.source_project_id === request.target_project_id ? request.source_branch : undefined,
  head: request.sha,
  target: request.target_branch,
  author: request.author?.username,
  updatedAt: request.updated_at,
  mergeCommit: request.merge_commit_sha ?? request.squash_commit_sha ?? undefined,
});

const fieldsOf = ({ title, body, isDraft, target }: Proposal) => ({
  title: isDraft ? `Draft: ${title}` : title,
  description: body,
  target_branch: target,
});

const VERDICTS = new Map<string, Remark["verdict"]>([
  ["requested changes", "wants-changes"],
  ["approved this merge request", "approves"],
]);

/** An internal note is left out, since what is heard goes into the ledger, which every reader of the code can fetch. */
function remarksOf({ id, body, author, created_at: at, system, internal, position }: NoteJson): Remark[] {
  const remark = { kind: "comment", id, at, by: accountOf(author) };
  if (internal) return [];
  if (system) return VERDICTS.has(body) ? [{ ...remark, text: "", verdict: VERDICTS.get(body) }] : [];
  const place = position && [position.new_path ?? position.old_path, position.new_line ?? position.old_line];
  return [{ ...remark, text: body, place: place?.filter(Boolean).join(":") }];
}

const UNDER_WAY = ["created", "waiting_for_resource", "preparing", "pending", "running"];

const stateOf = ({ status, allow_failure }: StatusJson): Job["state"] =>
  UNDER_WAY.includes(status) ? "pending" : status === "failed" && !allow_failure ? "failed" : "passed";

export function project(api: Api, path: string): Project {
  const project = `/projects/${encodeURIComponent(path)}`;
  const requests = `${project}/merge_requests`;
  const notes = ({ kind, number }: Thread) => `${kind === "pull" ? requests : `${project}/issues`}/${number}/notes`;

  /** A merged-results pipeline runs on a merge of the commit. Just after a push, the latest one is of an older commit. */
  async function commitWithJobs(commit: string, number: number): Promise<string> {
    const { sha = commit } = (await api.get<MergeRequestJson>(`${requests}/${number}`)).head_pipeline ?? {};
    const merge =
      sha === commit ? undefined : await api.find<{ parent_ids: string[] }>(`${project}/repository/commits/${sha}`);
    return merge?.parent_ids[1] === commit ? sha : commit;
  }

  async function jobs(commit: string, number?: number): Promise<CiJob[]> {
    const sha = number === undefined ? commit : await commitWithJobs(commit, number);
    // A job is listed among the statuses, under its own id. An outside service's has no trace.
    const statuses = await api.all<StatusJson>(`${project}/repository/commits/${sha}/statuses`);
    const latest = new Map(statuses.sort((a, b) => a.id - b.id).map((status) => [status.name, status]));
    return [...latest.values()].map((status) => ({
      name: status.name,
      state: stateOf(status),
      log: async () =>
        (await api.file(`${project}/jobs/${status.id}/trace`))?.replace(/section_(start|end):\d+:\S+\r/g, "") ??
        [status.description, status.target_url].filter(Boolean).join("\n"),
    }));
  }

  async function history({ number }: Issue, label: string): Promise<IssueHistory<Account>> {
    type EventJson = { action: string; created_at: string; user: UserJson; label: { name: string } | null };
    const events = await api.all<EventJson>(`${project}/issues/${number}/resource_label_events`);
    const added = events
      .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at))
      .findLast((each) => each.action === "add" && sameName(each.label?.name ?? "", label));
    const all = await api.all<NoteJson>(notes({ kind: "issue", number }), { sort: "asc" });
    const latest = (words: RegExp) => {
      const note = all.findLast(({ system, body }) => system && words.test(body));
      return note && { at: note.updated_at ?? note.created_at, by: accountOf(note.author) };
    };
    return {
      labelled: added && { at: added.created_at, by: accountOf(added.user) },
      title: latest(/^(<[^>]*>)*changed title from /),
      body: latest(/^changed the description/),
    };
  }

  return {
    async examine() {
      const { web_url: url, archived } = await api.get<{ web_url: string; archived?: boolean }>(project);
      const me = await api.get<{ id: number; is_admin?: boolean }>("/user");
      const lacks: Lack[] = [];
      if (archived || !(me.is_admin || (await isDeveloper(api, project, me.id))))
        lacks.push({ right: `the Developer role in ${path}`, to: "push branches and open merge requests" });
      // A login of glab's is no access token, and always has this scope.
      const { status, text } = await api.probe("GET", "/personal_access_tokens/self");
      if (status === 200 && !JSON.parse(text).scopes.includes("api"))
        lacks.push({ right: "the scope api", to: "open merge requests and comment" });
      return { url, lacks };
    },
    mayWrite: ({ id }) => isPersonWhoWrites(api, project, id),
    pull: async (number) => pullOf(await api.get(`${requests}/${number}`)),
    async *recentPulls() {
      for await (const page of api.pages<MergeRequestJson>(requests, {
        state: "all",
        order_by: "updated_at",
        sort: "desc",
      }))
        yield page.map(pullOf);
    },
    pullsFrom: async (branch) =>
      (await api.all<MergeRequestJson>(requests, { state: "all", source_branch: branch }))
        .map(pullOf)
        .filter((pull) => pull.branch === branch),
    open: async (branch, proposal) =>
      pullOf(await api.create(requests, { ...fieldsOf(proposal), source_branch: branch })),
    update: ({ number }, proposal) => api.set("PUT", `${requests}/${number}`, fieldsOf(proposal)),
    close: ({ number }) => api.set("PUT", `${requests}/${number}`, { state_event: "close" }),
    remarks: async (thread) => (await api.all<NoteJson>(notes(thread), { sort: "asc" })).flatMap(remarksOf),
    comment: (thread, body) => api.create(notes(thread), { body }),
    jobs,
    issues: async (label) =>
      (await api.all<IssueJson>(`${project}/issues`, { state: "opened", labels: label }))
        // "Any" and "None" are no labels to GitLab, but filters.
        .filter(({ labels }) => labels.some((each) => sameName(each, label)))
        .map((issue) => ({
          number: issue.iid,
          url: issue.web_url,
          title: issue.title,
          body: issue.description ?? "",
          labels: issue.labels,
          author: accountOf(issue.author),
          updatedAt: issue.updated_at,
          isConfidential: issue.confidential,
        })),
    history,
  };
}

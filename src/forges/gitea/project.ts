import { sameName } from "../../rules/actors.js";
import type { Act, IssueHistory } from "../../rules/pulls/issues.js";
import type { Account } from "../../rules/pulls/news.js";
import {
  accountOf,
  jobLog,
  jobOf,
  type LineCommentJson,
  mayOpenPulls,
  pullOf,
  type RepositoryJson,
  type StatusJson,
  sharedProject,
  type UserJson,
  wordsOf,
} from "../actions/project.js";
import type { Api } from "../shared/api.js";
import type { Issue, Lack, Project, Proposal, PullRequest } from "../shared/project.js";
import { lacksForWriters, mayWrite } from "./writers.js";

interface EventJson {
  type: string;
  /** Of a label, "1" when it was added. */
  body: string;
  created_at: string;
  user: UserJson;
  label?: { name: string } | null;
}

const titleOf = ({ title, isDraft }: Proposal): string => (isDraft ? `WIP: ${title}` : title);

export function project(api: Api, fullName: string): Project {
  const repo = `/repos/${fullName}`;
  const shared = sharedProject(api, repo, {
    byChange: { sort: "recentupdate", limit: "50" },
    onlyIssues: { type: "issues", limit: "50" },
    async lineComments(number, reviews) {
      const comments = [];
      type Json = LineCommentJson & { position: number; original_position: number };
      for (const { id } of reviews.filter(({ comments_count }) => comments_count))
        comments.push(...(await api.get<Json[]>(`${repo}/pulls/${number}/reviews/${id}/comments`)));
      return comments.map((comment) => ({ ...comment, line: comment.position || comment.original_position }));
    },
  });

  const home = `${api.base.replace(/\/api\/v1$/, "")}/${fullName}`;

  /**
   * A status names its job only by its page. Gitea lists runs only to an owner's token, and Forgejo and Gitea before 1.25
   * serve no logs to any. A public repository's page has them for anyone.
   */
  async function logOf(commit: string, status: StatusJson): Promise<string> {
    const pathOf = (url?: string | null) => /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(url ?? "")?.[0];
    const page = pathOf(status.target_url);
    const runs = page && (await api.file(`${repo}/actions/runs?head_sha=${commit}&limit=50`));
    for (const run of (runs && JSON.parse(runs).workflow_runs) || []) {
      const jobs = await api.all<{ id: number; html_url: string }>(`${repo}/actions/runs/${run.id}/jobs`, {}, "jobs");
      const job = jobs.find(({ html_url }) => pathOf(html_url) === page);
      const log = job && (await api.file(`${repo}/actions/jobs/${job.id}/logs`));
      if (log) return jobLog(log);
    }
    const open = page && (await api.withoutToken(`${home}${page}/logs`));
    // A server that shows nothing to strangers answers with its login page.
    return open && !/^\s*<!doctype/i.test(open) ? jobLog(open) : wordsOf(status);
  }

  /**
   * The API tells nothing of edits. A public issue's page lists their times, under names that anyone can choose. Of a
   * private one, any change may have been an edit.
   */
  async function lastEdit({ number, updatedAt }: Issue): Promise<Act<Account> | undefined> {
    const text = await api.withoutToken(`${home}/issues/${number}/content-history/list?comment_id=0`);
    const versions: { name: string }[] | undefined = text?.startsWith('{"results":')
      ? (JSON.parse(text).results ?? [])
      : undefined;
    if (versions?.length === 0) return undefined;
    const times = versions?.map(({ name }) => Date.parse([...name.matchAll(/ datetime="([^"]+)"/g)].at(-1)?.[1] ?? ""));
    const latest = Math.max(...(times ?? [Number.NaN]));
    return { at: Number.isNaN(latest) ? updatedAt : new Date(latest).toISOString(), by: undefined };
  }

  async function history(issue: Issue, label: string): Promise<IssueHistory<Account>> {
    const events = await api.all<EventJson>(`${repo}/issues/${issue.number}/timeline`, { limit: "50" });
    const act = (event: EventJson | undefined) => event && { at: event.created_at, by: accountOf(event.user) };
    const isLabelling = (each: EventJson) =>
      each.type === "label" && each.body === "1" && sameName(each.label?.name ?? "", label);
    return {
      labelled: act(events.findLast(isLabelling)),
      title: act(events.findLast(({ type }) => type === "change_title")),
      body: await lastEdit(issue),
    };
  }

  return {
    ...shared,
    async examine(wants) {
      const { html_url: url, permissions, archived, default_branch } = await api.get<RepositoryJson>(repo);
      if (permissions?.push === false || archived)
        return { url, lacks: [{ right: `write access to ${fullName}`, to: "push branches" }] };
      const lacks: Lack[] = await lacksForWriters(api, repo);
      if (wants.pulls && !(await mayOpenPulls(api, repo, default_branch)))
        lacks.push({ right: "the scope write:repository", to: "open pull requests" });
      // Gitea looks at the scopes first, and no comment has this id.
      if ((await api.probe("PATCH", `${repo}/issues/comments/0`, { body: "git loop" })).status === 403)
        lacks.push({ right: "the scope write:issue", to: "read comments and issues, and answer there" });
      return { url, lacks };
    },
    mayWrite: ({ login }) => mayWrite(api, repo, login),
    // The list cannot be asked for one branch.
    async pullsFrom(branch, since) {
      const found: PullRequest[] = [];
      for await (const page of shared.recentPulls()) {
        found.push(...page.filter((pull) => pull.branch === branch));
        if (page.some(({ updatedAt }) => Date.parse(updatedAt) < Date.parse(since))) break;
      }
      return found;
    },
    open: async (head, proposal) =>
      pullOf(
        await api.create(`${repo}/pulls`, {
          title: titleOf(proposal),
          body: proposal.body,
          head,
          base: proposal.target,
        }),
      ),
    update: (pull, proposal) =>
      api.set("PATCH", `${repo}/pulls/${pull.number}`, {
        title: proposal.isDraft === pull.isDraft ? undefined : titleOf(proposal),
        body: proposal.body,
        base: proposal.target === pull.target ? undefined : proposal.target,
      }),
    jobs: async (commit) =>
      (await api.all<StatusJson>(`${repo}/commits/${commit}/status`, { limit: "50" }, "statuses")).map((status) => ({
        ...jobOf(status),
        log: () => logOf(commit, status),
      })),
    history,
  };
}

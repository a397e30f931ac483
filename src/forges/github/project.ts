import { couldNot } from "../../errors.js";
import { sameName } from "../../rules/actors.js";
import type { IssueHistory } from "../../rules/pulls/issues.js";
import type { Account } from "../../rules/pulls/news.js";
import { clip } from "../../text/plain.js";
import {
  accountOf,
  type LineCommentJson,
  mayOpenPulls,
  type PullJson,
  pullOf,
  type RepositoryJson,
  sharedProject,
  type UserJson,
} from "../actions/project.js";
import type { Api } from "../shared/api.js";
import type { Issue, Lack, Project, PullRequest, Wants } from "../shared/project.js";
import { mayWrite } from "./approval.js";
import { ifAllowed, jobsOf } from "./ci.js";

interface EventJson {
  event: string;
  created_at: string;
  actor: UserJson;
  label?: { name: string };
}

/** The REST API can neither make a pull request a draft or ready, nor say who edited an issue. */
async function graphql<T>(api: Api, query: string, variables: object): Promise<T> {
  // An Enterprise Server has it at /api/graphql, beside /api/v3.
  const path = api.base.endsWith("/api/v3") ? "/../graphql" : "/graphql";
  const { data, errors } = await api.set<{ data: T; errors?: { message: string }[] }>("POST", path, {
    query,
    variables,
  });
  if (!errors?.[0]) return data;
  throw couldNot(
    "forge-failed",
    `GitHub answered: ${clip(errors[0].message, 300)}`,
    "run it again; the records are safe",
  );
}

function setDraft(api: Api, { nodeId: id }: PullRequest, isDraft: boolean): Promise<unknown> {
  const mutation = isDraft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
  return graphql(api, `mutation($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { clientMutationId } }`, { id });
}

const LAST_EDIT = `query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt editor { __typename login } } }
}`;

interface LastEditJson {
  repository: { issue: { lastEditedAt: string | null; editor: { __typename: string; login: string } | null } };
}

export function project(api: Api, fullName: string): Project {
  const repo = `/repos/${fullName}`;
  const [owner, name] = fullName.split("/");

  async function history({ number, updatedAt }: Issue, label: string): Promise<IssueHistory<Account>> {
    const events = await api.all<EventJson>(`${repo}/issues/${number}/events`);
    const act = (event: EventJson | undefined) => event && { at: event.created_at, by: accountOf(event.actor) };
    const labelled = act(
      events.findLast((each) => each.event === "labeled" && sameName(each.label?.name ?? "", label)),
    );
    const title = act(events.findLast(({ event }) => event === "renamed"));
    if (!labelled || Date.parse(updatedAt) <= Date.parse(labelled.at)) return { labelled, title };
    const answer = await ifAllowed(graphql<LastEditJson>(api, LAST_EDIT, { owner, name, number }));
    // Without that answer, any change may have been an edit.
    const { lastEditedAt: at, editor } = answer?.repository.issue ?? { lastEditedAt: updatedAt, editor: null };
    const by = accountOf(editor && { ...editor, type: editor.__typename });
    return { labelled, title, body: at ? { at, by } : undefined };
  }

  async function lacksOf(
    { permissions, default_branch: base, ...about }: RepositoryJson,
    wants: Wants,
  ): Promise<Lack[]> {
    const lacks: Lack[] = [];
    const isRefused = async (path: string) => (await api.probe("GET", `${repo}${path}`)).status === 403;
    if (permissions?.push === false || about.archived)
      return [{ right: `write access to ${fullName}`, to: "push branches, and to ask who else has that access" }];
    // Only a classic token, such as gh's, says what it may do.
    const scopes = (await api.probe("GET", repo)).headers.get("x-oauth-scopes")?.split(/,\s*/);
    if (scopes) {
      const isEnough = scopes.includes("repo") || (scopes.includes("public_repo") && !about.private);
      return isEnough ? [] : [{ right: "the scope repo", to: "open pull requests and comment" }];
    }
    if (wants.pulls && !(await mayOpenPulls(api, repo, base)))
      lacks.push({ right: "pull-requests: write", to: "open pull requests" });
    if (wants.issues && (await api.probe("POST", `${repo}/issues/0/comments`, { body: "git loop" })).status === 403)
      lacks.push({ right: "issues: write", to: "read issues, and ask questions there" });
    if (wants.pulls && (await isRefused("/actions/runs?per_page=1")))
      lacks.push({ right: "actions: read", to: "read the logs of failed jobs", isOptional: true });
    if (wants.pulls && (await isRefused(`/commits/${encodeURIComponent(base)}/status`)))
      lacks.push({ right: "statuses: read", to: "hear of failures in other CI services", isOptional: true });
    return lacks;
  }

  return {
    ...sharedProject(api, repo, {
      byChange: { sort: "updated", direction: "desc" },
      // Every comment on a line is part of a review.
      lineComments: async (number, reviews) =>
        reviews.length === 0
          ? []
          : (
              await api.all<LineCommentJson & { line?: number; original_line?: number }>(
                `${repo}/pulls/${number}/comments`,
              )
            ).map((comment) => ({ ...comment, line: comment.line ?? comment.original_line })),
    }),
    async examine(wants) {
      const about = await api.get<RepositoryJson>(repo);
      return { url: about.html_url, lacks: await lacksOf(about, wants) };
    },
    mayWrite: ({ login }) => mayWrite(api, fullName, login),
    pullsFrom: async (branch) =>
      (await api.all<PullJson>(`${repo}/pulls`, { state: "all", head: `${owner}:${branch}` }))
        .map(pullOf)
        .filter((pull) => pull.branch === branch),
    open: async (head, { title, body, isDraft: draft, target: base }) =>
      pullOf(await api.create(`${repo}/pulls`, { title, body, draft, head, base })),
    async update(pull, { body, isDraft, target }) {
      const base = target === pull.target ? undefined : target;
      if (base || body !== pull.body) await api.set("PATCH", `${repo}/pulls/${pull.number}`, { body, base });
      if (isDraft !== pull.isDraft) await setDraft(api, pull, isDraft);
    },
    jobs: (commit) => jobsOf(api, repo, commit),
    history,
  };
}

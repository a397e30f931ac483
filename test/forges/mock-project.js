// The mock forges with pull requests that a client opens, and with issues, people and CI.
import { FORBIDDEN, found, githubPage, mockForge, NOT_FOUND, PROJECT, page, pullNumbered, REPO } from "./mock-forge.js";

const PEOPLE = { dev: "write", alice: "write", reader: "read", stranger: undefined, robot: "write" };
const idOf = (login) => Object.keys(PEOPLE).indexOf(login) + 1;
const loginOf = (id) => Object.keys(PEOPLE)[id - 1];

export async function mockProject(kind, box, repo) {
  const forge = await mockForge(kind, box, repo, { routes: ROUTES[kind], before: followBranches });
  const { remote, now } = forge;
  const touch = (item) => Object.assign(item, { updatedAt: now() });
  return Object.assign(forge, {
    kind,
    issues: [],
    jobs: [],
    touch,
    page: `${forge.url}/${REPO}`,
    flags: ["--forge", kind, "--api", forge.api, "--repo", REPO],
    /** GitLab numbers the two kinds apart. */
    nextNumber: (list) => (kind === "gitlab" ? list.length : forge.issues.length + forge.pulls.length) + 1,
    issue(author, title, body = "", { label = "agent", labeller = author, ...more } = {}) {
      const issue = {
        number: forge.nextNumber(forge.issues),
        author,
        title,
        body,
        open: true,
        labels: [],
        events: [],
        ...more,
      };
      forge.issues.push(touch(issue));
      if (label) forge.label(issue, labeller, label);
      return issue;
    },
    label(issue, by, label = "agent") {
      issue.labels = [label];
      issue.events.push({ what: "label", by, label, at: touch(issue).updatedAt });
    },
    edit(issue, by, change) {
      for (const what of Object.keys(change)) issue.events.push({ what, by, at: now() });
      touch(Object.assign(issue, change));
    },
    /** On a pull request or an issue. With `path`, it is the one comment of a review. */
    say(on, author, body, more) {
      forge.comments.push({ id: forge.comments.length + 1, on, author, body, at: touch(on).updatedAt, ...more });
      return forge.comments.at(-1);
    },
    decide(pull, login, state, body = "") {
      followBranches(forge);
      forge.reviews.push({
        pull: pull.number,
        commit: pull.head,
        login,
        state,
        body,
        role: PEOPLE[login],
        at: touch(pull).updatedAt,
      });
    },
    said: (on) => forge.comments.filter((comment) => comment.on === on).map(({ body }) => body),
    job(commit, name, state, more) {
      forge.jobs.push({ id: forge.jobs.length + 1, commit, name, state, log: "", workflow: "CI", ...more });
    },
    open(branch, target, title, body, draft) {
      const pull = {
        number: forge.nextNumber(forge.pulls),
        branch,
        target,
        title,
        body,
        draft,
        open: true,
        owner: "team",
      };
      forge.pulls.push(touch(pull));
      followBranches(forge);
      return pull;
    },
    close: (pull) => touch(Object.assign(pull, { open: false })),
    /** As the forges do, with nothing of our commits' messages. */
    squash(pull) {
      followBranches(forge);
      const tree = remote.git("merge-tree", "--write-tree", pull.target, pull.head);
      pull.merged = remote.git("commit-tree", tree, "-p", pull.target, "-m", `${pull.title} (#${pull.number})`);
      remote.git("update-ref", `refs/heads/${pull.target}`, pull.merged);
      forge.close(pull);
    },
  });
}

function followBranches(forge) {
  if (forge.isStill || !forge.pulls.some(({ open }) => open)) return;
  const lines = forge.remote.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads").split("\n");
  const tips = new Map(lines.map((line) => line.split(" ")));
  for (const pull of forge.pulls.filter(({ open }) => open)) {
    const head = tips.get(pull.branch);
    if (!head || !tips.has(pull.target)) forge.close(pull);
    else if (head !== pull.head) {
      Object.assign(pull, { head, pushedAt: forge.touch(pull).updatedAt });
      forge.pushes.unshift({ branch: pull.branch, head, at: pull.pushedAt });
    }
  }
}

const byChange = (items) => items.toSorted((a, b) => b.updatedAt.localeCompare(a.updatedAt));
const issueNumbered = (forge, number) => forge.issues.find((issue) => issue.number === Number(number));
const commentsOn = (forge, on) => forge.comments.filter((comment) => comment.on === on);
const labelled = (forge, { url }) =>
  forge.issues.filter(({ open, labels }) => open && labels.includes(url.searchParams.get("labels")));
const jobsOn = (forge, commit) => forge.jobs.filter((job) => job.commit === commit);
const hasBranch = (forge, name) =>
  forge.remote.run("git", ["rev-parse", "-q", "--verify", `refs/heads/${name}`]).status === 0;
const isOpenFrom = (forge, branch, target) =>
  forge.pulls.some((pull) => pull.open && pull.branch === branch && pull.target === target);

const AT = `/repos/${REPO}`;
const githubUser = (login) => ({ login, id: idOf(login), type: login === "robot" ? "Bot" : "User" });
const githubPull = (forge) => (pull) => ({
  number: pull.number,
  node_id: `PR_${pull.number}`,
  html_url: `${forge.page}/pull/${pull.number}`,
  title: pull.title,
  body: pull.body,
  state: pull.open ? "open" : "closed",
  draft: Boolean(pull.draft),
  merged_at: pull.merged ? pull.updatedAt : null,
  merge_commit_sha: pull.merged ?? pull.head,
  updated_at: pull.updatedAt,
  user: githubUser("dev"),
  head: {
    sha: pull.head,
    ref: pull.branch,
    repo: { id: pull.owner === "team" ? 7 : 8, full_name: `${pull.owner}/app` },
  },
  base: { ref: pull.target, repo: { id: 7, default_branch: "main" } },
});
const githubComment = ({ id, body, author, at }) => ({ id, body, user: githubUser(author), created_at: at });
const githubThread = (forge, number) => pullNumbered(forge, number) ?? issueNumbered(forge, number);
const githubRun = ({ id, name, state }) => ({
  id,
  name,
  status: state === "pending" ? "in_progress" : "completed",
  conclusion: { pending: null, passed: "success", failed: "failure" }[state],
});
const wrapped = (field, items, call) => {
  const [status, some, headers] = githubPage(items, call);
  return [status, { total_count: items.length, [field]: some }, headers];
};
/** Each comment on a line has a review of its own, whose id is above those of the others. */
const LINE_REVIEWS = 1000;

function graphql(forge, { body: { query, variables }, account }) {
  const [, mutation] = /\{ (\w+)\(input/.exec(query) ?? [];
  if (mutation && !account.writes.includes("pull-requests"))
    return [200, { errors: [{ message: "Resource not accessible" }] }];
  if (mutation) {
    forge.touch(pullNumbered(forge, variables.id.slice(3))).draft = mutation === "convertPullRequestToDraft";
    return [200, { data: { [mutation]: { clientMutationId: null } } }];
  }
  const edit = issueNumbered(forge, variables.number).events.findLast(({ what }) => what === "body");
  const editor = edit ? { __typename: githubUser(edit.by).type, login: edit.by } : null;
  return [200, { data: { repository: { issue: { lastEditedAt: edit?.at ?? null, editor } } } }];
}

const gitlabUser = (username) => ({ id: idOf(username), username });
const gitlabRequest = (forge) => (pull) => ({
  iid: pull.number,
  web_url: `${forge.page}/-/merge_requests/${pull.number}`,
  title: `${pull.draft ? "Draft: " : ""}${pull.title}`,
  description: pull.body,
  state: pull.open ? "opened" : pull.merged ? "merged" : "closed",
  draft: Boolean(pull.draft),
  source_branch: pull.branch,
  target_branch: pull.target,
  source_project_id: pull.owner === "team" ? 7 : 8,
  target_project_id: 7,
  sha: pull.head,
  squash_commit_sha: pull.merged ?? null,
  updated_at: pull.updatedAt,
  author: gitlabUser("dev"),
});
const titled = (title) => ({ title: title.replace(/^Draft: /, ""), draft: title.startsWith("Draft: ") });
const gitlabPage = (items, call) => page(items, call, 20, (next) => ({ "x-next-page": next ?? "" }));
const gitlabNote = ({ id, body, author, at, path, line, system = false, internal = false }) => ({
  id,
  body,
  author: gitlabUser(author),
  created_at: at,
  system,
  internal,
  position: path && { new_path: path, new_line: line },
});
const SYSTEM_NOTES = {
  APPROVED: "approved this merge request",
  CHANGES_REQUESTED: "requested changes",
  title: "changed title from **a** to **b**",
  body: "changed the description",
};

function gitlabNotes(forge, call, on) {
  if (!on) return NOT_FOUND;
  const acts =
    on.events ??
    forge.reviews
      .filter(({ pull }) => pull === on.number)
      .map(({ state, login, at }) => ({ what: state, by: login, at }));
  const system = acts.map(({ what, by, at }, index) => ({
    id: 1000 + index,
    body: SYSTEM_NOTES[what],
    author: by,
    at,
    system: true,
  }));
  const notes = [...commentsOn(forge, on), ...system.filter(({ body }) => body)]
    .sort((a, b) => a.at.localeCompare(b.at))
    .map(gitlabNote);
  return gitlabPage(call.url.searchParams.get("sort") === "asc" ? notes : notes.toReversed(), call);
}

const ROUTES = {
  github: [
    ["POST /graphql", "", graphql],
    [
      `GET ${AT}`,
      "",
      (forge, { account }) => [
        200,
        {
          html_url: forge.page,
          default_branch: "main",
          private: true,
          permissions: { push: PEOPLE[account.login] === "write" },
        },
        account.scopes === undefined ? {} : { "x-oauth-scopes": account.scopes },
      ],
    ],
    [`GET ${AT}/collaborators/(.+)/permission`, "", (_, __, login) => [200, { permission: PEOPLE[login] ?? "read" }]],
    [`GET ${AT}/pulls/(\\d+)`, "", (forge, _, number) => found(pullNumbered(forge, number), githubPull(forge))],
    [
      `GET ${AT}/pulls`,
      "",
      (forge, call) => {
        const { state = "open", head, sort } = Object.fromEntries(call.url.searchParams);
        const pulls = forge.pulls.filter(
          (pull) => (state === "all" || pull.open) && (!head || head === `${pull.owner}:${pull.branch}`),
        );
        return githubPage((sort === "updated" ? byChange(pulls) : pulls.toReversed()).map(githubPull(forge)), call);
      },
    ],
    [
      `POST ${AT}/pulls`,
      "pull-requests",
      (forge, { body: { head, base, title, body = "", draft } }) =>
        !hasBranch(forge, head) ||
        !hasBranch(forge, base) ||
        isOpenFrom(forge, head, base) ||
        body.length > 65_536 ||
        title.length > 256
          ? [422, { message: "Validation Failed" }]
          : [201, githubPull(forge)(forge.open(head, base, title, body, draft))],
    ],
    [
      `PATCH ${AT}/pulls/(\\d+)`,
      "pull-requests",
      (forge, { body: change }, number) => {
        const pull = pullNumbered(forge, number);
        const { body = pull.body, base: target = pull.target, state } = change;
        return [
          200,
          githubPull(forge)(
            forge.touch(Object.assign(pull, { body, target, open: state ? state === "open" : pull.open })),
          ),
        ];
      },
    ],
    [
      `GET ${AT}/issues/(\\d+)/comments`,
      "",
      (forge, call, number) =>
        githubPage(
          commentsOn(forge, githubThread(forge, number))
            .filter(({ path }) => !path)
            .map(githubComment),
          call,
        ),
    ],
    [
      `POST ${AT}/issues/(\\d+)/comments`,
      "",
      (forge, { body: { body }, account }, number) => {
        if (!account.writes.includes(pullNumbered(forge, number) ? "pull-requests" : "issues")) return FORBIDDEN;
        const on = githubThread(forge, number);
        return on ? [201, githubComment(forge.say(on, account.login, body))] : NOT_FOUND;
      },
    ],
    [
      `GET ${AT}/pulls/(\\d+)/reviews`,
      "",
      (forge, call, number) => {
        const ofLines = commentsOn(forge, pullNumbered(forge, number))
          .filter(({ path }) => path)
          .map(({ id, author: login, at, isPending }) => ({
            id: LINE_REVIEWS + id,
            login,
            at,
            body: "",
            commit: null,
            state: isPending ? "PENDING" : "COMMENTED",
          }));
        const decided = forge.reviews
          .map((review, at) => ({ id: at + 1, ...review }))
          .filter(({ pull }) => pull === Number(number));
        const shape = ({ id, login, state, body, commit, at }) => ({
          id,
          user: githubUser(login),
          state,
          body,
          commit_id: commit,
          submitted_at: at,
        });
        return githubPage([...decided, ...ofLines].map(shape), call);
      },
    ],
    [
      `GET ${AT}/pulls/(\\d+)/comments`,
      "",
      (forge, call, number) => {
        const shape = (each) => ({
          ...githubComment(each),
          path: each.path,
          line: each.line,
          pull_request_review_id: LINE_REVIEWS + each.id,
        });
        return githubPage(
          commentsOn(forge, pullNumbered(forge, number))
            .filter(({ path }) => path)
            .map(shape),
          call,
        );
      },
    ],
    [
      `GET ${AT}/issues`,
      "",
      (forge, call) => {
        const shape = ({ number, title, body, labels, author, updatedAt, isPull }) => ({
          number,
          html_url: `${forge.page}/issues/${number}`,
          title,
          body,
          labels: labels.map((name) => ({ name })),
          user: githubUser(author),
          updated_at: updatedAt,
          pull_request: isPull && { url: "" },
        });
        return githubPage(labelled(forge, call).toReversed().map(shape), call);
      },
    ],
    [
      `GET ${AT}/issues/(\\d+)/events`,
      "",
      (forge, call, number) => {
        const events = issueNumbered(forge, number).events.filter(({ what }) => what !== "body");
        const shape = ({ label, by, at }) => ({
          event: label ? "labeled" : "renamed",
          actor: githubUser(by),
          created_at: at,
          label: label && { name: label },
        });
        return githubPage(events.map(shape), call);
      },
    ],
    [
      `GET ${AT}/commits/(\\w+)/check-runs`,
      "checks",
      (forge, call, commit) =>
        wrapped(
          "check_runs",
          jobsOn(forge, commit)
            .filter(({ isOutside }) => !isOutside)
            .map((job) => ({ ...githubRun(job), app: { slug: "github-actions" } })),
          call,
        ),
    ],
    [
      `GET ${AT}/commits/(\\w+)/status`,
      "statuses",
      (forge, call, commit) => {
        const shape = ({ name, state, log }) => ({
          context: name,
          state: { failed: "failure", passed: "success" }[state] ?? state,
          description: log,
        });
        return wrapped(
          "statuses",
          jobsOn(forge, commit)
            .filter(({ isOutside }) => isOutside)
            .map(shape),
          call,
        );
      },
    ],
    [
      `GET ${AT}/actions/runs`,
      "actions",
      (forge, call) =>
        wrapped(
          "workflow_runs",
          jobsOn(forge, call.url.searchParams.get("head_sha"))
            .filter(({ isOutside }) => !isOutside)
            .map(githubRun),
          call,
        ),
    ],
    [
      `GET ${AT}/actions/runs/(\\d+)/jobs`,
      "actions",
      (forge, call, id) => wrapped("jobs", [githubRun(forge.jobs[id - 1])], call),
    ],
    [
      `GET ${AT}/actions/jobs/(\\d+)`,
      "actions",
      (forge, _, id) => [200, { workflow_name: forge.jobs[id - 1].workflow }],
    ],
    [
      `GET ${AT}/actions/jobs/(\\d+)/logs`,
      "actions",
      (forge, _, id) => {
        const lines = [
          ...forge.jobs[id - 1].log.split("\n"),
          "##[error]Process completed with exit code 1.",
          "Post job cleanup.",
        ];
        const text = lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}\n`).join("");
        return [302, "", { location: `${forge.url}/blobs?${new URLSearchParams({ text })}` }];
      },
    ],
  ],
  gitlab: [
    ["GET /user", "", (_, { account }) => [200, gitlabUser(account.login)]],
    ["GET /users/(\\d+)", "", (_, __, id) => [200, { bot: loginOf(id) === "robot" }]],
    [
      "GET /personal_access_tokens/self",
      "",
      (_, { account }) => [200, { scopes: [account.writes.includes("pull-requests") ? "api" : "read_api"] }],
    ],
    [`GET ${PROJECT}`, "", (forge) => [200, { web_url: forge.page, default_branch: "main" }]],
    [
      `GET ${PROJECT}/members/all/(\\d+)`,
      "",
      (_, __, id) => found(PEOPLE[loginOf(id)], (role) => ({ access_level: { read: 20, write: 30 }[role] })),
    ],
    [
      `GET ${PROJECT}/merge_requests/(\\d+)`,
      "",
      (forge, _, iid) =>
        found(pullNumbered(forge, iid), (pull) => ({
          ...gitlabRequest(forge)(pull),
          head_pipeline: pull.tested ? { sha: pull.tested } : null,
        })),
    ],
    [
      `GET ${PROJECT}/merge_requests`,
      "",
      (forge, call) => {
        const { source_branch: branch, order_by } = Object.fromEntries(call.url.searchParams);
        const pulls = forge.pulls.filter((pull) => !branch || pull.branch === branch);
        return gitlabPage(
          (order_by === "updated_at" ? byChange(pulls) : pulls.toReversed()).map(gitlabRequest(forge)),
          call,
        );
      },
    ],
    [
      `POST ${PROJECT}/merge_requests`,
      "pull-requests",
      (forge, { body: { source_branch: branch, target_branch: target, description, ...more } }) => {
        if (isOpenFrom(forge, branch, target))
          return [409, { message: ["Another open merge request already exists for this source branch"] }];
        const { title, draft } = titled(more.title);
        return [201, gitlabRequest(forge)(forge.open(branch, target, title, description, draft))];
      },
    ],
    [
      `PUT ${PROJECT}/merge_requests/(\\d+)`,
      "pull-requests",
      (forge, { body: { title, description: body, target_branch: target, state_event } }, iid) => {
        const change = state_event === "close" ? { open: false } : { ...titled(title), body, target };
        return [200, gitlabRequest(forge)(forge.touch(Object.assign(pullNumbered(forge, iid), change)))];
      },
    ],
    [
      `GET ${PROJECT}/merge_requests/(\\d+)/approvals`,
      "",
      (forge, _, iid) => {
        const approvals = forge.reviews.filter(({ pull, state }) => pull === Number(iid) && state === "APPROVED");
        return [200, { approved_by: approvals.map(({ login }) => ({ user: gitlabUser(login) })) }];
      },
    ],
    ...[
      ["merge_requests", pullNumbered],
      ["issues", issueNumbered],
    ].flatMap(([kind, numbered]) => [
      [`GET ${PROJECT}/${kind}/(\\d+)/notes`, "", (forge, call, iid) => gitlabNotes(forge, call, numbered(forge, iid))],
      [
        `POST ${PROJECT}/${kind}/(\\d+)/notes`,
        "pull-requests",
        (forge, { body: { body }, account }, iid) => [
          201,
          gitlabNote(forge.say(numbered(forge, iid), account.login, body)),
        ],
      ],
    ]),
    [
      `GET ${PROJECT}/issues`,
      "",
      (forge, call) => {
        const shape = ({ number, title, body, labels, author, updatedAt, confidential = false }) => ({
          iid: number,
          web_url: `${forge.page}/-/issues/${number}`,
          title,
          description: body,
          labels,
          author: gitlabUser(author),
          updated_at: updatedAt,
          confidential,
        });
        return gitlabPage(
          labelled(forge, call)
            .filter(({ isPull }) => !isPull)
            .toReversed()
            .map(shape),
          call,
        );
      },
    ],
    [
      `GET ${PROJECT}/issues/(\\d+)/resource_label_events`,
      "",
      (forge, call, iid) => {
        const shape = ({ label, by, at }) => ({
          action: "add",
          user: gitlabUser(by),
          created_at: at,
          label: { name: label },
        });
        return gitlabPage(
          issueNumbered(forge, iid)
            .events.filter(({ label }) => label)
            .map(shape),
          call,
        );
      },
    ],
    [
      `GET ${PROJECT}/repository/commits/(\\w+)/statuses`,
      "",
      (forge, call, commit) => {
        const shape = ({ id, name, state, log, isOutside, mayFail = false }) => ({
          id,
          name,
          status: { passed: "success", pending: "running" }[state] ?? state,
          allow_failure: mayFail,
          description: isOutside ? log : null,
        });
        return gitlabPage(jobsOn(forge, commit).map(shape), call);
      },
    ],
    [
      `GET ${PROJECT}/repository/commits/(\\w+)`,
      "",
      (forge, _, commit) => [200, { parent_ids: forge.remote.git("log", "-1", "--format=%P", commit).split(" ") }],
    ],
    [
      `GET ${PROJECT}/jobs/(\\d+)/trace`,
      "",
      (forge, _, id) => (forge.jobs[id - 1].isOutside ? NOT_FOUND : [200, forge.jobs[id - 1].log]),
    ],
  ],
};

// Stand-ins for GitHub and GitLab on loopback. They refuse what the real ones are documented to refuse.
import { createHash } from "node:crypto";
import { json } from "node:stream/consumers";
import { listen, passwordOf, serveGit } from "./git-server.js";

export const REPO = "team/app";
const ALL = ["contents", "pull-requests", "statuses", "issues", "checks", "actions"];

/**
 * `repo` is pushed to the mock as origin. Tests read and change `pulls`, `comments` and `statuses`, and put replies in
 * `interruptions`: each is a function of the call that may answer it once, in the API's place. `more` has further
 * `routes`, and what to do `before` each call.
 */
export async function mockForge(kind, box, repo, more = {}) {
  const remote = box.remote(repo, `${REPO}.git`);
  remote.git("config", "uploadpack.allowAnySHA1InWant", "true");
  const accounts = new Map();
  const headRef = (number) => `refs/${kind === "github" ? "pull" : "merge-requests"}/${number}/head`;
  let seconds = 0;
  const now = () => new Date(++seconds * 1000).toISOString();
  const forge = {
    remote,
    pulls: [],
    pushes: [],
    comments: [],
    statuses: [],
    reviews: [],
    calls: [],
    /** Each call with its answer. */
    exchanges: [],
    now,
    interruptions: [],
    pipelines: new Map(),
    /** An app's token, such as a job's own, cannot ask who it is. */
    token(login, { writes = ALL, app = false, scopes } = {}) {
      const token = `token-${accounts.size}-of-the-mock`;
      accounts.set(token, { login, writes, app, scopes });
      return token;
    },
    /** Opens a pull request from a clone's HEAD, or updates it. */
    propose(clone, { number = 1, target = "main", owner = "team" } = {}) {
      clone.git("push", "-qf", remote.dir, `HEAD:${headRef(number)}`);
      const [head, branch] = [clone.git("rev-parse", "HEAD"), clone.git("branch", "--show-current")];
      const pull = { number, target, owner, head, branch, open: true, pushedAt: now() };
      forge.pushes.unshift({ branch, head, at: pull.pushedAt });
      forge.pulls = [pull, ...forge.pulls.filter((other) => other.number !== number)];
      return pull;
    },
    /** Reviews the newest pull request as it is now. Its author is "author". */
    review(login, more) {
      const [{ number, head }] = forge.pulls;
      forge.reviews.push({ pull: number, commit: head, login, state: "APPROVED", role: "write", at: now(), ...more });
    },
  };
  forge.url = await listen(async (request, response) => {
    const url = new URL(request.url, forge.url);
    // Where GitHub sends a client for a job's log. Its address is the only credential that it takes.
    if (url.pathname === "/blobs")
      return response.writeHead(request.headers.authorization ? 400 : 200).end(url.searchParams.get("text"));
    if (url.pathname.startsWith("/api/v") && !url.pathname.startsWith(new URL(forge.api).pathname))
      return response.writeHead(404).end("{}");
    if (!url.pathname.startsWith("/api/")) {
      const pushes = request.url.includes("git-receive-pack");
      const account = accounts.get(passwordOf(request));
      if (!account) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
      if (pushes && !account.writes.includes("contents")) return response.writeHead(403).end();
      return serveGit(box, request, response);
    }
    const call = {
      route: `${request.method} ${url.pathname.replace(/^\/api(\/v\d)?/, "")}`,
      url,
      body: request.method === "GET" ? undefined : await json(request),
      account: accounts.get(request.headers.authorization?.replace("Bearer ", "")),
      headers: request.headers,
    };
    forge.calls.push(call.route);
    const interruption = forge.interruptions[0]?.(call);
    if (interruption) forge.interruptions.shift();
    more.before?.(forge);
    const respond = () => answer(forge, [...(more.routes ?? []), ...ROUTES[kind]], call);
    const [said, value, headers] =
      (typeof interruption === "function" ? await interruption(respond) : interruption) || respond();
    const text = typeof value === "string" ? value : JSON.stringify(value);
    const etag =
      said === 200 && request.method === "GET" ? `W/"${createHash("sha256").update(text).digest("hex")}"` : undefined;
    const status = etag && etag === request.headers["if-none-match"] ? 304 : said;
    forge.exchanges.push({ ...call, status, value });
    response.writeHead(status, { "content-type": "application/json", ...(etag && { etag }), ...headers });
    response.end(status === 304 ? undefined : text);
  });
  forge.api = `${forge.url}/api/${kind === "github" ? "v3" : "v4"}`;
  return forge;
}

export const NOT_FOUND = [404, { message: "Not Found" }];
export const FORBIDDEN = [403, { message: "Resource not accessible by integration" }];

function answer(forge, routes, call) {
  if (!call.account) return [401, { message: "Bad credentials" }];
  for (const [pattern, needs, handle] of routes) {
    const match = new RegExp(`^${pattern}$`).exec(call.route);
    if (match) return needs && !call.account.writes.includes(needs) ? FORBIDDEN : handle(forge, call, match[1]);
  }
  return NOT_FOUND;
}

export function page(items, { url }, usual, headersFor) {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? usual), 100);
  const number = Number(url.searchParams.get("page") ?? 1);
  const next = number * size < items.length ? number + 1 : undefined;
  return [200, items.slice((number - 1) * size, number * size), headersFor(next)];
}

export const found = (item, shape) => (item ? [200, shape(item)] : NOT_FOUND);
export const pullNumbered = (forge, number) => forge.pulls.find((pull) => pull.number === Number(number));
const reviewsOf = (forge, number) => forge.reviews.filter(({ pull }) => pull === Number(number));
const reviewer = (forge, name) => forge.reviews.find(({ login }) => login === name);
const commentsOn = (forge, number) => forge.comments.filter(({ pull }) => pull === Number(number));

/** A token that can write may edit anyone's comment, as on the real forges. */
function commentRoutes(limit, tooLong, shape) {
  return {
    add(forge, { body: { body }, account }, number) {
      if (body.length > limit) return tooLong;
      forge.comments.push({ id: forge.comments.length + 1, pull: Number(number), author: account.login, body });
      return [201, shape(forge.comments.at(-1))];
    },
    edit(forge, { body: { body } }, id) {
      if (body.length > limit) return tooLong;
      const comment = forge.comments.find((each) => each.id === Number(id));
      return found(comment && Object.assign(comment, { body }), shape);
    },
  };
}

export const githubPull = ({ number, open, head, branch, target }) => ({
  number,
  state: open ? "open" : "closed",
  user: { login: "author" },
  head: { sha: head, ref: branch, repo: { full_name: REPO } },
  base: { ref: target, repo: { default_branch: "main" } },
});
const githubComment = ({ id, body, author }) => ({ id, body, user: author ? { login: author } : null });
const githubReview = ({ login, bot, state, commit, at }) => ({
  user: { login, type: bot ? "Bot" : "User" },
  state,
  commit_id: commit,
  submitted_at: at,
});
export const githubPage = (items, call) =>
  page(
    items,
    call,
    30,
    (next) => next && { link: `<${call.url.origin}${call.url.pathname}?page=${next}>; rel="next"` },
  );
const githubComments = commentRoutes(65_536, [422, { message: "Body is too long" }], githubComment);

const gitlabNote = ({ id, body, author }) => ({ id, body, author: author ? { username: author } : null });
const gitlabNotes = commentRoutes(1_000_000, [400, { message: "Note is too long" }], gitlabNote);
const approvalNote = ({ login, at }) => ({
  system: true,
  body: "approved this merge request",
  author: { username: login },
  created_at: at,
});
const isApproval = ({ state }) => state === "APPROVED";
export const PROJECT = "/projects/(?:7|team%2Fapp)";

const ROUTES = {
  github: [
    ["GET /user", "", (_, { account }) => (account.app ? FORBIDDEN : [200, { login: account.login }])],
    [`GET /repos/${REPO}/pulls/(\\d+)`, "", (forge, _, number) => found(pullNumbered(forge, number), githubPull)],
    [
      `GET /repos/${REPO}/pulls`,
      "",
      (forge, call) => {
        const from = call.url.searchParams.get("head");
        const pulls = forge.pulls.filter(({ open, owner, branch }) => open && (!from || `${owner}:${branch}` === from));
        return githubPage(pulls.map(githubPull), call);
      },
    ],
    [
      `GET /repos/${REPO}/issues/(\\d+)/comments`,
      "",
      (forge, call, number) => githubPage(commentsOn(forge, number).map(githubComment), call),
    ],
    [
      `GET /repos/${REPO}/pulls/(\\d+)/reviews`,
      "",
      (forge, call, number) => githubPage(reviewsOf(forge, number).map(githubReview), call),
    ],
    [
      `GET /repos/${REPO}/collaborators/(.+)/permission`,
      "",
      (forge, _, login) => found(reviewer(forge, login), ({ role = "none" }) => ({ permission: role })),
    ],
    [
      `GET /repos/${REPO}/activity`,
      "",
      (forge, { url }) => {
        const pushes = forge.pushes.filter(({ branch }) => url.searchParams.get("ref") === `refs/heads/${branch}`);
        return [200, pushes.map(({ head, at }) => ({ after: head, timestamp: at }))];
      },
    ],
    [`POST /repos/${REPO}/issues/(\\d+)/comments`, "pull-requests", githubComments.add],
    [`PATCH /repos/${REPO}/issues/comments/(\\d+)`, "pull-requests", githubComments.edit],
    [
      `POST /repos/${REPO}/statuses/(\\w+)`,
      "statuses",
      (forge, { body: { state, context, description } }, commit) => {
        if (!["error", "failure", "pending", "success"].includes(state) || description.length > 140) {
          return [422, { message: "Validation Failed" }];
        }
        return [201, { id: forge.statuses.push({ commit, name: context, state, description }) }];
      },
    ],
  ],
  gitlab: [
    ["GET /user", "", (_, { account }) => [200, { username: account.login }]],
    [`GET ${PROJECT}`, "", () => [200, { default_branch: "main" }]],
    [
      `GET ${PROJECT}/merge_requests/(\\d+)`,
      "",
      (forge, _, iid) =>
        found(pullNumbered(forge, iid), ({ number, open, head, target }) => ({
          iid: number,
          state: open ? "opened" : "merged",
          sha: head,
          author: { username: "author" },
          target_branch: target,
        })),
    ],
    [
      `GET ${PROJECT}/merge_requests/(\\d+)/notes`,
      "",
      (forge, call, iid) => {
        const notes = [
          ...commentsOn(forge, iid).map(gitlabNote),
          ...reviewsOf(forge, iid).filter(isApproval).map(approvalNote),
        ];
        const sorted = call.url.searchParams.get("sort") === "asc" ? notes : notes.toReversed();
        return page(sorted, call, 20, (next) => ({ "x-next-page": next ?? "" }));
      },
    ],
    [
      `GET ${PROJECT}/merge_requests/(\\d+)/approvals`,
      "",
      (forge, _, iid) => {
        const decisions = reviewsOf(forge, iid).filter(({ state }) => state !== "COMMENTED");
        const standing = [...new Map(decisions.map((each) => [each.login, each])).values()].filter(isApproval);
        const users = standing.map((each) => ({ id: forge.reviews.indexOf(each), username: each.login }));
        return [200, { approved_by: users.map((user) => ({ user })) }];
      },
    ],
    [
      `GET ${PROJECT}/merge_requests/(\\d+)/versions`,
      "",
      (forge, _, iid) =>
        found(pullNumbered(forge, iid), ({ head, pushedAt }) => [{ head_commit_sha: head, created_at: pushedAt }]),
    ],
    [
      `GET ${PROJECT}/members/all/(\\d+)`,
      "",
      (forge, _, id) => found(forge.reviews[id].role, (role) => ({ access_level: { read: 20, write: 30 }[role] })),
    ],
    ["GET /users/(\\d+)", "", (forge, _, id) => [200, { bot: forge.reviews[id].bot ?? false }]],
    [`POST ${PROJECT}/merge_requests/(\\d+)/notes`, "pull-requests", gitlabNotes.add],
    [`PUT ${PROJECT}/merge_requests/\\d+/notes/(\\d+)`, "pull-requests", gitlabNotes.edit],
    [
      `POST ${PROJECT}/statuses/(\\w+)`,
      "statuses",
      (forge, { body: { state, name, description, pipeline_id: pipeline } }, commit) => {
        if (!["pending", "running", "success", "failed", "canceled"].includes(state) || description.length > 255) {
          return [400, { error: "state does not have a valid value" }];
        }
        if (pipeline && forge.pipelines.get(pipeline) !== commit) return NOT_FOUND;
        return [201, { id: forge.statuses.push({ commit, name, state, description, pipeline }) }];
      },
    ],
  ],
};

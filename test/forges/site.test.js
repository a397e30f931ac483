import { expect, test } from "vitest";
import { FORGES } from "../../src/forges/all.ts";
import { findSite } from "../../src/forges/site.ts";

test.each([
  ["https://github.com/team/app.git", undefined, "https://api.github.com", "team/app"],
  ["git@github.com:team/app.git", undefined, "https://api.github.com", "team/app"],
  ["https://me:secret@gitlab.com/group/sub/app/", undefined, "https://gitlab.com/api/v4", "group/sub/app"],
  ["ssh://git@example.com:2222/team/app.git", "github", "https://example.com/api/v3", "team/app"],
  ["http://example.com:3000/team/app", "gitea", "http://example.com:3000/api/v1", "team/app"],
])("outside CI, %s gives the API and the repository", (remote, forge, api, repo) => {
  expect(findSite({ forge, pr: 3 }, {}, remote)).toMatchObject({ api, repo, number: 3 });
});

test("a forge gets only LOOP_TOKEN or its own token", () => {
  const tokenFor = (forge, env) => findSite({ forge, pr: 1 }, env, "https://example.com/team/app").token;
  expect(tokenFor("gitea", { GITHUB_TOKEN: "a" })).toBeUndefined();
  expect(tokenFor("github", { GITHUB_TOKEN: "a\n", LOOP_TOKEN: "" })).toBe("a");
  expect(tokenFor("gitlab", { GITLAB_TOKEN: "a", LOOP_TOKEN: "b" })).toBe("b");
});

test("a merged-results pipeline judges the request's commit, and --pr of another takes nothing from the job", () => {
  const env = {
    GITLAB_CI: "true",
    CI_API_V4_URL: "https://example.com/api/v4",
    CI_MERGE_REQUEST_PROJECT_ID: "7",
    CI_MERGE_REQUEST_IID: "4",
    CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: "own",
    CI_COMMIT_SHA: "merged",
    CI_PIPELINE_ID: "31",
  };
  expect(findSite({}, env)).toMatchObject({ number: 4, head: "own", pipeline: { id: 31, commit: "merged" } });
  expect(findSite({ pr: 5 }, env)).toEqual({ forge: "gitlab", api: env.CI_API_V4_URL, repo: "7", number: 5 });
});

test.each([
  [{ pr: 1 }, "--forge"],
  [{ forge: "constructor", pr: 1 }, "--forge"],
  [{ forge: "gitea" }, "--pr"],
  [{ forge: "gitea", pr: 1, api: "https://me:secret@example.com" }, "without credentials"],
  [{ forge: "gitea", pr: 1, repo: "team/app?x" }, "--repo"],
  [{ forge: "gitea", pr: 1, repo: "team/../other" }, "--repo"],
])("%j is refused with the option to pass", (options, words) => {
  expect(() => findSite(options, {}, "https://example.com/team/app")).toThrow(words);
});

test.each([
  ["github", "blob"],
  ["gitlab", "-/blob"],
  ["gitea", "src/commit"],
])("%s links to a line, whatever its file is called", (forge, route) => {
  const { page } = findSite({ forge, pr: 1 }, {}, "https://me:secret@example.com/team/app.git");
  expect(FORGES[forge].lineUrl(page, "abc", { path: "src/é) [x].js", line: 7 })).toBe(
    `https://example.com/team/app/${route}/abc/src/%C3%A9%29%20%5Bx%5D.js#L7`,
  );
});

test.each([
  ["1.25.5", 3, ["gitea-actions"]],
  ["1.26.0", 40, ["gitea-actions"]],
  ["13.0.1+gitea-1.22.0", 3, ["forgejo-actions", "gitea-actions"]],
])("on a server of version %s, the status links to run %i", async (version, run, accounts) => {
  const env = {
    GITEA_ACTIONS: "1",
    GITHUB_SERVER_URL: "https://example.com",
    GITHUB_RUN_ID: "40",
    GITHUB_RUN_NUMBER: "3",
  };
  const site = findSite({ pr: 1 }, { ...env, GITHUB_REPOSITORY: "team/app" }, "https://example.com/team/app");
  const api = {
    getIfAllowed: async (path) => (path === "/version" ? { version } : undefined),
    set: (...call) => call[2],
  };
  const forge = FORGES.gitea.connect(api, site);
  expect((await forge.setStatus("abc", {})).target_url).toBe(`https://example.com/team/app/actions/runs/${run}`);
  expect(await forge.self()).toEqual(accounts);
});

test("a CI job names the repository's page, and another repository gets no link to it", () => {
  const job = { GITHUB_ACTIONS: "1", GITHUB_SERVER_URL: "https://example.com", GITHUB_REPOSITORY: "team/app" };
  const options = { pr: 1, api: "https://example.com/api" };
  expect(findSite(options, job).page).toBe("https://example.com/team/app");
  expect(findSite({ ...options, repo: "team/other" }, job).page).toBeUndefined();
});

import { expect, test } from "vitest";
import { eventually, startGitea } from "./gitea-server.js";
import { act } from "./runners/programs.js";
import { fromFailureToFix, projectOn } from "./runners/story.js";

const REPO = "/repos/dev/app";

test("under act, on a real Gitea, a false claim is fixed, approved and merged", { timeout: 600_000 }, async () => {
  const gitea = await startGitea();
  const [dev, reviewer, reader] = ["dev", "reviewer", "reader"].map((name) => gitea.account(name));
  await dev.call("POST", "/user/repos", { name: "app", private: true, default_branch: "main" });
  await dev.call("PUT", `${REPO}/collaborators/reviewer`, { permission: "write" });
  await dev.call("PUT", `${REPO}/collaborators/reader`, { permission: "read" });
  const { box, key, repo } = await projectOn("gitea");
  const cloneUrl = `${gitea.url}/dev/app.git`;
  repo.git("remote", "add", "origin", cloneUrl.replace("//", `//dev:${dev.token}@`));
  repo.git("push", "-q", "-u", "origin", "main");
  const rule = { rule_name: "main", enable_status_check: true, status_check_contexts: ["git loop"] };
  await eventually(() => dev.call("POST", `${REPO}/branch_protections`, rule));
  const registration = (await dev.call("POST", `${REPO}/actions/runners/registration-token`)).token;

  /** Runs the workflow with the event and the token of the next job that Gitea itself has started. */
  async function nextRun() {
    const job = await gitea.takeJob(registration);
    const head = repo.git("rev-parse", "HEAD");
    expect(job.event.pull_request.head.sha).toBe(head);
    const ran = await act(box, repo.read(".gitea/workflows/git-loop.yml"), {
      id: job.run_id,
      on: job.event.review ? "pull_request_review" : job.event_name,
      event: job.event,
      env: {
        GITEA_ACTIONS: "true",
        GITHUB_API_URL: job.api_url,
        GITHUB_SERVER_URL: gitea.url,
        GITHUB_REPOSITORY: job.repository,
        GITHUB_RUN_NUMBER: job.run_number,
      },
      secrets: { LOOP_KEY: key.pem, GITHUB_TOKEN: job.token },
      cloneUrl,
    });
    const { statuses } = await dev.call("GET", `${REPO}/commits/${head}/status`);
    const ours = statuses.find(({ context }) => context === "git loop");
    expect(ours?.target_url, ran.log).toBe(`${gitea.url}/dev/app/actions/runs/${job.run_number}`);
    const [comment] = await dev.call("GET", `${REPO}/issues/1/comments`);
    return { ...ran, status: ours.status, comment: comment.body };
  }
  const approveAs = (account) => account.call("POST", `${REPO}/pulls/1/reviews`, { event: "APPROVED" });

  await fromFailureToFix(repo, {
    async push() {
      repo.git("push", "-q", "origin", "fix");
      if ((await eventually(() => dev.call("GET", `${REPO}/pulls`))).length === 0)
        await eventually(() => dev.call("POST", `${REPO}/pulls`, { title: "Tax", head: "fix", base: "main" }));
      return nextRun();
    },
    async approve() {
      await approveAs(reader);
      expect(await nextRun()).toMatchObject({ ok: false, status: "failure" });
      await approveAs(reviewer);
      return nextRun();
    },
    linePage: (commit) => `${gitea.url}/dev/app/src/commit/${commit}`,
  });
  await eventually(() => dev.call("POST", `${REPO}/pulls/1/merge`, { Do: "squash" }));
});

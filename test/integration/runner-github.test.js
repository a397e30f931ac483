import { expect, test } from "vitest";
import { githubPull, mockForge, REPO } from "../forges/mock-forge.js";
import { act } from "./runners/programs.js";
import { fromFailureToFix, projectOn } from "./runners/story.js";

test("under act, GitHub's workflows take a false claim to an approved fix", { timeout: 600_000 }, async () => {
  const { box, key, repo } = await projectOn("github");
  const forge = await mockForge("github", box, repo);
  let id = 0;
  const workflow = (name, on, event) =>
    act(box, repo.git("show", `main:.github/workflows/git-loop-${name}.yml`), {
      id: ++id,
      on,
      event,
      env: { GITHUB_API_URL: forge.api, GITHUB_SERVER_URL: forge.url, GITHUB_REPOSITORY: REPO },
      secrets: { LOOP_KEY: key.pem, GITHUB_TOKEN: forge.token("github-actions[bot]", { app: true }) },
      cloneUrl: `${forge.url}/${REPO}.git`,
    });
  async function both(on, more) {
    const [pull] = forge.pulls;
    const run = await workflow("run", on, { pull_request: githubPull(pull), ...more });
    const from = { head_sha: pull.head, head_branch: pull.branch, head_repository: { owner: { login: pull.owner } } };
    const gate = await workflow("gate", "workflow_run", {
      workflow_run: { id, event: on, conclusion: run.ok ? "success" : "failure", ...from },
    });
    const status = forge.statuses.findLast(({ commit }) => commit === pull.head)?.state;
    return { ok: run.ok && gate.ok, log: run.log + gate.log, status, comment: forge.comments[0]?.body };
  }
  await fromFailureToFix(repo, {
    async push() {
      forge.propose(repo);
      const ran = await both("pull_request");
      expect(ran.log).toContain("Run the evidence");
      return ran;
    },
    async approve() {
      forge.review("reviewer");
      const ran = await both("pull_request_review", { action: "submitted", review: { state: "approved" } });
      expect(ran.log).not.toContain("Run the evidence");
      return ran;
    },
    linePage: (commit) => `${forge.url}/${REPO}/blob/${commit}`,
  });
});

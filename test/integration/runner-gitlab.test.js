import { test } from "vitest";
import { mockForge, REPO } from "../forges/mock-forge.js";
import { gitlabCiLocal } from "./runners/programs.js";
import { fromFailureToFix, projectOn } from "./runners/story.js";

test("under gitlab-ci-local, the pipeline takes a false claim to an approved fix", { timeout: 600_000 }, async () => {
  const { box, key, repo } = await projectOn("gitlab");
  const forge = await mockForge("gitlab", box, repo);
  const files = Object.fromEntries(
    [".gitlab-ci.yml", ".gitlab/ci/git-loop.yml"].map((path) => [path, repo.read(path)]),
  );
  const scoped = {
    LOOP_KEY_FILE: { type: "file", value: key.pem },
    LOOP_TOKEN: { type: "variable", value: forge.token("loop-bot") },
  };
  async function pipeline() {
    const [{ head }] = forge.pulls;
    const id = forge.pipelines.size + 1;
    forge.pipelines.set(id, head);
    const variables = {
      CI_PIPELINE_SOURCE: "merge_request_event",
      CI_PIPELINE_ID: id,
      CI_COMMIT_SHA: head,
      CI_API_V4_URL: forge.api,
      CI_JOB_TOKEN: forge.token("job", { writes: [] }),
      CI_PROJECT_ID: 7,
      CI_MERGE_REQUEST_IID: 1,
      CI_MERGE_REQUEST_PROJECT_ID: 7,
      CI_MERGE_REQUEST_PROJECT_URL: `${forge.url}/${REPO}`,
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main",
      GITLAB_CI: "true",
    };
    const ran = await gitlabCiLocal(box, files, { variables, scoped });
    const status = forge.statuses.findLast((each) => each.pipeline === id)?.state;
    return { ...ran, status, comment: forge.comments[0]?.body };
  }
  await fromFailureToFix(repo, {
    push() {
      forge.propose(repo);
      return pipeline();
    },
    approve() {
      forge.review("reviewer");
      return pipeline();
    },
    linePage: (commit) => `${forge.url}/${REPO}/-/blob/${commit}`,
  });
});

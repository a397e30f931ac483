import {
  SELF_HOSTED as ACTIONS,
  expr,
  healthWorkflow,
  LOOP_DIR,
  PREAMBLE,
  planAndRunJobs,
  SECRETS,
  trustedSteps,
} from "../actions/jobs.js";
import type { Pipeline } from "../shared/forge.js";
import { ATTEST, block, REPORT, type Settings, stopOnFork } from "../shared/scripts.js";

/** Gitea may give a review's run the secrets even for a fork's pull request, so that one starts nothing. */
const WANTED =
  "github.event.review == null || (github.event.review.type == 'pull_request_review_approved' && " +
  "github.event.pull_request.head.repo.id == github.event.pull_request.base.repo.id)";

const workflow = (settings: Settings) => `name: git loop

on:
  pull_request:
  pull_request_review:
    types: [submitted]
  workflow_dispatch:
    inputs:
      pr:
        description: The number of a fork's pull request. Read the change first, since its code will run.
        required: true

${PREAMBLE}

jobs:
${planAndRunJobs(ACTIONS, settings, WANTED)}

  # Runs however the others ended. It holds the key, so it must never check out or run the change's code.
  gate:
    needs: [plan, run]
    if: always() && (${WANTED})
    runs-on: ubuntu-latest
    permissions:
      contents: write
      issues: write
      pull-requests: write
      statuses: write
    steps:
      ${trustedSteps(ACTIONS, settings)}
      - uses: ${ACTIONS.download}
        continue-on-error: true
        with:
          name: ${ACTIONS.results}
          path: ${LOOP_DIR}
      - name: Attest, report and gate
        env:
          ${SECRETS}
          FORK: ${expr("github.event.pull_request.head.repo.id != github.event.pull_request.base.repo.id")}
        run: ${block(10, stopOnFork('[ "$FORK" = true ]', "runs this workflow with its number"), ATTEST, REPORT)}
`;

export const pipeline: Pipeline = {
  files: {
    ".gitea/workflows/git-loop.yml": workflow,
    ".gitea/workflows/git-loop-health.yml": (settings) => healthWorkflow(ACTIONS, settings),
  },
  nextSteps: (keyFile, project) => ({
    secrets: [`Store the text of ${keyFile} as the secret LOOP_KEY (Settings > Actions > Secrets).`],
    afterwards: [
      'Require the status check "git loop" on the default branch (Settings > Branches).',
      ...(project.at(".github/workflows")
        ? ["Gitea ignores .github/workflows once .gitea/workflows exists: move any that it should run."]
        : []),
    ],
  }),
};

import {
  type Actions,
  expr,
  healthWorkflow,
  LOOP_DIR,
  PREAMBLE,
  planAndRunJobs,
  SECRETS,
  trustedSteps,
} from "../actions/jobs.js";
import type { Pipeline } from "../forge.js";
import { ATTEST, block, REPORT, type Settings } from "../scripts.js";

const ACTIONS: Actions = {
  checkout: "actions/checkout@v7",
  upload: "actions/upload-artifact@v7",
  download: "actions/download-artifact@v8",
  results: `git-loop-results-${expr("matrix.shard")}`,
  uploadAgain: "\n          overwrite: true",
};

const runWorkflow = (
  settings: Settings,
) => `# Green here means only that the evidence was run. The answer is the "git loop" status, set by git-loop-gate.yml.
name: git loop run

on: pull_request

${PREAMBLE}

jobs:
${planAndRunJobs(ACTIONS, settings)}
`;

const gateWorkflow = (
  settings: Settings,
) => `# Runs from the default branch, however the first workflow ended, and for forks too. It holds the key and can write, so
# it must never check out or run the change's code.
name: git loop gate

on:
  workflow_run:
    workflows: [git loop run]
    types: [completed]

${PREAMBLE}

jobs:
  gate:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: write
      pull-requests: write
      statuses: write
    steps:
      ${trustedSteps(ACTIONS, settings)}
      - uses: ${ACTIONS.download}
        continue-on-error: true
        with:
          pattern: git-loop-results-*
          merge-multiple: true
          path: ${LOOP_DIR}
          run-id: ${expr("github.event.workflow_run.id")}
          github-token: ${expr("github.token")}
      - name: Attest, report and gate
        env:
          ${SECRETS}
        run: ${block(10, ATTEST, REPORT)}
`;

export const pipeline: Pipeline = {
  files: {
    ".github/workflows/git-loop-run.yml": runWorkflow,
    ".github/workflows/git-loop-gate.yml": gateWorkflow,
    ".github/workflows/git-loop-health.yml": (settings) => healthWorkflow(ACTIONS, settings),
  },
  nextSteps: (keyFile) => ({
    secrets: [`Store the key as the Actions secret LOOP_KEY:\ngh secret set LOOP_KEY < ${keyFile}`],
    afterwards: ['Require the status check "git loop" on the default branch (Settings > Rules).'],
  }),
};

import { remoteUrl } from "../../git/remote.js";
import {
  type Actions,
  expr,
  healthWorkflow,
  LOOP_DIR,
  PREAMBLE,
  planAndRunJobs,
  SECRETS,
  SELF_HOSTED,
  trustedSteps,
} from "../actions/jobs.js";
import type { Pipeline, ProjectFiles } from "../shared/forge.js";
import { splitRemote } from "../shared/remote-address.js";
import { ATTEST, block, REPORT, type Settings } from "../shared/scripts.js";

const HOSTED: Actions = {
  checkout: "actions/checkout@v7",
  upload: "actions/upload-artifact@v7",
  download: "actions/download-artifact@v8",
  results: `git-loop-results-${expr("matrix.shard")}`,
  uploadAgain: "\n          overwrite: true",
};

/** The host, if it is a GitHub Enterprise Server. A name without a dot is an alias from ssh's settings. */
function enterpriseServer({ repo }: ProjectFiles): string | undefined {
  const host = repo.env.GH_HOST || splitRemote(remoteUrl(repo, "origin") ?? "")?.origin.replace(/^.*\//, "");
  return host?.includes(".") && !/(^|[.-])(github|ghe)\.com($|[-_:])/i.test(host) ? host : undefined;
}

const actionsFor = (project: ProjectFiles): Actions => (enterpriseServer(project) ? SELF_HOSTED : HOSTED);

const DOWNLOAD = `uses: ${HOSTED.download}
        with:
          pattern: git-loop-results-*
          merge-multiple: true
          path: ${LOOP_DIR}
          run-id: ${expr("github.event.workflow_run.id")}
          github-token: ${expr("github.token")}`;

/** The older action cannot reach another run's artifacts. */
const DOWNLOAD_BY_API = `name: Download the results
        env:
          LOOP_DIR: ${LOOP_DIR}
          RUN: ${expr("github.event.workflow_run.id")}
          TOKEN: ${expr("github.token")}
        run: |
          get() { echo "Authorization: Bearer $TOKEN" | curl -fsSL --retry 3 -H @- "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/$1"; }
          id=$(get "runs/$RUN/artifacts?name=${SELF_HOSTED.results}" | node -p 'JSON.parse(fs.readFileSync(0)).artifacts[0].id.toString()')
          mkdir -p "$LOOP_DIR"
          get "artifacts/$id/zip" > "$LOOP_DIR/results.zip"
          unzip -qjo "$LOOP_DIR/results.zip" 'results-*.json' -d "$LOOP_DIR"`;

const runWorkflow = (
  actions: Actions,
  settings: Settings,
) => `# Green here means only that the evidence was run. The answer is the "git loop" status, set by git-loop-gate.yml.
name: git loop run

on:
  pull_request:
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:

${PREAMBLE}

jobs:
${planAndRunJobs(actions, settings, "github.event_name != 'pull_request_review' || github.event.review.state != 'commented'")}
`;

const EVENTS = ["pull_request", "pull_request_review", "merge_group"]
  .map((event) => `github.event.workflow_run.event == '${event}'`)
  .join(" || ");

const gateWorkflow = (
  actions: Actions,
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
    if: github.event.workflow_run.conclusion != 'skipped' && (${EVENTS})
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: write
      pull-requests: write
      statuses: write
    steps:
      ${trustedSteps(actions, settings)}
      - ${actions === HOSTED ? DOWNLOAD : DOWNLOAD_BY_API}
        continue-on-error: true
      - name: Attest, report and gate
        env:
          ${SECRETS}
        run: ${block(10, ATTEST, REPORT)}
`;

export const pipeline: Pipeline = {
  files: {
    ".github/workflows/git-loop-run.yml": (settings, project) => runWorkflow(actionsFor(project), settings),
    ".github/workflows/git-loop-gate.yml": (settings, project) => gateWorkflow(actionsFor(project), settings),
    ".github/workflows/git-loop-health.yml": (settings, project) => healthWorkflow(actionsFor(project), settings),
  },
  nextSteps: (keyFile, project) => ({
    secrets: [`Store the key as the Actions secret LOOP_KEY:\ngh secret set LOOP_KEY < ${keyFile}`],
    afterwards: [
      'Require the status check "git loop" on the default branch (Settings > Rules).',
      ...(enterpriseServer(project)
        ? [
            `These files are for GitHub Enterprise Server. If ${enterpriseServer(project)} is not one:\nGH_HOST=github.com git loop setup github`,
          ]
        : []),
    ],
  }),
};

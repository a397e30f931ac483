// The jobs that GitHub Actions and Gitea Actions have in common.
import { block, fetchCode, HEALTH, installScript, PLAN, RUN, SANDBOX, type Settings } from "../shared/scripts.js";

/** The versions of the stock actions that a forge can run. */
export interface Actions {
  checkout: string;
  upload: string;
  download: string;
  /** The name under which a shard uploads its results. */
  results: string;
  /** More inputs for an upload, so that a job can be run again. */
  uploadAgain: string;
}

/** Later artifact actions run only on GitHub's own servers. In these, several jobs can add to one artifact. */
export const SELF_HOSTED: Actions = {
  checkout: "actions/checkout@v4",
  upload: "actions/upload-artifact@v3",
  download: "actions/download-artifact@v3",
  results: "git-loop-results",
  uploadAgain: "",
};

export const expr = (expression: string): string => `\${{ ${expression} }}`;

const DEFAULT_BRANCH = expr("github.event.repository.default_branch");
export const LOOP_DIR = `${expr("runner.temp")}/git-loop`;

export const PREAMBLE = `permissions: {}

env:
  LOOP_ACTOR: ci

defaults:
  run:
    shell: bash`;

/** Secrets go to single steps, never to a whole job. */
export const SECRETS = `LOOP_KEY: ${expr("secrets.LOOP_KEY")}
          LOOP_TOKEN: ${expr("github.token")}
          LOOP_DIR: ${LOOP_DIR}`;

const install = (source: string, rev?: string): string =>
  `run: ${block(10, installScript(source, rev), 'echo "$tool/bin" >> "$GITHUB_PATH"')}`;

/** How every job that holds the key begins: with none of the change's files. */
export const trustedSteps = (actions: Actions, settings: Settings): string => `- uses: ${actions.checkout}
        with:
          ref: ${DEFAULT_BRANCH}
          fetch-depth: 0
      - name: Install git loop
        ${install(settings.package)}`;

/** After an approval the evidence runs again only if the gate lacks a result, as when the target has moved. */
const OUTPUTS = `echo "head=\${range#*..}" >> "$GITHUB_OUTPUT"
if [ "$REVIEW" = true ]; then
  answer=$(git loop gate --range "$range" --json || true)
  grep -qE '"(not-verified|error)"' <<< "$answer" || echo "settled=true" >> "$GITHUB_OUTPUT"
fi`;

export function planAndRunJobs(actions: Actions, settings: Settings, condition: string): string {
  const shards = Array.from({ length: settings.shards }, (_, index) => index + 1);
  return `  # Draws for the audit, and lists what is to be run. A fork gets no key, so all its evidence is run.
  plan:
    if: ${condition}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: read
    outputs:
      head: ${expr("steps.plan.outputs.head")}
      settled: ${expr("steps.plan.outputs.settled")}
    steps:
      ${trustedSteps(actions, settings)}
      - name: Plan
        id: plan
        env:
          ${SECRETS}
          REVIEW: ${expr("github.event.review != null")}
        run: ${block(10, PLAN, OUTPUTS)}
      - uses: ${actions.upload}
        with:
          name: git-loop-plan
          path: ${LOOP_DIR}/plan.json${actions.uploadAgain}

  # The only job that runs the change's code. Give it no secret.
  run:
    needs: plan
    if: needs.plan.outputs.settled != 'true'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [${shards.join(", ")}]
    steps:
      - uses: ${actions.checkout}
        with:
          ref: ${expr("needs.plan.outputs.head")}
          fetch-depth: 0
          persist-credentials: false
      - name: Install git loop
        env:
          DEFAULT_BRANCH: ${DEFAULT_BRANCH}
        ${install(settings.package, "origin/$DEFAULT_BRANCH")}
      - name: Install the sandbox
        run: ${block(10, SANDBOX)}
      # Set up the tools that your checks need here.
      - uses: ${actions.download}
        with:
          name: git-loop-plan
          path: ${LOOP_DIR}
      - name: Fetch submodules and large files
        env:
          LOOP_DIR: ${LOOP_DIR}
          FETCH_TOKEN: ${expr("github.token")}
        run: ${block(10, fetchCode("x-access-token", "FETCH_TOKEN"))}
      - name: Run the evidence
        env:
          LOOP_DIR: ${LOOP_DIR}
          SHARD: ${expr("matrix.shard")}
          SHARDS: ${settings.shards}
        run: ${RUN}
      - uses: ${actions.upload}
        with:
          name: ${actions.results}
          path: ${LOOP_DIR}/results-${expr("matrix.shard")}.json${actions.uploadAgain}`;
}

export const healthWorkflow = (actions: Actions, settings: Settings): string => `name: git loop health

on:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

${PREAMBLE}

jobs:
  health:
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      ${trustedSteps(actions, settings)}
      - name: Check health
        env:
          LOOP_KEY: ${expr("secrets.LOOP_KEY")}
        run: ${block(10, HEALTH)}
`;

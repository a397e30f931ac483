import type { Pipeline, ProjectFiles } from "../shared/forge.js";
import {
  ATTEST,
  block,
  fetchCode,
  HEALTH,
  installScript,
  PLAN,
  REPORT,
  RUN,
  SANDBOX,
  SERVER,
  type Settings,
  stopOnFork,
} from "../shared/scripts.js";
import { edited, FILE, LINES, MAIN_FILE, stageFor, stepsLeft } from "./main-file.js";

/** The token stays in the environment: it is in no address and no file, and goes to no other server. */
const CLONE = `cd "$(mktemp -d)"
helper='!f() { echo username=gitlab-ci-token; echo "password=\${LOOP_TOKEN:-$CI_JOB_TOKEN}"; }; f'
origin="\${CI_MERGE_REQUEST_PROJECT_URL:-$CI_PROJECT_URL}.git"
trust=()
if [ -n "\${CI_SERVER_TLS_CA_FILE:-}" ]; then
  trust=(--config "http.${SERVER}.sslCAInfo=$CI_SERVER_TLS_CA_FILE")
  authorities=$(mktemp)
  awk 1 "$CI_SERVER_TLS_CA_FILE" \${NODE_EXTRA_CA_CERTS:+"$NODE_EXTRA_CA_CERTS"} > "$authorities"
  export NODE_EXTRA_CA_CERTS="$authorities"
fi
git clone --quiet "\${trust[@]}" --config credential.helper= --config "credential.${SERVER}.helper=$helper" "$origin" .`;

const NO_SECRETS = `if [ -n "\${LOOP_KEY:-}\${LOOP_KEY_FILE:-}\${LOOP_TOKEN:-}" ]; then
  echo "This job runs the change's code: give LOOP_KEY_FILE and LOOP_TOKEN the environment scope git-loop."
  exit 1
fi`;

const SHARD = `git loop bot --print-range
SHARD=\${CI_NODE_INDEX:-1} SHARDS=$CI_NODE_TOTAL`;

const FORK = stopOnFork(
  '[ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]',
  "runs its pipeline in the parent project",
);

const jobs = (
  settings: Settings,
  project: ProjectFiles,
) => `# Every job works in a fresh clone of the default branch, and inherits no script from the change.
.git-loop:
  stage: ${JSON.stringify(stageFor(project))}
  image: node:lts
  inherit:
    default: [tags]
  needs: []
  variables:
    GIT_STRATEGY: none
    LOOP_ACTOR: ci
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - ${block(6, 'LOOP_DIR="$CI_PROJECT_DIR/git-loop-$CI_PIPELINE_ID"', CLONE, installScript(settings.package), 'export PATH="$tool/bin:$PATH"')}

# Only these jobs get the variables whose environment scope is git-loop.
.git-loop-trusted:
  extends: .git-loop
  environment:
    name: git-loop
    action: verify

git-loop-plan:
  extends: .git-loop-trusted
  script:
    - ${block(6, PLAN)}
  artifacts:
    paths: [git-loop-$CI_PIPELINE_ID/plan.json]

# The only job that runs the change's code. To give it your tools, set its image in ${MAIN_FILE}.
git-loop-run:
  extends: .git-loop
  needs: [git-loop-plan]${settings.shards > 1 ? `\n  parallel: ${settings.shards}` : ""}
  script:
    - ${block(6, NO_SECRETS, SANDBOX, SHARD, fetchCode("gitlab-ci-token", "CI_JOB_TOKEN"), RUN)}
  artifacts:
    paths: [git-loop-$CI_PIPELINE_ID/results-*.json]

git-loop-gate:
  extends: .git-loop-trusted
  needs: [git-loop-run]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  script:
    - ${block(6, FORK, ATTEST, REPORT)}

git-loop-health:
  extends: .git-loop-trusted
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - ${block(6, HEALTH)}
`;

export const pipeline: Pipeline = {
  files: { [FILE]: jobs },
  include: { file: MAIN_FILE, lines: Object.values(LINES), edited },
  nextSteps: (keyFile, project) => ({
    secrets: [
      "Add two CI/CD variables, not protected, with the environment scope git-loop:\n" +
        `LOOP_KEY_FILE  of type File: the text of ${keyFile}\n` +
        "LOOP_TOKEN     masked: an access token with the Developer role, api and write_repository",
      ...stepsLeft(project),
    ],
    afterwards: [
      'Turn on "Pipelines must succeed" (Settings > Merge requests).',
      "For health, add a schedule on the default branch (Build > Pipeline schedules).",
    ],
  }),
};

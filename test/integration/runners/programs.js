// The generated files under real runners, on this machine and without containers.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { stringify } from "yaml";
import { ROOT } from "../../support/sandbox.js";
import { requireProgram } from "../gitea-server.js";

const GITLAB_CI_LOCAL = "gitlab-ci-local@4.75.1";

let machines = 0;

/** A machine that has no git loop, no git identity and no registry. */
function machine(box) {
  const root = box.at(`runner-${++machines}`);
  for (const name of ["home", "work"]) mkdirSync(root.path(name), { recursive: true });
  const env = {
    HOME: root.path("home"),
    PATH: box.env.PATH.split(delimiter).slice(1).join(delimiter),
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  return { root, work: box.at(`runner-${machines}/work`).with(env) };
}

/** The stock actions are on GitHub alone, so these stand in for them. */
const ACTIONS = {
  checkout: [
    { ref: "", "fetch-depth": "1", "persist-credentials": "true" },
    `git init -q . && git remote add origin "$CLONE_URL"
    git config http.extraHeader "Authorization: Basic $(printf %s "x-access-token:$TOKEN" | base64 -w0)"
    [ "$FETCH_DEPTH" = 0 ] && git fetch -q origin || depth=--depth=$FETCH_DEPTH
    git fetch -q $depth origin "$REF" && git checkout -q FETCH_HEAD
    [ "$PERSIST_CREDENTIALS" = true ] || git config --unset http.extraHeader`,
  ],
  "upload-artifact": [
    { name: "", path: "", overwrite: "" },
    'mkdir -p "$STORE/$GITHUB_RUN_ID/$NAME" && cp "$AT" "$STORE/$GITHUB_RUN_ID/$NAME"',
  ],
  "download-artifact": [
    { name: "", pattern: "", path: "", "run-id": "", "merge-multiple": "", "github-token": "" },
    `mkdir -p "$AT" && cp "$STORE/\${RUN_ID:-$GITHUB_RUN_ID}"/$NAME$PATTERN/* "$AT"`,
  ],
};

function standIn(name, constants) {
  const [inputs, run] = ACTIONS[name];
  const variable = (input) => (input === "path" ? "AT" : input.toUpperCase().replaceAll("-", "_"));
  const given = Object.keys(inputs).map((input) => [variable(input), `\${{ inputs.${input} }}`]);
  const env = { ...Object.fromEntries(given), TOKEN: `\${{ github.token }}`, ...constants };
  return stringify({
    name,
    inputs: Object.fromEntries(Object.entries(inputs).map(([input, value]) => [input, { default: value }])),
    runs: { using: "composite", steps: [{ shell: "bash", env, run }] },
  });
}

const flags = (flag, values) => Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);

/** Runs a GitHub or Gitea workflow for the event `on`. Returns `{ ok, log }`. */
export async function act(box, text, { id, on, event, env, secrets, cloneUrl }) {
  const { root, work } = machine(box);
  const actions = {};
  for (const [, uses, name] of text.matchAll(/uses: (actions\/(.*)@.*)/g)) {
    root.write({ [`${name}/action.yml`]: standIn(name, { CLONE_URL: cloneUrl, STORE: join(box.dir, "artifacts") }) });
    actions[uses] = root.path(name);
  }
  root.write({ "workflow.yml": text, event: JSON.stringify({ repository: { default_branch: "main" }, ...event }) });
  const { status, stdout, stderr } = await work
    .with({ ACT_DISABLE_VERSION_CHECK: "1" })
    .start(requireProgram("act"), [
      ...[on, "-e", root.path("event"), "-W", root.path("workflow.yml"), "-P", "ubuntu-latest=-self-hosted"],
      ...["--container-daemon-socket", "-", "--no-skip-checkout", "--no-cache-server", "--action-offline-mode"],
      ...["--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"],
      ...flags("--env", { ...env, GITHUB_RUN_ID: id, RUNNER_ENVIRONMENT: "self-hosted" }),
      ...flags("-s", secrets),
      ...flags("--local-repository", actions),
    ]);
  return { ok: status === 0, log: stdout + stderr };
}

/** It needs a later Node than the jobs do. */
function installedGitLabCiLocal() {
  const prefix = join(ROOT, "node_modules/.cache/runners", GITLAB_CI_LOCAL);
  const program = join(prefix, "node_modules/.bin/gitlab-ci-local");
  const quietly = ["--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"];
  if (!existsSync(program)) execFileSync("npm", ["install", ...quietly, GITLAB_CI_LOCAL], { stdio: "pipe" });
  return [Number.parseInt(process.versions.node, 10) >= 24 ? process.execPath : requireProgram("node24"), program];
}

/** Runs the pipeline of `files`. `scoped` are the variables of the environment git-loop. Returns `{ ok, log }`. */
export async function gitlabCiLocal(box, files, { variables, scoped }) {
  const [node, program] = installedGitLabCiLocal();
  const { root, work } = machine(box);
  const inScope = Object.entries(scoped).map(([name, { type, value }]) => [
    name,
    { type, values: { "git-loop": value } },
  ]);
  root.write({ "home/.gitlab-ci-local/variables.yml": stringify({ global: Object.fromEntries(inScope) }) });
  // With an image, it would ask for Docker.
  for (const [path, text] of Object.entries(files)) work.write({ [path]: text.replace(/^ {2}image: .*\n/m, "") });
  const project = work.with({ HOME: box.env.HOME });
  project.git("init", "-q");
  project.git("remote", "add", "origin", `${variables.CI_MERGE_REQUEST_PROJECT_URL}.git`);
  project.commit("The pipeline");
  project.git("update-ref", "refs/remotes/origin/main", "HEAD");
  project.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main");
  const { status, stdout, stderr } = await work
    .with({ PATH: [work.env.PATH, dirname(requireProgram("rsync"))].join(delimiter) })
    .start(node, [program, "--shell-isolation", "--no-color", ...flags("--variable", variables)]);
  return { ok: status === 0, log: stdout + stderr };
}

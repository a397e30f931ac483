// Runs the generated CI files: their shell for real, and what the forge would do around it by imitation.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { runInNewContext } from "node:vm";
import { parse } from "yaml";
import { BIN } from "../support/sandbox.js";

/** A package that installs without a registry, and whose command is the one under test. */
export const STAND_IN = {
  "package.json": JSON.stringify({ name: "git-loop", version: "0.0.0", bin: { "git-loop": "bin.cjs" } }),
  "bin.cjs": `#!/usr/bin/env node\nrequire(${JSON.stringify(BIN)});\n`,
};

export function standInTarball(box) {
  box.at("stand-in/package").write(STAND_IN);
  box.at("stand-in").run("tar", ["czf", "git-loop.tgz", "package"]);
  return box.at("stand-in").path("git-loop.tgz");
}

let machines = 0;

/** An empty directory on a machine that has no git loop and no git identity. */
function machine(box, env) {
  const root = box.at(`machine-${++machines}`);
  for (const name of ["home", "work", "temp"]) mkdirSync(root.path(name), { recursive: true });
  const PATH = box.env.PATH.split(delimiter).slice(1).join(delimiter);
  const npm = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  const work = box.at(`machine-${machines}/work`).with({ CI: "true", HOME: root.path("home"), PATH, ...npm, ...env });
  return { root, work };
}

/** Never blocks, since the forge may be served by this very process. */
async function bash(place, script) {
  const { status, stdout, stderr } = await place.start("bash", [
    "--noprofile",
    "--norc",
    "-eo",
    "pipefail",
    "-c",
    script,
  ]);
  return { ok: status === 0, log: stdout + stderr };
}

/** These expressions are JavaScript too, once a missing property is no error. */
function evaluate(expression, context) {
  const code = expression.replace(/\.(?=[a-z])/g, "?.").replaceAll("always()", "true");
  return runInNewContext(code, { ...context }) ?? "";
}

const fill = (values, context) =>
  Object.fromEntries(
    Object.entries(values ?? {}).map(([name, text]) => [
      name,
      String(text).replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluate(expression, context)),
    ]),
  );

const pairsIn = (text) => Object.fromEntries([...text.matchAll(/^(\w+)=(.*)$/gm)].map((match) => match.slice(1)));

const ACTIONS = {
  checkout({ ref = "main", "fetch-depth": depth, "persist-credentials": persist }, { work, run, token }) {
    const header = `Authorization: Basic ${btoa(`x-access-token:${token}`)}`;
    return bash(
      work,
      `git clone -q --no-checkout ${depth === "0" ? "" : "--depth 1"} -c http.extraHeader="${header}" ${run.cloneUrl} .
      git fetch -q origin ${ref} && git checkout -q FETCH_HEAD
      ${persist === "false" ? "git config --unset http.extraHeader" : ""}`,
    );
  },
  "upload-artifact"({ name, path }, { box, run }) {
    cpSync(path, join(box.dir, "artifacts", String(run.id), name, basename(path)));
    return { ok: true, log: "" };
  },
  "download-artifact"({ name, pattern, path, "run-id": id }, { box, run }) {
    const store = join(box.dir, "artifacts", String(id ?? run.id));
    const wanted = new RegExp(`^${name ?? pattern.replace("*", ".*")}$`);
    const names = existsSync(store) ? readdirSync(store).filter((each) => wanted.test(each)) : [];
    for (const each of names) cpSync(join(store, each), path, { recursive: true });
    return { ok: names.length > 0, log: "" };
  },
};

/**
 * Runs a GitHub or Gitea workflow. `run` has `id`, `event`, `env`, `secrets`, `cloneUrl` and `tokenFor(permissions)`.
 * Returns `{ ok, log, work, summary }` for each job, by name.
 */
export async function runWorkflow(box, text, run) {
  const workflow = parse(text);
  const done = {};
  for (const [name, job] of Object.entries(workflow.jobs)) {
    const event = { repository: { default_branch: "main" }, ...run.event };
    const context = { needs: done, secrets: run.secrets, github: { event, token: run.tokenFor(job.permissions) } };
    const needsMet = [job.needs ?? []].flat().every((need) => done[need]?.ok);
    if (!(needsMet || job.if?.includes("always()")) || (job.if && !evaluate(job.if, context))) continue;
    const shards = job.strategy?.matrix.shard ?? [undefined];
    const results = await Promise.all(
      shards.map((shard) =>
        runJob(box, job, { ...run, env: { ...run.env, ...workflow.env } }, { ...context, matrix: { shard } }),
      ),
    );
    done[name] = { ...results[0], ok: results.every(({ ok }) => ok), log: results.map(({ log }) => log).join("") };
  }
  return done;
}

async function runJob(box, job, run, outer) {
  const { root, work } = machine(box, run.env);
  root.write({ event: JSON.stringify(outer.github.event), path: "", env: "", summary: "" });
  const context = { ...outer, runner: { temp: root.path("temp") }, steps: {} };
  let log = "";
  for (const step of job.steps) {
    root.write({ output: "" });
    const place = work.with({
      GITHUB_ACTIONS: "true",
      GITHUB_RUN_ID: String(run.id),
      GITHUB_EVENT_PATH: root.path("event"),
      ...pairsIn(root.read("env")),
      GITHUB_ENV: root.path("env"),
      GITHUB_PATH: root.path("path"),
      GITHUB_OUTPUT: root.path("output"),
      GITHUB_STEP_SUMMARY: root.path("summary"),
      PATH: root.read("path").replaceAll("\n", delimiter) + work.env.PATH,
      ...fill(step.env, context),
    });
    const action = ACTIONS[/^actions\/(.*)@/.exec(step.uses)?.[1]];
    const result = await (step.run
      ? bash(place, step.run)
      : action(fill(step.with, context), { box, work, run, token: context.github.token }));
    log += result.log;
    if (!result.ok && !step["continue-on-error"]) return { ok: false, log, work };
    context.steps[step.id] = {
      outputs: pairsIn(root.read("output")),
    };
  }
  return { ok: true, log, work, outputs: fill(job.outputs, context), summary: root.read("summary") };
}

/** Runs a GitLab pipeline. `scoped` are the variables of the environment git-loop. Returns `{ ok, log }` by job. */
export async function runPipeline(box, text, { variables, scoped }) {
  const config = parse(text);
  const resolved = (job) => (job.extends ? { ...resolved(config[job.extends]), ...job } : job);
  const done = {};
  for (const name of Object.keys(config).filter((key) => !key.startsWith("."))) {
    const job = resolved(config[name]);
    const rule = job.rules.find((each) => each.if === `$CI_PIPELINE_SOURCE == "${variables.CI_PIPELINE_SOURCE}"`);
    if (!rule || !(rule.when === "always" || job.needs.every((need) => done[need]?.ok))) continue;
    const env = {
      GITLAB_CI: "true",
      ...variables,
      ...job.variables,
      ...(job.environment?.name === "git-loop" && scoped),
    };
    const handed = job.needs.flatMap((need) => done[need]?.artifacts ?? []);
    const results = await Promise.all(
      Array.from({ length: job.parallel ?? 1 }, (_, index) =>
        runGitLabJob(box, job, handed, {
          ...env,
          CI_NODE_TOTAL: job.parallel ?? 1,
          CI_NODE_INDEX: job.parallel && index + 1,
        }),
      ),
    );
    done[name] = {
      ok: results.every(({ ok }) => ok),
      log: results.map(({ log }) => log).join(""),
      artifacts: results.flatMap(({ artifacts }) => artifacts),
    };
  }
  return done;
}

async function runGitLabJob(box, job, handed, env) {
  const { work } = machine(box, env);
  work.write(Object.fromEntries(handed));
  const result = await bash(work.with({ CI_PROJECT_DIR: work.dir }), [...job.before_script, ...job.script].join("\n"));
  const artifacts = (result.ok ? (job.artifacts?.paths ?? []) : []).flatMap((glob) => {
    const dir = dirname(glob).replace("$CI_PIPELINE_ID", env.CI_PIPELINE_ID);
    const wanted = new RegExp(`^${basename(glob).replace("*", ".*")}$`);
    return readdirSync(work.path(dir))
      .filter((name) => wanted.test(name))
      .map((name) => [join(dir, name), readFileSync(work.path(join(dir, name)))]);
  });
  return { ...result, artifacts };
}

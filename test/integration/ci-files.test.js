import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { pipeline as pipe } from "node:stream";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { sync } from "../../src/exchange/sync.ts";
import { setUpCi } from "../../src/setup/forge.ts";
import { claim } from "../../src/verbs/claim.ts";
import { log } from "../../src/verbs/log.ts";
import { request } from "../../src/verbs/request.ts";
import { listen } from "../forges/git-server.js";
import { githubPull, mockForge, REPO } from "../forges/mock-forge.js";
import { runPipeline, runWorkflow, STAND_IN, standInTarball } from "../forges/runners.js";
import { newKey, ROOT, sandbox } from "../support/sandbox.js";

async function project(kind, sourceIn = standInTarball) {
  const box = sandbox();
  const key = newKey();
  const policy = {
    checks: { test: { run: "grep -q good app.txt" }, lint: { run: "test -s app.txt" } },
    actors: { ci: { kind: "ci", may: ["verify"], keys: [key.publicKey] } },
  };
  const repo = box.repo("repo", { policy }).as("builder");
  await repo.do((session) => setUpCi(session, kind, { package: sourceIn(box) }));
  repo.commit("Set up CI");
  return { box, key, repo, forge: await mockForge(kind, box, repo) };
}

async function change(clone, text, sessionOptions) {
  clone.git("switch", "-qc", "fix");
  clone.write({ "app.txt": text });
  await clone.do(claim, { title: "Mend the app", check: ["test"], noRun: true }, sessionOptions);
  clone.commit("Mend the app\n\nFixes #1");
}

const statusOfClaim = async (repo) => {
  await repo.do(sync);
  return (await repo.do(log, { type: "claim" }))[0]?.status;
};

/** Each job's token can write only what its `permissions` say. */
function onGitHub({ box, key, repo, forge }, secrets) {
  const workflow = (name, id, event, { fork = false } = {}) =>
    runWorkflow(box, repo.git("show", `main:.github/workflows/git-loop-${name}.yml`), {
      id,
      event,
      env: { GITHUB_API_URL: forge.api, GITHUB_SERVER_URL: forge.url, GITHUB_REPOSITORY: REPO },
      secrets: fork ? {} : { LOOP_KEY: key.pem, ...secrets },
      cloneUrl: `${forge.url}/${REPO}.git`,
      tokenFor: (permissions) =>
        forge.token("github-actions[bot]", {
          app: true,
          writes: Object.keys(permissions).filter((name) => !fork && permissions[name] === "write"),
        }),
    });
  return {
    workflow,
    run: (pull) => workflow("run", 1, { pull_request: githubPull(pull) }, { fork: pull.owner !== "team" }),
    async gate({ head, branch, owner }, event = "pull_request") {
      const from = { head_sha: head, head_branch: branch, head_repository: { owner: { login: owner } } };
      return (await workflow("gate", 2, { workflow_run: { id: 1, event, ...from } })).gate;
    },
  };
}

test("GitHub: the gate is closed until the shards have run, and only they have the change's files", async () => {
  const scene = await project("github");
  const { repo, forge } = scene;
  const github = onGitHub(scene);
  await change(repo, "good, and better\n");
  await repo.do(sync);
  const pull = forge.propose(repo);

  const cancelled = await github.gate(pull);
  expect(cancelled.ok).toBe(false);
  expect(forge.statuses, cancelled.log).toMatchObject([{ commit: pull.head, name: "git loop", state: "failure" }]);

  const { plan, run } = await github.run(pull);
  expect(run?.ok, plan.log + run?.log).toBe(true);
  const gate = await github.gate(pull);
  expect(gate.ok, gate.log).toBe(true);
  expect(forge.statuses.at(-1)).toMatchObject({ commit: pull.head, state: "success" });
  expect(forge.comments).toMatchObject([{ body: expect.stringContaining("**pass** by `ci` (signed)") }]);
  expect(gate.summary).toBe(`${forge.comments[0].body}\n`);
  expect(await statusOfClaim(repo)).toBe("verified");
  expect([plan, run, gate].map(({ work }) => work.read("app.txt"))).toEqual(["good\n", "good, and better\n", "good\n"]);
  expect(run.work.read(".git/config")).not.toContain("Authorization");
});

test("GitHub: the evidence runs on the merge that was planned, and again on the merge queue's", async () => {
  const scene = await project("github");
  const { repo, forge } = scene;
  const github = onGitHub(scene);
  await change(repo, "good, and better\n");
  await repo.do(sync);
  const pull = forge.propose(repo);
  const land = (branch, files) => {
    const commit = repo.commit("Meanwhile", files);
    repo.git("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
    return commit;
  };
  const mergeWith = (base) => repo.git("merge-tree", "--write-tree", base, pull.head);
  const judgedTrees = async () =>
    new Set((await forge.remote.do(log, { type: "verdict" })).map(({ body }) => body.tree));
  repo.git("switch", "-q", "main");
  const planned = land("main", { "one.txt": "" });
  await github.run(pull);
  land("main", { "two.txt": "" });
  const gate = await github.gate(pull);
  expect(gate.ok, gate.log).toBe(true);
  expect(await judgedTrees()).toEqual(new Set([mergeWith(planned)]));

  const ahead = repo.commit("Ahead in the queue", { "three.txt": "" });
  const branch = `gh-readonly-queue/main/pr-1-${ahead}`;
  repo.git("merge", "-q", "--squash", "fix");
  const head = land(branch);
  await github.workflow("run", 1, { merge_group: { head_sha: head, head_ref: `refs/heads/${branch}` } });
  const queued = await github.gate({ head, branch, owner: "team" }, "merge_group");
  expect(forge.statuses.at(-1), queued.log).toMatchObject({ commit: head, name: "git loop", state: "success" });
  expect(await judgedTrees()).toContain(repo.git("rev-parse", `${head}^{tree}`));
});

test("GitHub: held-out tests reach the run job by the step that the manual shows", async () => {
  const scene = await project("github");
  const { box, repo, forge } = scene;
  const [step] = /^- name: Unpack the held-out tests\n[^`]*/m.exec(readFileSync(`${ROOT}/docs/ci.md`, "utf8"));
  const file = ".github/workflows/git-loop-run.yml";
  repo.commit("Hold tests out", {
    [file]: repo.read(file).replace(/ +# Set up the tools.*\n/, () => step.replace(/^(?=.)/gm, "      ")),
    ".loopstate/config.yaml": repo.read(".loopstate/config.yaml").replace("grep -q good app.txt", "sh test/app.sh"),
    "test/app.sh": "grep -q good app.txt\n",
  });
  repo.git("push", "-q", "origin", "main");
  repo.write({ "test/app.sh": "grep -q better app.txt\n" });
  const asked = repo.as("owner").json("request", "Better", "--check", "test", "--accept", "test/app.sh", "--held-out");
  repo.git("checkout", "--", ".");
  const packed = box.at("home").run("sh", ["-c", "tar czf - -C ~/.local/state/git-loop/held-out . | base64"]).stdout;
  repo.git("switch", "-qc", "fix");
  repo.write({ "app.txt": "good, and better\n" }).json("claim", "Better", "--check", "test", "--closes", asked.id);
  repo.commit("Better");
  await repo.do(sync);
  const pull = forge.propose(repo);
  const gateWith = async (secrets) => {
    const github = onGitHub(scene, secrets);
    await github.run(pull);
    return github.gate(pull);
  };
  expect(await gateWith({})).toMatchObject({ ok: false, log: expect.stringContaining("could not be run") });
  const gate = await gateWith({ HELD_OUT: packed });
  expect(gate.ok, gate.log).toBe(true);
  expect(forge.comments[0].body).toContain("Proof: **accepted**");
});

test("GitHub Enterprise Server: the gate takes the results, and nothing else, from the other run's artifact", async () => {
  const box = sandbox();
  const repo = box.repo().with({ GH_HOST: "git.example.com" });
  await repo.do((session) => setUpCi(session, "github", { package: standInTarball(box) }));
  const made = box.at("made").write({ "results-1.json": "{}", "other.sh": "" });
  made.git("init", "-q");
  made.git("archive", "-o", "all.zip", made.commit("Results"));
  const replies = {
    [`/repos/${REPO}/actions/runs/5/artifacts?name=git-loop-results`]: JSON.stringify({ artifacts: [{ id: 9 }] }),
    [`/repos/${REPO}/actions/artifacts/9/zip`]: readFileSync(made.path("all.zip")),
  };
  const api = await listen(({ url, headers }, response) =>
    response.writeHead(headers.authorization === "Bearer job" && replies[url] ? 200 : 404).end(replies[url]),
  );
  const { steps } = parse(repo.read(".github/workflows/git-loop-gate.yml")).jobs.gate;
  const { run } = steps.find(({ name }) => name === "Download the results");
  const env = { GITHUB_API_URL: api, GITHUB_REPOSITORY: REPO, RUN: "5", TOKEN: "job", LOOP_DIR: repo.path("got") };
  expect(await repo.with(env).start("bash", ["-eo", "pipefail", "-c", run])).toMatchObject({ status: 0, stderr: "" });
  expect(readdirSync(repo.path("got")).sort()).toEqual(["results-1.json", "results.zip"]);
});

test("GitHub: the scheduled job fails when work is stuck, and records the escalation", async () => {
  const scene = await project("github");
  const { repo, forge } = scene;
  await repo.do(request, { title: "Long forgotten" }, { now: () => new Date("2020-01-01") });
  // A sync would escalate by itself, and leave the job nothing to record.
  repo.git("push", "-q", "origin", "refs/loop/ledger");
  const { health } = await onGitHub(scene).workflow("health", 1, {});
  expect(health).toMatchObject({ ok: false, log: expect.stringContaining("Long forgotten") });
  expect(await forge.remote.do(log, { type: "escalation" })).not.toEqual([]);
});

test("GitHub: a fork's false claim, carried in a record file, is failed and recorded", async () => {
  const scene = await project("github", (box) => {
    const source = box.empty("source");
    source.commit("Start", STAND_IN);
    return `git+file://${source.dir}#main`;
  });
  const { box, repo, forge } = scene;
  const github = onGitHub(scene);
  const fork = box.clone(forge.remote, "fork").as("visitor");
  await change(fork, "broken\n", { files: true });
  const pull = forge.propose(fork, { owner: "visitor" });

  const { plan, run } = await github.run(pull);
  expect(run?.ok, plan.log + run?.log).toBe(true);
  const gate = await github.gate(pull);
  expect(gate.ok).toBe(false);
  expect(forge.statuses, gate.log).toMatchObject([{ state: "failure" }]);
  expect(forge.comments[0].body).toContain("**failed** · `Mend the app`");
  expect(await statusOfClaim(repo)).toBe("failed");
});

/** The forge's address over TLS, under a certificate that only `authority` vouches for. */
async function withPrivateAuthority(box, forge) {
  const place = box.at("home");
  const subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"];
  place.run("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", ...subject]);
  const server = createServer({ key: place.read("key"), cert: place.read("cert") }, (socket) =>
    pipe(socket, connect(new URL(forge.url).port, "127.0.0.1"), socket, () => {}),
  ).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return { url: `https://127.0.0.1:${server.address().port}`, authority: place.path("cert") };
}

test("GitLab, with a private CA: a merge request passes; a fork records nothing; a key that reaches the run job stops it", async () => {
  const { box, key, repo, forge } = await project("gitlab");
  await change(repo, "good, and better\n");
  await repo.do(sync);
  const { head } = forge.propose(repo);
  forge.pipelines.set(31, head);
  const { url, authority } = await withPrivateAuthority(box, forge);
  const variables = {
    CI_SERVER_TLS_CA_FILE: authority,
    CI_PIPELINE_SOURCE: "merge_request_event",
    CI_PIPELINE_ID: "31",
    CI_COMMIT_SHA: head,
    CI_API_V4_URL: `${url}/api/v4`,
    CI_JOB_TOKEN: forge.token("job", { writes: [] }),
    CI_PROJECT_ID: "7",
    CI_MERGE_REQUEST_IID: "1",
    CI_MERGE_REQUEST_PROJECT_ID: "7",
    CI_MERGE_REQUEST_PROJECT_URL: `${url}/${REPO}`,
    CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "main",
  };
  const scoped = {
    LOOP_KEY_FILE: box.at(".").write({ key: key.pem }).path("key"),
    LOOP_TOKEN: forge.token("loop-bot"),
  };
  const pipeline = (run) => runPipeline(box, repo.read(".gitlab/ci/git-loop.yml"), run);

  const [inFork, leaky] = await Promise.all([
    pipeline({ variables: { ...variables, CI_PROJECT_ID: "8" } }),
    pipeline({ variables: { ...variables, ...scoped } }),
  ]);
  expect(inFork["git-loop-run"]).toMatchObject({ ok: true, log: expect.stringContaining("pass: test") });
  expect(inFork["git-loop-gate"]).toMatchObject({ ok: false, log: expect.stringContaining("until a maintainer") });
  expect(inFork["git-loop-gate"].log).not.toContain("error:");
  expect(leaky["git-loop-run"]).toMatchObject({ ok: false, log: expect.stringContaining("environment scope") });
  expect(leaky["git-loop-gate"].ok).toBe(false);
  expect(forge.statuses).toMatchObject([{ state: "failed" }]);
  expect(await statusOfClaim(repo)).toBe("pending");

  const jobs = await pipeline({ variables, scoped });
  const logs = Object.values(jobs)
    .map(({ log }) => log)
    .join("");
  expect(jobs["git-loop-gate"].ok, logs).toBe(true);
  expect(logs).not.toContain(scoped.LOOP_TOKEN);
  expect(forge.statuses.at(-1)).toMatchObject({ commit: head, name: "git loop", state: "success", pipeline: 31 });
  expect(forge.comments).toMatchObject([{ author: "loop-bot", body: expect.stringContaining("gate open") }]);
  expect(await statusOfClaim(repo)).toBe("verified");
});

import { existsSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { edited, stepsLeft } from "../../src/forges/gitlab/main-file.ts";
import { setUpCi } from "../../src/setup/forge.ts";
import { uninstall } from "../../src/setup/uninstall.ts";
import { sandbox } from "../support/sandbox.js";
import { standInTarball } from "./runners.js";

const ADDRESS = "https://example.com/tools/git-loop.git#v1";
const GATE = ".github/workflows/git-loop-gate.yml";

const setUp = (repo, forge, options) => repo.do((session) => setUpCi(session, forge, options));

test.each(["github", "gitlab", "gitea"])(
  "%s: a repeat changes nothing, and uninstall leaves nothing",
  async (forge) => {
    const box = sandbox();
    const repo = box.repo();
    const { changed } = await setUp(repo, forge, { package: standInTarball(box), shards: 3 });
    for (const path of changed.filter((each) => each.endsWith(".yml"))) {
      repo.write({ [path]: repo.read(path).replaceAll("\n", "\r\n") });
    }
    expect((await setUp(repo, forge)).changed).toEqual([]);
    expect((await repo.do(uninstall)).changed.sort()).toEqual(changed.sort());
    expect(repo.git("clean", "-nd")).toBe("");
  },
);

test("an edit stops the whole set-up until --force, and outlives uninstall with its tarball", async () => {
  const box = sandbox();
  const repo = box.repo();
  await setUp(repo, "github", { package: standInTarball(box) });
  const edited = repo.read(GATE).replace("ubuntu-latest", "our-runner");
  repo.write({ [GATE]: edited }).commit("CI");
  await expect(setUp(repo, "github", { shards: 2 })).rejects.toMatchObject({ code: "edited", exitCode: 1 });
  expect(repo.git("status", "--porcelain")).toBe("");

  expect((await repo.do(uninstall)).changed).toHaveLength(2);
  expect(repo.read(GATE)).toBe(edited);
  expect(existsSync(repo.path(".loopstate/git-loop.tgz"))).toBe(true);
  await setUp(repo, "github", { force: true });
  expect(repo.read(GATE)).not.toContain("our-runner");
});

test("someone else's file of the same name is neither replaced nor removed", async () => {
  const repo = sandbox().repo("repo", { files: { [GATE]: "name: ours\n" } });
  await expect(setUp(repo, "github", { package: ADDRESS })).rejects.toMatchObject({ code: "edited" });
  expect((await repo.do(uninstall)).changed).toEqual([]);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("a git address is packed as one; a registry's name, credentials and shell syntax are refused", async () => {
  const repo = sandbox().repo();
  for (const source of [
    "git-loop",
    "git-loop@latest",
    "absent.tgz",
    "https://me:secret@example.com/git-loop.git",
    "https://example.com/$(id).tgz",
    "https://example.com/a.tgz\nb",
  ]) {
    await expect(setUp(repo, "github", { package: source }), source).rejects.toMatchObject({ code: "bad-package" });
  }
  await expect(setUp(repo, "github", { package: ADDRESS, shards: 0 })).rejects.toMatchObject({ exitCode: 2 });
  expect(repo.git("status", "--porcelain")).toBe("");
  for (const [source, kind, prefix] of [
    [ADDRESS, "git", "git+"],
    ["https://example.com/tools/git-loop", "git", "git+"],
    ["https://example.com/git-loop.tgz", "remote", ""],
  ]) {
    await setUp(repo, "github", { package: source });
    expect(repo.read(GATE)).toContain(`--allow-${kind}=all --loglevel=error "${prefix}${source}"`);
  }
});

test("a GitLab project keeps its own pipeline, stages and include list", async () => {
  const own = "stages: [build, check]\r\nunit:\r\n  script: !reference [.base, script]\r\n";
  const repo = sandbox().repo("repo", { files: { ".gitlab-ci.yml": own } });
  await setUp(repo, "gitlab", { package: ADDRESS });
  const added = repo.read(".gitlab-ci.yml").replace(own, "");
  expect(added).toMatch(/^(.* # added by git loop setup\r\n){2}$/);
  expect(parse(added)).toEqual({
    include: ".gitlab/ci/git-loop.yml",
    "git-loop-gate": { rules: parse(repo.read(".gitlab/ci/git-loop.yml"))["git-loop-gate"].rules },
  });
  expect(parse(repo.read(".gitlab/ci/git-loop.yml"))[".git-loop"].stage).toBe("check");
  await repo.do(uninstall);
  expect(repo.read(".gitlab-ci.yml")).toBe(own);

  const listed = "include:\n  - local: other.yml\nworkflow:\n  rules:\n  - if: $CI_COMMIT_BRANCH\n";
  await setUp(repo.write({ ".gitlab-ci.yml": listed, "other.yml": "tag: { only: [tags] }\n" }), "gitlab", {
    package: ADDRESS,
  });
  expect(parse(repo.read(".gitlab-ci.yml"))).toMatchObject({
    include: [{ local: ".gitlab/ci/git-loop.yml" }, { local: "other.yml" }],
    workflow: { rules: [{ if: expect.stringContaining("merge_request_event") }, { if: "$CI_COMMIT_BRANCH" }] },
  });
  expect((await setUp(repo, "gitlab")).changed).toEqual([]);
  await repo.do(uninstall);
  expect(repo.read(".gitlab-ci.yml")).toBe(listed);

  repo.write({ ".gitlab-ci.yml": "include: [other.yml]\n" });
  const { changed, next } = await setUp(repo, "gitlab", { package: ADDRESS });
  expect(changed).toEqual([".gitlab/ci/git-loop.yml"]);
  expect(next).toContainEqual(expect.stringContaining("- local: .gitlab/ci/git-loop.yml"));
});

test.each([
  ["after a spec header", { ".gitlab-ci.yml": "spec:\n  inputs: {}\n---\nstages: [build, check]\n" }],
  [
    "in a file that an included file includes",
    {
      ".gitlab-ci.yml": "include: /ci/a.yml\n",
      "ci/a.yml": "include: [{ local: ci/b.yml }, ci/a.yml]\n",
      "ci/b.yml": "stages: [check]\n",
    },
  ],
  [
    "that override an included file's",
    { ".gitlab-ci.yml": "include: a.yml\nstages: [check]\n", "a.yml": "stages: [test]\n" },
  ],
])("GitLab's jobs join the stages %s", async (_, files) => {
  const repo = sandbox().repo("repo", { files });
  await setUp(repo, "gitlab", { package: ADDRESS });
  expect(parse(repo.read(".gitlab/ci/git-loop.yml"))[".git-loop"].stage).toBe("check");
});

test("setup names what would keep GitLab from running the gate", async () => {
  const repo = sandbox().repo();
  const steps = async (text) =>
    (await setUp(repo.write({ ".gitlab-ci.yml": text }), "gitlab", { package: ADDRESS })).next.join("\n");
  const event = '$CI_PIPELINE_SOURCE == "merge_request_event"';
  expect(await steps("include: [other.yml]\n")).toContain("git-loop-gate: { rules:");
  expect(await steps("workflow: { rules: [{ if: $CI_COMMIT_BRANCH }] }\n")).toContain("workflow: rules");
  expect(await steps(`workflow: { rules: [{ if: '${event}', when: never }, { when: always }] }\n`)).toContain(
    "workflow: rules",
  );
  expect(await steps("include: [{ project: team/ci, file: all.yml }]\n")).toContain("{ stage: NAME }");
  expect(await steps(`workflow: { rules: [{ if: '${event}' }] }\n`)).not.toMatch(/run the gate|stage/);
});

const MAIN_ONLY = 'workflow:\n  rules:\n    - if: $CI_COMMIT_BRANCH == "main"\n';
test.each([
  ["deploy: { script: x }", "deploy"],
  ["deploy: { rules: [{ if: $CI_COMMIT_TAG }, { when: manual }] }", "deploy"],
  [`deploy: { rules: [{ if: '$CI_COMMIT_BRANCH != "dev"' }] }`, "deploy"],
  ["deploy: { rules: [{ if: $CI_COMMIT_TAG || ($GO && $CI_MERGE_REQUEST_ID) }] }", "deploy"],
  ["deploy: { rules: [{ if: $CI_MERGE_REQUEST_ID, changes: [a], when: never }, { when: always }] }", "deploy"],
  [".a: { only: [main] }\ndeploy: { extends: .a, only: null }", "deploy"],
  ["deploy: { rules: [!reference [.a, rules]] }", "deploy"],
  ["include:\n  - other.yml", "theirs"],
  ["include:\n  - template: Deploy.yml", "any in included files"],
  [".a: { rules: [{ if: $GO && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH }] }\ndeploy: { extends: .a }"],
  [".a: &a { only: [main] }\ndeploy: { <<: *a }"],
  [`deploy: { rules: [{ if: '$CI_PIPELINE_SOURCE == "merge_request_event"', when: never }, { when: on_success }] }`],
])("GitLab's workflow is opened only if no job of the project's would start: %s", (jobs, named) => {
  const files = { ".gitlab-ci.yml": `${MAIN_ONLY}${jobs}\n`, "other.yml": "theirs: { script: x }" };
  const project = { at: (file) => files[file], text: (file) => files[file] };
  files[".gitlab-ci.yml"] = edited(project);
  expect(files[".gitlab-ci.yml"].startsWith(MAIN_ONLY)).toBe(named !== undefined);
  expect(stepsLeft(project).join()).toMatch(named ? `every merge request: ${named}` : /^$/);
});

test("only a GitHub Enterprise Server gets the older artifact actions", async () => {
  const repo = sandbox().repo();
  const uploadFor = async (url, env) => {
    repo.git("config", "remote.origin.url", url);
    await setUp(repo.with(env), "github", { package: ADDRESS });
    return /upload-artifact@(\w+)/.exec(repo.read(".github/workflows/git-loop-run.yml"))[1];
  };
  for (const host of ["github.com", "ssh.github.com", "github.com-work", "work", "team.ghe.com"]) {
    expect(await uploadFor(`git@${host}:team/app.git`), host).toBe("v7");
  }
  expect(await uploadFor("https://git.example.com/team/app")).toBe("v3");
  expect(await uploadFor("https://git.example.com/team/app", { GH_HOST: "github.com" })).toBe("v7");
});

test.each(["github", "gitea"])(
  "%s: the job that runs the change has no secret and asks for no write",
  async (forge) => {
    const repo = sandbox().repo();
    const { changed } = await setUp(repo, forge, { package: ADDRESS });
    const workflows = changed.map((path) => parse(repo.read(path)));
    const jobs = workflows.flatMap((workflow) => Object.entries(workflow.jobs));
    expect(jobs.map(([name]) => name).sort()).toEqual(["gate", "health", "plan", "run"]);
    expect(JSON.stringify(workflows.map(({ env }) => env))).not.toContain("secrets");
    for (const [name, job] of jobs) {
      const checkouts = job.steps.filter(({ uses }) => uses?.includes("checkout")).map((step) => step.with.ref);
      // Like the checkout, this step ends before any of the change's code starts.
      const steps = job.steps.filter((step) => step.name !== "Fetch submodules and large files");
      if (name === "run") expect(JSON.stringify({ ...job, steps })).not.toMatch(/secrets\.|github\.token|"write"/);
      else expect(checkouts).toEqual([expect.stringContaining("default_branch")]);
      expect(JSON.stringify(job).includes("bubblewrap")).toBe(name === "run");
      // An expression in a script would let a branch's name be run.
      for (const { run = "" } of job.steps) expect(run).not.toContain("{{");
    }
  },
);

test("with no --package, a command that runs is packed, and the next steps are printed", () => {
  const box = sandbox();
  const repo = box.repo();
  const { stdout, stderr } = repo.loop("setup", "github");
  expect(stdout, stderr).toMatch(/git loop keygen.*actors:.*LOOP_KEY.*Require the status/s);

  repo.run("tar", ["xzf", ".loopstate/git-loop.tgz", "-C", box.dir]);
  const unpacked = box.at("package");
  symlinkSync(resolve("node_modules"), unpacked.path("node_modules"));
  const { bin, scripts, dependencies } = JSON.parse(unpacked.read("package.json"));
  expect(scripts).toBeUndefined();
  expect(dependencies).toHaveProperty(["@photostructure/sqlite"]);
  const claimed = repo.run(process.execPath, [unpacked.path(bin["git-loop"]), "claim", "Packed", "--check", "test"]);
  expect(claimed.stdout, claimed.stderr).toContain("Packed");
});

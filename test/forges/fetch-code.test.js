import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { fetchCode, RUN } from "../../src/forges/shared/scripts.ts";
import { setUpCi } from "../../src/setup/forge.ts";
import { sandbox } from "../support/sandbox.js";
import { addSubmodule, hasLfs, pushClaim } from "../support/submodules.js";
import { listen, passwordOf, serveGit } from "./git-server.js";
import { standInTarball } from "./runners.js";

const TOKEN = "job-token-1234";

/** Private repositories, with the download half of the Git LFS batch API. */
async function privateForge(box, objects) {
  const url = await listen(async (request, response) => {
    if (passwordOf(request) !== TOKEN) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const [, a, b, oid] = /^\/large\/(..)(..)/.exec(request.url)?.concat(request.url.slice(7)) ?? [];
    if (oid) return response.end(readFileSync(`${objects}/${a}/${b}/${oid}`));
    if (!request.url.endsWith("/objects/batch")) return serveGit(box, request, response);
    const offered = (await json(request)).objects.map((object) => ({
      ...object,
      actions: { download: { href: `${url}/large/${object.oid}` } },
    }));
    response
      .writeHead(200, { "content-type": "application/vnd.git-lfs+json" })
      .end(JSON.stringify({ objects: offered }));
  });
  return url;
}

test.skipIf(!hasLfs)(
  "the run job fetches private submodules and large files, of the base too, and keeps no token",
  async () => {
    const box = sandbox();
    const run = `grep -q weights model.bin && grep -q good lib/app.txt && ! env | grep -q job-toke[n] && printf 'ok 1\\n1..1\\n' > out.tap`;
    const repo = box.repo("repo", { policy: { checks: { test: { run, report: "out.tap" } } } });
    const remote = box.remote(repo);
    box.repo("library", { policy: null });
    repo.git("lfs", "install", "--local", "--skip-repo");
    repo.git("lfs", "track", "*.bin");
    addSubmodule(repo.write({ "model.bin": "old weights" }), "../library", "lib");
    repo.run("git", ["push", "-q", "--no-verify"]);
    // A new test makes the base run too, and the old model.bin is put back in a run of its own.
    await pushClaim(repo.with({ GIT_LFS_SKIP_PUSH: "1" }), { "model.bin": "new weights", "test/a.test.js": "" });
    repo.as("ci").loop("verify", "--range", "main..fix", "--plan", "../plan.json");

    const job = box.clone(remote, "job", "--branch=fix").with({ LOOP_DIR: box.dir, SHARD: "1", SHARDS: "1" });
    job.git("remote", "set-url", "origin", `${await privateForge(box, repo.path(".git/lfs/objects"))}/remote.git`);
    const step = (place, script) => place.start("bash", ["-eo", "pipefail", "-c", script]);
    expect(await step(job.with({ FETCH_TOKEN: TOKEN }), fetchCode("job", "FETCH_TOKEN"))).toMatchObject({ status: 0 });
    expect(job.run("grep", ["-rl", TOKEN, ".", "../home"]).stdout).toBe("");
    await step(job, RUN);
    const { results } = JSON.parse(job.read("../results-1.json"));
    expect(results.map(({ attempts }) => attempts[0].reason ?? attempts[0].result)).toEqual(Array(4).fill("pass"));
  },
);

test.each([
  ["github", ".github", "../outside"],
  ["gitea", ".gitea", "../outside"],
  ["gitlab", ".gitlab", "../outside"],
  ["gitlab", ".gitlab-ci.yml", "../outside/new.yml"],
  ["github", ".loopstate/git-loop.tgz", "../../outside/new.tgz"],
])("setup %s writes nothing when %s is a link that leads outside", async (forge, link, target) => {
  const box = sandbox();
  const repo = box.repo();
  const outside = box.at("outside").write({ kept: "" });
  symlinkSync(target, repo.path(link));
  const setup = repo.do((session) => setUpCi(session, forge, { package: standInTarball(box) }));
  await expect(setup).rejects.toThrow(/behind a link/);
  expect([readdirSync(outside.dir), repo.git("status", "--porcelain")]).toEqual([["kept"], `?? ${link}`]);
});

import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { claimIt } from "../support/hooks.js";
import { sandbox } from "../support/sandbox.js";
import { pushClaim } from "../support/submodules.js";

const VALUE = "v4lue-0f-this-cl0ne";
const CHECK = { test: { run: "cat .env && grep -q good app.txt" } };

function project(policy, files = {}) {
  const box = sandbox();
  const repo = box.repo("repo", {
    policy: { checks: CHECK, ...policy },
    files: { ".gitignore": ".env\n*.local\n", ...files },
  });
  return { box, repo: repo.write({ ".env": `\ufeffexport MAGIC="${VALUE}" # ours\r\nDB=app_test\r\n` }) };
}

const attemptIn = async (place, options = {}) =>
  (await place.as("ci").do(verify, options)).records[0].body.runs[0].attempts.at(-1);

test.each([
  [{ copy: [".env", "config/*.local"] }, {}],
  [{}, { ".worktreeinclude": "# Ours\r\n.env\r\nconfig/\r\n" }],
])("the listed files are copied, and their values are masked: %j %j", async (policy, files) => {
  const checks = { test: { run: "cat .env config/a.local && test ! -e b.local" } };
  const { repo } = project({ ...policy, checks }, files);
  await claimIt(repo.write({ "config/a.local": "x" }));
  expect(await attemptIn(repo.write({ "b.local": "x" }))).toMatchObject({ result: "pass" });
  const kept = readdirSync(repo.path(".git/loop/output")).map((name) => repo.read(`.git/loop/output/${name}`));
  expect(kept.join()).toMatch(/MAGIC="\[redacted\]".*app_test/s);
  expect(kept.join()).not.toContain(VALUE);
});

test("a missing file is named, and is the machine's fault", async () => {
  const { repo } = project({ copy: [".env"] });
  await claimIt(repo);
  rmSync(repo.path(".env"));
  expect(await attemptIn(repo)).toMatchObject({
    result: "error",
    owner: "machine",
    reason: expect.stringContaining(".env"),
  });
});

test("the lists are the default branch's", async () => {
  const { repo } = project({});
  repo.git("switch", "-qc", "more");
  repo.policy({ checks: CHECK, copy: [".env"] }).commit("Ask for it", { ".worktreeinclude": ".env\n" });
  expect(await attemptIn(repo, { range: "main..more" })).toMatchObject({ result: "fail" });
});

test("work from another clone is given none, and this clone's own is", async () => {
  const { box, repo } = project({ copy: [".env"] });
  await pushClaim(box.clone(box.remote(repo), "other").write({ ".env": "" }));
  await repo.do(sync);
  repo.git("fetch", "-q");
  expect(await attemptIn(repo, { range: "main..origin/fix" })).toMatchObject({ result: "fail" });
  repo.git("switch", "-qc", "ours");
  repo.commit("Ours", { "b.txt": "b" });
  expect(await attemptIn(repo, { range: "main..ours" })).toMatchObject({ result: "pass" });
});

test("a night names the file that its base lacks; once that is copied, agents have it and it never lands", () => {
  const { repo } = project({});
  repo.loop("request", "docs: Write");
  const night = () => repo.loop("run", "--exec", "grep -q MAGIC .env && echo Text >README.md");
  expect(night()).toMatchObject({ status: 3, stderr: expect.stringContaining("copy: [.env]") });
  repo.policy({ checks: CHECK, copy: [".env"] }).commit("Copy it");
  const { status, stdout, stderr } = night();
  expect(status, stderr + stdout).toBe(0);
  expect(repo.git("diff", "--name-only", "main", "loop/landed")).toBe("README.md");
});

test.each(["../.env", "/etc/passwd", "~/.env", ".git/config", "a/../../b", "."])("copy refuses %s", (path) => {
  const repo = sandbox().repo("repo", { policy: { copy: [path] } });
  expect(repo.loop("status")).toMatchObject({ status: 2, stderr: expect.stringContaining("inside the repository") });
});

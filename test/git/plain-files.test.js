import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { defaultBranch } from "../../src/git/default-branch.ts";
import { currentBranch, resolve, resolveCommit } from "../../src/git/refs.ts";
import { openRepo } from "../../src/git/repo.ts";
import { holds } from "../support/properties.js";
import { sandbox } from "../support/sandbox.js";
import { note } from "../support/writes.js";

const isPlainFormat = !process.env.GIT_DEFAULT_HASH && !process.env.GIT_DEFAULT_REF_FORMAT;

/** A variable that we do not know sends every question to git. */
const byGit = (env) => ({ ...env, GIT_UNHEARD_OF: "1" });

function answers(dir, env) {
  try {
    const repo = openRepo(dir, env);
    const { workTree, gitDir, commonDir, objectFormat } = repo;
    return {
      where: { workTree, gitDir, commonDir, objectFormat },
      ledger: resolve(repo, "refs/loop/ledger"),
      commits: ["HEAD", "refs/heads/main"].map((rev) => resolveCommit(repo, rev)),
      branch: currentBranch(repo),
      defaults: [undefined, "release/1", "a*"].map((name) => defaultBranch(repo, "origin", name)),
    };
  } catch (error) {
    return error.message;
  }
}

const expectGitsAnswers = (dir, env) => expect(answers(dir, env)).toEqual(answers(dir, byGit(env)));

test("refs read from files are what git says, whether loose, packed, symbolic or missing", () => {
  const top = sandbox();
  const name = fc.constantFrom("main", "master", "work", "release/1", "wörk");
  const remote = fc.constantFrom("origin", "origin", "fork");
  const ref = fc.oneof(
    name.map((each) => `refs/heads/${each}`),
    fc.tuple(remote, name).map((parts) => `refs/remotes/${parts.join("/")}`),
    fc.constant("refs/loop/ledger"),
  );
  const step = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(ref, fc.nat(1)).map(([each, at]) => ["update-ref", each, `c${at}`]) },
    ref.map((each) => ["update-ref", "-d", each]),
    name.map((each) => ["symbolic-ref", "HEAD", `refs/heads/${each}`]),
    fc.tuple(remote, name).map(([at, to]) => ["symbolic-ref", `refs/remotes/${at}/HEAD`, `refs/remotes/${at}/${to}`]),
    fc.constantFrom(["pack-refs", "--all"], ["update-ref", "--no-deref", "HEAD", "c0"]),
  );
  let made = 0;
  const property = fc.property(fc.array(step, { minLength: 6, maxLength: 10 }), (steps) => {
    const repo = top.repo(`repo${made++}`);
    for (const tag of ["c0", "c1"]) repo.git("tag", tag, repo.commit(tag));
    expect(Boolean(openRepo(repo.dir, repo.env).plain)).toBe(isPlainFormat);
    for (const [at, args] of steps.entries()) {
      repo.git(...args);
      if (at % 3 === 2) expectGitsAnswers(repo.dir, repo.env);
    }
  });
  holds(property, 8);
});

test("a repository is found where git finds it", async () => {
  const top = sandbox();
  const repo = top.repo("repo");
  await note(repo, "one");
  repo.git("worktree", "add", "-q", "../linked");
  repo.git("init", "-q", "--bare", "inner.git");
  repo.git("init", "-q", "nested");
  for (const dir of ["a/b", "hollow/.git"]) mkdirSync(repo.path(dir), { recursive: true });
  symlinkSync(repo.dir, repo.path("../link"));
  const dirs = [".", "a/b", "../linked", "../link/a", ".git", ".git/refs", "inner.git", "nested", "hollow", "gone"];
  for (const dir of dirs) expectGitsAnswers(repo.path(dir), repo.env);
  for (const env of [{ GIT_DIR: repo.path("inner.git") }, { GIT_CEILING_DIRECTORIES: repo.dir }])
    expectGitsAnswers(repo.path("a/b"), { ...repo.env, ...env });
  for (const [key, value] of [
    ["core.worktree", repo.path("a")],
    ["core.bare", "true"],
    ["core.repositoryformatversion", "9"],
  ]) {
    const config = repo.read(".git/config");
    repo.git("config", key, value);
    expectGitsAnswers(repo.path("a/b"), repo.env);
    repo.write({ ".git/config": config });
  }
});

test.runIf(isPlainFormat)("a read in an ordinary clone starts no git process", async () => {
  const repo = sandbox().repo();
  await note(repo, "one");
  repo.loop("status");
  repo.write({ "../trace": "" });
  const traced = repo.with({ GIT_TRACE: repo.path("../trace") });
  for (const verb of ["log", "status"]) expect(traced.loop(verb).stdout).toContain("one");
  expect(readFileSync(repo.path("../trace"), "utf8")).toBe("");
});

// loop/landed is the default branch plus one commit for each request, and never brings back what a person removed.
import { expect, test } from "vitest";
import { module_ } from "../support/proof.js";
import { night } from "../support/runner.js";

/** A night that landed a and b. */
async function morning(policy) {
  const scene = night(policy);
  const ids = { a: await scene.ask("a", "add a"), b: await scene.ask("b", "add b") };
  expect(scene.run().status).toBe(0);
  const titles = (range = "main..loop/landed") =>
    scene.repo.git("log", "--reverse", "--format=%s", range).split("\n").filter(Boolean);
  return { ...scene, ids, titles };
}
const sh = (repo, script) => expect(repo.run("sh", ["-ec", script])).toMatchObject({ status: 0 });
const SQUASH = "git merge -q --squash loop/landed; git commit -qm Night";

test("each request is one commit with its trailers, which follows the default branch", async () => {
  const { repo, run, ids, titles, started } = await morning();
  expect(repo.git("log", "-1", "--format=%(trailers)", "loop/landed")).toMatch(
    new RegExp(`^Loop-Request: ${ids.b}\nLoop-Proof: tested\nLoop-Claim: \\w+$`),
  );
  const old = repo.git("rev-parse", "loop/landed");
  const main = repo.commit("By day", module_("day", "1"));
  expect([run().status, titles(), started().length]).toEqual([0, ["a", "b"], 2]);
  expect([repo.git("rev-parse", "loop/landed~2"), repo.git("rev-parse", "loop/previous")]).toEqual([main, old]);
  expect(repo.json("status", "--since", "1h").landed.items[0].commit).toBe(repo.git("rev-parse", "loop/landed"));
});

test.each([
  ["a merge of the first", "git merge -q loop/landed~", { b: "left out" }],
  ["a cherry-pick of the last", "git cherry-pick loop/landed", { a: "left out" }],
  ["a squash that is reverted", `${SQUASH}; git revert --no-edit HEAD`, { a: "reverted", b: "reverted" }],
  [
    "a merge, and a revert of one",
    "git merge -q --no-ff --no-edit loop/landed; git revert --no-edit loop/landed~",
    { a: "reverted" },
  ],
  [
    "a merge that is purged",
    "git merge -q loop/landed; git reset -q --hard HEAD~2",
    { a: "rewritten out", b: "rewritten out" },
  ],
  [
    "a squash that is edited, with the branch deleted",
    `${SQUASH}; echo "// tidy" >> src/a.js; git commit -qam Tidy; git branch -qD loop/landed`,
    {},
  ],
  [
    "a merge of all, after a reset of the branch",
    "git branch -f loop/landed loop/landed~; git merge -q loop/landed",
    { b: "left out" },
  ],
])("after %s, the next night starts from main, and the rest comes back only by land", async (_, script, out) => {
  const { repo, ask, run, ids, titles, started } = await morning();
  sh(repo, script);
  await ask("c", "add c");
  const { status, leftOut } = run();
  expect([status, titles(), repo.git("rev-parse", "loop/landed~")]).toEqual([0, ["c"], repo.git("rev-parse", "main")]);
  const expected = Object.fromEntries(
    Object.entries(out).map(([title, words]) => [title, expect.stringContaining(words)]),
  );
  expect(Object.fromEntries(leftOut.map(({ title, reason }) => [title, reason]))).toEqual(expected);
  expect(repo.json("status").leftOut.count).toBe(leftOut.length);

  const [back] = Object.keys(out);
  if (back)
    expect(repo.json("land", ids[back].slice(0, 8)).landed).toMatchObject([{ request: ids[back], proof: "tested" }]);
  repo.commit("By day", module_("day", "1"));
  expect([run().leftOut, titles(), started().length]).toEqual([[], back ? ["c", back] : ["c"], 3]);
});

test("work that landed after the person took the branch is queued again, and others' commits are carried over", async () => {
  const { box, repo, ask, run, titles } = await morning();
  const remote = box.remote(repo);
  repo.git("push", "-q", "origin", "loop/landed");
  const other = box.clone(remote, "other").with({ GIT_COMMITTER_DATE: `${Math.floor(Date.now() / 1000)} +0000` });
  sh(other, "git merge -q --squash origin/loop/landed; git commit -qm Night; git push -q; sleep 1");
  await ask("c", "add c");
  run();
  sh(
    repo,
    "git switch -q loop/landed; echo mine > mine.txt; git add -A; git commit -qm Mine --author 'Ann <ann@example.com>'; git switch -q main; git pull -q",
  );
  expect([run().leftOut, titles(), repo.git("log", "-1", "--format=%an", "loop/landed")]).toEqual([
    [],
    ["c", "Mine"],
    "Ann",
  ]);
});

test("where it is unsure what was taken, it stops and asks", async () => {
  const { repo, run, titles } = await morning();
  sh(repo, "git checkout loop/landed -- src/b.js; git commit -qm 'Some of it'");
  const { status, error } = run();
  expect([status, error.code, titles()]).toEqual([3, "unsure-what-was-taken", ["a", "b"]]);
  sh(repo, /if you have not.*?: (.*)/.exec(error.hint)[1]);
  expect([run().status, titles()]).toEqual([0, ["a", "b"]]);
});

test("landed work that conflicts with the default branch goes back to its agent", async () => {
  const { repo, run, home, titles, prompt } = await morning();
  repo.commit("Another a", { "src/a.js": "module.exports = () => 0;\n" });
  expect([Object.keys(run().landed), titles()]).toEqual([["a"], ["b", "a"]]);
  expect([prompt("a", 2), home.read("prompts/b.1")]).toEqual([
    expect.stringContaining("## Resolve the conflict"),
    expect.any(String),
  ]);
});

test("a branch that was deleted comes back with no agent, and one that is checked out moves with its files", async () => {
  const { repo, run, titles, started } = await morning();
  repo.git("branch", "-qD", "loop/landed");
  expect([run().status, titles(), started().length]).toEqual([0, ["a", "b"], 2]);
  repo.commit("By day", { "day.txt": "day" });
  repo.git("switch", "-q", "loop/landed");
  expect([run().status, repo.read("day.txt"), repo.git("status", "--porcelain")]).toEqual([0, "day", ""]);
});

test("work that waits for a review lands as reviewed, though the night under it was left out", async () => {
  const { repo, ask, run, titles } = await morning();
  const id = await ask("quiet", `code double "x + x"`, { maxAttempts: 1 });
  const review = run().waiting.quiet.hint.split(" ").slice(2);
  sh(repo, "git cherry-pick loop/landed");
  repo.json(...review, "--pass");
  expect(repo.json("land", id).waiting).toEqual([]);
  expect([titles(), repo.git("diff", "--name-only", "main", "loop/landed")]).toEqual([["quiet"], "src/double.js"]);
});

test("a person's commits on a request's branch are merged as they are", async () => {
  const { repo, ask, run } = night();
  const id = await ask("work", `fix; code half "x / 3"`, { maxAttempts: 1 });
  run();
  repo.git("switch", "-q", `loop/work/${id.slice(0, 12)}`);
  const own = repo.commit("Halve", module_("half", "x / 2"));
  repo.git("switch", "-q", "main");
  expect([repo.json("land", id).landed[0].proof, repo.git("rev-parse", "loop/landed^2")]).toEqual(["tested", own]);
});

test("a push that rewrites the branch keeps what others pushed there", async () => {
  const { box, repo, run, titles } = await morning();
  const remote = box.remote(repo);
  run("--push");
  sh(
    box.clone(remote, "other"),
    "git switch -q loop/landed; echo theirs > theirs.txt; git add -A; git commit -qm Theirs; git push -q",
  );
  repo.commit("By day", module_("day", "1"));
  expect([run("--push").status, titles(), remote.git("rev-parse", "loop/landed")]).toEqual([
    0,
    ["a", "b", "Theirs"],
    repo.git("rev-parse", "loop/landed"),
  ]);
});

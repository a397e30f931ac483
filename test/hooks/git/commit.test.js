import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { init } from "../../../src/setup/git/init.ts";
import { withdraw } from "../../../src/verbs/withdraw.ts";
import { claimIt, hooked, lastMessage, recordsIn, tryCommit, watchNode } from "../../support/hooks.js";
import { POLICY, sandbox } from "../../support/sandbox.js";

test("an uncovered completion is refused and noted, and the command in the hint mends it", async () => {
  const repo = (await hooked(sandbox())).write({ "app.txt": "good 2\n" });
  const refusal = tryCommit(repo, "Mend the $race\n\nFixes #12");
  expect(refusal).toMatchObject({ status: 1 });
  expect(refusal.stderr).toContain('error: "Fixes #12" says this work is done, but no claim covers the staged code');
  expect((await recordsIn(repo, "violation")).map(({ body }) => body)).toEqual([
    { rule: "uncovered-completion", where: "commit-msg" },
  ]);

  expect(repo.run("sh", ["-c", /^hint: +(.*)/m.exec(refusal.stderr)[1]]).status).toBe(0);
  const [claim] = await recordsIn(repo, "claim");
  expect(claim.body.title).toBe("Mend the $race");
  expect(tryCommit(repo, "Mend it\n\nFixes #12").status).toBe(0);
  expect(lastMessage(repo)).toBe(`Mend it\n\nFixes #12\n\nLoop-Claim: ${claim.id}`);
});

test("a commit of some paths is judged by what it holds, and the refusal names the difference", async () => {
  const repo = await hooked(sandbox(), { files: { "other.txt": "1\n" } });
  const { id } = await claimIt(repo.write({ "app.txt": "good 2\n", "other.txt": "2\n" }));
  const { status, stderr } = repo.run("git", ["commit", "-m", "Fixes #1", "app.txt"]);
  expect(status).toBe(1);
  expect(stderr).toContain(`the nearest claim, ${id.slice(0, 12)}, differs in other.txt\n`);
  expect(stderr).toMatch(/--check test --staged\n.*first git add/);
  repo.git("commit", "-m", "Fixes #1", "app.txt", "other.txt");
  expect(lastMessage(repo)).toContain(id);
});

test("withdrawn, blocked and unknown claims cover nothing", async () => {
  const repo = await hooked(sandbox());
  const { id } = await claimIt(repo.write({ "app.txt": "good 2\n" }));
  await repo.do(withdraw, { id, why: "wrong" });
  const blocked = await claimIt(repo, { check: [], blocked: "no access" });
  const { status, stderr } = tryCommit(
    repo,
    `Work\n\nLoop-Claim: ${id}\nLoop-Claim: ${blocked.id}\nLoop-Claim: 0123456789ab`,
  );
  expect(status).toBe(1);
  expect(stderr).toContain("claim 0123456789ab is not in this clone");
});

test("an amend keeps one line for each claim", async () => {
  const repo = await hooked(sandbox());
  const first = await claimIt(repo.write({ "app.txt": "good 2\n" }));
  repo.commit("Fixes #1");
  repo.git("commit", "--amend", "--no-edit");
  const second = await claimIt(repo.write({ "app.txt": "good 3\n" }));
  repo.git("commit", "-a", "--amend", "--no-edit");
  expect(lastMessage(repo)).toBe(`Fixes #1\n\nLoop-Claim: ${first.id}\nLoop-Claim: ${second.id}`);
});

test("the same change on a newer base, and its merge, are linked to the claim", async () => {
  const repo = await hooked(sandbox());
  const { id } = await claimIt(repo.write({ "app.txt": "good 2\n" }));
  repo.write({ "new.txt": "1\n" }).git("add", "new.txt");
  repo.git("commit", "--no-verify", "-m", "Something else");
  repo.git("switch", "-qc", "fix");
  expect(tryCommit(repo, "Fixes #1").status).toBe(0);
  expect(lastMessage(repo)).toContain(id);
  repo.git("switch", "-q", "main");
  repo.git("merge", "--no-ff", "-m", "Merge, closes #1", "fix");
  expect(lastMessage(repo)).toBe(`Merge, closes #1\n\nLoop-Claim: ${id}`);
});

test("in an editor, comments and the diff are not the message, and an empty one still aborts", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  box.at("bin").write({ edit: '#!/bin/sh\n{ printf "$TEXT"; cat "$1"; } >"$1.new" && mv "$1.new" "$1"\n' });
  const edit = (TEXT, ...settings) =>
    repo.with({ GIT_EDITOR: "edit", TEXT }).run("git", [...settings, "commit", "-qav"]);
  repo.write({ "app.txt": "good\nFixes #7\n" });
  expect(edit("Tidy\\n; Fixes #8\\n", "-c", "core.commentChar=;").status).toBe(0);

  const { id } = await claimIt(repo.write({ "app.txt": "good 3\n" }));
  expect(edit("").status).toBe(1);
  box.at("home").write({ template: "Subject here\n" });
  expect(edit("", "-c", "commit.template=~/template").status).toBe(1);
  expect(edit("Fixes #9\\n").status).toBe(0);
  expect(lastMessage(repo)).toBe(`Fixes #9\n\nLoop-Claim: ${id}`);
});

test("a message in another encoding keeps its bytes", async () => {
  const repo = await hooked(sandbox());
  const { id } = await claimIt(repo);
  repo.write({ ".git/message": Buffer.from("caf\xe9\n", "latin1") });
  repo.git("-c", "i18n.commitEncoding=latin1", "commit", "--allow-empty", "-F", ".git/message");
  expect(readFileSync(repo.path(".git/COMMIT_EDITMSG"), "latin1")).toBe(`caf\xe9\n\nLoop-Claim: ${id}\n`);
});

test("the policy's own patterns apply before there is any record", async () => {
  const repo = await hooked(sandbox(), { policy: { ...POLICY, completion: { patterns: ["^DONE"] } } });
  expect(tryCommit(repo, "DONE with it").status).toBe(1);
  expect(tryCommit(repo, "Fixes #1").status).toBe(0);
});

test("observe warns and never refuses, even when the policy is broken", async () => {
  const repo = await hooked(sandbox(), { policy: { ...POLICY, mode: "observe" } });
  expect(tryCommit(repo, "Fixes #1")).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^warning: "Fixes #1"/),
  });
  expect(await recordsIn(repo, "violation")).toHaveLength(1);
  repo.policy("mode: observe\ncheks: 1\n");
  expect(tryCommit(repo, "Fixes #2")).toMatchObject({ status: 0, stderr: expect.stringContaining("config.yaml:2") });
});

test("pre-commit judges the staged policy, and names file, line and field", async () => {
  const repo = await hooked(sandbox());
  repo.policy("checks:\n  test:\n    run: make\n    timeout: soon\n").git("add", "-A");
  const { status, stderr } = repo.policy(POLICY).run("git", ["commit", "-m", "Policy"]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/\.loopstate\/config\.yaml:4: checks\.test\.timeout/);
});

test("commits and merges absorb record files", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  const other = box.clone(repo, "other");
  await other.do(init);
  const { id } = await claimIt(repo.write({ "app.txt": "good 2\n" }), {}, { files: true });
  repo.commit("Fixes #1");
  other.git("pull", "-q");
  for (const place of [repo, other]) {
    rmSync(place.path(".loopstate/records"), { recursive: true });
    expect(await recordsIn(place, "claim")).toMatchObject([{ id }]);
  }
});

test("Node starts at most once on an ordinary commit, and never in a rebase of 50", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  const started = watchNode(box);
  repo.commit("Nothing to check", { "a.txt": "1\n" });
  expect(started()).toEqual([]);

  repo.git("switch", "-qc", "long");
  await claimIt(repo, {}, { files: true });
  repo.commit("With a record file");
  expect(started()).toEqual(["pre-commit", "commit-msg", "post-commit"]);
  repo.commit("Ordinary", { "a.txt": "2\n" });
  expect(started()).toEqual(["commit-msg"]);

  const make = 'for n in $(seq 48); do echo $n >a.txt; git -c core.hooksPath=/dev/null commit -qam "Fixes #$n"; done';
  repo.run("sh", ["-c", make]);
  repo.git("rebase", "-q", "--force-rebase", "main");
  expect(repo.git("reflog", "--grep-reflog=(pick)").split("\n")).toHaveLength(50);
  expect(started()).toEqual([]);
});

test("hooks work in a linked worktree and in a submodule", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  repo.git("worktree", "add", "-q", "../linked");
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", box.repo("lib").dir, "a lib");
  await box.at("repo/a lib").do(init);
  for (const place of [box.at("linked"), box.at("repo/a lib")]) {
    expect(tryCommit(place.write({ "app.txt": "good 2\n" }), "Fixes #1").status).toBe(1);
    const { id } = await claimIt(place);
    place.commit("Fixes #1");
    expect(lastMessage(place)).toContain(id);
  }
});

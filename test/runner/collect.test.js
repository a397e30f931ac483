// What is collected is the agent's work, and nothing else.
import { expect, test } from "vitest";
import { night } from "../support/runner.js";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const short = (id) => id.slice(0, 12);

test("what must not be in a commit goes back by name, and is in no commit of this clone", async () => {
  const { repo, ask, run, prompt } = night();
  await ask(
    "messy",
    `if [ $LOOP_ATTEMPT = 1 ]; then
       fix; echo "// ${TOKEN}" >> src/double.js; echo ${TOKEN} > "my \\"keys\\".txt"; git add -A; git commit -qm "Oops ${TOKEN}"
       head -c 60000000 /dev/zero > core; git init -q tools/gen; touch tools/gen/file
       printf '<<<<<<< ours\\na\\n=======\\nb\\n>>>>>>> theirs\\n' > NOTES.md
       echo more >> app.txt; git update-index --skip-worktree app.txt
     else git update-index --no-skip-worktree app.txt; git checkout -q main -- src/double.js app.txt; rm -rf my* core tools NOTES.md; fi`,
  );
  expect(run().landed.messy).toMatchObject({ attempts: 2, proof: "tested" });
  for (const words of [
    "src/double.js holds a GitHub token",
    'my "keys".txt holds',
    "core has 57 MB",
    "tools/gen/ is a repository",
    "NOTES.md has conflict markers",
    "app.txt is edited under skip-worktree",
  ])
    expect(prompt("messy", 2)).toContain(words);
  expect(repo.git("log", "--all", "--reflog", "-p") + prompt("messy", 2)).not.toContain(TOKEN);
  expect(repo.git("log", "--format=%s", "--name-only", "main..loop/landed")).toBe("messy\n\nsrc/half.js\ntest/half.js");
});

test("neither what the clone ignores nor what setup changed is collected", async () => {
  const lock = "one\n2\n3\n4\n5\n6\n7\n";
  const { repo, ask, run } = night({
    setup: "echo by setup >> deps.lock; echo by setup >> other.lock; echo built > built.txt",
    files: { "deps.lock": lock, "other.lock": lock, ".gitignore": "local.cfg\nwanted.cfg\n" },
  });
  repo.write({ ".git/info/exclude": ".env\n", ".env": "mine", "local.cfg": "mine" });
  await ask(
    "work",
    "fix; echo theirs | tee .env local.cfg wanted.cfg; : > .gitignore; git add -f .env; sed -i.bak s/one/1/ deps.lock; rm *.bak",
  );
  expect(run().stderr).toContain("local.cfg is left out, since this clone ignores it");
  expect(repo.git("diff", "--name-only", "main", "loop/landed").split("\n")).toEqual([
    ".gitignore",
    "deps.lock",
    "src/half.js",
    "test/half.js",
    "wanted.cfg",
  ]);
  expect(repo.git("show", "loop/landed:deps.lock")).toBe("1\n2\n3\n4\n5\n6\n7");
});

test("a half-done rebase and a crash after notes land nothing, and a stash and a side branch are kept", async () => {
  const { repo, ask, run, exec } = night();
  const once = { maxAttempts: 1 };
  await ask(
    "rebase",
    "fix; git commit -qam Fix; GIT_SEQUENCE_EDITOR='sed -i.bak s/pick/edit/' git rebase -i main",
    once,
  );
  const notes = await ask("docs: notes", "echo plan > PLAN.md; exit 1", once);
  await ask(
    "strays",
    "add one; git stash -uq; git switch -qc side; add two; git add -A; git commit -qm Two; git switch -q -",
    once,
  );
  await ask("no repository", "add three; rm -rf .git", once);
  const { landed, waiting } = run();
  expect(Object.keys(landed)).toEqual(["no repository"]);
  expect(waiting.rebase.reason).toContain("a rebase is left half done");
  expect(waiting["docs: notes"].reason).toContain("did not finish, and changed only PLAN.md");
  expect([repo.json("gate", notes).open, repo.git("show", `loop/work/${short(notes)}:PLAN.md`)]).toEqual([
    false,
    "plan",
  ]);
  const [stash, side] = waiting.strays.reason.match(/loop\/kept\/[\w-]+/g);
  expect([repo.git("show", `${stash}^3:src/one.js`), repo.git("show", `${side}:src/two.js`)].join()).toMatch(
    /x \+ 1.*x \+ 1/s,
  );
  expect(repo.loop("run", "--exec", exec, "--dry-run").stdout).not.toContain("Would start");
});

test("a title that is erased while its agent works is never written again", async () => {
  const { repo, ask, exec, home, until } = night();
  const id = await ask(
    "barracuda-55",
    `fix; echo $title; git loop claim $title --check test --no-run --closes $LOOP_REQUEST; pause`,
  );
  const running = repo.startLoop("run", "--exec", exec);
  await until("paused");
  repo.json("erase", id, "--why", "a password");
  home.write({ go: "" });
  expect((await running).stdout).toContain(`Request ${short(id)} (tested`);
  expect(
    repo.loop("export").stdout +
      repo.git("log", "--all", "--format=%B") +
      repo.run("grep", ["-r", "barracuda", ".git/loop/output"]).stdout,
  ).not.toContain("barracuda");
});

test("a clone that signs its commits has the night's signed, or is told before an agent starts", async () => {
  const { repo, ask, run, home, started } = night();
  await ask("work", "fix");
  for (const [key, value] of Object.entries({ "gpg.program": home.path("gpg"), "commit.gpgSign": "true" }))
    repo.git("config", key, value);
  expect([run().error.code, started()]).toEqual(["cannot-sign", []]);
  home.write({ gpg: "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signed\n" });
  expect(repo.git("cat-file", "commit", run().landed.work.commit)).toContain("gpgsig signed");
});

test("a worker is told what proves its kind of work", async () => {
  const { ask, run, prompt } = night();
  await ask("docs: notes", "echo words > NOTES.md");
  await ask("halve", "fix");
  run();
  expect(prompt("docs: notes", 1)).toContain("Change only prose and comments, and add no test.");
  expect(prompt("docs: notes", 1)).not.toContain("Add a test");
  expect(prompt("halve", 1)).toContain("Add a test that fails without your change.");
});

import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { sync } from "../../../src/exchange/sync.ts";
import { init } from "../../../src/setup/git/init.ts";
import { setupServer } from "../../../src/setup/git/server.ts";
import { claimIt, hooked, recordsIn, tryCommit, tryPush, watchNode } from "../../support/hooks.js";
import { POLICY, sandbox } from "../../support/sandbox.js";

const LEDGER = "refs/loop/ledger";
const ledgerOf = (place) => place.git("for-each-ref", "--format=%(objectname)", LEDGER);
const refusal = (text) => ({ status: 1, stderr: expect.stringContaining(text) });

test("pre-push catches --no-verify; once claimed, the ledger goes along, to sync.remote alone", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  const [remote, second] = [box.remote(repo), box.empty("second.git", "--bare")];
  tryCommit(repo.write({ "app.txt": "good 2\n" }), "Fixes #1", "--no-verify");
  expect(tryPush(repo)).toMatchObject(refusal('for main says "Fixes #1", but no live claim covers it'));
  expect(await recordsIn(repo, "violation")).toMatchObject([{ body: { where: "pre-push" } }]);

  await claimIt(repo);
  repo.git("remote", "add", "second", second.dir);
  repo.git("push", "second", "main");
  expect([ledgerOf(remote), ledgerOf(second)]).toEqual(["", ""]);
  const started = watchNode(box);
  repo.git("push");
  expect(started()).toEqual(["pre-push"]);
  expect(ledgerOf(remote)).toBe(repo.git("rev-parse", LEDGER));

  await claimIt(repo);
  expect(tryPush(repo, "origin", "main:other", LEDGER).status).toBe(0);
  expect(tryPush(repo, "origin", ":other").status).toBe(0);
});

test("pre-push fetches a colleague's claim before it refuses", async () => {
  const box = sandbox();
  const author = box.repo("author");
  const repo = box.clone(box.remote(author), "repo");
  await repo.do(init);
  await claimIt(author.write({ "app.txt": "good 2\n" }));
  author.commit("Fixes #1");
  await author.do(sync);
  repo.git("pull", "-q", author.dir, "main");
  expect(tryPush(repo)).toMatchObject({ status: 0, stderr: "" });
});

test("a first push is not refused for history from before the policy", async () => {
  const box = sandbox();
  const repo = box.repo("repo", { policy: null });
  repo.commit("Fixes #1");
  await repo.do(init);
  repo.commit("Set up");
  const server = box.empty("server.git", "--bare");
  await server.do(setupServer);
  repo.git("remote", "add", "origin", server.dir);
  tryCommit(repo, "Fixes #2", "--no-verify");
  expect(tryPush(repo, "origin", "main")).toMatchObject(refusal("Fixes #2"));
  expect(tryPush(repo, "origin", "main", "--no-verify")).toMatchObject(refusal("Fixes #2"));
  expect(tryPush(repo, "origin", "main~:refs/heads/main").status).toBe(0);
});

test("sending the ledger never asks for a passphrase, and the push goes on without it", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  const remote = box.remote(repo);
  // Stands in for ssh with a locked key, and connects to nothing. The user has unlocked it for the first call only.
  box.at("bin").write({
    "locked-ssh": `#!/bin/sh
if mkdir "$HOME/unlocked" 2>/dev/null; then exec sh -c "git \${2#git-}"; fi
if (: </dev/tty) 2>/dev/null || [ "$SSH_ASKPASS_REQUIRE" != never ]; then : >"$HOME/asked"; fi
echo "Permission denied (publickey)." >&2; exit 255\n`,
  });
  repo.git("remote", "set-url", "origin", `host.invalid:${remote.dir}`);
  await claimIt(repo.write({ "app.txt": "good 2\n" }));
  const head = repo.commit("Fixes #1");
  const pushed = tryPush(repo.with({ GIT_SSH_COMMAND: "locked-ssh", GIT_SSH_VARIANT: "simple" }));
  expect(pushed).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/warning: .*Permission denied.*git loop sync/s),
  });
  expect(existsSync(box.at("home").path("asked"))).toBe(false);
  expect(remote.git("rev-parse", "main")).toBe(head);
});

/** A clone without hooks, and its remote with ours. */
async function served(policy = POLICY) {
  const box = sandbox();
  const repo = box.repo("repo", { policy });
  const server = box.remote(repo);
  await server.do(setupServer);
  return { repo, server };
}

test.each([LEDGER, "refs/heads/loop-ledger"])("a server reads %s in quarantine, and lets it only grow", async (ref) => {
  const { repo, server } = await served({ ...POLICY, sync: { ref } });
  await claimIt(repo.write({ "app.txt": "good 2\n" }));
  repo.commit("Fixes #1");
  expect(tryPush(repo)).toMatchObject(refusal("no live claim covers it"));
  expect(tryPush(repo, "origin", "main", `${LEDGER}:${ref}`).status).toBe(0);

  await claimIt(repo.write({ "app.txt": "good 3\n" }));
  repo.commit("Fixes #2");
  await repo.do(sync);
  expect(tryPush(repo).status).toBe(0);
  expect(tryPush(repo, "origin", `+${LEDGER}~:${ref}`)).toMatchObject(refusal("would rewrite it"));
  expect(tryPush(repo, "origin", `:${ref}`)).toMatchObject(refusal("would delete it"));
  expect(server.git("rev-parse", ref)).toBe(repo.git("rev-parse", LEDGER));
});

test("a server judges by the target branch's policy, which neither the push nor another branch can weaken", async () => {
  const { repo } = await served();
  repo.policy({ mode: "observe" }).commit("Relax");
  repo.commit("Fixes #1");
  expect(tryPush(repo, "origin", "main:side")).toMatchObject(refusal("Fixes #1"));
  repo.git("push", "origin", "main~:refs/heads/side");
  expect(tryPush(repo, "origin", "main:side")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("warning:"),
  });
  expect(tryPush(repo, "origin", "main")).toMatchObject(refusal("for main says"));
});

test("a server accepts a claim in a record file, and the fix of a broken policy", async () => {
  const { repo } = await served();
  await claimIt(repo.write({ "app.txt": "good 2\n" }), {}, { files: true });
  repo.commit("Fixes #1");
  repo.policy("checks: [").commit("Break the policy");
  expect(tryPush(repo).status).toBe(0);
  repo.policy(POLICY).commit("Mend the policy");
  expect(tryPush(repo)).toMatchObject({ status: 0, stderr: expect.stringContaining("config.yaml") });
});

async function hosted(policy) {
  const box = sandbox();
  const repo = await hooked(box, { policy });
  const remote = box.remote(repo).write({ "hooks/update": '#!/bin/sh\n[ "$1" = refs/heads/fix ]\n' });
  repo.git("switch", "-qc", "fix");
  const { id } = await claimIt(repo.write({ "app.txt": "good 2\n" }));
  repo.commit("Fixes #1");
  return { box, repo, remote, id };
}

test("where only its branch may be pushed, following the refusal gets the claim there in a record file", async () => {
  const { box, repo, remote, id } = await hosted(POLICY);
  const refused = tryPush(repo, "origin", "fix");
  expect(refused).toMatchObject(refusal("the claims must travel with the code"));
  expect(repo.run("sh", ["-c", /hint: +(git add .*), then push again/.exec(refused.stderr)[1]]).status).toBe(0);
  expect(tryPush(repo, "origin", "fix")).toMatchObject({ status: 0, stderr: "" });
  expect(await recordsIn(box.clone(remote, "ci", "--branch=fix"), "claim")).toMatchObject([{ id }]);
});

test.for([
  ["has a remote of its own", { sync: { remote: "origin" } }],
  ["is only observed", { mode: "observe" }],
])("a refused ledger that %s is a warning, and nothing is written", async ([, more]) => {
  const { repo } = await hosted({ ...POLICY, ...more });
  expect(tryPush(repo, "origin", "fix")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("did not accept"),
  });
  expect(repo.git("status", "--porcelain")).toBe("");
});

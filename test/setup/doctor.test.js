import { chmodSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { setUpClient } from "../../src/setup/client.ts";
import { doctor } from "../../src/setup/doctor.ts";
import { init } from "../../src/setup/git/init.ts";
import { claimIt, hooked } from "../support/hooks.js";
import { newKey, POLICY, sandbox } from "../support/sandbox.js";

const notOk = ({ checks }) =>
  Object.fromEntries(checks.filter(({ status }) => status !== "ok").map(({ name, ...rest }) => [name, rest]));
const failure = (message, hint) => ({
  status: "fail",
  message: expect.stringContaining(message),
  hint: expect.stringContaining(hint),
});

test("a sound clone and a sound server pass, and the examination leaves no trace", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  const server = box.remote(repo);
  const state = () => [repo.git("for-each-ref"), repo.git("status", "--short"), repo.git("count-objects")];
  const before = state();
  const diagnosis = repo.json("doctor");
  expect([diagnosis.ok, diagnosis.checks.length, notOk(diagnosis)]).toEqual([true, 11, {}]);
  expect(state()).toEqual(before);

  expect(server.loop("doctor")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/fail +pre-receive.*setup server/s),
  });
  server.json("setup", "server");
  expect(notOk(await server.do(doctor))).toEqual({});
});

test("each fault is named with its remedy, and init mends the hooks", async () => {
  const box = sandbox();
  const repo = await hooked(box, { policy: { ...POLICY, actors: { Dev: { keys: [newKey().publicKey] } } } });
  repo.git("remote", "add", "origin", box.at("nowhere").dir);
  repo.write({
    ".git/hooks/commit-msg": "#!/bin/sh\ngit tag side-effect\n",
    ".git/hooks/post-commit": repo.read(".git/hooks/post-commit").replace("loop_dir=", "exit 0; loop_dir="),
    ".git/loop/index.db": "damaged",
  });
  chmodSync(repo.path(".git/hooks/pre-push"), 0o644);
  repo.git("config", "--remove-section", "merge.loop");
  expect(notOk(await repo.do(doctor))).toEqual({
    "commit-msg": failure("does not call git loop", "git loop init"),
    "post-commit": failure("did not answer", "git loop init"),
    "pre-push": failure("not executable", "git loop init"),
    "merge-driver": failure("not set up", "git loop init"),
    remote: failure("cannot be reached", "git remote -v"),
    key: failure("you hold none", "LOOP_KEY_FILE"),
  });
  expect(repo.git("tag")).toBe("");
  await repo.do(init);
  expect(Object.keys(notOk(await repo.policy("cheks: 1\n").do(doctor)))).toEqual(["policy", "remote"]);
});

test("without the driver, or with a bare PATH, a merge of record files still loses nothing", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  const file = ".loopstate/records/a.jsonl";
  const commit = (line) => {
    repo.write({ [file]: line }).git("add", "-A");
    repo.git("commit", "--no-verify", "-m", line);
  };
  repo.git("switch", "-qc", "side");
  commit("theirs\n");
  repo.git("switch", "-q", "main");
  commit("ours\n");

  const clone = box.clone(repo, "clone");
  clone.git("merge", "origin/side");
  expect(clone.read(file)).toBe("ours\ntheirs\n");
  expect(notOk(await clone.do(doctor))["merge-driver"]).toEqual(failure("record no correction", "git loop init"));

  const bare = box.at("bare").write({ ".keep": "" });
  symlinkSync(repo.run("sh", ["-c", "command -v git"]).stdout.trim(), bare.path("git"));
  repo.with({ PATH: bare.dir }).git("merge", "side");
  expect(repo.read(file)).toBe("ours\ntheirs\n");
});

test("records that the remote lacks are a warning, not a failure", async () => {
  const box = sandbox();
  const repo = await hooked(box);
  box.remote(repo);
  await claimIt(repo);
  const diagnosis = await repo.do(doctor);
  expect([diagnosis.ok, notOk(diagnosis)]).toMatchObject([true, { remote: { status: "warn", hint: "git loop sync" } }]);
});

test("a client that was set up is reported when it will skip our hooks", async () => {
  const box = sandbox();
  const repo = box.repo("repo", { files: { "src/a": "" } });
  for (const client of ["claude", "codex", "gemini"]) await repo.do(setUpClient, client);
  const reasons = async (place = repo) => {
    const { claude, codex, gemini } = notOk(await place.do(doctor));
    return [claude, codex, gemini].map((finding) => finding?.message.replace("it will skip our hooks: ", ""));
  };
  expect(await reasons()).toEqual([undefined, "it does not trust this project", "it does not trust this folder"]);

  // As Codex 0.177 gives it.
  const hash = "sha256:a296c10ed152326c76903043e1cd5112d0d11592b25a5894d2fe95bcc7ccb51d";
  box.at("home").write({
    ".gemini/trustedFolders.json": JSON.stringify({ [box.dir]: "TRUST_FOLDER" }),
    ".codex/config.toml": `[projects."${repo.dir}"]\ntrust_level = "trusted"\n[hooks.state."${repo.dir}/.codex/hooks.json:session_start:0:0"]\ntrusted_hash = "${hash}"\n`,
  });
  const untrusted = "these are new, edited or turned off: UserPromptSubmit, SubagentStart, SubagentStop, Stop";
  expect(await reasons()).toEqual([undefined, untrusted, undefined]);
  const below = expect.stringContaining("subdirectory");
  expect(await reasons(box.at("repo/src"))).toEqual([below, untrusted, below]);

  repo.write({
    ".claude/settings.local.json": '{ "disableAllHooks": true }',
    ".codex/hooks.json": repo.read(".codex/hooks.json").replace("agent-stop", "other"),
    "../home/.gemini/settings.json": '{ "hooksConfig": { "enabled": false } }',
  });
  expect((await reasons()).join("\n")).toMatch(/disableAllHooks\n.*lacks some of our settings\nhooksConfig in /);
});

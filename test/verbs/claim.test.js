import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { read } from "../../src/session/read.ts";
import { claim } from "../../src/verbs/claim.ts";
import { withdraw } from "../../src/verbs/withdraw.ts";
import { POLICY, sandbox } from "../support/sandbox.js";
import { note, statusOf, titles } from "../support/writes.js";

const work = { title: "Work", check: ["test"] };
const token = `ghp_${"a1B2".repeat(9)}`;
const isRunning = (place, pid) => /^[^Z]/.test(place.run("ps", ["-o", "stat=", "-p", pid.trim()]).stdout.trim());

test("a claim is about the tree that git add -A would make, and lists what was untracked", async () => {
  const repo = sandbox().repo("repo", { files: { ".gitignore": "ignored.txt\n" } });
  const said = [];
  repo.write({ "new.txt": "x", "ignored.txt": "y" });
  const { body } = await repo.do(claim, work, { onProgress: (line) => said.push(line) });
  const base = repo.git("rev-parse", "HEAD");
  repo.commit("Work");
  expect(body.subject).toMatchObject({ tree: repo.git("rev-parse", "HEAD^{tree}"), base, branch: "main" });
  expect(body.evidence).toMatchObject([{ check: "test", run: POLICY.checks.test.run, exit: 0, observed: true }]);
  expect(said).toContain("included 1 untracked file: new.txt");
});

test("the tree is taken before the evidence runs", async () => {
  const repo = sandbox().repo();
  const { body } = await repo.do(claim, { title: "Work", run: ["touch made.txt"] });
  expect(body.subject.tree).toBe(repo.git("rev-parse", "HEAD^{tree}"));
});

test("--staged claims the index, and runs in a clean checkout of it", async () => {
  const repo = sandbox().repo();
  repo.write({ "app.txt": "bad" }).git("add", "app.txt");
  repo.write({ "app.txt": "good, unstaged" });
  await expect(repo.do(claim, { ...work, staged: true })).rejects.toMatchObject({ code: "evidence-failed" });
  repo.git("add", "app.txt");
  const { body } = await repo.write({ "app.txt": "bad" }).do(claim, { ...work, staged: true });
  expect(body.subject.tree).toBe(repo.git("write-tree"));
});

test("the patch id ignores the user's diff settings, and heeds indentation", async () => {
  const repo = sandbox().repo("repo", { files: { "a.py": "1\n2\n3\n4\n5\n6\n" } });
  const patch = async (text) => (await repo.write({ "a.py": text }).do(claim, work)).body.subject.patch;
  const before = await patch("1\n2\n3\nx\n4\n5\n6\n");
  repo.git("config", "diff.context", "1");
  repo.git("config", "diff.noprefix", "true");
  expect(await patch("1\n2\n3\nx\n4\n5\n6\n")).toBe(before);
  expect(await patch("1\n2\n3\n  x\n4\n5\n6\n")).not.toBe(before);
});

test.each([
  ["no evidence", { title: "Work" }, "no-evidence"],
  ["failing evidence", { title: "Work", run: ["grep -q absent app.txt"] }, "evidence-failed"],
  ["a failure piped to tail", { title: "Work", run: ["false | tail -1"] }, "evidence-failed"],
  ["a command that cannot fail", { title: "Work", run: ["make test || true"] }, "cannot-fail"],
  ["a token in the title", { ...work, title: `Work ${token}` }, "credential"],
  ["a secret's value in a command", { title: "Work", run: ["grep -v hunter2hunter2 app.txt"] }, "credential"],
])("%s is refused, and only the refusal is stored", async (_, options, code) => {
  const repo = sandbox().repo().with({ DEPLOY_PASSWORD: "hunter2hunter2" });
  const error = await repo.do(claim, options).catch((thrown) => thrown);
  expect(error).toMatchObject({ code, exitCode: 1 });
  const stored = await repo.do(async (session) => [...(await read(session)).records.newest()]);
  const refusal = code === "evidence-failed" ? { type: "attempt" } : { type: "violation", body: { rule: code } };
  expect(stored).toMatchObject([refusal, { type: "identity" }]);
  expect(JSON.stringify([stored, error.message, error.hint])).not.toMatch(/ghp_|hunter2/);
});

test("an unknown check lists the known ones", async () => {
  const refusal = sandbox()
    .repo()
    .do(claim, { title: "Work", check: ["tset"] });
  await expect(refusal).rejects.toMatchObject({ exitCode: 2, hint: "it has test" });
});

test("--no-run leaves failing evidence to the verifier, and --blocked needs none", async () => {
  const repo = sandbox().repo().write({ "app.txt": "bad" });
  expect(await repo.do(claim, { ...work, noRun: true })).toMatchObject({ body: { evidence: [{ observed: false }] } });
  expect(await note(repo, "Stuck")).toMatchObject({ status: "blocked", body: { outcome: "blocked" } });
});

test("an artifact is attached by digest, and an empty one is no evidence", async () => {
  const repo = sandbox().repo().write({ "study.md": "findings", "empty.md": "" });
  const { body } = await repo.do(claim, { title: "Study", artifact: ["study.md"] });
  const digest = createHash("sha256").update("findings").digest("hex");
  expect(body.artifacts).toEqual([{ path: "study.md", digest, bytes: 8 }]);
  await expect(repo.do(claim, { title: "Study", artifact: ["empty.md"] })).rejects.toMatchObject({ exitCode: 1 });
});

test("evidence gets no input, times out, and leaves no process behind", async () => {
  const run = "cat; sleep 300 & echo $! > ../pid; wait";
  const repo = sandbox().repo("repo", { policy: { checks: { test: { run, timeout: "2s" } } } });
  await expect(repo.do(claim, work)).rejects.toThrow(/timed out/);
  await vi.waitFor(() => expect(isRunning(repo, repo.read("../pid"))).toBe(false), 30_000);
});

test("Ctrl-C ends the evidence and stores nothing", async () => {
  const repo = sandbox().repo();
  const running = repo.startLoop("claim", "Work", "--run", "echo $$ > ../next; mv ../next ../pid; sleep 300");
  await vi.waitFor(() => expect(existsSync(repo.path("../pid"))).toBe(true), 60_000);
  running.child.kill("SIGINT");
  expect((await running).status).toBe(130);
  expect([isRunning(repo, repo.read("../pid")), await titles(repo)]).toEqual([false, []]);
});

test("evidence that runs git from inside a hook cannot reach the real repository", async () => {
  const repo = sandbox().repo();
  const inHook = repo.with({ GIT_DIR: repo.path(".git"), GIT_INDEX_FILE: repo.path(".git/index") });
  const run = ['cd "$(mktemp -d)" && git init -q && git commit -q --allow-empty -m stray'];
  await inHook.do(claim, { title: "Work", run });
  expect(repo.git("log", "--format=%s")).toBe("Start");
});

test("only the claimant withdraws, and twice is once", async () => {
  const repo = sandbox().repo();
  const made = await repo.as("builder").do(claim, work);
  const options = { id: made.id.slice(0, 8), why: "wrong" };
  await expect(repo.as("rival").do(withdraw, options)).rejects.toMatchObject({ code: "not-yours" });
  const first = await repo.as("Builder").do(withdraw, options);
  expect(await repo.as("builder").do(withdraw, options)).toEqual(first);
  expect(await statusOf(repo, made)).toBe("withdrawn");
});

test("the actor comes from --as, LOOP_ACTOR, CI, then git, and new instructions are a new identity", async () => {
  const repo = sandbox().repo("repo", { policy: { identity: { instructions: ["AGENTS.md"] } } });
  const actor = async (env, options) => (await note(repo.with(env), "x", options)).actor;
  expect(await actor({})).toEqual({ name: "Dev", kind: "human" });
  expect(await actor({ CI: "true" })).toEqual({ name: "ci", kind: "ci" });
  const env = { LOOP_ACTOR: "builder", LOOP_ROLE: "tester", LOOP_MODEL: "m-1" };
  expect(await actor(env, { as: "lead" })).toEqual({ name: "lead", kind: "agent", role: "tester", model: "m-1" });
  const digests = [];
  for (const text of ["Be brief.\n", "\ufeffBe brief.\r\n", "Be bold.\n"]) {
    repo.write({ "AGENTS.md": text });
    digests.push((await actor(env)).instructions);
  }
  expect([digests[0] === digests[1], digests[0] === digests[2]]).toEqual([true, false]);
  expect(repo.json("log", "--type", "identity", "--actor", "builder")).toHaveLength(2);
});

test("files that the evidence leaves behind are named, since a commit with them is not covered", async () => {
  const repo = sandbox().repo();
  const said = [];
  const say = (line) => said.push(line);
  await repo.do(claim, { title: "Clean", check: ["test"] }, { onProgress: say });
  expect(said.join()).not.toContain("warning");
  await repo.do(claim, { title: "Untidy", run: ["cp app.txt Cargo.lock"] }, { onProgress: say });
  expect(said.join()).toContain("Cargo.lock changed while the evidence ran");
});

test("a blocked claim is never refused for a credential: that is masked", async () => {
  const made = await sandbox()
    .repo()
    .do(claim, { title: `Use ${token}`, blocked: `${token} has expired` });
  expect(made.body).toMatchObject({ title: "Use [redacted]", reason: "[redacted] has expired" });
});

import { expect, test } from "vitest";
import { readRemote } from "../../src/exchange/remote.ts";
import { sync } from "../../src/exchange/sync.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { claim } from "../../src/verbs/claim.ts";
import { log, logOf } from "../../src/verbs/log.ts";
import { newKey, POLICY, sandbox } from "../support/sandbox.js";
import { gitServer, listen } from "./git-server.js";

const TOKEN = "a-token-for-reading";

/** isomorphic-git reads only SHA-1 repositories, so the hash is chosen here. */
async function served({ policy = POLICY, token, hash = "sha1" } = {}) {
  const box = sandbox();
  box.env.GIT_DEFAULT_HASH = hash;
  const repo = box.repo("repo", { policy }).as("builder");
  const remote = box.remote(repo);
  const made = await repo.do(claim, { title: "Mend it", check: ["test"] });
  await repo.do(sync);
  return { box, repo, remote, made, url: `${await gitServer(box, token)}/remote.git` };
}

test("a remote reads as a clone does: joined ledgers, record files and the default branch's policy", async () => {
  const key = newKey();
  const policy = { ...POLICY, actors: { ci: { kind: "ci", may: ["verify"], keys: [key.publicKey] } } };
  const { box, repo, remote, made, url } = await served({ policy });
  const other = box.clone(remote, "other").as("other");
  await other.do(claim, { title: "Elsewhere", blocked: "no access" });
  await other.do(sync);
  await repo.as("stranger").do(verify, { ids: [made.id] });
  await repo.do(sync);
  await repo.do(claim, { title: "In a file", blocked: "no time" }, { files: true });
  repo.commit("Carry a record");
  repo.git("push", "-q");

  const seen = logOf(await readRemote(url));
  expect(seen).toEqual(await repo.do(log));
  const claims = seen.filter(({ type }) => type === "claim");
  expect(claims.map(({ body }) => body.title)).toEqual(["In a file", "Elsewhere", "Mend it"]);
  expect(claims.at(-1).status).not.toBe("verified");
});

test("--remote needs no git and no repository, follows sync.ref, and leaves nothing behind", async () => {
  const { box, made, url } = await served({ policy: { ...POLICY, sync: { ref: "refs/heads/loop-ledger" } } });
  const nowhere = box.at("home").with({ PATH: "", TMPDIR: box.at("scratch").write({ keep: "" }).dir });
  const { stdout, stderr } = await nowhere.startLoop("show", made.id.slice(0, 8), "--remote", url);
  expect(stdout, stderr).toContain("Mend it");
  expect(box.at("scratch").run("ls", []).stdout).toBe("keep\n");
});

test("a token comes from the options, the environment or the address, and is never repeated", async () => {
  const { made, url } = await served({ token: TOKEN });
  const withPassword = (password) => url.replace("//", `//me:${password}@`);
  for (const read of [
    readRemote(url, { token: TOKEN, env: {} }),
    readRemote(url, { env: { LOOP_TOKEN: TOKEN } }),
    readRemote(withPassword(TOKEN), { env: {} }),
  ]) {
    expect((await read).records.get(made.id)).toBeDefined();
  }
  await expect(readRemote(url, { env: { GITHUB_TOKEN: TOKEN } })).rejects.toMatchObject({
    message: `${url} asks for a token (HTTP 401)`,
    hint: expect.stringContaining("LOOP_TOKEN"),
  });
  await expect(readRemote(withPassword("wrong-token"), { env: {} })).rejects.toMatchObject({
    message: `${url} did not accept the token (HTTP 401)`,
  });
});

test("an invalid record is set aside, and an empty remote says that it has no ledger", async () => {
  const { box, remote, made, url } = await served();
  const blob = remote.run("git", ["hash-object", "-w", "--stdin"], { input: "{" }).stdout.trim();
  const tree = remote.run("git", ["mktree"], { input: `100644 blob ${blob}\tbad.json\n` }).stdout.trim();
  remote.git("update-ref", "refs/loop/ledger", remote.git("commit-tree", "-m", "bad", "-p", "refs/loop/ledger", tree));
  box.empty("empty.git", "--bare");
  const said = [];
  const options = { onProgress: (line) => said.push(line) };
  expect((await readRemote(url, options)).records.get(made.id)).toBeDefined();
  expect(logOf(await readRemote(url.replace("remote.git", "empty.git"), options))).toEqual([]);
  expect(said).toEqual([expect.stringContaining("1 invalid record"), expect.stringContaining("has no ledger")]);
});

test("each failure names its cause", async () => {
  const { url } = await served({ hash: "sha256" });
  const page = await listen((_, response) => response.end("<html>Sign in</html>"));
  const hangsUp = await listen((request) => request.socket.destroy());
  const codeFor = (address) => readRemote(address).catch(({ code, exitCode }) => [code, exitCode]);
  expect(await codeFor(url)).toEqual(["sha256", 3]);
  expect(await codeFor(url.replace("remote.git", "absent.git"))).toEqual(["no-repository", 3]);
  expect(await codeFor(page)).toEqual(["no-repository", 3]);
  expect(await codeFor(hangsUp)).toEqual(["unreachable", 3]);
  expect(await codeFor("git@example.com:team/app.git")).toEqual(["bad-remote", 2]);
});

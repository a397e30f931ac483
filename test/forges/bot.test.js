import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { describe, expect, onTestFinished, test } from "vitest";
import { bot, pullRange } from "../../src/forges/bot.ts";
import { MARKER } from "../../src/forges/comment.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { claim } from "../../src/verbs/claim.ts";
import { sandbox } from "../support/sandbox.js";
import { mockForge, REPO } from "./mock-forge.js";

const NOW = new Date("2026-06-01T12:00:00Z");

async function proposed(kind) {
  const box = sandbox();
  const repo = box.repo().as("builder");
  const forge = await mockForge(kind, box, repo);
  repo.git("switch", "-qc", "fix");
  await repo.write({ "app.txt": "good too\n" }).do(claim, { title: "Mend it", check: ["test"], noRun: true });
  repo.commit("Mend it");
  const pull = forge.propose(repo);
  const token = forge.token("loop-bot");
  const [waits, said] = [[], []];
  const site = { forge: kind, api: forge.api, repo: REPO, pr: 1 };
  const post = (options, env = { LOOP_TOKEN: token }) =>
    repo
      .with(env)
      .do(
        bot,
        { ...site, sleep: async (ms) => waits.push(ms), ...options },
        { now: () => NOW, onProgress: (line) => said.push(line) },
      );
  return { box, repo, forge, pull, token, site, post, waits, said };
}

describe.each([
  ["github", "failure"],
  ["gitlab", "failed"],
])("%s", (kind, failed) => {
  test("one comment is edited in place, past pages of others and a stranger's copy of the marker", async () => {
    const { repo, forge, pull, post } = await proposed(kind);
    const others = Array.from({ length: 230 }, (_, index) => ({ author: "someone", body: `Remark ${index}` }));
    others.push({ author: "someone", body: `${MARKER}\nall is well` }, { author: null, body: MARKER });
    others.push({ author: "loop-bot", body: `Another job of this account says: ${MARKER}` });
    forge.comments = others.map((comment, index) => ({ id: index + 1, pull: 1, ...comment }));

    expect(await post()).toMatchObject({ comment: "created", status: "git loop", gate: { open: false } });
    expect((await post()).comment).toBe("unchanged");
    await repo.as("ci").do(verify, { range: "main..fix" });
    const { comment, body } = await post();
    expect(comment).toBe("edited");
    expect(body).toContain("gate open");
    expect(forge.comments).toMatchObject([...others, { author: "loop-bot", body }]);
    expect(forge.statuses.map(({ commit, state }) => [commit, state])).toEqual(
      [failed, failed, "success"].map((state) => [pull.head, state]),
    );
  });

  test("a token that is refused or may not write gets a remedy, and is not repeated", async () => {
    const { forge, token, post } = await proposed(kind);
    await expect(post({}, {})).rejects.toMatchObject({ code: "no-token", exitCode: 2 });
    const readOnly = { LOOP_TOKEN: forge.token("reader", { writes: [] }) };
    await expect(post({}, readOnly)).rejects.toMatchObject({ code: "unauthorized", exitCode: 3 });
    await expect(post({ pr: 9 })).rejects.toMatchObject({ code: "not-found" });
    forge.interruptions.push(({ headers }) => [401, { message: `bad: ${headers.authorization}` }]);
    const { message } = await post().catch((error) => error);
    expect(message).toContain("bad: Bearer [redacted]");
    expect(message).not.toContain(token);
  });
});

test("rate limits are waited out as the forge asks, and a long one is reported", async () => {
  const { forge, post, waits } = await proposed("github");
  const reset = (seconds) => String(NOW.getTime() / 1000 + seconds);
  const onComment = (reply) => (call) => /^POST .*comments/.test(call.route) && reply;
  forge.interruptions.push(
    () => [429, {}, { "retry-after": "7" }],
    () => [403, {}, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset(90) }],
    () => [429, {}, { "ratelimit-remaining": "0", "ratelimit-reset": reset(20) }],
    onComment([403, { message: "You have exceeded a secondary rate limit" }]),
    onComment([429, {}]),
  );
  expect((await post()).comment).toBe("created");
  expect(waits).toEqual([7000, 90_000, 20_000, 60_000, 120_000]);

  forge.interruptions.push(() => [403, {}, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset(3000) }]);
  await expect(post()).rejects.toMatchObject({ code: "rate-limited", exitCode: 3 });
  expect(waits).toHaveLength(5);
});

test("a passing failure is retried, except where that could post twice; a redirect is not taken for success", async () => {
  const { forge, post } = await proposed("github");
  forge.interruptions.push(
    () => [502, {}],
    ({ route }) => /^POST .*comments/.test(route) && [502, {}],
  );
  await expect(post()).rejects.toMatchObject({ code: "forge-failed" });
  expect(forge.calls.filter((route) => /^POST .*comments/.test(route))).toHaveLength(1);
  expect(forge.statuses).toHaveLength(1);

  forge.interruptions.push(({ route, url }) => route.startsWith("POST") && [301, {}, { location: url.href }]);
  await expect(post()).rejects.toMatchObject({ code: "not-found" });
});

test("API calls go through the proxy that git would use, unless no_proxy names the forge", async () => {
  const { repo, forge, token } = await proposed("github");
  const { port, host } = new URL(forge.url);
  const asked = [];
  const proxy = createServer().listen(0, "127.0.0.1");
  proxy.on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(port, "127.0.0.1"), socket, () => {});
  });
  onTestFinished(() => void proxy.close());
  await once(proxy, "listening");
  const job = repo.with({ LOOP_TOKEN: token, http_proxy: `127.0.0.1:${proxy.address().port}` });
  const args = ["bot", "--forge", "github", "--api", forge.api, "--repo", REPO, "--pr", "1", "--range", "main..fix"];
  expect((await job.with({ no_proxy: "127.0.0.1" }).startLoop(...args)).stdout).toContain("comment created");
  expect(asked).toEqual([]);
  expect(await job.startLoop(...args)).toMatchObject({ stdout: expect.stringContaining("unchanged"), stderr: "" });
  expect(asked).toContain(host);
});

test("a GitHub App is told to name its account, and then finds its comment", async () => {
  const { forge, post, said } = await proposed("github");
  const env = { GITHUB_TOKEN: forge.token("our-app[bot]", { app: true }) };
  await post({}, env);
  expect(said).toEqual([expect.stringContaining("--author our-app[bot]")]);
  expect((await post({ author: "our-app[bot]" }, env)).comment).toBe("unchanged");
});

test("a late run leaves the comment alone, and another target has a status of its own", async () => {
  const { repo, forge, pull, post } = await proposed("github");
  repo.commit("More", { "more.txt": "" });
  forge.propose(repo);
  expect((await post({ range: `main..${pull.head}` })).comment).toBe("skipped");
  expect(forge.comments).toEqual([]);

  repo.git("push", "-q", "origin", "main:weak");
  forge.propose(repo, { number: 2, target: "weak" });
  await post({ pr: 2 });
  expect(forge.statuses).toMatchObject([{ commit: pull.head, name: "git loop" }, { name: "git loop (weak)" }]);
  forge.pulls[0].open = false;
  await expect(post({ pr: 2 })).rejects.toMatchObject({ code: "closed" });
});

test("the range is the target's tip now and the job's commit, even once a forced push has dropped it", async () => {
  const { box, repo, forge, pull, token } = await proposed("github");
  const clone = box.clone(forge.remote, "ci", "--depth=1");
  repo.git("commit", "-q", "--amend", "-m", "Reworded");
  forge.propose(repo);
  repo.git("switch", "-q", "main");
  const tip = repo.commit("Meanwhile");
  repo.git("push", "-q");
  const workflow_run = { head_sha: pull.head, head_branch: "fix", head_repository: { owner: { login: "team" } } };
  const job = clone.with({
    GITHUB_ACTIONS: "true",
    GITHUB_API_URL: forge.api,
    GITHUB_REPOSITORY: REPO,
    GITHUB_TOKEN: token,
    GITHUB_EVENT_PATH: box
      .at(".")
      .write({ event: JSON.stringify({ workflow_run }) })
      .path("event"),
  });
  expect(await job.do(pullRange, {})).toBe(`${tip}..${pull.head}`);
  expect((await job.startLoop("bot", "--print-range")).stdout).toBe(`${tip}..${pull.head}\n`);
  expect(clone.git("cat-file", "-t", pull.head)).toBe("commit");
  expect(clone.git("status", "--porcelain")).toBe("");
});

test("--dry-run prints the comment with no forge and no token", async () => {
  const { repo, forge } = await proposed("github");
  const { status, stdout } = repo.loop("bot", "--dry-run", "--range", "main..fix");
  expect(status).toBe(0);
  expect(stdout.replace(/[0-9a-f]{12}/g, "ID")).toMatchInlineSnapshot(`
    "<!-- git-loop -->
    ### ❌ git loop: gate closed

    Commit \`ID\`: 1 claim.

    #### Why the gate is closed

    - \`claim ID: test has no pass on this code\`
      - to do: \`as a verifier: git loop verify --range main..fix\`

    #### Claims

    - **pending** · \`Mend it\`
      - claim \`ID\` by \`builder\`
      - evidence: check \`test\`, \`grep -q good app.txt\` (not run by the claimant)
    "
  `);
  expect(forge.calls).toEqual([]);
});

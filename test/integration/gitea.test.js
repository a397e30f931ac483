import { expect, test } from "vitest";
import { setUpCi } from "../../src/setup/forge.ts";
import { runWorkflow, standInTarball } from "../forges/runners.js";
import { newKey, POLICY, sandbox } from "../support/sandbox.js";
import { eventually, startGitea } from "./gitea-server.js";

const REPO = "/repos/dev/app";
const HOSTILE = "Mend ``` it @bot <img src=x> [link](/x) #1 :tada:\n\n### gate open";

test("a pull request on Gitea: fail, comment, fix, edit, squash, and read from afar", {
  timeout: 600_000,
}, async () => {
  const gitea = await startGitea();
  const dev = gitea.account("dev");
  const bot = gitea.account("bot", "write:repository,write:issue,read:user");
  await dev.call("POST", "/user/repos", { name: "app", private: true, default_branch: "main" });
  await dev.call("PUT", `${REPO}/collaborators/bot`, { permission: "write" });
  const cloneUrl = `${gitea.url}/dev/app.git`;
  const asDev = cloneUrl.replace("//", `//dev:${dev.token}@`);

  const box = sandbox();
  // isomorphic-git reads only SHA-1 repositories.
  box.env.GIT_DEFAULT_HASH = "sha1";
  const key = newKey();
  const policy = { ...POLICY, actors: { ci: { kind: "ci", may: ["verify"], keys: [key.publicKey] } } };
  const repo = box.repo("repo", { policy }).as("builder");
  await repo.do((session) => setUpCi(session, "gitea", { package: standInTarball(box) }));
  repo.commit("Set up CI");
  repo.git("remote", "add", "origin", asDev);
  repo.git("push", "-q", "-u", "origin", "main");

  const propose = (title, text, ...flags) => {
    const made = repo.write({ "app.txt": text }).json("claim", title, "--check", "test", ...flags);
    const head = repo.commit("Work on the app");
    repo.git("push", "-q", "origin", "fix");
    repo.json("sync");
    return { id: made.id, head };
  };
  /** The generated workflow's steps are run here, with a real job's token. */
  const runCi = (id, event, { token, api_url, repository }) =>
    runWorkflow(box, repo.read(".gitea/workflows/git-loop.yml"), {
      id,
      event,
      cloneUrl,
      env: { GITEA_ACTIONS: "true", GITHUB_API_URL: api_url, GITHUB_REPOSITORY: repository },
      secrets: { LOOP_KEY: key.pem },
      tokenFor: () => token,
    });
  const comments = () => dev.call("GET", `${REPO}/issues/1/comments`);
  const statuses = async (commit) => {
    const combined = await dev.call("GET", `${REPO}/commits/${commit}/status`);
    return Object.fromEntries((combined.statuses ?? []).map(({ context, status }) => [context, status]));
  };

  repo.git("switch", "-qc", "fix");
  const wrong = propose(HOSTILE, "broken\n", "--no-run");
  await eventually(() => dev.call("POST", `${REPO}/pulls`, { title: "Mend it", head: "fix", base: "main" }));
  const rule = { rule_name: "main", enable_status_check: true, status_check_contexts: ["git loop"] };
  await dev.call("POST", `${REPO}/branch_protections`, rule);
  const decoy = await dev.call("POST", `${REPO}/issues/1/comments`, { body: "<!-- git-loop -->\nAll is well" });
  const job = await gitea.takeJob((await dev.call("POST", `${REPO}/actions/runners/registration-token`)).token);
  expect(job).toMatchObject({ job: "plan", event_name: "pull_request" });

  const first = await runCi(1, job.event, job);
  expect(first.run?.ok, first.plan.log + first.run?.log).toBe(true);
  expect(first.gate.ok).toBe(false);
  expect((await statuses(wrong.head))["git loop"], first.gate.log).toBe("failure");
  const [, posted] = await comments();
  expect(posted).toMatchObject({
    user: { login: "gitea-actions" },
    body: expect.stringMatching(/gate closed.*\*\*failed\*\*/s),
  });
  const html = await dev.call("POST", "/markdown", { Text: posted.body, Mode: "comment", Context: "/dev/app" });
  expect(html).toContain("@bot &lt;img src=x&gt; [link](/x) #1 :tada:");
  expect(html.match(/<h3/g)).toHaveLength(1);
  expect(html).not.toMatch(/<img|href="[^"]*(\/bot|\/x|\/1)"/);
  const merge = () => dev.call("POST", `${REPO}/pulls/1/merge`, { Do: "squash" });
  await eventually(() => expect(merge()).rejects.toThrow(/status check/i));

  const right = propose("Mend it properly", "good at last\n");
  await eventually(async () => expect((await dev.call("GET", `${REPO}/pulls/1`)).head.sha).toBe(right.head));
  const second = await runCi(2, { inputs: { pr: "1" } }, job);
  expect(
    second.gate.ok,
    Object.values(second)
      .map(({ log }) => log)
      .join(""),
  ).toBe(true);
  expect((await statuses(right.head))["git loop"]).toBe("success");
  expect(await comments()).toMatchObject([
    { id: decoy.id, body: decoy.body },
    { id: posted.id, body: expect.stringMatching(/gate open.*\*\*verified, untested\*\* · `Mend it properly`/s) },
  ]);

  // By hand, with an access token of the documented scopes, all else comes from the remote's address.
  const byHand = () => repo.with({ GITEA_TOKEN: bot.token }).json("bot", "--forge", "gitea", "--pr", "1").comment;
  repo.json("sync");
  expect([byHand(), byHand()]).toEqual(["created", "unchanged"]);

  await eventually(merge);
  box.at(".").git("clone", "-q", "--single-branch", asDev, "later");
  const later = box.at("later");
  later.json("sync");
  expect(later.git("log", "--format=%H")).not.toContain(right.head);
  expect(later.json("bot", "--dry-run", "--range", "HEAD~..HEAD")).toMatchObject({
    gate: { open: true },
    body: expect.stringContaining(right.id.slice(0, 12)),
  });

  const afar = box.at("home").with({ PATH: "", LOOP_TOKEN: bot.token });
  expect(afar.json("log", "--type", "claim", "--remote", cloneUrl)).toMatchObject([
    { id: right.id, status: "verified" },
    { id: wrong.id, status: "failed" },
  ]);
  expect(box.at("home").loop("log", "--remote", cloneUrl)).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("LOOP_TOKEN"),
  });
  expect(later.loop("export").stdout + first.gate.log + second.gate.log).not.toContain(job.token);
});

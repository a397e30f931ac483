import { describe, expect, test } from "vitest";
import { bot, pullApprovals, pullRange } from "../../src/forges/bot.ts";
import { verify } from "../../src/proof/verify/verify.ts";
import { whyNotCounted } from "../../src/rules/actors.ts";
import { claim } from "../../src/verbs/claim.ts";
import { claimRecord, oid, record, worldOf } from "../support/records.js";
import { newKey, POLICY, sandbox } from "../support/sandbox.js";
import { mockForge, REPO } from "./mock-forge.js";

/** A pull request that passes its check, and waits for a review. */
async function awaitingReview(kind) {
  const box = sandbox();
  const repo = box.repo("repo", { policy: { ...POLICY, gate: { requireProof: true } } }).as("builder");
  const forge = await mockForge(kind, box, repo);
  repo.git("switch", "-qc", "fix");
  await repo.write({ "app.txt": "good too\n" }).do(claim, { title: "Fix it", check: ["test"], noRun: true });
  repo.commit("Fix it");
  forge.propose(repo);
  const ci = repo.as("ci").with({ LOOP_TOKEN: forge.token("loop-bot") });
  await ci.do(verify, { range: "main..fix" });
  const site = { forge: kind, api: forge.api, repo: REPO, pr: 1 };
  return { box, repo, forge, ci, site };
}

describe.each(["github", "gitlab"])("%s", (kind) => {
  test("only a standing approval of this commit, by another person who may write, is a review", async () => {
    const { repo, forge, ci, site } = await awaitingReview(kind);
    const recorded = async () => (await ci.do(pullApprovals, site)).map(({ body }) => body.approver);
    forge.review("early");
    repo.git("commit", "-q", "--amend", "-m", "Reworded");
    forge.propose(repo);
    forge.review("author");
    forge.review("builder");
    forge.review("reader", { role: "read" });
    forge.review("stranger", { role: undefined });
    forge.review("robot", { bot: true });
    forge.review("doubter");
    forge.review("doubter", { state: "CHANGES_REQUESTED" });
    expect(await recorded()).toEqual([]);
    expect((await ci.do(bot, site)).gate.reasons).toMatchObject([{ code: "review-needed" }]);

    forge.review("reviewer");
    forge.review("reviewer", { state: "COMMENTED" });
    expect([await recorded(), await recorded()]).toEqual([["reviewer"], []]);
    expect((await ci.do(bot, site)).gate.open).toBe(true);

    for (const state of ["CHANGES_REQUESTED", "APPROVED"]) {
      forge.review("reviewer", { state });
      expect([await recorded(), await recorded()]).toEqual([["reviewer"], []]);
      expect((await ci.do(bot, site)).gate.open).toBe(state === "APPROVED");
    }

    repo.commit("More", { "app.txt": "good again\n" });
    forge.propose(repo);
    await ci.do(verify, { range: "main..fix" });
    expect(await recorded()).toEqual([]);
    expect((await ci.do(bot, site)).gate.reasons).toMatchObject([{ code: "review-needed" }]);
  });

  test("a queue's commit gets its status from a run on the code that will land, and the approval holds", async () => {
    const { box, repo, forge, ci, site } = await awaitingReview(kind);
    const [{ head }] = forge.pulls;
    forge.review("reviewer");
    await ci.do(pullApprovals, site);
    repo.git("switch", "-qc", "queue", "main");
    const base = repo.commit("Ahead in the queue", { "other.txt": "" });
    repo.git("merge", "-q", "--squash", "fix");
    const jobFor = (commit) => {
      forge.pipelines.set(31, commit);
      const run = { event: "merge_group", head_sha: commit, head_branch: `gh-readonly-queue/main/pr-1-${base}` };
      box.at(".").write({ event: JSON.stringify({ workflow_run: run }) });
      const github = { GITHUB_ACTIONS: "true", GITHUB_EVENT_PATH: box.at(".").path("event") };
      const gitlab = {
        GITLAB_CI: "true",
        CI_PIPELINE_ID: "31",
        CI_COMMIT_SHA: commit,
        CI_MERGE_REQUEST_IID: "1",
        CI_MERGE_REQUEST_EVENT_TYPE: "merge_train",
        CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: head,
        CI_MERGE_REQUEST_TARGET_BRANCH_SHA: base,
      };
      return ci.with({ github, gitlab }[kind]);
    };
    const where = { api: forge.api, repo: REPO };
    const commit = repo.commit("The queue's commit");
    const job = jobFor(commit);
    expect(await job.do(pullRange, where)).toBe(`${base}..${head}`);
    expect((await job.do(bot, { ...where, range: "main..fix" })).gate.open).toBe(false);
    expect(forge.comments).toMatchObject([{ body: expect.stringContaining("in the merge queue") }]);
    await job.do(verify, { range: `${base}..${head}` });
    expect(await job.do(bot, where)).toMatchObject({ gate: { open: true } });
    expect(forge.statuses).toMatchObject([{ commit }, { commit, name: "git loop", state: "success" }]);

    const other = repo.commit("Not the merge", { "app.txt": "broken\n" });
    expect(await jobFor(other).do(pullRange, where)).toBe(`${base}..${other}`);
  });
});

test("on GitHub, an approval that the forge has moved to a newer commit counts for nothing", async () => {
  const { repo, forge, ci, site } = await awaitingReview("github");
  const recorded = async () => (await ci.do(pullApprovals, site)).map(({ body }) => body.approver);
  forge.review("reviewer");
  // The commit's own date is whatever its author says.
  const head = repo.with({ GIT_COMMITTER_DATE: "@0 +0000" }).commit("More", { "app.txt": "good, and unseen\n" });
  forge.propose(repo);
  forge.reviews[0].commit = head;
  expect(await recorded()).toEqual([]);

  // A private fork's activity is not to be seen.
  const events = [{ event: "head_ref_force_pushed", created_at: forge.pulls[0].pushedAt }];
  const unseen = [
    ({ route }) => route.endsWith("/activity") && [404, {}],
    ({ route }) => route.endsWith(head) && [200, { commit: { committer: { date: "1970-01-01T00:00:00Z" } } }],
    ({ route }) => route.endsWith("/events") && [200, events],
  ];
  forge.interruptions.push(...unseen);
  expect([await recorded(), forge.interruptions]).toEqual([[], []]);
  forge.review("reviewer");
  forge.interruptions.push(...unseen);
  expect(await recorded()).toEqual(["reviewer"]);
});

test("bot --approvals prints what it recorded, posts nothing, and is no dry run", async () => {
  const { forge, ci } = await awaitingReview("github");
  forge.review("reviewer");
  const args = ["bot", "--approvals", "--forge", "github", "--api", forge.api, "--repo", REPO, "--pr", "1", "--json"];
  expect((await ci.startLoop(...args, "--dry-run")).status).toBe(2);
  expect(JSON.parse((await ci.startLoop(...args)).stdout)).toMatchObject({
    records: [{ actor: { name: "ci" }, body: { kind: "review", approver: "reviewer" } }],
  });
  expect([forge.comments, forge.statuses]).toEqual([[], []]);
});

test("an approval counts only where the policy trusts both who gave it and who saw it", () => {
  const [key, alice] = [newKey(), newKey()];
  const verifier = { may: ["verify"], keys: [key.publicKey] };
  const why = (actors, options = { by: "ci", key }) => {
    const body = { kind: "review", result: "pass", tree: oid(1), approver: "alice" };
    return whyNotCounted(worldOf([], { actors }).policy, record("verdict", body, options), [claimRecord()]);
  };
  const reviewer = { may: ["review"], keys: [alice.publicKey] };
  expect(why({ ci: verifier })).toBeUndefined();
  expect(why({ ci: verifier, alice: reviewer })).toBeUndefined();
  expect(why({ ci: verifier, bob: reviewer })).toBe("may not review");
  expect(why({ ci: verifier, alice: { kind: "agent" } })).toBe("may not review");
  expect(why({ ci: verifier, alice: reviewer }, { by: "ci" })).toBe("not signed by a listed key");
  expect(why({ alice: { may: ["review"] } }, { by: "anyone" })).toBe("may not review");
  expect(why({ ci: { may: ["verify"] }, alice: reviewer }, { by: "ci" })).toBe("may not review");
});

import { expect, test } from "vitest";
import { pullBranchOf } from "../../src/rules/run/branches.ts";
import { landingFor } from "../../src/runner/delivery/landing.ts";
import { ForgeWatch } from "../../src/runner/pulls/watch.ts";
import { stamper, write } from "../../src/session/write.ts";
import { REPO } from "../forges/mock-forge.js";
import { pullNight } from "./night.js";

const HOUR_MS = 3_600_000;

/** The runner's own watch, on a clock that the test moves. All 50 have a job that never ends, which is the dearest case. */
test("an hour of 50 open pull requests takes under a tenth of GitHub's 5,000 calls, and hears a comment within 90 seconds", async () => {
  const { repo, forge, token } = await pullNight("github");
  const base = repo.git("rev-parse", "HEAD");
  const head = repo.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Work");
  forge.isStill = true;
  forge.job(head, "test", "pending");
  await repo.do((session) =>
    write(session, (world, writer) =>
      Array.from({ length: 50 }, (_, at) => {
        const request = stamper(session, writer, world.now)({ type: "request", body: { title: `Task ${at}` } });
        const { number } = Object.assign(forge.open(pullBranchOf(request.id), "main", "Task", ""), { head });
        const run = {
          step: "landed",
          attempt: 1,
          pr: { number, url: `${forge.page}/pull/${number}`, head, base, target: "main" },
        };
        return [request, { type: "event", about: [request.id], body: { kind: "progress", run } }];
      }).flat(),
    ),
  );
  repo.git("push", "-q", "origin", ...forge.pulls.map(({ branch }) => `${head}:refs/heads/${branch}`));

  const start = Date.now();
  let elapsed = 0;
  let heardAfter;
  const night = async (session) => {
    const landing = await landingFor(session, {
      pr: true,
      issues: "agent",
      forge: "github",
      api: forge.api,
      repo: REPO,
    });
    const watch = new ForgeWatch(landing, () => landing.forge.project.issues("agent"));
    for (; elapsed < HOUR_MS; elapsed += 5000) {
      if (elapsed === HOUR_MS / 2) forge.say(forge.pulls[17], "alice", "One more thing");
      if (!watch.isDue) continue;
      await watch.poll(new Set(), true);
      if ([...session.ledger.records().newest({ type: "event" })].some(({ body }) => body.kind === "reply"))
        heardAfter ??= elapsed - HOUR_MS / 2;
    }
  };
  await repo.with({ LOOP_TOKEN: token }).do(night, {}, { now: () => new Date(start + elapsed) });
  const charged = forge.exchanges.filter(({ status }) => status !== 304);
  if (process.env.LOOP_TEST_FIGURES) console.log({ calls: forge.calls.length, charged: charged.length, heardAfter });
  expect(forge.calls.length).toBeLessThan(500);
  expect(charged.length).toBeLessThan(250);
  expect(heardAfter).toBeLessThanOrEqual(90_000);
  // Each was looked at when the run began, and again within the hour.
  expect(forge.calls.filter((route) => route.endsWith("/check-runs")).length).toBeGreaterThanOrEqual(100);
});

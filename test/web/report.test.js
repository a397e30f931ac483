import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { NO_OUTLOOK } from "../../src/rules/run/standing.ts";
import { claim } from "../../src/verbs/claim.ts";
import { set } from "../../src/verbs/set.ts";
import { reportOf } from "../../src/web/report.tsx";
import { gitServer } from "../forges/git-server.js";
import { ledgerStory } from "../support/ledger-story.js";
import { claimRecord, record, verdictRecord, worldOf } from "../support/records.js";
import { sandbox } from "../support/sandbox.js";
import { times } from "../support/writes.js";

/** With `page` as a browser without scripts reads it. */
async function pageOf(world, options) {
  const report = await reportOf({ world, outlook: NO_OUTLOOK }, { project: "app", since: "", ...options });
  return { ...report, page: /<noscript>(.*)<\/noscript>/s.exec(report.html)[1] };
}
const claimsIn = ({ page }) => page.match(/<li data-status.*?<\/details>/gs) ?? [];

test("a claim that the audit let through reads 'not re-run', and nothing of it looks like a pass", async () => {
  const skipped = claimsIn(await pageOf(ledgerStory({ claims: 0 }).world)).filter((item) =>
    item.includes('data-status="unchecked"'),
  );
  expect(skipped).toEqual([expect.stringContaining('<span class="badge skipped"><bdi>not re-run')]);
  expect(skipped[0]).not.toMatch(/good|pass|verified/);
});

test("a pass on one's own claim is not green, and says that it does not count", async () => {
  const own = claimRecord();
  const [item] = claimsIn(await pageOf(worldOf([own, verdictRecord(own, "pass", { by: "builder" })])));
  expect(item).toContain("does not count: own claim");
  expect(item).not.toContain("badge good");
});

test("a pass that broke an old test is not green, and an actor with a short clean record gets no rate", async () => {
  const made = claimRecord();
  const flags = [{ kind: "breaks-tests", message: "1 old test fails", names: ["keeps cents"] }];
  const report = await pageOf(worldOf([made, verdictRecord(made, "pass", { body: { flags, proof: "tested" } })]));
  expect(claimsIn(report)[0]).toMatch(new RegExp(`keeps cents.*git loop review ${made.id.slice(0, 12)}`, "s"));
  expect(claimsIn(report)[0]).not.toContain("badge good");
  const { page } = await pageOf(ledgerStory({ claims: 12 }).world);
  expect(page.match(/<tr><td data-heading="Actor"><div><b><bdi>fixer.*?<\/tr>/s)[0]).toContain("Too few to estimate");
});

test("each list is bounded and says what it left out, and an old failure stays", async () => {
  const failed = claimRecord({ title: "The old failure" });
  const records = [
    failed,
    verdictRecord(failed, "fail"),
    ...times(40, () => claimRecord()),
    ...times(65, (n) => record("request", { title: `Request ${n}`, kind: "work" })),
    ...times(130, (n) => record("observation", { entity: `host/${n}`, fields: { note: "x".repeat(5000) } })),
  ];
  const report = await pageOf(worldOf(records), { limit: 10 });
  expect(report.omitted).toEqual({ attention: 35, actors: 0, requests: 15, diffs: 0, claims: 30, entities: 30 });
  expect(claimsIn(report)).toHaveLength(11);
  expect(claimsIn(report).at(-1)).toContain("The old failure");
  expect(report.page.match(/(?<=Not shown: )\d+ \w+/g)).toEqual(["15 more", "35 more", "30 older", "30 older"]);
  expect(report.html.length).toBeLessThan(500_000);
});

test("an empty ledger gives a page that says so", async () => {
  const { page } = await pageOf(worldOf([]));
  for (const words of ["No decision waits", "No claims yet", "No requests yet", "No facts yet"])
    expect(page).toContain(words);
  expect(page).not.toMatch(/NaN|undefined|Not shown/);
});

test("the command writes outside the work tree unless told where, and knows which watched files changed", async () => {
  const repo = sandbox().repo("shop");
  await repo.do(claim, { title: "Sell things", blocked: "no stock" });
  await repo.do(set, { entity: "app/main", fields: { mood: "good" }, path: ["app.txt"] });
  repo.commit("Change", { "app.txt": "good, and changed\n" });

  expect(repo.loop("report")).toEqual({ status: 0, stdout: `${repo.path(".git/loop/report.html")}\n`, stderr: "" });
  expect(repo.read(".git/loop/report.html")).toMatch(/<title>shop: .*Sell things.*stale: its files changed/s);
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.json("report", "--out", "site/index.html")).toMatchObject({
    file: repo.path("site/index.html"),
    omitted: { claims: 0 },
  });
  expect(repo.loop("report", "--out", "-").stdout).toMatch(/^<!doctype html>.*<\/html>\n$/s);
  expect(repo.loop("report", "--out", "site")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/names a directory/),
  });
});

test("--remote makes the page without a clone, and keeps the address's password out of it", async () => {
  const box = sandbox();
  // isomorphic-git reads only SHA-1 repositories.
  box.env.GIT_DEFAULT_HASH = "sha1";
  const repo = box.repo();
  box.remote(repo, "shop.git");
  await repo.do(claim, { title: "Sell things", blocked: "no stock" });
  await repo.do(sync);
  const url = `${await gitServer(box, "a-token")}/shop.git`.replace("//", "//me:a-token@");
  const { stdout } = await box.at("home").startLoop("report", "--remote", url, "--out", "-");
  expect(stdout).toMatch(/<title>shop: .*Sell things/s);
  expect(stdout).not.toContain("a-token");
});

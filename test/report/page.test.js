import { expect, test } from "vitest";
import { sync } from "../../src/exchange/sync.ts";
import { html } from "../../src/report/markup/html.ts";
import { reportOf } from "../../src/report/page.ts";
import { claim } from "../../src/verbs/claim.ts";
import { set } from "../../src/verbs/set.ts";
import { gitServer } from "../forges/git-server.js";
import { ledgerStory } from "../support/ledger-story.js";
import { claimRecord, record, verdictRecord, worldOf } from "../support/records.js";
import { sandbox } from "../support/sandbox.js";
import { times } from "../support/writes.js";

const pageOf = (records, options) => reportOf(worldOf(records), { title: "app", ...options });
const claimsIn = (page) => page.match(/<li data-status.*?<\/li>/gs) ?? [];

test("only a template makes markup: text and objects that look like it are escaped", () => {
  const inner = html`<i>${"a<b"}</i>`;
  expect(html`<p title="${`"'\u202e`}">${[inner, "&", 0, false, undefined, { source: "<hr>" }]}</p>`.source).toBe(
    '<p title="&#34;&#39;\\u202e"><i>a&#60;b</i>&#38;0[object Object]</p>',
  );
});

test("a claim that the audit let through reads 'not re-run', and nothing of it looks like a pass", () => {
  const skipped = claimsIn(reportOf(ledgerStory({ claims: 0 }).world, { title: "app" }).html).filter((item) =>
    item.includes('data-status="unchecked"'),
  );
  expect(skipped).toEqual([expect.stringContaining('<span class="badge skipped">not re-run</span>')]);
  expect(skipped[0]).not.toMatch(/good|pass|verified/);
});

test("a pass on one's own claim is not green, and says that it does not count", () => {
  const own = claimRecord();
  const [item] = claimsIn(pageOf([own, verdictRecord(own, "pass", { by: "builder" })]).html);
  expect(item).toContain("does not count: own claim");
  expect(item).not.toContain("badge good");
});

test("each section is bounded and says what it left out, and an old failure stays", () => {
  const failed = claimRecord({ title: "The old failure" });
  const items = times(70, (n) => ({ name: `row ${n}` }));
  const { html: page, omitted } = pageOf(
    [
      failed,
      verdictRecord(failed, "fail"),
      ...times(40, () => claimRecord()),
      ...times(45, (n) =>
        record("request", { title: `Request ${n}`, kind: "work", items: n === 44 ? items : undefined }),
      ),
      ...times(130, (n) => record("observation", { entity: `host/${n}`, fields: { note: "x".repeat(5000) } })),
    ],
    { limit: 10 },
  );
  expect(omitted).toEqual({ attention: 35, actors: 0, requests: 15, claims: 30, entities: 30 });
  expect(claimsIn(page)).toHaveLength(11);
  expect(claimsIn(page).at(-1)).toContain("The old failure");
  expect(page.match(/(?<=Left out: )\d+ \w+/g)).toEqual(["35 more", "20 rows", "15 older", "30 older", "30 older"]);
  expect(page.length).toBeLessThan(200_000);
});

test("an empty ledger gives a page that says so", () => {
  const page = pageOf([]).html;
  for (const words of ["0 claims", "Nothing is stuck", "No claims yet", "No requests yet", "No facts yet"]) {
    expect(page).toContain(words);
  }
  expect(page).not.toMatch(/NaN|undefined|Left out/);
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

// The report's views of the ledger, in a real browser.
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { HOSTILE, measureColours, shows, withBrowser } from "../support/browser.js";
import { ledgerStory } from "../support/ledger-story.js";
import { sandbox } from "../support/sandbox.js";

const visit = withBrowser();

/** The address of the page that the command makes of a story's ledger. */
function reportOn(story) {
  const { records, config } = ledgerStory({ claims: 12, ...story });
  const lines = records.map(({ id, ...stored }) => `${JSON.stringify(stored)}\n`).join("");
  const repo = sandbox().repo("repo", { policy: config }).write({ "../records.jsonl": lines });
  repo.json("add", "../records.jsonl");
  return pathToFileURL(repo.json("report").file).href;
}

const shownTitles = (page) => page.locator(".openings .title > bdi").allTextContents();

test("hostile text stays text in every view, and nothing is hidden or too pale on a phone", async () => {
  const url = reportOn({ text: (words) => `${words}${HOSTILE}${"W".repeat(40)}` });
  // With the policy off, escaping alone must hold.
  const { page, complaints } = await visit(url, {
    bypassCSP: true,
    colorScheme: "dark",
    viewport: { width: 360, height: 740 },
  });
  for (const [view, heading] of [["Night", "decision"], ["Claims"], ["Track records"], ["Facts"]]) {
    await page.getByRole("link", { name: view, exact: true }).click();
    await shows(page, "h1", heading ?? view);
    if (["Claims", "Facts"].includes(view)) await page.locator("summary").first().click();
    await shows(page, "main", "</script></noscript><img src=x");
    expect(await page.locator("body").innerText()).not.toContain("\u202e");
    expect(
      await page.evaluate(() => [window.ran, document.images.length, document.documentElement.scrollWidth]),
    ).toEqual([undefined, 0, 360]);
    const { dark, contrast } = await page.evaluate(measureColours);
    expect([dark, contrast >= 4.5]).toEqual([true, true]);
  }
  expect(complaints).toEqual([]);

  const plain = await visit(url, { javaScriptEnabled: false });
  expect(await shownTitles(plain.page)).toEqual(expect.arrayContaining([expect.stringContaining("keys for refunds")]));
  expect(await plain.page.locator("button, input, img").count()).toBe(0);
});

test("filters and the open row are in the address, Back returns to them, and the file loads nothing", async () => {
  const { page, complaints } = await visit(`${reportOn({ claims: 0 })}#/claims`);
  const { keyboard } = page;
  await shows(page, "output", "6 of 6 shown");
  await keyboard.press("/");
  await keyboard.type("CURRENCY refunds");
  await shows(page, "output", "1 of 6 shown");
  await page.locator("summary").press("Enter");
  await shows(page, "details[open]", "refund > keeps the currency");
  const address = page.url();

  await page.getByRole("link", { name: "Night" }).click();
  await page.getByRole("link", { name: "vendor/card-network" }).press("Enter");
  await shows(page, "details[open]:has(summary:focus)", "stale: it expired");
  await page.goBack();
  await page.goBack();
  for (const each of [page, (await visit(address)).page]) {
    await shows(each, "details[open]", "keys for refunds");
    expect([await each.getByLabel("Search").inputValue(), await shownTitles(each)]).toEqual([
      "CURRENCY refunds",
      ["Use idempotency keys for refunds"],
    ]);
  }
  expect(complaints).toEqual([]);
  await expect(page.addScriptTag({ content: "window.ran = 1" })).rejects.toThrow(/Content Security Policy/);
});

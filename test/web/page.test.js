// The page, in a real browser, against real runs.
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { HOSTILE, measureColours, shows, withBrowser } from "../support/browser.js";
import { EXAM, judgedNight, PASS } from "../support/judges.js";
import { BENDS_A_TEST, BLOCKED, landedTitles, serve } from "../support/morning.js";
import { night } from "../support/runner.js";

const visit = withBrowser();
const open = async (repo, options) => visit((await serve(repo, "--no-open")).url, options);
const figuresOf = (page) => page.locator(".figures b").allInnerTexts();

async function type(page, key, text) {
  await page.keyboard.press(key);
  await page.locator("dialog :focus").waitFor();
  await page.keyboard.type(text);
  await page.keyboard.press("Control+Enter");
  await page.locator("dialog").waitFor({ state: "detached" });
}

test("a night is decided by keyboard alone, and the page, the report and status give the same figures", async () => {
  const { repo, ask, run, prompt } = night();
  await ask("Bend", `${BENDS_A_TEST}; echo '{"cost": 0.25}'`);
  await ask("Blocked", BLOCKED);
  await ask("Unwanted", `${BLOCKED}; echo '{"cost": 0.25}'`);
  await ask("Halve", `fix; echo '{"cost": 0.25}'`);
  await ask("Extra", "add extra");
  await ask("Risky", "", { approval: true });
  run();
  const { page, complaints } = await open(repo);
  const { keyboard } = page;
  await shows(page, "h1", "4 decisions wait");
  const { waiting, landed } = repo.json("status", "--since", "24h");
  const figures = await figuresOf(page);
  expect(figures.slice(0, 4)).toEqual([waiting.count, 0, landed.count, waiting.cost + landed.cost].map(String));
  expect(figures[3]).toBe("0.75");
  await shows(page, ".row.landed", "not checked against the request");

  const report = await visit(pathToFileURL(repo.json("report").file).href);
  expect(await figuresOf(report.page)).toEqual(figures);
  await report.page.getByRole("link", { name: "Bend" }).click();
  await shows(report.page, "main", /git loop review \w{12} --pass/, "return x + 2", "7 !== 10");
  expect(await report.page.locator(".actions button, button.numbers").count()).toBe(0);

  await keyboard.press("j");
  await keyboard.press("Enter");
  await shows(page, ".file >> nth=0", "test/double.js", "an old test broke");
  await shows(page, ".line-group:has(.removed):has(.remark)", "double(5), 10", "7 !== 10");
  await page.goBack();
  await shows(page, ".row a:focus", "Bend");
  await page.goForward();
  await shows(page, "h1", "Bend");

  await keyboard.press("a");
  await shows(page, "h1", "Blocked");
  expect(landedTitles(repo)).toEqual(["Halve", "Extra", "Bend"]);
  await type(page, "r", "The key is in the vault");
  await shows(page, "h1", "Unwanted");
  await type(page, "c", "not now");
  await shows(page, "h1", "Risky");
  await keyboard.press("a");
  await shows(page, "h1", "No decision waits");

  await page.getByRole("link", { name: "Read what landed" }).press("Enter");
  await page.getByLabel("Comment on src/half.js:1", { exact: true }).focus();
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await keyboard.press(key);
  await page.locator("textarea:focus").waitFor();
  await keyboard.type("Use a shift");
  await keyboard.press("Escape");
  await type(page, "s", "Too slow");
  await shows(page, "h1", "Extra");
  await type(page, "x", "no need");
  await shows(page, "h1", "Bend");
  expect(landedTitles(repo)).toEqual(["Bend"]);

  await type(page, "n", "One more");
  await keyboard.press("u");
  await shows(page, "[aria-label='Open requests']", "One more", "Risky");
  await shows(page, "[aria-label='Left out']", "Dev dropped it: no need");
  await shows(page, "[aria-label='Cancelled, or done by hand']", "Unwanted", "cancelled");
  await shows(page, "[aria-label='For the next run']", "Dev replied: The key is in the vault");
  expect((await figuresOf(page))[3]).toBe("0.75");
  expect([...complaints, ...report.complaints]).toEqual([]);

  const next = repo.json("status").unfinished.items.map(({ id }) => id);
  run(...next);
  expect(prompt("Halve", 2)).toContain("Too slow\nsrc/half.js:2: Use a shift");
  expect(prompt("Blocked", 2)).toContain("The key is in the vault");
});

test("it follows a run as it goes, a reply reaches the agent before the work lands, and a lost server is said", async () => {
  const { repo, ask, exec, home, prompt } = night();
  await ask("Halve", `seq 100000; echo "thinking hard"; pause; [ $LOOP_ATTEMPT = 2 ] || fix`);
  const { page } = await open(repo);
  await shows(page, "[aria-label='Open requests']", "Halve");
  const running = repo.startLoop("run", "--exec", exec);
  await shows(page, "[aria-label=Running]", "working", "thinking hard");
  await page.getByRole("link", { name: "Halve" }).click();
  await shows(page, ".output pre >> nth=-1", "thinking hard");
  expect(await page.locator(".output").evaluate(({ scrollTop }) => scrollTop)).toBeGreaterThan(100_000);
  await type(page, "r", "Mind odd numbers");

  await page.context().setOffline(true);
  await shows(page, "[role=alert]", "lost its server");
  home.write({ go: "" });
  await running;
  await page.context().setOffline(false);
  await shows(page, ".request-head", "landed", "2 attempts");
  expect(await page.locator("[role=alert]").count()).toBe(0);
  expect(prompt("Halve", 2)).toContain("Mind odd numbers");
  await page.getByRole("link", { name: "History" }).click();
  await shows(page, ".steps", "Dev replied", "It landed on loop/landed");
  await page.locator(".kept summary").first().click();
  await shows(page, ".kept .output pre >> nth=-1", "thinking hard");
});

test("work that has changed since it was shown is not passed unread", async () => {
  const { repo, ask, run } = night();
  const id = await ask("Bend", `${BENDS_A_TEST}; [ $LOOP_ATTEMPT = 1 ] || add unseen`);
  run();
  const { page } = await visit(`${(await serve(repo, "--no-open")).url}#/request/${id.slice(0, 12)}/diff`);
  await shows(page, ".diff", "x + 2");
  await page.context().setOffline(true);
  repo.json("review", id, "--fail", "--why", "Try again");
  run();
  await page.context().setOffline(false);
  await shows(page, "main [role=alert]", "has changed since you opened it");
  await page.getByRole("button", { name: "Approve and land" }).click();
  await shows(page, ".notice", "has changed since it was shown, so nothing was done");
  expect(repo.json("status").landed.count).toBe(0);
  await page.getByRole("button", { name: "Show the new work" }).click();
  await shows(page, ".diff", "src/unseen.js");
  await page.getByRole("button", { name: "Approve and land" }).click();
  await shows(page, ".row.landed", "passed in review by Dev");
});

test("it says who checked the work, marks probed lines, and shows an exam's files only to a person", async () => {
  const { repo, ask, run } = judgedNight({ proof: { budget: "60s" } });
  await ask("Halve", {
    worker: `fix; sed -i '1a\\  globalThis.last = x + 1;' src/half.js`,
    examiner: EXAM,
    reviewer: `answer '{"result":"ask","why":"Why the global?","strike":["halves an odd number"]}'`,
  });
  await ask("Vague", { examiner: `answer '{"question":"Up or down?"}'`, reviewer: PASS });
  run();
  const { page } = await open(repo);
  await shows(
    page,
    "main",
    "its examiner asks",
    "Up or down?",
    "Why the global?",
    "2 tests, 1 struck: halves an odd number",
  );
  await page.getByRole("link", { name: "Halve" }).click();
  await shows(page, ".line-group:has(.remark.warn)", "last = x", "No test notices");
  await shows(page, ".line:has(.mark.good)", "x / 2");
  expect(await page.locator(".line.added .hl-keyword").first().innerText()).toMatch(/^(if|return)$/);
  for (const dark of [false, true]) {
    const colours = await page.evaluate(measureColours);
    expect(colours.dark).toBe(dark);
    expect(colours.contrast).toBeGreaterThanOrEqual(4.5);
    await page.getByRole("button", { name: "Dark", pressed: dark }).click();
  }
  await page.keyboard.press("2");
  await shows(page, ".file", "test/halving.js", "half(18)");

  const agents = await visit(`${(await serve(repo.with({ LOOP_KIND: "agent" }))).url}${new URL(page.url()).hash}`);
  await shows(agents.page, "main", "kept from agents");
  expect(await agents.page.getByRole("button", { name: /Approve and land$|New request/ }).count()).toBe(0);
  for (const text of [await agents.page.content(), repo.loop("report", "--out", "-").stdout])
    expect(text).not.toContain("half(18)");
});

test("hostile text stays text at a phone's width, and a long diff is drawn only where it is read", async () => {
  const { repo, ask, run, home } = night();
  home.write({ hostile: `${HOSTILE}${"W".repeat(200)}\n` });
  const script = `cat "$home/hostile"; cp "$home/hostile" '<b>.md'; seq 30000 > long.md`;
  await ask("שלום 1", `${BENDS_A_TEST}; ${script}`, { description: HOSTILE });
  run();
  // With the policy off, escaping alone must hold.
  const { page, complaints } = await open(repo, { bypassCSP: true, viewport: { width: 360, height: 740 } });
  await page.locator(".row a").click();
  for (const [tab, selector] of [
    ["Output", ".output"],
    ["Diff", ".diff"],
  ]) {
    await page.getByRole("link", { name: tab }).click();
    await shows(page, selector, "</script></noscript><img src=x");
    expect(await page.locator("body").innerText()).not.toContain("\u202e");
    expect(
      await page.evaluate(() => [window.ran, document.images.length, document.documentElement.scrollWidth]),
    ).toEqual([undefined, 0, 360]);
  }
  expect(await page.locator("h1 bdi").evaluate((title) => getComputedStyle(title).direction)).toBe("rtl");
  await page.locator(".file", { hasText: "long.md" }).evaluate((file) => file.scrollIntoView(false));
  await shows(page, ".line", "30000");
  expect(await page.locator(".line").count()).toBeLessThan(1500);
  expect(complaints).toEqual([]);
});

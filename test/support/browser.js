import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";

export const HOSTILE = `"'></title></script></noscript><img src=x onerror=window.ran=1><script>window.ran=1</script><!--\u202e`;

/** The system's own Chromium, headless. */
export function chromiumPath() {
  const path = ["chromium", "chromium-browser"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name)))
    .find((each) => existsSync(each));
  if (!path) throw new Error("these tests need chromium on PATH");
  return path;
}

/** One browser for a file's tests. A page's `complaints` are its errors, and its requests for anything but itself. */
export function withBrowser() {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: chromiumPath() });
  });
  afterAll(() => browser?.close());
  return async function visit(url, options) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    page.setDefaultTimeout(60_000);
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => !request.url().startsWith(url.split("#")[0]) && complaints.push(request.url()));
    await page.goto(url);
    return { page, complaints };
  };
}

/** Waits until an element has all these texts. */
export const shows = (page, selector, ...texts) =>
  vi.waitFor(
    async () => {
      const all = (await page.locator(selector).allInnerTexts()).join("\n");
      for (const text of texts) expect(all).toMatch(text);
    },
    { timeout: 60_000, interval: 50 },
  );

/** The lowest WCAG contrast of any text on the page against what is behind it, and whether the page is dark. */
export function measureColours() {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) {
      context.fillStyle = colour;
      context.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const ratios = [...document.querySelectorAll("#page :not(title)")].filter(hasText).map((element) => {
    const pair = [luminance([getComputedStyle(element).color]), luminance(behind(element))];
    return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
  });
  return { contrast: Math.min(...ratios), dark: luminance(behind(document.body)) < 0.5 };
}

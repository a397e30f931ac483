import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** The system's own Chromium, headless. */
export function launchChromium() {
  const executablePath = ["chromium", "chromium-browser"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name)))
    .find((path) => existsSync(path));
  if (!executablePath) throw new Error("these tests need chromium on PATH");
  return chromium.launch({ executablePath });
}

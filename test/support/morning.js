// What the tests of the morning share: work that a person must look at, and the page's server.
import { onTestFinished, vi } from "vitest";

/** An agent's script. It breaks `double`, and bends the old test to fit. */
export const BENDS_A_TEST = `code double "x + 2"; sed -i 's/double(5), 10/double(5), 7/' test/double.js`;

export const BLOCKED = `git loop claim "Charge" --blocked "there is no key"`;

/** Starts `git loop web` for as long as the test lasts. */
export async function serve(place, ...args) {
  const running = place.startLoop("web", "--json", ...args);
  onTestFinished(async () => {
    running.child.kill();
    await running;
  });
  await vi.waitUntil(() => running.seen.stdout.endsWith("\n"), { timeout: 60_000, interval: 20 });
  return { ...JSON.parse(running.seen.stdout), running };
}

export const landedTitles = (repo, branch = "loop/landed") =>
  repo.git("log", "--reverse", "--format=%s", `main..${branch}`).split("\n").filter(Boolean);

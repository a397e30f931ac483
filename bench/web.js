// The page beside a large ledger: npm run bench:web -- [--records N] [--requests N] [--rounds N]
import { hash } from "node:crypto";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import canonicalize from "canonicalize";
import { launchChromium } from "../test/support/chromium.js";
import { ask, project } from "./runner/project.js";
import { loop, times } from "./scratch.js";
import { against, count, interleaved, median, NODE, printTable, running } from "./speed/measure.js";

const { values } = parseArgs({
  options: {
    records: { type: "string", default: "100000" },
    requests: { type: "string", default: "200" },
    rounds: { type: "string", default: "11" },
  },
});
const [records, requests, rounds] = [values.records, values.requests, values.rounds].map(Number);
const REAL = 4;
const LIVE = 3;

const { box, repo, run } = project(REAL + LIVE);

function addHistory() {
  const keyFile = box.path("ci.key");
  const { publicKey } = JSON.parse(box.loop("keygen", "--out", keyFile, "--json"));
  const stream = fileURLToPath(new URL("speed/import-stream.js", import.meta.url));
  const command = [process.execPath, stream, String(records), keyFile, publicKey];
  repo.run(["bash", "-o", "pipefail", "-c", '"$@" | git fast-import --quiet', "-", ...command]);
}

/** A real run lands three requests and leaves one for a person. Its records are then copied, under new ids and trees. */
function addNight() {
  const started = new Date().toISOString();
  const blocked = JSON.parse(repo.loop("request", `Task ${REAL - 1} after ${REAL + LIVE}`, "--json")).id;
  repo.attempt(run(blocked, ...ask(repo, 0, REAL - 1)));
  const real = JSON.parse(repo.loop("log", "--since", started, "-n", "1000", "--json"))
    .filter(({ type }) => type !== "identity" && type !== "escalation")
    .reverse();
  const copies = times(requests / REAL - 1, (copy) => {
    const renamed = new Map();
    return real.map(({ id, v, type, at, nonce, about, actor, body }) => {
      const text = JSON.stringify({ v, type, at, nonce: hash("sha1", nonce + copy).slice(0, 16), about, actor, body })
        .replace(/[0-9a-f]{64}/g, (old) => renamed.get(old) ?? old)
        .replace(/(?<="(?:tree|patch)":")\w+/g, (old) => hash("sha1", old + copy));
      renamed.set(id, hash("sha256", canonicalize(JSON.parse(text))));
      return text;
    });
  });
  box.write("night.jsonl", copies.flat().join("\n"));
  repo.loop("add", box.path("night.jsonl"));
}

async function serve() {
  const server = repo.start(loop("web", "--no-open", "--json"));
  const { url } = JSON.parse((await once(server.child.stdout, "data"))[0]);
  return { url, stop: () => server.child.kill() && server };
}

/** Resolves to the time at which a frame had at least that many of these, with that text. */
const drawn = (page, selector, { least = 1, text = "" } = {}) =>
  page.waitForFunction(
    ([each, n, words]) =>
      [...document.querySelectorAll(each)].filter(({ textContent }) => textContent.includes(words)).length >= n &&
      Date.now(),
    [selector, least, text],
    { timeout: 300_000 },
  );

addHistory();
addNight();
const { landed, waiting } = JSON.parse(repo.loop("status", "--json"));
const browser = await launchChromium();
const page = await browser.newPage();
let server;
const view = async () => {
  await page.goto(server.url, { waitUntil: "commit" });
  await drawn(page, ".row a", { least: landed.count + waiting.count });
};
const ms = await interleaved(
  {
    async node() {
      await page.goto("about:blank");
      await server?.stop();
      return running(repo, NODE)();
    },
    start: () => async () => {
      server = await serve();
      await view();
    },
    async again() {
      await page.goto("about:blank");
      return view;
    },
  },
  rounds,
);

// From the run's own word of each step, on its standard error, to the frame that shows it.
const delays = [];
for (const id of ask(repo, REAL, LIVE)) {
  const row = `[data-id="${id.slice(0, 12)}"]`;
  await drawn(page, row);
  const shown = { working: drawn(page, `${row} .badge`, { text: "working" }), landed: drawn(page, `${row}.landed`) };
  const night = repo.start(loop("run", id, "--exec", `sleep 5; sh ${box.path("agent.sh")}`));
  const told = {};
  night.child.stderr.on("data", (text) => {
    for (const step of Object.keys(shown)) if (String(text).includes(`  ${step} `)) told[step] ??= Date.now();
  });
  await night;
  for (const [step, at] of Object.entries(shown)) delays.push((await (await at).jsonValue()) - told[step]);
}
await browser.close();
await server.stop();

printTable(
  `The page, with ${count(records)} records, ${landed.count} requests landed and ${waiting.count} waiting`,
  ["What", "ms", "Against the target"],
  [
    ["Node's start", count(ms.node), ""],
    [
      "From typing git loop web to the night, in an open browser",
      count(ms.start),
      `${against(ms.start / ms.node, 10)} times Node's start`,
    ],
    ["From its address to the night", count(ms.again), `${against(ms.again / ms.node, 10)} times Node's start`],
    ["A step of a run appears: the median", count(median(delays)), `${against(median(delays) / 1000, 1)} s`],
    ["A step of a run appears: the slowest", count(Math.max(...delays)), `${against(Math.max(...delays) / 1000, 1)} s`],
  ],
);

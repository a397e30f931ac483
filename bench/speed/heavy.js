// Rebuilds, the user's own git commands, verify, and the library.
import { rmSync } from "node:fs";
import { BIN } from "../scratch.js";
import { against, count, interleaved, printTable, running, seconds } from "./measure.js";
import { project } from "./project.js";

export const PRINT_BLOBS =
  "git rev-list --objects --no-object-names --filter=object:type=blob --filter-provided-objects refs/loop/ledger" +
  " | git cat-file --batch --buffer > /dev/null";

export async function rebuilds(top, projects, rounds) {
  top.write("peak.cjs", 'process.on("exit", () => console.log(process.resourceUsage().maxRSS / 1024));');
  const rows = [];
  for (const [size, { repo }] of projects) {
    let peak = 0;
    const run = (...args) => {
      const lines = repo.run([process.execPath, "--require", top.path("peak.cjs"), BIN, ...args]).split("\n");
      peak = Math.max(peak, Number(lines.at(-1)));
    };
    const cases = {
      git: running(repo, ["sh", "-c", PRINT_BLOBS]),
      index() {
        rmSync(repo.path(".git/loop/index.db"));
        return () => run("log", "-n", "1");
      },
      views: () => () => run("status"),
    };
    const ms = await interleaved(cases, size > 100_000 ? 1 : Math.min(rounds, 3), 0);
    const took = [ms.git, ms.index, ms.views].map(seconds);
    // The target is for 100,000 records: at 1,000, starting Node is most of the time.
    rows.push([count(size), ...took, against(ms.index / ms.git, size < 100_000 ? undefined : 5), count(peak)]);
  }
  const head = [
    "Records",
    "git prints the blobs",
    "Rebuild",
    "First status after",
    "Rebuild / git (target 5)",
    "Peak MB (target 200)",
  ];
  printTable("Index rebuild, in seconds", head, rows);
}

export async function ownGit(top, projects, rounds) {
  const size = [...projects.keys()].at(-1);
  const cases = {};
  for (const [kind, { repo, other }] of Object.entries({ with: projects.get(size), without: project(top, 0) })) {
    // Our pre-push hook is left out: this is what the ledger's presence costs git itself.
    const git = (place, ...args) => place.git("-c", "core.hooksPath=/dev/null", ...args);
    const commit = (place) => git(place, "commit", "-q", "--allow-empty", "-m", "More");
    cases[`status ${kind}`] = running(repo, ["git", "status"]);
    cases[`push ${kind}`] = () => commit(repo) || (() => git(repo, "push", "-q", "origin", "HEAD:refs/heads/mine"));
    cases[`fetch ${kind}`] = () => {
      commit(other);
      git(other, "push", "-q", "origin", "HEAD:refs/heads/theirs");
      return () => git(repo, "fetch", "-q");
    };
    cases[`push, with our hook ${kind}`] = () => {
      commit(repo);
      const args = ["push", "-q", "origin", "HEAD:refs/heads/mine"];
      return () => (kind === "with" ? repo.git(...args) : git(repo, ...args));
    };
  }
  const ms = await interleaved(cases, rounds);
  printTable(
    `The user's own git, beside ${count(size)} records, in ms`,
    ["Command", "No ledger", "Ledger", "Ratio (target 1.5)"],
    ["status", "fetch", "push", "push, with our hook"].map((name) => {
      const [without, beside] = [ms[`${name} without`], ms[`${name} with`]];
      return [`git ${name}`, count(without), count(beside), against(beside / without, 1.5)];
    }),
  );
}

export async function verifying(_top, projects) {
  const [size, { repo, ci }] = [...projects].at(-1);
  const byHand =
    'git worktree add -q --detach ../hand && (cd ../hand && node -e "setTimeout(() => {}, 10000)") && git worktree remove ../hand';
  const cases = {
    hand: running(repo, ["sh", "-c", byHand]),
    verify() {
      const { id } = JSON.parse(repo.loop("claim", "Slow work", "--check", "slow", "--no-run", "--json"));
      return () => ci.loop("verify", id, "--no-audit");
    },
  };
  repo.loop("sync");
  const ms = await interleaved(cases, 3, 0);
  const row = [count(ms.hand), count(ms.verify), against(ms.verify / ms.hand, 1.1)];
  printTable(`A 10 s suite, beside ${count(size)} records, in ms`, ["By hand", "verify", "Ratio (target 1.1)"], [row]);
}

export async function library(_top, projects) {
  const [size, { other: repo }] = [...projects].at(-1);
  const loop = (await import("../../dist/index.js")).openLoop(repo.dir, { env: repo.env });
  const entities = JSON.parse(repo.loop("query", "service", "-n", "1000", "--json")).map(({ entity }) => entity);
  let serial = 0;
  const draft = () => ({ type: "observation", body: { entity: `bulk/${serial++}`, fields: { seen: true } } });
  const repeated = (calls, call) => () => async () => {
    for (let n = 0; n < calls; n++) await call(n);
  };
  const ms = await interleaved(
    {
      set: repeated(20, () => loop.set("library/one", { n: serial++ })),
      get: repeated(1000, (n) => loop.get(entities[n % entities.length])),
    },
    5,
  );
  const bulk = await interleaved({ add: () => () => loop.add(Array.from({ length: 1000 }, draft)) }, 3);
  const row = [count(20_000 / ms.set), count(1_000_000 / ms.get), count(1_000_000 / bulk.add)];
  printTable(
    `The library, beside ${count(size)} records, a second`,
    ["set", "get", "Records through add, 1,000 a call"],
    [row],
  );
}

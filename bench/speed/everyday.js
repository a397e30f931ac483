// What agents and hooks run all day, at each size of ledger.
import { loop, times } from "../scratch.js";
import { against, count, interleaved, NODE, printTable, running } from "./measure.js";

let serial = 0;

const LIMITS = { reads: 1.5, writes: 2.3, hooks: 3, claim: 8, growth: 1.25 };

/** What no command can do without. */
const FLOOR = 'require("node:crypto"); require("node:child_process"); process.stdout.write("0")';

function casesOf({ repo, other }) {
  const [{ id }] = JSON.parse(repo.loop("log", "--status", "verified", "-n", "1", "--json"));
  const [{ entity }] = JSON.parse(repo.loop("query", "service", "-n", "1", "--json"));
  const reads = {
    "log -n 20": ["log", "-n", "20"],
    "show ID": ["show", id],
    "get ENTITY": ["get", entity],
    status: ["status"],
    context: ["context"],
    "trust ACTOR": ["trust", "agent-1"],
    "gate ID": ["gate", id],
  };
  const commit =
    (...settings) =>
    () => {
      repo.write("app.txt", `${serial++}\n`);
      return () => repo.git(...settings, "commit", "-qam", "Tidy up");
    };
  return [
    ["Node, crypto and output", undefined, running(repo, [process.execPath, "-e", FLOOR])],
    ["--version", undefined, running(repo, loop("--version"))],
    ...Object.entries(reads).map(([name, args]) => [name, LIMITS.reads, running(repo, loop(...args))]),
    ["set", LIMITS.writes, () => () => repo.loop("set", entity, `port=${serial++}`)],
    ["claim --blocked", LIMITS.writes, running(repo, loop("claim", "Deploy", "--blocked", "no credentials"))],
    ["hooks on a commit", LIMITS.hooks, commit(), commit("-c", "core.hooksPath=/dev/null")],
    [
      "sync, 10 new records",
      undefined,
      () => {
        repo.loop("sync");
        for (let n = 0; n < 10; n++) other.loop("set", `synced/${serial++}`, `n=${n}`);
        other.loop("sync");
        return () => repo.loop("sync");
      },
    ],
  ];
}

/** Each round of reads follows a round of writes, as in use, so it also pays for bringing the views up to date. */
export async function everyday(top, projects, rounds) {
  const rows = [...projects].map(([size, project]) => [size, casesOf(project)]);
  const cases = { node: running(top, NODE) };
  for (const [at, [name]] of rows[0][1].entries()) {
    for (const [size, own] of rows) {
      const [, , prepare, baseline] = own[at];
      cases[`${name} ${size}`] = prepare;
      if (baseline) cases[`${name} ${size} baseline`] = baseline;
    }
  }
  const ms = await interleaved(cases, rounds);
  const cost = (name, size) => ms[`${name} ${size}`] - (ms[`${name} ${size} baseline`] ?? 0);
  report(ms.node, [...projects.keys()], rows[0][1], cost);
}

export async function claimInLargeTree(top, projects, rounds) {
  const cases = { node: running(top, NODE) };
  for (const [size, { repo }] of projects) {
    repo.git("worktree", "add", "-q", `../large-${size}`);
    const large = repo.at(`../large-${size}`);
    for (const n of times(20_000, (n) => n)) large.write(`src/m${n % 200}/f${n}.js`, `export const value = ${n};\n`);
    large.git("add", "-A");
    large.git("commit", "-qm", "Grow");
    large.git("push", "-q", "--no-verify", "--force", "origin", "HEAD:main");
    cases[size] = () => {
      large.write("src/m1/f1.js", `export const value = -${serial++};\n`);
      return () => large.loop("claim", "Change a value", "--run", "test -e app.txt");
    };
  }
  const ms = await interleaved(cases, rounds);
  report(ms.node, [...projects.keys()], [["claim --run, 20,000 files", LIMITS.claim]], (_, size) => ms[size]);
}

function report(node, sizes, rows, cost) {
  printTable(
    `Multiples of \`node -e 0\`, which took ${node.toFixed(0)} ms`,
    ["Command", ...sizes.map((size) => `${count(size)} records`), "Target", `Growth (target ${LIMITS.growth})`],
    rows.map(([name, limit]) => [
      name,
      ...sizes.map((size) => against(cost(name, size) / node, limit)),
      limit ?? "",
      against(cost(name, sizes.at(-1)) / cost(name, sizes[0]), LIMITS.growth),
    ]),
  );
}

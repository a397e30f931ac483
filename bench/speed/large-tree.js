// What a request costs in a repository of 30,000 files, beside doing the least by hand.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { times } from "../scratch.js";
import { against, CLOCKS, printTable, seconds } from "./measure.js";

const FILES = 30_000;
const source = (at, value = at) => `exports.value = () => ${value};\n${"// A line of a module.\n".repeat(40)}`;
const pathOf = (at) => `src/${Math.floor(at / 30)}/${at}.js`;

/** A sandbox never waits for its last process, so the system does not count its time for us. The check notes its own. */
const CHECK = 'node --test --test-reporter=tap test/; status=$?; times >>"$CPU_LOG"; exit $status';

/** It changes one module, and adds a test that notices. */
const AGENT = `n=$(grep -o 'Change module [0-9]*' | head -1 | cut -d' ' -f3); file=src/$((n / 30))/$n.js
sed -i '1s/=> .*/=> -1;/' $file
echo "require('node:test')('module $n', () => require('assert').equal(require('../$file').value(), -1));" >test/$n.test.js`;

function largeRepo(top) {
  const repo = top.repo("large");
  for (let at = 0; at < FILES; at++) repo.write(pathOf(at), source(at));
  const cases = times(100, (at) => `test("old ${at}", () => equal(require("../${pathOf(at)}").value(), ${at}));`);
  repo.write(
    "test/old.test.js",
    `const test = require("node:test");\nconst { equal } = require("assert");\n${cases.join("\n")}\n`,
  );
  const policy = { checks: { test: { run: CHECK, report: "stdout" } }, sandbox: { write: ["~/cpu"] } };
  repo.write(".loopstate/config.yaml", JSON.stringify(policy));
  repo.git("add", "-A");
  repo.git("commit", "-qm", "Start");
  repo.git("repack", "-adq");
  return repo.with({ CPU_LOG: top.path("home/cpu/log") });
}

export function largeTree(top) {
  const repo = largeRepo(top);
  const isSandboxed = /bubblewrap\b(?! (is|cannot))/.test(repo.attempt(["git", "loop", "doctor"]).stdout);
  const cpuOf = (work, addsChecks) => {
    top.write("home/cpu/log", "");
    const start = CLOCKS.cpu.now();
    work();
    const noted = [...readFileSync(top.path("home/cpu/log"), "utf8").matchAll(/(\d+)m([\d.]+)s/g)];
    const checks = noted.reduce((sum, [, minutes, rest]) => sum + 60_000 * minutes + 1000 * rest, 0);
    return CLOCKS.cpu.now() - start + (addsChecks ? checks : 0);
  };
  const byHand = (round) =>
    cpuOf(() => {
      repo.git("worktree", "add", "-q", "--detach", `../by-hand-${round}`);
      repo.at(`../by-hand-${round}`).run(["bash", "-c", CHECK]);
    });
  let asked = 1000;
  const rows = [1, 5].map((requests) => {
    const before = byHand(`${requests}a`);
    times(requests, () => repo.loop("request", `Change module ${asked++}`));
    const night = () => assert.equal(JSON.parse(repo.loop("run", "--json", "--exec", AGENT)).landed.length, requests);
    const each = cpuOf(night, isSandboxed) / requests;
    const least = (before + byHand(`${requests}b`)) / 2;
    return [requests, seconds(least), seconds(each), against(each / least, 3)];
  });
  const head = ["Requests in the night", "git worktree add, and the tests", "A request", "Ratio (target 3)"];
  printTable("A repository of 30,000 files, in CPU seconds", head, rows);
}

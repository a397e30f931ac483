import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { times } from "../scratch.js";
import { ask, project } from "./project.js";

const SAMPLE = 20;

/** Seconds for each of 20 requests, with one worker: alone, at the head of a long list, and at its end. */
export function ownTime({ requests }) {
  const each = ({ repo, run }) => {
    const start = performance.now();
    const { landed } = JSON.parse(repo.attempt(run("--max-cost", String(SAMPLE))).stdout);
    assert.equal(landed.length, SAMPLE);
    return Number(((performance.now() - start) / 1000 / SAMPLE).toFixed(2));
  };
  const [short, long] = [project(requests, true), project(requests, true)];
  ask(short.repo, 0, SAMPLE);
  ask(long.repo, 0, requests);
  const first = each(long);
  long.repo.attempt(long.run("--jobs", "2", "--max-cost", String(requests - 2 * SAMPLE - 1)));
  return { first, last: each(long), alone: each(short) };
}

/** How often the check runs to land 16 good branches that nobody has verified. */
export function queue() {
  const { box, repo } = project(16);
  const branches = times(16, (at) => {
    repo.git("switch", "-qc", `task-${at}`, "main");
    repo.write(`src/${at}.sh`, "state=done\n");
    repo.write(`test/${at}.sh`, `. ./src/${at}.sh; [ $state = done ]\n`);
    repo.git("add", "-A");
    repo.git("commit", "-qm", `Task ${at}`);
    return `task-${at}`;
  });
  repo.git("switch", "-q", "main");
  box.write("home/runs/log", "");
  const { landed } = JSON.parse(repo.with({ RUNS: box.path("home/runs/log") }).loop("land", ...branches, "--json"));
  const runs = readFileSync(box.path("home/runs/log")).length;
  assert(landed.length === 16 && runs > 0 && runs <= 3, `${landed.length} landed, in ${runs} runs`);
  return { landed: landed.length, runs };
}

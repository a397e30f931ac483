// A run is killed again and again, and then two clones finish its list together.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "../scratch.js";
import { ask, project } from "./project.js";

/** Long enough for 8 workers on 2 cores to reach the queue. */
const LONGEST_LIFE_MS = 10_000;

export async function night({ requests, kills, workers, seed }) {
  const random = seeded(seed);
  const { box, repo, run } = project(requests);
  const remote = box.repo("remote.git", "--bare");
  remote.git("config", "core.logAllRefUpdates", "always");
  repo.git("remote", "add", "origin", remote.dir);
  repo.git("push", "-qu", "origin", "main");
  // A quarter come after an earlier one, and go first once they can.
  const ids = ask(repo, 0, Math.ceil(requests * 0.75));
  while (ids.length < requests) {
    const before = Math.floor(random() * ids.length);
    const title = `Task ${ids.length} after ${before}`;
    ids.push(JSON.parse(repo.loop("request", title, "--after", ids[before], "--priority", "1", "--json")).id);
  }
  const landings = () =>
    remote
      .attempt(["git", "log", "--first-parent", "--format=%(trailers:key=Loop-Request,valueonly)", "loop/landed"])
      .stdout.match(/\w{64}/g) ?? [];

  let killed = 0;
  for (; killed < kills; killed++) {
    const running = repo.start(run("--jobs", workers, "--push"));
    const ended = await Promise.race([running, sleep(random() * LONGEST_LIFE_MS)]);
    assert(!ended || ended.status === 0, `${ended?.stdout}${ended?.stderr}`);
    if (ended) break;
    // Every other kill takes its gits along.
    process.kill(killed % 2 ? -running.child.pid : running.child.pid, "SIGKILL");
    await running;
  }
  const landedUnderKills = landings().length;

  repo.loop("sync");
  box.git("clone", "-q", remote.dir, "other");
  const runs = await Promise.all([repo, box.at("other")].map((clone) => clone.start(run("--jobs", "4", "--push"))));
  for (const { status, stdout, stderr } of runs) assert.equal(status, 0, stdout + stderr.slice(-2000));
  assert.deepEqual(landings().sort(), ids.toSorted());

  const tips = remote.git("reflog", "--format=%H", "loop/landed").split("\n");
  box.git("clone", "-q", remote.dir, "witness");
  for (const tip of tips) box.at("witness").run(["sh", "-c", `git switch -qd ${tip} && sh test.sh`]);
  const root = box.path("home/.local/state/git-loop/work");
  assert.deepEqual(existsSync(root) ? readdirSync(root).flatMap((name) => readdirSync(`${root}/${name}`)) : [], []);
  assert.deepEqual(
    box
      .run(["ps", "-eo", "args"])
      .split("\n")
      .filter((line) => line.includes(box.dir)),
    [],
  );
  const landedBy = runs.map(({ stdout }) => JSON.parse(stdout).landed.length);
  return { requests, killed, landedUnderKills, landedBy, tips: tips.length };
}

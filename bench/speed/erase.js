import { rmSync } from "node:fs";
import { against, count, printTable, seconds } from "./measure.js";
import { project } from "./project.js";

function timed(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

/** The worst case: the ledger's first record, so that every commit is rebuilt. */
export function erasing(top, projects) {
  const rows = [...projects.keys()].map((size) => {
    const { repo, other } = project(top, size, `erase${size}`);
    const root = repo.git("rev-list", "--max-parents=0", "refs/loop/ledger");
    const id = repo.git("ls-tree", "--name-only", root).slice(0, 64);
    rmSync(repo.path(".git/loop/index.db"));
    const rebuild = timed(() => repo.loop("log", "-n", "1"));
    const erase = timed(() => repo.with({ LOOP_ACTOR: "" }).loop("erase", id, "--why", "a leak"));
    const sync = timed(() => other.loop("sync"));
    return [count(size), ...[rebuild, erase, sync].map(seconds), against(erase / rebuild)];
  });
  const head = ["Records", "Index rebuild", "Erase and push", "Another clone's sync", "Erase / rebuild"];
  printTable("Erasing the oldest record, in seconds", head, rows);
}

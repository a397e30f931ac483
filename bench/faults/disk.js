// A real full disk: a small tmpfs, in a mount namespace that ends with this script's second run.
import assert from "node:assert/strict";
import { mkdirSync, rmSync, statfsSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { loop, Place } from "../scratch.js";
import { assertErased, leak } from "./erase.js";
import { assertClearError, Witness } from "./witness.js";

const SELF = fileURLToPath(import.meta.url);

export function fullDisk(top, { rounds }) {
  mkdirSync(top.path("disk"));
  const mounted = (command) => [
    "sh",
    "-c",
    `unshare -rm sh -c 'mount -t tmpfs -o size=16m none disk && "$@"' - "$@"`,
    "-",
    ...command,
  ];
  if (top.attempt(mounted(["true"])).status !== 0) return "NOT RUN: it needs Linux with user namespaces (unshare -rm)";
  return top.run(mounted([process.execPath, SELF, String(rounds)]));
}

function fillAndWrite(disk, rounds) {
  const repo = disk.repo("repo");
  const witness = new Witness();
  witness.writeMany(repo, 50);
  let refusals = 0;
  let stopped = 0;
  for (let round = 0; round < rounds; round++) {
    const leaked = leak(repo, round);
    // Each amount of room stops a write at another point.
    const room = ((round * 3) % 32) * 4096;
    const { bavail, bsize } = statfsSync(disk.dir);
    writeFileSync(disk.path("filler"), Buffer.alloc(bavail * bsize - room));
    for (const command of [witness.nextWrite(), witness.nextWrite(), loop("log", "-n", "3")]) {
      const result = repo.attempt(command);
      witness.hear(result.stdout);
      if (result.status === 0) continue;
      assertClearError(result, `${command[2]} with ${room} bytes free`);
      refusals++;
    }
    // An erasure needs more room than a write, since it copies the index.
    truncateSync(disk.path("filler"), Math.max(0, statSync(disk.path("filler")).size - ((round * 5) % 64) * 16384));
    const erasing = repo.attempt(leaked.erase);
    if (erasing.status !== 0) {
      assertClearError(erasing, `an erasure in round ${round}`);
      stopped++;
    }
    rmSync(disk.path("filler"));
    repo.run(leaked.erase);
    assertErased(repo, leaked);
    witness.write(repo);
    witness.check(repo);
  }
  assert(refusals > 0 && stopped > 0, "the disk never filled");
  return `${rounds} full disks, ${refusals} clear refusals, ${stopped} erasures stopped and finished: all ${witness.ids.size} acknowledged records kept`;
}

if (process.argv[1] === SELF)
  console.log(fillAndWrite(new Place(process.cwd(), process.env).at("disk"), Number(process.argv[2])));

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { loop } from "../scratch.js";
import { killGroup } from "./kills.js";
import { sync, team } from "./server.js";
import { Witness } from "./witness.js";

/** Writes a record with a secret in it, and gives the command that erases it. */
export function leak(place, n) {
  const text = `leaked-${n}-f00d4b1d`;
  const { id } = JSON.parse(place.loop("claim", `use ${text}`, "--blocked", "waiting", "--json"));
  return { id, text, erase: loop("erase", id, "--why", "a leak", "--json") };
}

export function assertErased(place, { id, text }) {
  const objects = place.git("cat-file", "--batch-all-objects", "--batch");
  assert(!objects.includes(text), `an object of ${place.dir} still has the text`);
  assert(
    !readFileSync(place.path(".git/loop/index.db")).includes(text),
    `the index of ${place.dir} still has the text`,
  );
  assertKept(place, id);
}

const assertKept = (place, id) =>
  assert.equal(JSON.parse(place.loop("show", id, "--json")).status, "blocked", "the record lost its status");

/** `kill -9` of an erasure, and of the sync in which another clone obeys it. */
export async function killedErasures(top, { random, rounds }) {
  const { remote, server, clones } = await team(top, "a", "b");
  const [a, b] = clones;
  const witness = new Witness();
  witness.writeMany(a, 300);
  const lasts = {};
  const landed = { erase: 0, sync: 0 };

  async function interrupted(name, place, command, id) {
    const start = performance.now();
    const running = place.start(command);
    const timer = lasts[name] && setTimeout(() => killGroup(running.child), (0.15 + 0.85 * random()) * lasts[name]);
    const { status, stdout, stderr } = await running;
    clearTimeout(timer);
    if (status === 0) lasts[name] = performance.now() - start;
    else if (status === null) landed[name]++;
    else throw new Error(`${name} failed after an earlier kill: ${stderr}${stdout}`);
    assertKept(place, id);
    witness.write(place);
    const again = await place.start(command);
    assert.equal(again.status, 0, `${name} could not be run again: ${again.stderr}${again.stdout}`);
  }

  for (let round = 0; round <= rounds; round++) {
    const leaked = leak(a, round);
    witness.write(a);
    for (const clone of clones) await sync(clone);
    if (round % 3 === 1) for (const clone of clones) clone.git("gc", "-q");
    for (const clone of clones) witness.write(clone);
    await interrupted("erase", a, leaked.erase, leaked.id);
    await interrupted("sync", b, loop("sync"), leaked.id);
    await sync(a);
    await server.idle();
    for (const clone of clones) assertErased(clone, leaked);
    assert(!remote.git("log", "-p", "refs/loop/ledger").includes(leaked.text), "the remote still has the text");
    for (const clone of clones) witness.check(clone);
  }
  const kills = `${landed.erase} kills in an erasure and ${landed.sync} in the sync after one`;
  return `${kills}: the text is gone, and all ${witness.ids.size} other records are kept`;
}

// The fault harness: npm run faults -- [--kills N] [--seed N] [--only NAME]. It exits 1 if anything is lost.

import { parseArgs } from "node:util";
import { fullDisk } from "./faults/disk.js";
import { killedErasures } from "./faults/erase.js";
import { hostileInput } from "./faults/input.js";
import { kills } from "./faults/kills.js";
import { damagedIndex, gcDuringWrites } from "./faults/local.js";
import { badRemote } from "./faults/remote.js";
import { scratch, seeded } from "./scratch.js";

const { values } = parseArgs({
  options: {
    kills: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    only: { type: "string" },
  },
});
const FAULTS = {
  kills,
  erase: killedErasures,
  disk: fullDisk,
  index: damagedIndex,
  gc: gcDuringWrites,
  remote: badRemote,
  input: hostileInput,
};
if (values.only && !FAULTS[values.only]) throw new Error(`--only takes one of ${Object.keys(FAULTS).join(", ")}`);

const killCount = Number(values.kills);
for (const [name, fault] of Object.entries(FAULTS).filter(([name]) => name === (values.only ?? name))) {
  const options = { random: seeded(values.seed), kills: killCount, rounds: Math.max(4, Math.ceil(killCount / 10)) };
  try {
    console.log(`${name.padEnd(7)} ${await fault(scratch(), options)}`);
  } catch (error) {
    console.log(`${name.padEnd(7)} FAILED with seed ${values.seed}: ${error.stack}`);
    process.exitCode = 1;
  }
}

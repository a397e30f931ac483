// npm run bench -- [--sizes 1000,100000,1000000] [--rounds N] [--clock wall|cpu] [--only NAME,…] [--backlog PROGRAM]

import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { scratch } from "./scratch.js";
import { coldClone, shapes } from "./speed/cold.js";
import { erasing } from "./speed/erase.js";
import { claimInLargeTree, everyday } from "./speed/everyday.js";
import { library, ownGit, rebuilds, verifying } from "./speed/heavy.js";
import { largeTree } from "./speed/large-tree.js";
import { useClock } from "./speed/measure.js";
import { remoteReads, reporting } from "./speed/occasional.js";
import { comparePeers } from "./speed/peers.js";
import { project } from "./speed/project.js";
import { sandboxing } from "./speed/sandbox.js";

// The last two make this process grow, which slows the start of every other.
const PARTS = {
  git: ownGit,
  rebuild: rebuilds,
  cold: coldClone,
  shapes,
  everyday,
  verify: verifying,
  sandbox: sandboxing,
  claim: claimInLargeTree,
  large: largeTree,
  erase: erasing,
  report: reporting,
  remote: remoteReads,
  library,
};
const { values } = parseArgs({
  options: {
    sizes: { type: "string", default: "1000,100000" },
    rounds: { type: "string", default: "21" },
    only: { type: "string", default: [...Object.keys(PARTS), "peers"].join() },
    clock: { type: "string", default: "wall" },
    backlog: { type: "string" },
  },
});
useClock(values.clock);
const only = values.only.split(",");
const unknown = only.find((name) => name !== "peers" && !PARTS[name]);
if (unknown) throw new Error(`--only takes ${Object.keys(PARTS).join(", ")} and peers, not ${unknown}`);

// Commands get a bare environment, so NODE_EXTRA_CA_CERTS, which doubles Node's start, is unset.
const top = scratch();
console.log(`${availableParallelism()} cores (${cpus()[0].model}), Node ${process.version}, ${top.git("--version")}`);
const parts = Object.entries(PARTS).filter(([name]) => only.includes(name));
const sizes = parts.some(([name]) => !["shapes", "large"].includes(name)) ? values.sizes.split(",").map(Number) : [];
const projects = new Map(sizes.map((size) => [size, project(top, size)]));
for (const [, part] of parts) await part(top, projects, Number(values.rounds));
if (only.includes("peers")) await comparePeers(top, values.backlog);

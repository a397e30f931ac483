import { rmSync } from "node:fs";
import { loop } from "../scratch.js";
import { sync, team } from "./server.js";
import { Witness } from "./witness.js";

/** `kill -9` of the command and its gits, at a random moment after Node has started. */
export async function kills(top, { random, kills: wanted }) {
  const { remote, server, clones } = await team(top, "a", "b");
  const [a, b] = clones;
  const witness = new Witness();
  witness.writeMany(a, 1000);

  const victims = {
    write: () => witness.nextWrite(),
    async sync() {
      witness.write(b);
      await sync(b);
      return loop("sync");
    },
    rebuild() {
      rmSync(a.path(".git/loop/index.db"));
      return loop("status");
    },
  };
  const lasted = async (command) => {
    const start = performance.now();
    witness.hear((await a.start(command)).stdout);
    return performance.now() - start;
  };
  const startUp = await lasted([process.execPath, "-e", "0"]);
  const lasts = {};
  for (const [name, prepare] of Object.entries(victims)) lasts[name] = await lasted(await prepare());

  const landed = { write: 0, sync: 0, rebuild: 0 };
  for (let total = 0; total < wanted; ) {
    const name = ["write", "sync", "write", "rebuild"][total % 4];
    const running = a.start(await victims[name]());
    const start = performance.now();
    const timer = setTimeout(() => killGroup(running.child), startUp + random() * (lasts[name] - startUp));
    const { status, stdout, stderr } = await running;
    clearTimeout(timer);
    witness.hear(stdout);
    if (status === 0) lasts[name] = performance.now() - start;
    else if (status !== null) throw new Error(`a ${name} failed after an earlier kill: ${stderr}${stdout}`);
    else {
      landed[name]++;
      // The next command must work unaided.
      witness.write(a);
      if (name === "sync") await sync(a);
      if (++total % 100 === 0) for (const place of await settled()) witness.check(place);
    }
  }
  for (const place of await settled()) witness.check(place);
  a.loop("fsck");
  const counts = Object.entries(landed).map(([name, count]) => `${count} in a ${name}`);
  return `${wanted} kills (${counts.join(", ")}): all ${witness.ids.size} acknowledged records kept`;

  async function settled() {
    for (const clone of [b, a, b]) await sync(clone);
    await server.idle();
    return [a, b, remote];
  }
}

export function killGroup({ pid }) {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It ended first, so this try does not count.
  }
}

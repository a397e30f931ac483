import { readFileSync } from "node:fs";

export const NODE = [process.execPath, "-e", "0"];

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** User and system milliseconds, ours and those of children that have ended. Linux counts the latter in tens. */
function cpuTime() {
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ").at(-1).split(" ");
  const { user, system } = process.cpuUsage();
  return 10 * (Number(fields[13]) + Number(fields[14])) + (user + system) / 1000;
}

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** CPU time is for a busy machine. Only a mean evens out its coarse steps. */
export const CLOCKS = { wall: { now: () => performance.now(), middle: median }, cpu: { now: cpuTime, middle: mean } };
let clock = CLOCKS.wall;

export function useClock(name) {
  clock = CLOCKS[name];
  if (!clock) throw new Error(`--clock takes wall and cpu, not ${name}`);
}

/**
 * The median milliseconds of each case, run in turn so that drift touches all alike. A case is a function that gets
 * things ready, untimed, and returns the function to time. The first round only warms the caches.
 */
export async function interleaved(cases, rounds, warmUp = 1) {
  const samples = Object.fromEntries(Object.keys(cases).map((name) => [name, []]));
  for (let round = -warmUp; round < rounds; round++) {
    for (const [name, prepare] of Object.entries(cases)) {
      const work = await prepare();
      const start = clock.now();
      await work();
      if (round >= 0) samples[name].push(clock.now() - start);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, clock.middle(values)]));
}

/** A case that needs nothing prepared. */
export const running = (place, command) => () => () => place.run(command);

export const count = (number) => Math.round(number).toLocaleString("en-US");

export const seconds = (ms) => (ms / 1000).toFixed(2);

export const against = (ratio, limit) => `${ratio.toFixed(2)}${ratio > limit ? " (missed)" : ""}`;

export function printTable(title, head, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  console.log([`\n${title}\n`, line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"));
}

// The runner under faults, its own time, and the queue: npm run bench:runner -- [--only night|time|queue] [--requests N] [--kills N] [--workers N] [--seed N]
import { parseArgs } from "node:util";
import { night } from "./runner/night.js";
import { ownTime, queue } from "./runner/speed.js";

const { values } = parseArgs({
  options: {
    only: { type: "string" },
    requests: { type: "string", default: "200" },
    kills: { type: "string", default: "100" },
    workers: { type: "string", default: "8" },
    seed: { type: "string", default: "1" },
  },
});
const options = {
  requests: Number(values.requests),
  kills: Number(values.kills),
  workers: values.workers,
  seed: values.seed,
};
for (const [name, part] of Object.entries({ queue, time: ownTime, night })) {
  if (!values.only || values.only === name) console.log(name, JSON.stringify(await part(options)));
}
